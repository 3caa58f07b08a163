//! The architectures, a file each. To add one, write its file and list it in [`ALL`].
//!
//! Those here differ in tensor names and in their embeddings alone.

mod bert;
mod distilbert;
mod electra;
mod roberta;

/// Every architecture.
pub const ALL: &[&Architecture] =
    &[&bert::BERT, &roberta::ROBERTA, &roberta::XLM_ROBERTA, &distilbert::DISTILBERT, &electra::ELECTRA];

/// What sets one architecture apart. The engine, training and messages all read it from here.
#[derive(Debug, PartialEq, Eq)]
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
    /// Whether it adds an embedding for each segment.
    pub has_segments: bool,
    /// Whether positions start after the padding id.
    pub counts_from_padding: bool,
    /// Whether embeddings can be narrower than the layers, and are then projected.
    pub has_narrow_embeddings: bool,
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
        has_segments: true,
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
