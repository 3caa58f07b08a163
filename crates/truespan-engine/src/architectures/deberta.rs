//! DeBERTa-v2 and v3 (He et al. 2021, 2023), which differ in their training and in v2's convolution.

use serde::Deserialize;
use serde_json::Value;

use super::{Architecture, Particulars, Refusal};
use crate::{Activation, Relative};

pub(super) const DEBERTA: Architecture = Architecture {
    name: "DeBERTa-v2/v3",
    model_type: "deberta-v2",
    class: "DebertaV2",
    prefix: "deberta",
    layer_parts: [
        "attention.self.query_proj",
        "attention.self.key_proj",
        "attention.self.value_proj",
        "attention.output.dense",
        "attention.output.LayerNorm",
        "intermediate.dense",
        "output.dense",
        "output.LayerNorm",
    ],
    particulars,
    usual_segments: Some(0),
    usual_epsilon: 1e-7,
    class_activation: Some(Activation::Gelu),
    ..Architecture::LIKE_BERT
};

#[derive(Default, Deserialize)]
#[serde(default)]
struct Keys {
    relative_attention: bool,
    share_att_key: bool,
    /// A list, or one text with `|` between the terms.
    pos_att_type: Value,
    position_buckets: i64,
    max_relative_positions: i64,
    max_position_embeddings: usize,
    norm_rel_ebd: String,
    position_biased_input: Option<bool>,
    conv_kernel_size: usize,
    conv_act: Option<String>,
}

fn particulars(config: &Value) -> Result<Particulars, Refusal> {
    let keys = Keys::deserialize(config)?;
    let unsupported = |what: &str| Err(Refusal::Unsupported(what.into()));
    let terms = keys.pos_att_type.to_string().to_lowercase();
    if !(keys.relative_attention && keys.share_att_key && terms.contains("c2p") && terms.contains("p2c")) {
        return unsupported(
            "this DeBERTa lacks relative_attention, share_att_key or a pos_att_type of c2p and p2c",
        );
    }
    let buckets = keys.position_buckets.max(0) as usize;
    let farthest = if keys.max_relative_positions > 0 {
        keys.max_relative_positions as usize
    } else {
        keys.max_position_embeddings
    };
    if buckets == 1 || farthest <= buckets / 2 + 1 {
        return unsupported("position_buckets does not fit the farthest position");
    }
    let convolution = match keys.conv_kernel_size {
        0 => None,
        size if size % 2 == 0 => return unsupported("conv_kernel_size is even"),
        size => Some((
            size,
            Activation::named(keys.conv_act.as_deref().unwrap_or("tanh")).map_err(Refusal::Unsupported)?,
        )),
    };
    Ok(Particulars {
        lacks_position_table: keys.position_biased_input == Some(false),
        relative: Some(Relative {
            buckets,
            farthest,
            is_normed: keys.norm_rel_ebd.to_lowercase().contains("layer_norm"),
        }),
        convolution,
        ..Particulars::default()
    })
}
