//! Data sets, from a file or by their published name.

pub(crate) mod catalog;
pub(crate) mod fetch;

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use truespan_core::dataset::{Dataset, Example, Shard};
use truespan_core::formats::{self, LoadOptions, Source};
use truespan_core::metrics::{Graded, Scores};

use crate::error::OrError;
use crate::status::{Status, counted};
use crate::{Error, Result};

pub(crate) const SAMPLE_NAME: &str = "built-in sample";

/// Questions with their passages and right answers.
#[derive(Clone, Debug)]
pub struct DataSet(pub(crate) Dataset);

impl DataSet {
    /// Reads a file in any supported format, or downloads a published set such as `addsent`.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        Self::open_with(path.as_ref(), &LoadOptions::default(), Status::default())
    }

    /// Forty model-written questions with distractors. They show how an audit works, and are too
    /// few to judge a model by.
    pub fn sample() -> Result<Self> {
        let options = LoadOptions::default();
        let source =
            Source::from_reader(SAMPLE_NAME, &include_bytes!("../assets/sample.json")[..], &options.limits);
        Ok(Self(formats::load(&source.or_error()?, &options).or_error()?))
    }

    /// The id of each row, in file order.
    pub fn ids(&self) -> impl ExactSizeIterator<Item = &str> {
        self.0.examples.iter().map(|example| example.id.as_str())
    }

    /// Scores answers by id. No answer is the empty text, and a row with no entry scores 0.
    pub fn score(&self, predictions: &HashMap<String, String>) -> Result<Scores> {
        let groups = self.0.require_labels().and(self.0.groups()).or_error()?;
        let answers = self.ids().map(|id| predictions.get(id).map(String::as_str)).collect();
        Ok(Graded::new(&self.0, &groups, answers).scores(self.0.has_variants(), 0))
    }

    pub(crate) fn open_with(path: &Path, options: &LoadOptions, status: Status) -> Result<Self> {
        let file = locate(path, status)?;
        let mut set = formats::load(&Source::open(&file, &options.limits).or_error()?, options).or_error()?;
        if file != path {
            set.name = path.display().to_string();
        }
        for note in &set.notes {
            status.note(format!("{}: {note}", set.name));
        }
        Ok(Self(set))
    }
}

/// Applies `--limit` and `--shard`, which must leave a question.
pub(crate) fn select(set: &mut Dataset, limit: Option<usize>, shard: Option<Shard>) -> Result<()> {
    set.select(limit, shard).or_error()?;
    if set.examples.is_empty() {
        return Err(Error::usage(format!(
            "--limit and --shard leave no question of {}; widen them",
            set.name
        )));
    }
    Ok(())
}

/// What a user should know before trusting scores on `set`.
pub(crate) fn doubts(set: &Dataset) -> Vec<String> {
    let mut seen = HashSet::new();
    let repeats: Vec<_> = set.examples.iter().filter(|example| !seen.insert(&example.id)).collect();
    let mislabelled: Vec<_> = set.examples.iter().filter(|example| example.has_bad_label()).collect();
    let doubt = |(rows, fault): (Vec<&Example>, &str)| {
        let (first, rows) = (&rows.first()?.id, counted(rows.len(), "row"));
        Some(format!(
            "{}: {rows} with {fault}, such as {first:?}; each is scored as it stands, and `truespan check` lists them",
            set.name
        ))
    };
    [
        (repeats, "a repeated id"),
        (mislabelled, "a contradictory label or an answer that is not in the passage"),
    ]
    .into_iter()
    .filter_map(doubt)
    .collect()
}

/// `path` itself, or the cached copy of the published set that it names. A file wins over a name.
pub(crate) fn locate(path: &Path, status: Status) -> Result<PathBuf> {
    let published = path.to_str().filter(|_| !path.is_file()).and_then(catalog::find);
    published.map_or_else(|| Ok(path.into()), |entry| fetch::fetch(entry, status))
}
