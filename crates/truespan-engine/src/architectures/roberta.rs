//! RoBERTa (Liu et al. 2019), and XLM-R, which differs in its tokenizer alone.

use super::Architecture;

pub(super) const ROBERTA: Architecture = Architecture {
    name: "RoBERTa",
    model_type: "roberta",
    class: "Roberta",
    prefix: "roberta",
    counts_from_padding: true,
    ..Architecture::LIKE_BERT
};

pub(super) const XLM_ROBERTA: Architecture =
    Architecture { name: "XLM-R", model_type: "xlm-roberta", class: "XLMRoberta", ..ROBERTA };
