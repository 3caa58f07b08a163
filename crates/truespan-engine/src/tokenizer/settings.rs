//! `tokenizer_config.json`, whose word stands above that of `tokenizer.json`, as in transformers.

use std::path::Path;

use serde_json::Value;
use tokenizers::normalizers::BertNormalizer;
use tokenizers::{NormalizerWrapper, PreTokenizerWrapper, Tokenizer};

use crate::EngineError;
use crate::config::read_json;

/// How a class of transformers cuts text.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Family {
    WordPiece,
    ByteLevel,
    XlmRoberta,
    Deberta,
    /// As its `tokenizer.json` says, which it must have.
    Described,
}

/// Class names, without `Tokenizer` or `TokenizerFast`. Others cut text in code of their own, such as MeCab.
const CLASSES: [(Family, &[&str]); 5] = [
    (
        Family::WordPiece,
        &["Bert", "ConvBert", "DistilBert", "Electra", "LayoutLM", "MobileBert", "SqueezeBert"],
    ),
    (Family::ByteLevel, &["Bart", "Longformer", "Roberta"]),
    (Family::XlmRoberta, &["XLMRoberta"]),
    (Family::Deberta, &["DebertaV2"]),
    (
        Family::Described,
        &[
            "Albert", "Camembert", "Deberta", "GPT2", "Gemma", "Herbert", "MPNet", "PreTrained", "T5",
            "TokenizersBackend",
        ],
    ),
];

pub(super) struct Settings {
    keys: Value,
    /// That of the class, if a file names one.
    pub family: Option<Family>,
}

impl Settings {
    pub fn load(folder: &Path) -> Result<Self, EngineError> {
        let path = folder.join("tokenizer_config.json");
        let keys = if path.exists() { read_json(&path)? } else { Value::Null };
        let config: Value = read_json(&folder.join("config.json"))?;
        let family = |class: &str| {
            let name = class.trim_end_matches("Fast").trim_end_matches("Tokenizer");
            let known = CLASSES.iter().find(|(_, names)| names.contains(&name));
            known.map(|&(family, _)| family).ok_or_else(|| EngineError::UnsupportedTokenizer {
                what: format!("tokenizer_class is {class:?}"),
            })
        };
        let class = keys["tokenizer_class"].as_str().or(config["tokenizer_class"].as_str());
        Ok(Self { family: class.map(family).transpose()?, keys })
    }

    pub fn flag(&self, name: &str) -> Option<bool> {
        self.keys[name].as_bool()
    }

    /// transformers puts the question on the side that it does not pad.
    pub fn is_passage_first(&self) -> bool {
        self.keys["padding_side"] == "left"
    }

    /// `usual`, with whatever is set here.
    pub fn bert_normalizer(&self, usual: BertNormalizer) -> BertNormalizer {
        let parts_chinese = self.flag("tokenize_chinese_chars").unwrap_or(usual.handle_chinese_chars);
        let strips_accents = self.keys.get("strip_accents").map_or(usual.strip_accents, Value::as_bool);
        BertNormalizer::new(
            usual.clean_text,
            parts_chinese,
            strips_accents,
            self.flag("do_lower_case").unwrap_or(usual.lowercase),
        )
    }

    /// Changes a tokenizer from `tokenizer.json` as its class does, and gives whether it now differs.
    pub fn override_file(&self, tokenizer: &mut Tokenizer) -> tokenizers::Result<bool> {
        let mut differs = false;
        if let Some(&NormalizerWrapper::BertNormalizer(stored)) = tokenizer.get_normalizer()
            && self.family != Some(Family::Described)
        {
            let effect = |own: BertNormalizer| {
                (own.lowercase, own.strip_accents.unwrap_or(own.lowercase), own.handle_chinese_chars)
            };
            differs = effect(stored) != effect(self.bert_normalizer(stored));
            tokenizer.with_normalizer(Some(self.bert_normalizer(stored)))?;
        }
        if let Some(&PreTokenizerWrapper::ByteLevel(stored)) = tokenizer.get_pre_tokenizer()
            && let Some(adds) = self.flag("add_prefix_space")
        {
            differs |= adds != stored.add_prefix_space;
            tokenizer.with_pre_tokenizer(Some(stored.add_prefix_space(adds)));
        }
        Ok(differs)
    }
}
