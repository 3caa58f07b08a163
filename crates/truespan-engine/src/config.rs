//! `config.json`: which architecture a checkpoint has, and its sizes.

use std::path::Path;

use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::architectures::{Architecture, Particulars, Refusal};
use crate::{Activation, EngineError};

/// A checked model configuration.
#[derive(Clone, Debug)]
#[allow(missing_docs, reason = "the usual names of a transformer's sizes")]
pub struct Config {
    pub architecture: &'static Architecture,
    pub activation: Activation,
    pub vocab_size: usize,
    pub embedding_size: usize,
    pub hidden_size: usize,
    pub intermediate_size: usize,
    pub layers: usize,
    pub heads: usize,
    pub segments: usize,
    pub position_rows: usize,
    /// The row of the position table that a sequence's first token takes.
    pub first_position: usize,
    pub layer_norm_eps: f32,
    pub particulars: Particulars,
}

#[derive(Deserialize)]
struct ConfigFile {
    vocab_size: usize,
    hidden_size: usize,
    intermediate_size: usize,
    num_hidden_layers: usize,
    num_attention_heads: usize,
    hidden_act: Option<String>,
    max_position_embeddings: usize,
    embedding_size: Option<usize>,
    type_vocab_size: Option<usize>,
    pad_token_id: Option<usize>,
    layer_norm_eps: Option<f32>,
    position_embedding_type: Option<String>,
    is_decoder: Option<bool>,
}

impl Config {
    /// Reads `config.json` in `folder`.
    pub fn load(folder: &Path) -> Result<Self, EngineError> {
        let path = folder.join("config.json");
        if !path.exists() {
            return Err(EngineError::missing(folder, "config.json"));
        }
        let unsupported = |what: String| Err(EngineError::Unsupported { what });
        let mut json: Value = read_json(&path)?;
        let Some(model_type) = json["model_type"].as_str() else {
            return unsupported(format!("{} names no model_type", path.display()));
        };
        let Some(architecture) = Architecture::named(model_type) else {
            return unsupported(format!("model_type is {model_type:?}"));
        };
        for (own, usual) in architecture.own_keys {
            if let Some(value) = json.get(own).cloned() {
                json[usual] = value;
            }
        }
        let file = ConfigFile::deserialize(&json).map_err(|e| EngineError::damaged(&path, e))?;
        let particulars = (architecture.particulars)(&json).map_err(|refusal| match refusal {
            Refusal::Damaged(cause) => EngineError::damaged(&path, cause),
            Refusal::Unsupported(what) => EngineError::Unsupported { what },
        })?;
        let activation = Activation::named(file.hidden_act.as_deref().unwrap_or("gelu"))
            .map_err(|what| EngineError::Unsupported { what })?;
        if let Some(kind) = file
            .position_embedding_type
            .filter(|kind| kind != "absolute" && !particulars.lacks_position_table)
        {
            return unsupported(format!("position_embedding_type is {kind:?}"));
        }
        if file.is_decoder == Some(true) {
            return unsupported("is_decoder is set".into());
        }
        let config = Self {
            architecture,
            activation,
            vocab_size: file.vocab_size,
            embedding_size: file
                .embedding_size
                .filter(|_| architecture.has_narrow_embeddings)
                .unwrap_or(file.hidden_size),
            hidden_size: file.hidden_size,
            intermediate_size: file.intermediate_size,
            layers: file.num_hidden_layers,
            heads: file.num_attention_heads,
            segments: architecture.usual_segments.map_or(0, |usual| file.type_vocab_size.unwrap_or(usual)),
            position_rows: file.max_position_embeddings,
            first_position: if architecture.counts_from_padding {
                file.pad_token_id.unwrap_or(1).saturating_add(1)
            } else {
                0
            },
            layer_norm_eps: file.layer_norm_eps.unwrap_or(architecture.usual_epsilon),
            particulars,
        };
        let Self { embedding_size, hidden_size, intermediate_size, layers, heads, .. } = config;
        let pairs = if config.particulars.rotary.is_some() { 2 } else { 1 };
        if [embedding_size, hidden_size, intermediate_size, layers, heads].contains(&0)
            || !hidden_size.is_multiple_of(heads.saturating_mul(pairs))
        {
            let cause = "a size is zero, or the heads do not divide the hidden size";
            return Err(EngineError::damaged(&path, cause));
        }
        Ok(config)
    }

    /// What to call it, if it runs on the engine alone.
    pub fn lacks_gradients(&self) -> Option<&'static str> {
        match (&self.particulars.rotary, self.particulars.convolution) {
            (Some(_), _) => Some(self.architecture.name),
            (_, Some(_)) => Some("DeBERTa-v2 with a convolution"),
            _ => None,
        }
    }

    /// The most tokens that one sequence can have.
    pub fn max_tokens(&self) -> usize {
        self.position_rows.saturating_sub(self.first_position)
    }
}

pub(crate) fn read_json<T: DeserializeOwned>(path: &Path) -> Result<T, EngineError> {
    let text = std::fs::read_to_string(path).map_err(|e| EngineError::damaged(path, e))?;
    serde_json::from_str(text.trim_start_matches('\u{feff}')).map_err(|e| EngineError::damaged(path, e))
}
