//! What the models behind HTTP share: requests side by side, and replies as readings.

use std::path::Path;
use std::sync::OnceLock;

use rayon::prelude::*;
use truespan_core::reader::{Outcome, Query, ReadError, Reading};
use truespan_core::span::uncut_matches;
use truespan_core::{Error, Result};
use truespan_data::formats::{LoadOptions, Source};

use crate::options::ModelOptions;

/// Its threads bound the open requests.
pub(crate) struct Requests(rayon::ThreadPool);

impl Requests {
    pub fn new(options: &ModelOptions) -> Result<Self> {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(options.concurrency).build();
        pool.map(Self).map_err(|cause| Error::system("cannot start threads for requests", cause))
    }

    /// After a fatal error, nothing more is sent. A blank passage needs no request.
    pub fn read(&self, queries: &[Query<'_>], send: impl Fn(Query<'_>) -> Outcome + Sync) -> Vec<Outcome> {
        let fatal: OnceLock<ReadError> = OnceLock::new();
        let read = |&query: &Query<'_>| match fatal.get() {
            Some(error) => Err(error.clone()),
            None if query.passage.trim().is_empty() => Ok(Reading::default()),
            None => match send(query) {
                Err(error @ ReadError::Fatal(_)) => Err(fatal.get_or_init(|| error).clone()),
                outcome => outcome,
            },
        };
        self.0.install(|| queries.par_iter().with_max_len(1).map(read).collect())
    }
}

/// A reply as a reading. It is no answer if it holds one of the user's phrases for that.
pub(crate) fn reading_of<'a>(
    reply: &str,
    passage: &str,
    mut no_answer: impl Iterator<Item = &'a String>,
) -> Reading {
    let lower = reply.to_lowercase();
    let declines = no_answer.any(|phrase| {
        !phrase.trim().is_empty() && uncut_matches(&lower, &phrase.trim().to_lowercase()).next().is_some()
    });
    Reading::of_text(passage, if declines { "" } else { reply })
}

/// A prompt or a service's description.
pub(crate) fn read_text(path: &Path) -> Result<String> {
    let options = LoadOptions::default();
    Ok(Source::open(path, &options.limits)?.passage(&options)?)
}
