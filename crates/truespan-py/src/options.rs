//! Python's keyword arguments, shared out among the library's structs of options.

use std::path::{Path, PathBuf};

use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};
use truespan::documents::SearchOptions;
use truespan::{AttackOptions, DataSet, Error, Events, LoadOptions, ModelOptions, Result, Selection};
use truespan_core::options::from_keywords;
use truespan_data::formats::{Limits, Source};

pub type Keywords = Map<String, Value>;

/// A file or a published set, or a value that Python holds.
#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Input {
    Path(PathBuf),
    Json { name: String, text: String },
}

impl Input {
    pub fn source(&self, limits: &Limits) -> Result<Source> {
        Ok(match self {
            Self::Path(path) => Source::open(path, limits)?,
            Self::Json { name, text } => Source::from_reader(name, text.as_bytes(), limits)?,
        })
    }
}

/// The keywords of a job, apart from its model's.
pub struct JobOptions {
    pub input: LoadOptions,
    pub selection: Selection,
    pub attack: AttackOptions,
    pub documents: Vec<PathBuf>,
    pub search: SearchOptions,
    /// Those of a model, which a writer takes too.
    pub model: Keywords,
    pub progress: bool,
}

impl JobOptions {
    pub fn new(mut keywords: Keywords) -> Result<Self> {
        keywords.retain(|_, value| !value.is_null());
        let limits = take(&mut keywords, &[])?;
        let documents: Vec<PathBuf> =
            keywords.remove("documents").map(from_keywords).transpose()?.unwrap_or_default();
        let search = take(&mut keywords, &[])?;
        let input = LoadOptions { limits, has_documents: !documents.is_empty(), ..take(&mut keywords, &[])? };
        let (selection, attack) = (take(&mut keywords, &[])?, take(&mut keywords, &["seed"])?);
        let known = ModelOptions::default().values();
        if let Some(name) = keywords.keys().find(|&name| !known.contains_key(name)) {
            return Err(Error::usage(format!(
                "there is no option {name}; each is a flag of the command, with underscores"
            )));
        }
        Ok(Self {
            input,
            selection,
            attack,
            documents,
            search,
            progress: ModelOptions::default().with(keywords.clone())?.checked()?.progress,
            model: keywords,
        })
    }

    pub fn open(&self, input: &Input, events: &Events) -> Result<DataSet> {
        match input {
            Input::Path(path) => DataSet::open_with(Path::new(path), &self.input, events),
            // Python's text comes as UTF-8, whatever `encoding` says of files.
            Input::Json { name, text } => DataSet::from_bytes(
                name,
                text.as_bytes(),
                &LoadOptions { encoding: Default::default(), ..self.input.clone() },
            ),
        }
    }
}

/// Takes the keywords that are `T`'s flags, and those in `also`.
fn take<T: clap::Args + DeserializeOwned>(keywords: &mut Keywords, also: &[&str]) -> Result<T> {
    let flags = T::augment_args(clap::Command::new(""));
    let names = flags.get_arguments().map(|flag| flag.get_id().as_str()).chain(also.iter().copied());
    from_keywords(names.filter_map(|name| keywords.remove_entry(name)).collect::<Keywords>())
}
