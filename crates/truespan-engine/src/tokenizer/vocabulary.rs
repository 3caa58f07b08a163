//! Tokenizers that are built from a vocabulary, where a checkpoint has no `tokenizer.json`.

use std::path::Path;

use tokenizers::models::bpe::BPE;
use tokenizers::models::wordpiece::WordPiece;
use tokenizers::normalizers::BertNormalizer;
use tokenizers::pre_tokenizers::bert::BertPreTokenizer;
use tokenizers::pre_tokenizers::byte_level::ByteLevel;
use tokenizers::processors::bert::BertProcessing;
use tokenizers::processors::roberta::RobertaProcessing;
use tokenizers::{AddedToken, Model};

use super::settings::Settings;
use crate::Config;
use crate::config::read_json;

const IF_SOUND: &str = "if that is meant, save the tokenizer as tokenizer.json";

/// A list of tokens has no end mark, so only the model's size can tell that it is cut short.
pub(super) fn require_whole(
    tokenizer: tokenizers::Tokenizer,
    config: &Config,
) -> tokenizers::Result<tokenizers::Tokenizer> {
    let (tokens, expected) = (
        tokenizer.get_vocab(true).into_values().max().map_or(0, |last| last as usize + 1),
        config.vocab_size,
    );
    // An embedding table is often padded to a round size.
    let padding = if expected.is_multiple_of(8) { spare_tokens(expected) } else { 0 };
    if tokens + padding < expected {
        return Err(format!(
            "it has {tokens} tokens, where config.json has a vocab_size of {expected}; {IF_SOUND}"
        )
        .into());
    }
    Ok(tokenizer)
}

/// How many of a sound model's tokens its files need not account for.
fn spare_tokens(tokens: usize) -> usize {
    (tokens / 40).min(128)
}

pub(super) fn byte_level(folder: &Path, settings: &Settings) -> tokenizers::Result<tokenizers::Tokenizer> {
    let path = |file| folder.join(file).to_string_lossy().into_owned();
    let model = BPE::from_file(&path("vocab.json"), &path("merges.txt")).build()?;
    let prefix_space = settings.flag("add_prefix_space").unwrap_or(false);
    let processor = RobertaProcessing::new(special(&model, "</s>")?, special(&model, "<s>")?);
    // Each token but the 256 bytes and a few special ones comes from a merge.
    let (merges, tokens) =
        (std::fs::read_to_string(path("merges.txt"))?.lines().count(), model.get_vocab_size());
    if merges + 256 + spare_tokens(tokens) < tokens {
        return Err(format!("it has {merges} merges for {tokens} tokens; {IF_SOUND}").into());
    }
    let mut tokenizer = tokenizers::Tokenizer::new(model);
    tokenizer.with_pre_tokenizer(Some(ByteLevel::default().add_prefix_space(prefix_space)));
    tokenizer.with_post_processor(Some(processor.add_prefix_space(prefix_space)));
    with_added_tokens(tokenizer, folder)
}

pub(super) fn word_piece(folder: &Path, settings: &Settings) -> tokenizers::Result<tokenizers::Tokenizer> {
    let model = WordPiece::from_file(&folder.join("vocab.txt").to_string_lossy()).build()?;
    let normalizer = settings.bert_normalizer(BertNormalizer::default());
    let processor = BertProcessing::new(special(&model, "[SEP]")?, special(&model, "[CLS]")?);
    let mut tokenizer = tokenizers::Tokenizer::new(model);
    tokenizer.with_normalizer(Some(normalizer))?;
    tokenizer.with_pre_tokenizer(Some(BertPreTokenizer)).with_post_processor(Some(processor));
    with_added_tokens(tokenizer, folder)
}

pub(super) fn special(model: &impl Model, name: &str) -> tokenizers::Result<(String, u32)> {
    Ok((name.into(), model.token_to_id(name).ok_or_else(|| format!("it has no {name} token"))?))
}

pub(super) fn with_added_tokens(
    mut tokenizer: tokenizers::Tokenizer,
    folder: &Path,
) -> tokenizers::Result<tokenizers::Tokenizer> {
    let path = folder.join("added_tokens.json");
    if path.exists() {
        let by_name: std::collections::HashMap<String, u32> = read_json(&path)?;
        let mut added: Vec<_> =
            by_name.into_iter().filter(|(name, _)| tokenizer.token_to_id(name).is_none()).collect();
        added.sort_by_key(|&(_, id)| id);
        tokenizer.add_tokens(added.into_iter().map(|(name, _)| AddedToken::from(name, false)))?;
    }
    Ok(tokenizer)
}
