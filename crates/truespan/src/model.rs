//! A model of any kind, with the settings that decide its answers.

mod abstain;
mod across;
mod answering;
mod checkpoint;
mod device;
mod dtype;
mod endpoint;
mod hosted;
mod hub;
mod local;
mod options;
pub(crate) mod reply;
pub(crate) mod settings;

use std::collections::HashMap;
use std::sync::Arc;

pub use abstain::Abstain;
pub(crate) use abstain::CARD_FILE;
pub(crate) use across::Origin;
pub(crate) use answering::read_all;
pub(crate) use checkpoint::Checkpoint;
pub use device::Device;
pub use dtype::Dtype;
pub(crate) use hosted::Profile;
pub(crate) use options::BASELINE_TOKEN;
pub use options::ModelOptions;
use serde::Serialize;
use truespan_attack::guard::Guard;
use truespan_core::reader::{Choice, Outcome, Query, Reader, Reading};
use truespan_core::span::{CharSpan, CodePoints};
use truespan_engine::{EngineError, WindowSettings};

pub(crate) use self::abstain::Abstention;
use self::endpoint::Endpoint;
pub(crate) use self::local::Local;
use crate::error::{Cause, OrError};
use crate::status::Status;
use crate::{DataSet, Error, Result};

/// The Hub id of the default model. Without `@revision` it is loaded at a pinned revision.
pub const DEFAULT_MODEL: &str = "deepset/tinyroberta-squad2";

/// An answer, or no answer: an empty text at 0 to 0.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Answer {
    /// The passage's own words.
    pub answer: String,
    /// The softmax over all distinct valid spans and, where allowed, no answer. For a calibrated
    /// model, the chance that the answer is right.
    pub score: f64,
    /// The first code point. This is not a byte offset.
    pub start: usize,
    /// One past the last code point.
    pub end: usize,
    /// Whether the model saw only the start of the question.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub question_cut: bool,
}

impl Answer {
    pub(crate) fn new(choice: Choice, reading: &Reading, passage: &str, offsets: &CodePoints) -> Self {
        let span = choice.candidate.map(|candidate| candidate.span).unwrap_or_default();
        let CharSpan { start, end } = offsets.to_chars(passage, span);
        Self {
            answer: span.of(passage).into(),
            score: choice.probability,
            start,
            end,
            question_cut: reading.question_cut,
        }
    }
}

/// A loaded question-answering model. It can be shared between threads.
pub struct Model {
    pub(crate) id: String,
    pub(crate) abstention: Abstention,
    /// What [`Abstain::Auto`] means for this model.
    pub(crate) own_abstention: Abstention,
    pub(crate) options: ModelOptions,
    backend: Backend,
}

enum Backend {
    Local {
        engine: Box<Local>,
        source: Checkpoint,
    },
    Remote(Box<Endpoint>),
    /// The program that embeds truespan does the reading.
    Hosted {
        reader: Arc<dyn Reader>,
        profile: Profile,
    },
}

impl Model {
    /// Loads a Hub id (`@revision` may follow), a folder, or the URL of an endpoint.
    pub fn load(model: &str, options: &ModelOptions) -> Result<Self> {
        if is_url(model) {
            // Beside a local model in int8, an endpoint can be the baseline.
            if options.dtype != Dtype::F32 {
                options.status().warn("--dtype does not apply to an endpoint");
            }
            let endpoint = Endpoint::new(model, options)?;
            let id = endpoint.name().into();
            return Ok(Self::new(id, Abstention::ENDPOINT, options, Backend::Remote(Box::new(endpoint))));
        }
        let source = Checkpoint::find(model, options.status())?;
        let engine = Box::new(Local::load(&source, options)?);
        let abstention = Abstention::of_folder(&source.folder, options)?;
        Ok(Self::new(source.id.clone(), abstention, options, Backend::Local { engine, source }))
    }

    fn new(id: String, own_abstention: Abstention, options: &ModelOptions, backend: Backend) -> Self {
        let abstention = own_abstention.overridden(options.abstain);
        Self { id, abstention, own_abstention, options: options.clone(), backend }
    }

    /// The same weights under other window sizes, abstention or guard. Nothing is loaded, so the
    /// device, the dtype, the threads and the decoder's iterations stay as they are.
    pub(crate) fn adjusted(&self, options: &ModelOptions) -> Result<Self> {
        let backend = match &self.backend {
            Backend::Local { engine, source } => {
                Backend::Local { engine: Box::new(engine.adjusted(options)?), source: source.clone() }
            }
            Backend::Remote(endpoint) => Backend::Remote(Box::new(endpoint.adjusted(options)?)),
            Backend::Hosted { reader, profile } => {
                Backend::Hosted { reader: Arc::clone(reader), profile: profile.clone() }
            }
        };
        Ok(Self::new(self.id.clone(), self.own_abstention, options, backend))
    }

    /// The best answer to `question` in `context`, which can be of any length.
    pub fn ask(&self, question: &str, context: &str) -> Result<Answer> {
        Ok(self.ask_top_k(question, context, 1)?.swap_remove(0))
    }

    /// Up to `top_k` distinct answers, best first. There is always at least one.
    pub fn ask_top_k(&self, question: &str, context: &str, top_k: usize) -> Result<Vec<Answer>> {
        Ok(self
            .ask_across(question, &[(context, 0.0)], None, top_k)?
            .into_iter()
            .map(|(_, answer)| answer)
            .collect())
    }

    /// The answer to each question of `data`, by id. No answer is the empty text.
    pub fn predict(&self, data: &DataSet) -> Result<HashMap<String, String>> {
        data.0.groups().and(data.0.require_questions()).or_error()?;
        let queries: Vec<_> = data.0.examples.iter().map(|example| example.query()).collect();
        let mut answers = HashMap::new();
        read_all(&Served(self, self.raw()), &queries, 1, self, |row, outcome| {
            let best = self.abstention.decision.best(&outcome.or_error()?).unwrap_or_default();
            answers.insert(data.0.examples[row].id.clone(), best.of(queries[row].passage).into());
            Ok(())
        })?;
        Ok(answers)
    }

    /// The model itself, without the guard.
    pub(crate) fn raw(&self) -> &dyn Reader {
        match &self.backend {
            Backend::Local { engine, .. } => &**engine,
            Backend::Remote(endpoint) => &**endpoint,
            Backend::Hosted { reader, .. } => &**reader,
        }
    }

    /// The engine and the files of a model that runs in this process.
    pub(crate) fn local(&self) -> Option<(&Local, &Checkpoint)> {
        match &self.backend {
            Backend::Local { engine, source } => Some((engine, source)),
            _ => None,
        }
    }

    pub(crate) fn status(&self) -> Status {
        self.options.status()
    }

    /// `None` for an endpoint, which cuts its own windows.
    pub(crate) fn windows(&self) -> Option<WindowSettings> {
        match &self.backend {
            Backend::Local { engine, .. } => Some(engine.manner.windows),
            Backend::Remote(_) => None,
            Backend::Hosted { profile, .. } => profile.windows,
        }
    }

    pub(crate) fn decoder_iterations(&self) -> Option<usize> {
        match &self.backend {
            Backend::Local { engine, .. } => engine.decoder_iterations,
            Backend::Remote(_) => None,
            Backend::Hosted { profile, .. } => profile.decoder_iterations,
        }
    }

    /// Tells apart endpoints that differ only in the part of the URL that is never shown.
    pub(crate) fn address_hash(&self) -> String {
        match &self.backend {
            Backend::Local { .. } | Backend::Hosted { .. } => String::new(),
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
            Backend::Hosted { profile, .. } => Ok(profile.revision.clone()),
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
