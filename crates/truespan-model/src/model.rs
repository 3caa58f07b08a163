//! A model of any kind, with the settings that decide its answers.

use std::path::PathBuf;
use std::sync::Arc;

use truespan_attack::guard::Guard;
use truespan_core::events::Warnings;
use truespan_core::reader::{Abilities, Outcome, Query, ReadError, Reader};
use truespan_core::{Error, Events, Message, Result, message};
use truespan_engine::Engine;
use truespan_judge::decision::Decision;
use truespan_service::plant::Planter;

use crate::abstain::Abstention;
use crate::backend::{Backend, Description, Profile};
use crate::backends::{self, custom::Custom};
use crate::folder::{ModelFolder, model_files};
use crate::options::ModelOptions;

/// A loaded question-answering model. It can be shared between threads, and a clone shares its weights.
#[derive(Clone)]
pub struct Model {
    pub(crate) backend: Arc<dyn Backend>,
    /// The back end, or a journal around it.
    pub(crate) reader: Arc<dyn Reader>,
    options: ModelOptions,
    abstention: Abstention,
    warnings: Vec<Message>,
}

impl Model {
    /// Loads a Hub id (`@revision` may follow), a folder, the URL of an endpoint, `openai:NAME`, or a
    /// service's `.toml` file.
    pub fn load(model: &str, options: &ModelOptions) -> Result<Self> {
        let options = options.checked()?;
        let (events, warnings) = options.events.recorded();
        let mut loading = options.clone();
        loading.events = events;
        for open in backends::ALL {
            if let Some(backend) = open(model, &loading)? {
                if options.guard && backend.abilities().free_text {
                    return Err(Error::usage(
                        message!([guard] " reranks spans, and {model} replies in free text; leave it out"),
                    ));
                } else if options.question_only && !backend.abilities().own_documents {
                    return Err(Error::usage(
                        message!("{model} needs a passage, and " [question_only] " is for openai:NAME; leave it out"),
                    ));
                }
                return Ok(Self::new(backend, &options, warnings.list()));
            }
        }
        Err(Error::usage("no back end takes a model of this name"))
    }

    /// Your own reader as a model, which reports call `name`.
    pub fn from_reader(name: &str, reader: impl Reader + 'static, options: &ModelOptions) -> Result<Self> {
        let description = Description { id: name.into(), ..Description::default() };
        Self::from_profile(
            Profile { description, revision: None, abilities: reader.abilities() },
            reader,
            options,
        )
    }

    /// The model that `profile` describes, for which `reader` reads.
    #[doc(hidden)]
    pub fn from_profile(
        mut profile: Profile,
        reader: impl Reader + 'static,
        options: &ModelOptions,
    ) -> Result<Self> {
        profile.description.workers = options.concurrency;
        Ok(Self::new(Arc::new(Custom { reader: Arc::new(reader), profile }), &options.checked()?, Vec::new()))
    }

    fn new(backend: Arc<dyn Backend>, options: &ModelOptions, warnings: Vec<Message>) -> Self {
        let Description { abstention, defaults, .. } = backend.description();
        let (abstention, options) = (abstention.overridden(options.abstain), defaults.under(options));
        Self { reader: Arc::clone(&backend) as _, backend, options, abstention, warnings }
    }

    /// The same weights under other window sizes, abstention or guard. Nothing is loaded, so the
    /// device, the dtype, the threads and the decoder's iterations stay as they are.
    pub fn adjusted(&self, options: &ModelOptions) -> Result<Self> {
        let mut options = self.description().defaults.under(&options.checked()?);
        options.token_variable.clone_from(&self.options.token_variable);
        Ok(Self::new(self.backend.adjusted(&options)?, &options, self.warnings.clone()))
    }

    /// The same chat model or service under the prompt in `file`, as a baseline to compare prompts by.
    pub fn with_prompt(&self, file: impl Into<PathBuf>) -> Result<Self> {
        let mut options = self.options.clone();
        options.prompt = Some(file.into());
        Some(self.adjusted(&options)?).filter(|model| model.description().prompt.is_some()).ok_or_else(|| {
            Error::usage(format!(
                "{} takes no prompt; compare prompts on openai:NAME, or on a service with a {{prompt}}",
                self.id()
            ))
        })
    }

    /// The same model with the guard on or off, whatever its folder says.
    #[must_use]
    pub fn with_guard(mut self, guard: bool) -> Self {
        self.options.guard = guard;
        self
    }

    /// The same model under another rule for turning readings into answers.
    #[doc(hidden)]
    #[must_use]
    pub fn with_decision(mut self, decision: Decision) -> Self {
        self.abstention.decision = decision;
        self
    }

    /// For one job: the same model, with its warnings kept. They start with those of loading it.
    #[doc(hidden)]
    pub fn recorded(&self) -> (Self, Warnings) {
        let (events, warnings) = self.events().recorded();
        for warning in &self.warnings {
            warnings.insert(warning);
        }
        (self.clone().with_events(events), warnings)
    }

    /// The same model, telling `events`.
    #[must_use]
    pub fn with_events(mut self, events: Events) -> Self {
        self.options.events = events;
        self
    }

    /// Its name in reports.
    pub fn id(&self) -> &str {
        &self.description().id
    }

    /// What there was to know when it was loaded.
    pub fn warnings(&self) -> &[Message] {
        &self.warnings
    }

    /// Its options, with its folder's defaults filled in.
    pub fn options(&self) -> &ModelOptions {
        &self.options
    }

    /// Reads into memory whatever it still takes from its files, so that they can be replaced while
    /// it runs. Without this, a model whose weights are written over fails.
    pub fn detach(&self) -> Result<()> {
        self.backend.detach()
    }
}

/// What the other crates ask of a model.
#[doc(hidden)]
impl Model {
    pub fn events(&self) -> &Events {
        &self.options.events
    }

    pub fn description(&self) -> &Description {
        self.backend.description()
    }

    pub fn abstention(&self) -> Abstention {
        self.abstention
    }

    pub fn decision(&self) -> Decision {
        self.abstention.decision
    }

    pub fn folder(&self) -> Option<&ModelFolder> {
        self.backend.folder()
    }

    /// The files that no job may write over.
    pub fn files(&self) -> Vec<PathBuf> {
        let in_folder = self.folder().map(|folder| model_files(&folder.path)).unwrap_or_default();
        [in_folder, self.description().files.clone()].concat()
    }

    /// The body that it would send for `query`, if it is behind HTTP.
    pub fn request(&self, query: Query<'_>) -> Option<serde_json::Value> {
        self.backend.request(query)
    }

    /// What plants among its own documents, if its file says how.
    pub fn planter(&self) -> Result<Option<Planter>> {
        self.backend.planter()
    }

    /// Fails if it would ignore the text that the user has given it to read.
    pub fn require_to_read(&self) -> Result<()> {
        match self.abilities().own_documents {
            true => Err(Error::usage(format!(
                "{} takes the question alone and searches its own documents, so it would not read these; give it only the question",
                self.id()
            ))),
            false => Ok(()),
        }
    }

    /// Warns if it was calibrated on one passage a question and now reads a search's, or the reverse.
    pub fn warn_if_calibrated_otherwise(&self, has_documents: bool) {
        if self.decision().calibration.is_some_and(|fitted| fitted.documents != has_documents) {
            let how = if has_documents { "without" } else { "with" };
            self.events().warn(message!({self.id()} " was calibrated {how} " [documents] ", so its confidence is less exact here; calibrate it as it is used"));
        }
    }

    pub fn transformer(&self) -> Option<&Engine> {
        self.backend.transformer()
    }

    pub fn profile(&self) -> Result<Profile> {
        Ok(Profile {
            description: self.description().clone(),
            revision: self.backend.revision()?,
            abilities: self.abilities(),
        })
    }
}

impl Reader for Model {
    /// Every question of every job comes this way, and the guard is applied nowhere else.
    fn read(&self, queries: &[Query<'_>], top_k: usize) -> Vec<Outcome> {
        match self.options.guard {
            true => Guard(&*self.reader).read(queries, top_k),
            false => self.reader.read(queries, top_k),
        }
    }

    fn abilities(&self) -> Abilities {
        self.backend.abilities()
    }

    fn cost(&self, query: Query<'_>) -> Result<usize, ReadError> {
        self.backend.cost(query)
    }
}
