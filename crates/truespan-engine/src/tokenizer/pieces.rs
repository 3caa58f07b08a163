//! Tokenizers that are built from a SentencePiece model, as transformers converts one.

use std::path::Path;

use prost::Message;
use tokenizers::models::unigram::Unigram;
use tokenizers::normalizers::replace::ReplacePattern;
use tokenizers::normalizers::{Lowercase, Precompiled, Replace, Sequence, Strip};
use tokenizers::pre_tokenizers::metaspace::{Metaspace, PrependScheme};
use tokenizers::pre_tokenizers::punctuation::Punctuation;
use tokenizers::pre_tokenizers::sequence::Sequence as Steps;
use tokenizers::processors::bert::BertProcessing;
use tokenizers::processors::roberta::RobertaProcessing;
use tokenizers::{AddedToken, NormalizerWrapper, Result, SplitDelimiterBehavior, Tokenizer};

use super::settings::Settings;
use super::vocabulary::{special, with_added_tokens};
use crate::EngineError;

/// The numbers that `sentencepiece_model.proto` gives to a kind of model, and to kinds of piece.
const UNIGRAM: i32 = 1;
const UNKNOWN: i32 = 2;
const CONTROL: i32 = 3;
const USER_DEFINED: i32 = 4;

/// The fields of its `ModelProto` that decide how text is cut.
#[derive(Message)]
pub(super) struct Model {
    #[prost(message, repeated, tag = 1)]
    pieces: Vec<Piece>,
    #[prost(message, optional, tag = 2)]
    trainer: Option<Trainer>,
    #[prost(message, optional, tag = 3)]
    normalizer: Option<Normalizer>,
}

#[derive(Message)]
struct Piece {
    #[prost(string, tag = 1)]
    text: String,
    #[prost(float, tag = 2)]
    score: f32,
    #[prost(int32, tag = 3)]
    kind: i32,
}

#[derive(Message)]
struct Trainer {
    #[prost(int32, optional, tag = 3)]
    kind: Option<i32>,
}

#[derive(Message)]
struct Normalizer {
    #[prost(bytes, tag = 2)]
    character_map: Vec<u8>,
}

impl Model {
    pub fn read(path: &Path) -> std::result::Result<Self, EngineError> {
        let bytes = std::fs::read(path).map_err(|cause| EngineError::damaged(path, cause))?;
        let model = Self::decode(&bytes[..]).map_err(|cause| EngineError::damaged(path, cause))?;
        // A file that is cut between two pieces still decodes. The settings stand after the last.
        match (&model.trainer, &model.normalizer) {
            (Some(trainer), Some(_)) if trainer.kind.unwrap_or(UNIGRAM) == UNIGRAM => Ok(model),
            (Some(_), Some(_)) => Err(EngineError::UnsupportedTokenizer {
                what: format!("{} is no unigram model", path.display()),
            }),
            _ => Err(EngineError::damaged(path, "it has no settings")),
        }
    }

    /// fairseq puts four tokens in place of SentencePiece's first three, so every other id is one higher.
    pub fn for_xlm_roberta(mut self, folder: &Path, settings: &Settings) -> Result<Tokenizer> {
        let piece = |(text, kind): (&str, i32)| Piece { text: text.into(), score: 0.0, kind };
        let first = [("<s>", CONTROL), ("<pad>", CONTROL), ("</s>", CONTROL), ("<unk>", UNKNOWN)];
        self.pieces.splice(..self.pieces.len().min(3), first.map(piece));
        self.pieces.push(piece(("<mask>", CONTROL)));
        let mut steps = Vec::from_iter(self.character_map()?);
        steps.extend([Strip::new(false, true).into(), spaces_to("▁")?]);
        let mut tokenizer = self.tokenizer(steps, settings, false)?;
        let [end, start] = ["</s>", "<s>"].map(|name| special(tokenizer.get_model(), name));
        tokenizer.with_post_processor(Some(RobertaProcessing::new(end?, start?).trim_offsets(false)));
        with_added_tokens(tokenizer, folder)
    }

    pub fn for_deberta(self, folder: &Path, settings: &Settings) -> Result<Tokenizer> {
        let mut steps =
            Vec::from_iter((settings.flag("do_lower_case") == Some(true)).then(|| Lowercase.into()));
        steps.push(Strip::new(true, true).into());
        steps.extend(self.character_map()?.into_iter().chain([spaces_to(" ")?]));
        let mut tokenizer = self.tokenizer(steps, settings, settings.flag("split_by_punct") == Some(true))?;
        let [end, start] = ["[SEP]", "[CLS]"].map(|name| special(tokenizer.get_model(), name));
        tokenizer.with_post_processor(Some(BertProcessing::new(end?, start?)));
        with_added_tokens(tokenizer, folder)
    }

    fn character_map(&self) -> Result<Option<NormalizerWrapper>> {
        let map = self.normalizer.as_ref().map(|own| &own.character_map).filter(|map| !map.is_empty());
        // The library trusts the length that leads a map. A trie has whole blocks of 256 units.
        let length = |map: &[u8]| map.first_chunk().map_or(0, |&bytes| u32::from_le_bytes(bytes) as usize);
        if map.is_some_and(|map| !(1..map.len()).contains(&length(map)) || length(map) % 1024 != 0) {
            return Err("its character map has a wrong length".into());
        }
        Ok(map.map(|map| Precompiled::from(map)).transpose()?.map(Into::into))
    }

    fn tokenizer(
        &self,
        normalizers: Vec<NormalizerWrapper>,
        settings: &Settings,
        splits_marks: bool,
    ) -> Result<Tokenizer> {
        let vocabulary = self.pieces.iter().map(|piece| (piece.text.clone(), piece.score.into())).collect();
        let unknown = self.pieces.iter().position(|piece| piece.kind == UNKNOWN);
        let mut tokenizer = Tokenizer::new(Unigram::from(vocabulary, unknown, false)?);
        tokenizer.with_normalizer(Some(Sequence::new(normalizers)))?;
        let scheme = if settings.flag("add_prefix_space") == Some(false) {
            PrependScheme::Never
        } else {
            PrependScheme::Always
        };
        let mut steps =
            Vec::from_iter(splits_marks.then(|| Punctuation::new(SplitDelimiterBehavior::Isolated).into()));
        steps.push(Metaspace::new('▁', scheme, true).into());
        tokenizer.with_pre_tokenizer(Some(Steps::new(steps)));
        let whole = self.pieces.iter().filter(|piece| [CONTROL, USER_DEFINED].contains(&piece.kind));
        tokenizer.add_tokens(
            whole.map(|piece| AddedToken::from(&piece.text, piece.kind == CONTROL).normalized(false)),
        )?;
        Ok(tokenizer)
    }
}

fn spaces_to(one: &str) -> Result<NormalizerWrapper> {
    Ok(Replace::new(ReplacePattern::Regex(" {2,}".into()), one)?.into())
}
