//! ELECTRA (Clark et al. 2020).

use super::Architecture;

pub(super) const ELECTRA: Architecture = Architecture {
    name: "ELECTRA",
    model_type: "electra",
    class: "Electra",
    prefix: "electra",
    has_narrow_embeddings: true,
    class_activation: Some(crate::Activation::Gelu),
    ..Architecture::LIKE_BERT
};
