//! What the models behind HTTP share: requests side by side, and replies as readings.

use std::path::Path;
use std::sync::OnceLock;

use rayon::prelude::*;
use truespan_core::reader::{Outcome, Query, ReadError, Reading};
use truespan_core::span::uncut_matches;
use truespan_core::{Error, Result, message};
use truespan_data::formats::{LoadOptions, Source};
use truespan_judge::said::{without_reasoning, without_sources};

use crate::options::ModelOptions;

/// Its threads bound the open requests.
pub(crate) struct Requests {
    pool: rayon::ThreadPool,
    needs_passage: bool,
}

impl Requests {
    pub fn new(options: &ModelOptions) -> Result<Self> {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(options.concurrency).build();
        let pool = pool.map_err(|cause| Error::system("cannot start threads for requests", cause))?;
        Ok(Self { pool, needs_passage: true })
    }

    /// For a model that needs a passage, a blank one has no answer, and no request is sent for it.
    pub fn needing_a_passage(self, needs_passage: bool) -> Self {
        Self { needs_passage, ..self }
    }

    /// After a fatal error, nothing more is sent.
    pub fn read(&self, queries: &[Query<'_>], send: impl Fn(Query<'_>) -> Outcome + Sync) -> Vec<Outcome> {
        let fatal: OnceLock<ReadError> = OnceLock::new();
        let read = |&query: &Query<'_>| match fatal.get() {
            Some(error) => Err(error.clone()),
            None if self.needs_passage && query.passage.trim().is_empty() => Ok(Reading::default()),
            None => match send(query) {
                Err(error @ ReadError::Fatal(_)) => Err(fatal.get_or_init(|| error).clone()),
                outcome => outcome,
            },
        };
        self.pool.install(|| queries.par_iter().with_max_len(1).map(read).collect())
    }
}

/// The one place where free text, from a server or a function, becomes what the assistant said. It is no
/// answer if it holds one of the user's phrases for that.
pub(crate) fn reading_of<'a>(
    output: &str,
    passage: &str,
    mut no_answer: impl Iterator<Item = &'a String>,
) -> Outcome {
    let Some(reply) = without_reasoning(output) else {
        let why = message!(
            "a reply held only reasoning, and no answer; if it ran out of tokens, raise "[max_reply_tokens]
        );
        return Err(ReadError::Server { why, may_pass_later: true });
    };
    let (reply, lower) = (without_sources(&reply, passage), reply.to_lowercase());
    let declines = no_answer.any(|phrase| {
        !phrase.trim().is_empty() && uncut_matches(&lower, &phrase.trim().to_lowercase()).next().is_some()
    });
    Ok(Reading::of_text(passage, if declines { "" } else { &reply }))
}

/// The same for a reading that can be spans, or free text as its reader gave it.
pub(crate) fn as_said(reading: Reading, passage: &str) -> Outcome {
    let Some(output) = &reading.text else { return Ok(reading) };
    let Reading { text, text_span, .. } = reading_of(output, passage, std::iter::empty())?;
    Ok(Reading { text, text_span, ..reading })
}

/// A small file of the user's.
pub(crate) fn read_text(path: &Path) -> Result<String> {
    let options = LoadOptions::default();
    Ok(Source::open(path, &options.limits)?.passage(&options)?)
}

/// A prompt, whichever line ends it was saved with.
pub(crate) fn read_prompt(path: &Path) -> Result<String> {
    Ok(read_text(path)?.replace("\r\n", "\n").trim().into())
}
