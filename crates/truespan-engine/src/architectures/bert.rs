//! BERT (Devlin et al. 2019).

use super::Architecture;

pub(super) const BERT: Architecture = Architecture {
    name: "BERT",
    model_type: "bert",
    class: "Bert",
    prefix: "bert",
    ..Architecture::LIKE_BERT
};
