//! ELECTRA (Clark et al. 2020).

use super::Architecture;

pub(super) const ELECTRA: Architecture = Architecture {
    name: "ELECTRA",
    model_type: "electra",
    class: "Electra",
    prefix: "electra",
    has_narrow_embeddings: true,
    ..Architecture::LIKE_BERT
};
