//! Tells the folders that the engine runs from those that only Burn does.

use std::path::Path;

use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::EngineError;
use crate::config::read_json;

/// The version of what truespan adds to `config.json`.
const VERSION: u64 = 1;
const VERSION_KEY: &str = "truespan_version";
const DECODER_KEY: &str = "truespan_decoder";
const WORDS_KEY: &str = "truespan_words";

/// What a model folder holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ModelKind {
    /// A standard checkpoint of the BERT family.
    Transformer,
    /// One of that family under a dynamic decoder.
    WithDecoder,
    /// BiDAF or QANet.
    Words,
}

impl ModelKind {
    /// Reads `config.json` in `folder`.
    pub fn of(folder: &Path) -> Result<Self, EngineError> {
        let config = config(folder)?;
        let has = |kind: &Self| kind.key().is_some_and(|key| !config[key].is_null());
        Ok([Self::Words, Self::WithDecoder].into_iter().find(has).unwrap_or(Self::Transformer))
    }

    /// The settings that a folder of this kind stores, if it is of this kind.
    pub fn settings<T: DeserializeOwned>(self, folder: &Path) -> Result<Option<T>, EngineError> {
        let Some(key) = self.key() else { return Ok(None) };
        serde_json::from_value(config(folder)?[key].clone())
            .map_err(|cause| EngineError::damaged(&folder.join("config.json"), cause))
    }

    /// The entries of `config.json` that store `settings`.
    pub fn entries(self, settings: Value) -> Vec<(String, Value)> {
        let entries = self.key().map(|key| [(VERSION_KEY.into(), VERSION.into()), (key.into(), settings)]);
        entries.into_iter().flatten().collect()
    }

    fn key(self) -> Option<&'static str> {
        match self {
            Self::Transformer => None,
            Self::WithDecoder => Some(DECODER_KEY),
            Self::Words => Some(WORDS_KEY),
        }
    }
}

fn config(folder: &Path) -> Result<Value, EngineError> {
    let path = folder.join("config.json");
    if !path.exists() {
        return Err(EngineError::missing(folder, "config.json"));
    }
    let config: Value = read_json(&path)?;
    match config[VERSION_KEY].as_u64() {
        Some(version) if version > VERSION => Err(EngineError::Newer { path, version }),
        _ => Ok(config),
    }
}
