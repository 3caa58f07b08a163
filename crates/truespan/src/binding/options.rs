//! Python's keyword arguments, which mirror the command line's flags.

use std::num::{NonZeroU8, NonZeroU16, NonZeroUsize};
use std::path::{Path, PathBuf};
use std::str::FromStr;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use serde::Deserialize;
use truespan_attack::Settings;
use truespan_core::dataset::{Dataset, Shard};
use truespan_core::formats::{self, Limits, LoadOptions, Source};

use crate::error::OrError;
use crate::model::BASELINE_TOKEN;
use crate::status::Status;
use crate::{Abstain, DataSet, Error, ModelOptions, Result};

/// A file or a published set, or a value that Python holds.
#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Input {
    Path(PathBuf),
    Json { name: String, text: String },
}

impl Input {
    pub fn path(&self) -> Option<&Path> {
        match self {
            Self::Path(path) => Some(path),
            Self::Json { .. } => None,
        }
    }

    pub fn source(&self, options: &LoadOptions) -> Result<Source> {
        match self {
            Self::Path(path) => Source::open(path, &options.limits).or_error(),
            Self::Json { name, text } => {
                Source::from_reader(name, text.as_bytes(), &options.limits).or_error()
            }
        }
    }
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct Options {
    abstain: Abstain,
    guard: bool,
    align_to_words: bool,
    max_seq_len: Option<usize>,
    doc_stride: Option<usize>,
    max_question_len: Option<usize>,
    max_answer_len: Option<usize>,
    decoder_iterations: Option<NonZeroU8>,
    device: Option<String>,
    dtype: Option<String>,
    threads: Option<NonZeroU16>,
    concurrency: Option<NonZeroU16>,
    /// In seconds.
    timeout: Option<f64>,
    retries: Option<u8>,
    progress: bool,
    /// A token is for one server, so a baseline has its own.
    is_baseline: bool,

    columns: Option<String>,
    encoding: Option<String>,
    max_data_mib: Option<u64>,
    max_passage_chars: Option<u64>,
    max_question_chars: Option<u64>,
    pub limit: Option<usize>,
    shard: Option<String>,

    pub seed: u64,
    position: Option<String>,
    share: Option<f64>,
    query_budget: Option<NonZeroUsize>,
}

fn parsed<T: FromStr<Err: std::fmt::Display>>(name: &str, text: &Option<String>) -> Result<Option<T>> {
    text.as_deref().map(str::parse).transpose().map_err(|why| Error::usage(format!("{name}: {why}")))
}

impl Options {
    pub fn status(&self) -> Status {
        Status { visible: self.progress }
    }

    pub fn for_model(&self, stop: Option<&Arc<AtomicBool>>) -> Result<ModelOptions> {
        let default = ModelOptions::default();
        let timeout = self.timeout.map_or(Ok(default.timeout), ModelOptions::timeout_of);
        Ok(ModelOptions {
            abstain: self.abstain,
            guard: self.guard,
            align_to_words: self.align_to_words,
            max_seq_len: self.max_seq_len,
            doc_stride: self.doc_stride,
            max_question_len: self.max_question_len,
            max_answer_len: self.max_answer_len,
            decoder_iterations: self.decoder_iterations.map(|count| count.get().into()),
            device: parsed("device", &self.device)?.unwrap_or_default(),
            dtype: parsed("dtype", &self.dtype)?.unwrap_or_default(),
            threads: self.threads.map(|count| count.get().into()),
            concurrency: self.concurrency.map_or(default.concurrency, |count| count.get().into()),
            timeout: timeout.map_err(|why| Error::usage(format!("timeout: {why}")))?,
            retries: self.retries.map_or(default.retries, u32::from),
            progress: self.progress,
            stop: stop.cloned(),
            token_variable: if self.is_baseline { BASELINE_TOKEN } else { default.token_variable },
            ..default
        })
    }

    pub fn for_attack(&self) -> Result<Settings> {
        let default = Settings::default();
        let share = Some(self.share.unwrap_or(default.share)).filter(|share| (0.0..1.0).contains(share));
        Ok(Settings {
            seed: self.seed,
            position: parsed("position", &self.position)?.unwrap_or_default(),
            share: share.ok_or_else(|| Error::usage("share: give a fraction from 0 to below 1"))?,
            query_budget: self.query_budget.map_or(default.query_budget, NonZeroUsize::get),
        })
    }

    pub fn limits(&self) -> Limits {
        let default = Limits::DEFAULT;
        Limits {
            data_mib: self.max_data_mib.unwrap_or(default.data_mib),
            passage_chars: self.max_passage_chars.unwrap_or(default.passage_chars),
            question_chars: self.max_question_chars.unwrap_or(default.question_chars),
            ..default
        }
    }

    pub fn for_json(&self) -> LoadOptions {
        LoadOptions { limits: self.limits(), ..LoadOptions::default() }
    }

    pub fn open(&self, input: &Input) -> Result<Dataset> {
        let mut options =
            LoadOptions { columns: parsed("columns", &self.columns)?.unwrap_or_default(), ..self.for_json() };
        match input {
            Input::Path(path) => {
                options.encoding = parsed("encoding", &self.encoding)?.unwrap_or_default();
                Ok(DataSet::open_with(path, &options, self.status())?.0)
            }
            Input::Json { .. } => formats::load(&input.source(&options)?, &options).or_error(),
        }
    }

    pub fn shard(&self) -> Result<Option<Shard>> {
        parsed("shard", &self.shard)
    }

    pub fn select(&self, set: &mut Dataset) -> Result<()> {
        crate::data::select(set, self.limit, self.shard()?)
    }
}
