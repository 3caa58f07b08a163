//! What several commands share. Each group of flags is the library's own struct of options.

use std::path::{Path, PathBuf};

use clap::{Arg, Args};

use super::EVENTS;
use crate::documents::{Documents, SearchOptions};
use crate::{
    AttackOptions, DEFAULT_MODEL, DataSet, LoadOptions, Model, ModelOptions, Reader, Result, StoredAudit,
    Vectors, Writer,
};

#[derive(Args)]
#[command(next_help_heading = "General")]
pub(super) struct Common {
    /// Print one JSON value on standard output, and nothing else there
    #[arg(long, global = true)]
    pub json: bool,
    /// Fixes the attacks and the intervals
    #[arg(long, global = true, value_name = "N", default_value_t = 0)]
    pub seed: u64,
    /// Threads to use [default: one for each core]
    #[arg(long, global = true, value_name = "N")]
    pub threads: Option<usize>,
}

impl Common {
    /// `given`, on this command's threads and telling the terminal.
    pub fn completed(&self, given: &ModelOptions) -> ModelOptions {
        let mut options = given.clone();
        (options.threads, options.events) = (self.threads, EVENTS.clone());
        options
    }
}

#[derive(Args)]
#[command(next_help_heading = "Model")]
pub(super) struct ModelFlags {
    /// The built-in reader, a Hub id (@revision may follow), a folder, openai:NAME for a chat model, a service's
    /// .toml file, or the URL of an endpoint with Hugging Face's schema
    #[arg(long, value_name = "M", default_value = DEFAULT_MODEL)]
    pub model: String,
    /// For openai:NAME, or a service with a {prompt}: a text file with your prompt, in which {question} and
    /// {context} are filled in. An audit ranks several
    #[arg(long, value_name = "FILE", help_heading = ModelOptions::ENDPOINT_HEADING)]
    prompt: Vec<PathBuf>,
    #[command(flatten)]
    options: ModelOptions,
}

impl ModelFlags {
    pub fn load(&self, common: &Common) -> Result<Model> {
        if self.prompt.len() > 1 {
            return Err(crate::Error::usage("only an audit compares prompts; give one --prompt"));
        }
        self.load_with_first_prompt(common)
    }

    /// Whether the model takes the question alone, so that its data needs no passages. Nothing is downloaded or sent.
    pub fn has_own_documents(&self, common: &Common) -> Result<bool> {
        if !truespan_model::is_remote(&self.model) {
            return Ok(false);
        }
        // Its warnings come when it is loaded for the job.
        let mut options = self.options(common);
        options.events = crate::Events::default();
        Ok(Model::load(&self.model, &options)?.abilities().own_documents)
    }

    fn options(&self, common: &Common) -> ModelOptions {
        let mut options = common.completed(&self.options);
        options.prompt = self.prompt.first().cloned();
        options
    }

    pub fn load_with_first_prompt(&self, common: &Common) -> Result<Model> {
        if StoredAudit::is_at(&self.model) {
            return Err(crate::Error::usage(format!(
                "{} is the folder of an audit, and no model; give it as a --baseline",
                self.model
            )));
        }
        Model::load(&self.model, &self.options(common)).inspect(announce)
    }

    /// The writer that `flags` name, on these settings for requests.
    pub fn writer(&self, flags: &AttackFlags, common: &Common) -> Result<Option<Writer>> {
        flags.writer.as_ref().map(|name| Writer::open(name, &common.completed(&self.options))).transpose()
    }

    pub fn judge(&self, name: Option<&str>, common: &Common) -> Result<Option<crate::ChatReferee>> {
        name.map(|name| crate::ChatReferee::open(name, &common.completed(&self.options))).transpose()
    }

    /// The files of the model's folder, which are the user's even where the model is not loaded.
    pub fn files(&self) -> Vec<PathBuf> {
        truespan_model::model_files(self.model.as_ref())
    }

    /// Those of these names, after `model` under each prompt but the first.
    pub fn load_baselines(
        &self,
        model: &Model,
        names: &[String],
        common: &Common,
    ) -> Result<Vec<LoadedBaseline>> {
        let (mut earlier, mut baselines) = (vec![self.model.as_str()], Vec::new());
        for prompt in self.prompt.iter().skip(1) {
            baselines.push(LoadedBaseline::Model(Box::new(model.with_prompt(prompt)?)));
        }
        for name in names {
            baselines.push(if StoredAudit::is_at(name) {
                LoadedBaseline::Stored(StoredAudit::open(name)?)
            } else {
                let options = self.options(common).for_baseline(name, &earlier);
                LoadedBaseline::Model(Box::new(Model::load(name, &options).inspect(announce)?))
            });
            earlier.push(name);
        }
        Ok(baselines)
    }
}

pub(super) enum LoadedBaseline {
    Model(Box<Model>),
    Stored(StoredAudit),
}

fn announce(model: &Model) {
    let server = model.description().server.as_ref().map(|server| format!(", at {server}"));
    if model.abilities().own_documents {
        return EVENTS.note(format!(
            "model {}{}; it is asked the question alone",
            model.id(),
            server.unwrap_or_default()
        ));
    } else if let Some(server) = server {
        return EVENTS.note(format!("model {}{server}", model.id()));
    }
    let abstention = model.abstention();
    let calibration = match abstention.decision.threshold() {
        Some(threshold) => format!(", calibrated to answer from a confidence of {threshold:.3}"),
        None if abstention.decision.calibration.is_some() => ", calibrated".into(),
        None => String::new(),
    };
    EVENTS.note(format!(
        "model {}, abstain: {} ({}){calibration}",
        model.id(),
        abstention.name(),
        abstention.basis
    ));
}

/// For a command whose model is never an endpoint.
pub(super) fn hide_endpoint_flags(flag: Arg) -> Arg {
    let is_for_endpoints = flag.get_help_heading() == Some(ModelOptions::ENDPOINT_HEADING);
    if is_for_endpoints { flag.hide(true) } else { flag }
}

#[derive(Args)]
#[command(next_help_heading = "Search")]
pub(super) struct DocumentFlags {
    /// Answer from this file or folder, so that a question needs no passage. Can be repeated
    #[arg(long, value_name = "PATH")]
    documents: Vec<PathBuf>,
    #[command(flatten)]
    search: SearchOptions,
}

impl DocumentFlags {
    pub fn find(&self) -> Result<Option<Documents>> {
        if self.documents.is_empty() {
            return self.search.require_unused().map(|()| None);
        }
        Documents::find(&self.documents, &self.search, &EVENTS).map(Some)
    }

    /// `given`, for a data file whose rows may then lack their passage.
    pub fn input(&self, given: &LoadOptions) -> LoadOptions {
        LoadOptions { has_documents: !self.documents.is_empty(), ..given.clone() }
    }
}

pub(super) fn open(path: &Path, options: &LoadOptions) -> Result<DataSet> {
    DataSet::open_with(path, options, &EVENTS)
}

/// For a command that can do without passages, if the file has none at all.
pub(super) fn open_questions(path: &Path, options: &LoadOptions) -> Result<DataSet> {
    open(path, options).or_else(|error| {
        let bare = open(path, &LoadOptions { has_documents: true, ..options.clone() }).ok();
        let bare =
            bare.filter(|set| set.examples.iter().all(|example| example.passage.is_empty())).ok_or(error)?;
        EVENTS.note(format!("{}: the questions have no passages", bare.name));
        Ok(bare)
    })
}

/// A second file is read by its own headers if `--columns` does not fit it.
pub(super) fn open_other(path: &Path, options: &LoadOptions) -> Result<DataSet> {
    match open(path, options) {
        Err(error) if !options.columns.is_empty() => {
            open(path, &LoadOptions { columns: Default::default(), ..options.clone() }).or(Err(error))
        }
        opened => opened,
    }
}

#[derive(Args)]
#[command(next_help_heading = "Attack")]
pub(super) struct AttackFlags {
    #[command(flatten)]
    options: AttackOptions,
    /// GloVe text vectors whose neighbouring names replace the built-in ones
    #[arg(long, value_name = "FILE")]
    vectors: Option<PathBuf>,
    /// For nearmiss: a chat model that writes the sentences, in any language. It is sent your passages
    #[arg(long, value_name = "openai:NAME")]
    writer: Option<String>,
}

impl AttackFlags {
    #[cfg(feature = "train")]
    pub fn has_writer(&self) -> bool {
        self.writer.is_some()
    }

    pub fn options(&self, common: &Common) -> Result<AttackOptions> {
        self.options.check().map(|()| AttackOptions { seed: common.seed, ..self.options })
    }

    pub fn vectors(&self, input: &LoadOptions) -> Result<Option<Vectors>> {
        self.vectors.as_ref().map(|path| Vectors::open(path, input.limits, &EVENTS)).transpose()
    }
}
