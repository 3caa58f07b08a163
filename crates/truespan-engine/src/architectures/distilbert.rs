//! DistilBERT (Sanh et al. 2019).

use super::Architecture;

pub(super) const DISTILBERT: Architecture = Architecture {
    name: "DistilBERT",
    model_type: "distilbert",
    class: "DistilBert",
    prefix: "distilbert",
    layers: "transformer.layer",
    layer_parts: [
        "attention.q_lin", "attention.k_lin", "attention.v_lin", "attention.out_lin", "sa_layer_norm",
        "ffn.lin1", "ffn.lin2", "output_layer_norm",
    ],
    own_keys: &[
        ("dim", "hidden_size"),
        ("hidden_dim", "intermediate_size"),
        ("n_layers", "num_hidden_layers"),
        ("n_heads", "num_attention_heads"),
        ("activation", "hidden_act"),
    ],
    usual_segments: None,
    class_activation: Some(crate::Activation::Relu),
    ..Architecture::LIKE_BERT
};
