//! A part of a data set.

use std::fmt;
use std::str::FromStr;

use serde::Deserialize;
use truespan_core::{Error, Result, deserialize_from_text, message};

use crate::dataset::{DataSet, Example};

/// Which original questions of a set to take. Each comes with its variants. The default is all.
#[derive(Clone, Copy, Debug, Default, clap::Args, Deserialize)]
#[command(next_help_heading = "Selection", about = None, long_about = None)]
#[serde(default)]
#[non_exhaustive]
pub struct Selection {
    /// Take N original questions, with their variants: in an audit a seeded sample, and else the first
    #[arg(long, value_name = "N")]
    pub limit: Option<usize>,
    /// Take shard I of N, counting from 0
    #[arg(long, value_name = "I/N")]
    pub shard: Option<Shard>,
}

impl Selection {
    /// That part of `set`. It must hold a question.
    pub fn of(&self, set: &DataSet) -> Result<DataSet> {
        self.sample_of(set, |_| ())
    }

    /// The same, but the limit takes the questions of lowest `rank`. They stay in file order. A shard goes
    /// by a question's place in the file, so that two shards never share one, whatever their limits.
    #[doc(hidden)]
    pub fn sample_of<R: Ord>(&self, set: &DataSet, rank: impl Fn(&Example) -> R) -> Result<DataSet> {
        let Shard { index, count } = self.shard.unwrap_or(Shard { index: 0, count: 1 });
        let mut numbered: Vec<_> = set.groups()?.into_iter().enumerate().collect();
        if let Some(limit) = self.limit {
            numbered.sort_by_cached_key(|(_, group)| rank(&set.examples[group.original]));
            numbered.truncate(limit);
        }
        numbered.retain(|(number, _)| number % count == index);
        let groups: Vec<_> = numbered.into_iter().map(|(_, group)| group).collect();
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
