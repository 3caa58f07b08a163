//! ModernBERT (Warner et al. 2024).

use std::collections::HashMap;
use std::num::NonZeroU8;

use serde::Deserialize;
use serde_json::Value;

use super::{Architecture, Particulars, Refusal, SpanLayers};
use crate::{Activation, Rotary};

pub(super) const MODERNBERT: Architecture = Architecture {
    name: "ModernBERT",
    model_type: "modernbert",
    class: "ModernBert",
    prefix: "model",
    layers: "layers",
    layer_parts: [
        "attn.Wqkv", "attn.Wqkv", "attn.Wqkv", "attn.Wo", "mlp_norm", "mlp.Wi", "mlp.Wo", "attn_norm",
    ],
    embedding_parts: ["embeddings.tok_embeddings", "embeddings.norm"],
    final_norm: Some("final_norm"),
    own_keys: &[("hidden_activation", "hidden_act"), ("norm_eps", "layer_norm_eps")],
    particulars,
    usual_segments: None,
    usual_epsilon: 1e-5,
    is_gated: true,
    may_lack_biases: true,
    class_activation: None,
    ..Architecture::LIKE_BERT
};

#[derive(Deserialize)]
struct Keys {
    architectures: Option<Vec<String>>,
    classifier_activation: Option<String>,
    local_attention: Option<usize>,
    global_attn_every_n_layers: Option<NonZeroU8>,
    global_rope_theta: Option<f32>,
    rope_scaling: Option<Value>,
    /// From transformers 5 on, these two replace the last four.
    layer_types: Option<Vec<LayerType>>,
    rope_parameters: Option<HashMap<LayerType, Rope>>,
}

#[derive(PartialEq, Eq, Hash, Deserialize)]
#[serde(rename_all = "snake_case")]
enum LayerType {
    FullAttention,
    SlidingAttention,
}

#[derive(Deserialize)]
struct Rope {
    rope_theta: f32,
    rope_type: Option<String>,
}

fn particulars(config: &Value) -> Result<Particulars, Refusal> {
    let keys = Keys::deserialize(config)?;
    let ropes = keys.rope_parameters.unwrap_or_default();
    if keys.rope_scaling.is_some()
        || ropes.values().flat_map(|rope| &rope.rope_type).any(|kind| kind != "default")
    {
        return Err(Refusal::Unsupported("its rotary positions are scaled".into()));
    }
    let base = |kind| ropes.get(&kind).map(|rope| rope.rope_theta);
    let global_base = base(LayerType::FullAttention).or(keys.global_rope_theta).unwrap_or(160_000.0);
    // An absent key has a default of its own, and null stands for the global one.
    let local_base = match config.get("local_rope_theta") {
        Some(given) => Option::deserialize(given)?.unwrap_or(global_base),
        None => 10_000.0,
    };
    let pattern = match keys.layer_types.filter(|kinds| !kinds.is_empty()) {
        Some(kinds) => kinds.iter().map(|kind| *kind == LayerType::SlidingAttention).collect(),
        None => {
            (0..keys.global_attn_every_n_layers.map_or(3, NonZeroU8::get)).map(|layer| layer > 0).collect()
        }
    };
    let head = if keys.architectures.iter().flatten().any(|class| class.ends_with("ForQuestionAnswering")) {
        SpanLayers::Deep(
            Activation::named(keys.classifier_activation.as_deref().unwrap_or("gelu"))
                .map_err(Refusal::Unsupported)?,
        )
    } else {
        SpanLayers::Absent
    };
    let rotary = Rotary {
        pattern,
        global_base,
        local_base: base(LayerType::SlidingAttention).unwrap_or(local_base),
        reach: keys.local_attention.unwrap_or(128) / 2,
    };
    Ok(Particulars { lacks_position_table: true, rotary: Some(rotary), head, ..Particulars::default() })
}
