//! A model of any kind, with the settings that decide its answers.

mod abstain;
mod answering;
mod checkpoint;
mod device;
mod endpoint;
mod hub;
mod local;

use std::collections::HashMap;
use std::time::Duration;

pub use abstain::Abstain;
#[cfg(feature = "train")]
pub(crate) use abstain::{CARD_FILE, SETTINGS_FILE};
pub(crate) use answering::read_all;
pub(crate) use checkpoint::Checkpoint;
pub use device::Device;
use serde::Serialize;
use truespan_attack::guard::Guard;
use truespan_core::reader::{Choice, Outcome, Query, Reader};
use truespan_core::span::{CharSpan, CodePoints};
use truespan_engine::{EngineError, WindowOptions, WindowSettings};

use self::abstain::Abstention;
use self::endpoint::Endpoint;
pub(crate) use self::local::Local;
use crate::error::{Cause, OrError};
use crate::status::Status;
use crate::{DataSet, Error, Result};

/// The Hub id of the default model. Without `@revision` it is loaded at a pinned revision.
pub const DEFAULT_MODEL: &str = "deepset/tinyroberta-squad2";

/// How a model is run. Start from [`ModelOptions::default`] and set the fields that you need.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct ModelOptions {
    /// Whether "no answer" can be the answer.
    pub abstain: Abstain,
    /// Reranks spans by whether their sentence agrees with the question.
    pub guard: bool,
    /// Tokens in a window, with the question. The default is 384, or the model's limit if lower.
    pub max_seq_len: Option<usize>,
    /// Tokens that neighbouring windows share. The default is 128, or a third of a smaller window.
    pub doc_stride: Option<usize>,
    /// Longer questions are cut. The default is 64 tokens, or what a smaller window has room for.
    pub max_question_len: Option<usize>,
    /// The longest answer. The default is 30 tokens.
    pub max_answer_len: Option<usize>,
    /// For a model with the dynamic decoder: its most iterations, from 1 to 32, in place of its own cap.
    pub decoder_iterations: Option<usize>,
    /// Where a local model computes.
    pub device: Device,
    /// The default is one for each core.
    pub threads: Option<usize>,
    /// For an endpoint: how long one request may take.
    pub timeout: Duration,
    /// For an endpoint: the most requests that are open at once.
    pub concurrency: usize,
    /// For an endpoint: how often a request is sent again before it counts as failed.
    pub retries: u32,
    /// Shows progress and warnings on standard error.
    pub progress: bool,
    /// The environment variable that holds an endpoint's token.
    pub(crate) token_variable: &'static str,
}

impl Default for ModelOptions {
    fn default() -> Self {
        Self {
            abstain: Abstain::Auto,
            guard: false,
            max_seq_len: None,
            doc_stride: None,
            max_question_len: None,
            max_answer_len: None,
            decoder_iterations: None,
            device: Device::Cpu,
            threads: None,
            timeout: Duration::from_secs(60),
            concurrency: 4,
            retries: 3,
            progress: false,
            token_variable: "TRUESPAN_TOKEN",
        }
    }
}

impl ModelOptions {
    pub(crate) fn thread_count(&self) -> usize {
        self.threads.unwrap_or_else(|| std::thread::available_parallelism().map_or(1, usize::from)).max(1)
    }

    pub(crate) fn status(&self) -> Status {
        Status { visible: self.progress }
    }

    pub(crate) fn windows(&self) -> WindowOptions {
        let Self { max_seq_len, doc_stride, max_question_len, max_answer_len, .. } = *self;
        WindowOptions { max_seq_len, doc_stride, max_question_len, max_answer_len }
    }
}

/// An answer, or no answer: an empty text at 0 to 0.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Answer {
    /// The passage's own words.
    pub answer: String,
    /// The softmax over all distinct valid spans and, where allowed, no answer.
    pub score: f64,
    /// The first code point. This is not a byte offset.
    pub start: usize,
    /// One past the last code point.
    pub end: usize,
}

impl Answer {
    pub(crate) fn new(choice: Choice, passage: &str, offsets: &CodePoints) -> Self {
        let span = choice.candidate.map(|candidate| candidate.span).unwrap_or_default();
        let CharSpan { start, end } = offsets.to_chars(passage, span);
        Self { answer: span.of(passage).into(), score: choice.probability, start, end }
    }
}

/// A loaded question-answering model. It can be shared between threads.
pub struct Model {
    pub(crate) id: String,
    pub(crate) abstention: Abstention,
    pub(crate) options: ModelOptions,
    backend: Backend,
}

enum Backend {
    Local { engine: Box<Local>, source: Checkpoint },
    Remote(Box<Endpoint>),
}

impl Model {
    /// Loads a Hub id (`@revision` may follow), a folder, or the URL of an endpoint.
    pub fn load(model: &str, options: &ModelOptions) -> Result<Self> {
        if is_url(model) {
            let endpoint = Endpoint::new(model, options)?;
            let (id, abstention) = (endpoint.name().into(), options.abstain.for_endpoint());
            return Ok(Self {
                id,
                abstention,
                options: options.clone(),
                backend: Backend::Remote(Box::new(endpoint)),
            });
        }
        let source = Checkpoint::find(model, options.status())?;
        let engine = Box::new(Local::load(&source, options)?);
        let abstention = options.abstain.for_folder(&source.folder)?;
        Ok(Self {
            id: source.id.clone(),
            abstention,
            options: options.clone(),
            backend: Backend::Local { engine, source },
        })
    }

    /// The best answer to `question` in `context`, which can be of any length.
    pub fn ask(&self, question: &str, context: &str) -> Result<Answer> {
        Ok(self.ask_top_k(question, context, 1)?.swap_remove(0))
    }

    /// Up to `top_k` distinct answers, best first. There is always at least one.
    pub fn ask_top_k(&self, question: &str, context: &str, top_k: usize) -> Result<Vec<Answer>> {
        Ok(self.ask_across(question, &[context], top_k)?.into_iter().map(|(_, answer)| answer).collect())
    }

    /// The answer to each question of `data`, by id. No answer is the empty text.
    pub fn predict(&self, data: &DataSet) -> Result<HashMap<String, String>> {
        data.0.groups().and(data.0.require_questions()).or_error()?;
        let queries: Vec<_> = data.0.examples.iter().map(|example| example.query()).collect();
        let mut answers = HashMap::new();
        read_all(&Served(self, self.raw()), &queries, 1, self, |row, outcome| {
            let best = outcome.or_error()?.best(self.abstention.allowed).unwrap_or_default();
            answers.insert(data.0.examples[row].id.clone(), best.of(queries[row].passage).into());
            Ok(())
        })?;
        Ok(answers)
    }

    /// The model itself, without the guard.
    pub(crate) fn raw(&self) -> &dyn Reader {
        match &self.backend {
            Backend::Local { engine, .. } => &*engine.reader,
            Backend::Remote(endpoint) => &**endpoint,
        }
    }

    /// The engine and the files of a model that is no endpoint.
    pub(crate) fn local(&self) -> Option<(&Local, &Checkpoint)> {
        match &self.backend {
            Backend::Local { engine, source } => Some((engine, source)),
            Backend::Remote(_) => None,
        }
    }

    pub(crate) fn status(&self) -> Status {
        self.options.status()
    }

    /// `None` for an endpoint, which cuts its own windows.
    pub(crate) fn windows(&self) -> Option<WindowSettings> {
        match &self.backend {
            Backend::Local { engine, .. } => Some(engine.windows),
            Backend::Remote(_) => None,
        }
    }

    /// Tells apart endpoints that differ only in the part of the URL that is never shown.
    pub(crate) fn address_hash(&self) -> String {
        match &self.backend {
            Backend::Local { .. } => String::new(),
            Backend::Remote(endpoint) => {
                hex::encode(&truespan_core::random::digest(&[endpoint.query()])[..4])
            }
        }
    }

    /// The Hub's commit, or a hash of a folder's files. An endpoint has none.
    pub(crate) fn revision(&self) -> Result<Option<String>> {
        match &self.backend {
            Backend::Local { source, .. } => source.revision().map(Some),
            Backend::Remote(_) => Ok(None),
        }
    }
}

pub(crate) fn is_url(model: &str) -> bool {
    let starts =
        |scheme: &&str| model.get(..scheme.len()).is_some_and(|start| start.eq_ignore_ascii_case(scheme));
    ["http://", "https://"].iter().any(starts)
}

/// A reader as a model serves it: behind the guard, if that is on.
pub(crate) struct Served<'a>(pub &'a Model, pub &'a dyn Reader);

impl Reader for Served<'_> {
    fn read(&self, queries: &[Query<'_>], top_k: usize) -> Vec<Outcome> {
        if self.0.options.guard { Guard(self.1).read(queries, top_k) } else { self.1.read(queries, top_k) }
    }
}

fn named(model: &str, cause: EngineError) -> Error {
    let cause = cause.into_error();
    Error::new(cause.kind(), format!("model {model}: {cause}"))
}
