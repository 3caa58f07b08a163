//! Data sets from a file, by their published name, or from rows in memory.

use std::path::{Path, PathBuf};

use truespan_core::{Events, Result, message};

use crate::dataset::DataSet;
use crate::formats::{self, LoadOptions, Row, Source};
use crate::{catalog, fetch};

const SAMPLE: &[u8] = include_bytes!("../assets/sample.json");
/// What reports call the sample.
pub const SAMPLE_NAME: &str = "built-in sample";

impl DataSet {
    /// Reads a file in any supported format, or downloads a published set such as `addsent`.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        Self::open_with(path.as_ref(), &LoadOptions::default(), &Events::default())
    }

    /// As [`Self::open`], with named columns, an encoding or other limits. `-` is standard input.
    pub fn open_with(path: &Path, options: &LoadOptions, events: &Events) -> Result<Self> {
        options.limits.check()?;
        let file = locate(path, events)?;
        let mut set = formats::load(&Source::open(&file, &options.limits)?, options)?;
        if file != path {
            set.name = path.display().to_string();
        }
        set.file = Some(file);
        for note in &set.notes {
            events.note(message!({set.name} ": " (note.clone())));
        }
        Ok(set)
    }

    /// Reads the bytes of a file in any supported format. Messages call it `name`.
    pub fn from_bytes(name: &str, bytes: &[u8], options: &LoadOptions) -> Result<Self> {
        options.limits.check()?;
        Ok(formats::load(&Source::from_reader(name, bytes, &options.limits)?, options)?)
    }

    /// A set of your own rows. Messages call it `name`.
    pub fn from_rows(name: &str, rows: impl IntoIterator<Item = Row>) -> Result<Self> {
        Ok(formats::from_rows(name, rows)?)
    }

    /// Forty model-written questions with distractors. They show how an audit works, and are too
    /// few to judge a model by.
    pub fn sample() -> Result<Self> {
        Self::from_bytes(SAMPLE_NAME, SAMPLE, &LoadOptions::default())
    }

    /// Whether this is [`Self::sample`].
    pub fn is_sample(&self) -> bool {
        self.file.is_none() && self.name == SAMPLE_NAME
    }
}

/// `path` itself, or the cached copy of the published set that it names. A file wins over a name.
pub fn locate(path: &Path, events: &Events) -> Result<PathBuf> {
    match path.to_str().filter(|_| !path.is_file()).and_then(catalog::find) {
        Some(entry) => fetch::fetch(entry, events),
        None => Ok(path.into()),
    }
}
