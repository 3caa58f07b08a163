//! The architectures, a file each. To add one, write its file and list it in [`ALL`].

mod bert;
mod deberta;
mod distilbert;
mod electra;
mod modernbert;
mod roberta;

use serde_json::Value;

use crate::{Activation, Relative, Rotary};

/// Every architecture.
pub const ALL: &[&Architecture] = &[
    &bert::BERT,
    &roberta::ROBERTA,
    &roberta::XLM_ROBERTA,
    &distilbert::DISTILBERT,
    &electra::ELECTRA,
    &deberta::DEBERTA,
    &modernbert::MODERNBERT,
];

/// What sets one architecture apart. The engine, training and messages all read it from here.
#[derive(Debug)]
pub struct Architecture {
    /// What people call it.
    pub name: &'static str,
    /// Its `model_type` in `config.json`.
    pub model_type: &'static str,
    /// How transformers' classes for it start.
    pub class: &'static str,
    /// How the names of its encoder's tensors start, without the dot.
    pub prefix: &'static str,
    /// What stands before a layer's number.
    pub layers: &'static str,
    /// The parts of a layer, in the order that they run: query, key, value, their output, its norm,
    /// the feed-forward block's two products, and its norm.
    pub layer_parts: [&'static str; 8],
    /// The table of words, and the norm after it.
    pub embedding_parts: [&'static str; 2],
    /// The norm after the last layer, if each norm stands before its block and the residual passes it by.
    pub final_norm: Option<&'static str>,
    /// Its own keys in `config.json`, each with BERT's for the same thing.
    pub own_keys: &'static [(&'static str, &'static str)],
    /// Reads the keys that BERT has nothing like.
    pub(crate) particulars: fn(&Value) -> Result<Particulars, Refusal>,
    /// Its segments unless `config.json` says otherwise, if it can have any.
    pub usual_segments: Option<usize>,
    /// The same for the layer norms' epsilon.
    pub usual_epsilon: f32,
    /// Whether the feed-forward block's first product also gives a gate.
    pub is_gated: bool,
    /// Whether a bias that the checkpoint lacks is zero.
    pub may_lack_biases: bool,
    /// What follows the first of the two layers that classify a whole text, if it has those. A reranker needs them.
    pub class_activation: Option<Activation>,
    /// Whether positions start after the padding id.
    pub counts_from_padding: bool,
    /// Whether embeddings can be narrower than the layers, and are then projected.
    pub has_narrow_embeddings: bool,
}

/// What a checkpoint has beyond BERT.
#[derive(Clone, Debug, Default)]
pub struct Particulars {
    /// Whether no position is added to the words.
    pub lacks_position_table: bool,
    /// Positions that enter attention as distances.
    pub relative: Option<Relative>,
    /// Positions that turn the queries and keys.
    pub rotary: Option<Rotary>,
    /// The width and activation of a convolution beside the first layer.
    pub convolution: Option<(usize, Activation)>,
    /// What gives the spans' logits.
    pub head: SpanLayers,
}

/// What stands between the encoder and the spans' logits.
#[derive(Clone, Copy, Debug, Default)]
pub enum SpanLayers {
    /// One linear layer, if the checkpoint has it.
    #[default]
    Linear,
    /// A linear layer, this activation and a norm before that.
    Deep(Activation),
    /// The checkpoint is for another task, whose tensors have the same names.
    Absent,
}

/// Why a `config.json` cannot be used.
#[derive(Debug, thiserror::Error)]
pub(crate) enum Refusal {
    #[error(transparent)]
    Damaged(#[from] serde_json::Error),
    #[error("{0}")]
    Unsupported(String),
}

impl Architecture {
    /// What most of the others share: the layout of Devlin et al. 2019.
    const LIKE_BERT: Self = Self {
        name: "",
        model_type: "",
        class: "",
        prefix: "",
        layers: "encoder.layer",
        layer_parts: [
            "attention.self.query",
            "attention.self.key",
            "attention.self.value",
            "attention.output.dense",
            "attention.output.LayerNorm",
            "intermediate.dense",
            "output.dense",
            "output.LayerNorm",
        ],
        embedding_parts: ["embeddings.word_embeddings", "embeddings.LayerNorm"],
        final_norm: None,
        own_keys: &[],
        particulars: |_| Ok(Particulars::default()),
        usual_segments: Some(2),
        usual_epsilon: 1e-12,
        is_gated: false,
        may_lack_biases: false,
        class_activation: Some(Activation::Tanh),
        counts_from_padding: false,
        has_narrow_embeddings: false,
    };

    /// The one that `config.json` calls `model_type`.
    pub fn named(model_type: &str) -> Option<&'static Self> {
        ALL.iter().copied().find(|architecture| architecture.model_type == model_type)
    }

    /// What a checkpoint calls the parts of a layer.
    pub fn layer_names(&self, index: usize) -> [String; 8] {
        self.layer_parts.map(|part| format!("{}.{index}.{part}", self.layers))
    }
}

/// "BERT, RoBERTa or ELECTRA".
pub(crate) fn names() -> String {
    let mut names: Vec<&str> = ALL.iter().map(|architecture| architecture.name).collect();
    let last = names.pop().unwrap_or_default();
    format!("{} or {last}", names.join(", "))
}
