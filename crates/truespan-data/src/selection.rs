//! A part of a data set.

use std::fmt;
use std::str::FromStr;

use serde::Deserialize;
use truespan_core::{Error, Result, deserialize_from_text, message};

use crate::dataset::DataSet;

/// Which original questions of a set to take. Each comes with its variants. The default is all.
#[derive(Clone, Copy, Debug, Default, clap::Args, Deserialize)]
#[command(next_help_heading = "Selection", about = None, long_about = None)]
#[serde(default)]
#[non_exhaustive]
pub struct Selection {
    /// Take the first N original questions, with their variants
    #[arg(long, value_name = "N")]
    pub limit: Option<usize>,
    /// Take shard I of N, counting from 0
    #[arg(long, value_name = "I/N")]
    pub shard: Option<Shard>,
}

impl Selection {
    /// That part of `set`. It must hold a question.
    pub fn of(&self, set: &DataSet) -> Result<DataSet> {
        let Shard { index, count } = self.shard.unwrap_or(Shard { index: 0, count: 1 });
        let groups = set.groups()?.into_iter().take(self.limit.unwrap_or(usize::MAX));
        let groups: Vec<_> = groups.skip(index).step_by(count).collect();
        if groups.is_empty() {
            return Err(Error::usage(
                message!([limit] " and " [shard] " leave no question of " {set.name} "; widen them"),
            ));
        }
        Ok(set.of_groups(&groups))
    }
}

/// Every `count`th original question, from the one at `index`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Shard {
    index: usize,
    count: usize,
}

impl FromStr for Shard {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let numbers =
            text.split_once('/').and_then(|(i, n)| Some((i.trim().parse().ok()?, n.trim().parse().ok()?)));
        match numbers {
            Some((index, count)) if index < count => Ok(Self { index, count }),
            _ => Err("a shard is I/N with I from 0 to N-1, such as 0/4".into()),
        }
    }
}

impl fmt::Display for Shard {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}/{}", self.index, self.count)
    }
}

deserialize_from_text!(Shard);
