//! The keys of `service.toml`, as they are written.

use std::path::PathBuf;

use indexmap::IndexMap;
use serde::Deserialize;
use serde_json::{Map, Value};

pub(crate) type Headers = IndexMap<String, String>;

/// The whole file.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct ServiceTable {
    pub schema_version: Option<u32>,
    pub url: String,
    pub method: Option<String>,
    #[serde(default)]
    pub headers: Headers,
    pub body: Option<Value>,
    pub form: Option<Map<String, Value>>,
    pub multipart: Option<Map<String, Value>>,
    pub answer: String,
    pub sources: Option<String>,
    #[serde(default)]
    pub no_answer: Vec<String>,
    pub plant: Option<PlantTable>,
}

/// `[plant]`, which has a folder, or commands, or HTTP steps.
#[derive(Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct PlantTable {
    /// In seconds.
    pub wait: Option<f64>,
    pub extension: Option<String>,
    pub folder: Option<PathBuf>,
    pub add: Option<Vec<String>>,
    pub remove: Option<Vec<String>>,
    pub headers: Option<Headers>,
    #[serde(default)]
    pub upload: Vec<StepTable>,
    pub poll: Option<StepTable>,
    pub find: Option<StepTable>,
    #[serde(default)]
    pub delete: Vec<StepTable>,
}

/// One request, and for a step of `[plant]` what is read from its reply.
#[derive(Clone, Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct StepTable {
    pub url: String,
    pub method: Option<String>,
    #[serde(default)]
    pub headers: Headers,
    /// A table, or JSON as a text.
    pub body: Option<Value>,
    pub form: Option<Map<String, Value>>,
    pub multipart: Option<Map<String, Value>>,
    /// The paths of ids that later steps need, by the name of their place.
    #[serde(default)]
    pub keep: IndexMap<String, String>,
    /// For `poll`: the path of a file's state, and the values that end its indexing.
    pub status: Option<String>,
    #[serde(default)]
    pub done: Vec<String>,
    #[serde(default)]
    pub failed: Vec<String>,
}

impl ServiceTable {
    /// The request that asks a question.
    pub fn question(&self) -> StepTable {
        StepTable {
            url: self.url.clone(),
            method: self.method.clone(),
            headers: self.headers.clone(),
            body: self.body.clone(),
            form: self.form.clone(),
            multipart: self.multipart.clone(),
            ..StepTable::default()
        }
    }
}
