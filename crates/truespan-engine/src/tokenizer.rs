//! A checkpoint's tokenizer, and where it puts its special tokens.

mod pieces;
mod settings;
mod vocabulary;

use std::collections::HashSet;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::Path;

use truespan_core::reader::ReadError;
use truespan_core::span::Span;
use unicode_segmentation::UnicodeSegmentation;

use self::settings::{Family, Settings};
use self::vocabulary::{byte_level, require_whole, word_piece};
use crate::{Config, EngineError, Sequence, Tokenise};

/// The file that describes a whole tokenizer.
pub const TOKENIZER_FILE: &str = "tokenizer.json";
/// The files from which a tokenizer is built when [`TOKENIZER_FILE`] is absent.
pub const VOCABULARY_FILES: [&str; 4] = ["vocab.json", "merges.txt", "vocab.txt", "added_tokens.json"];
/// The same for SentencePiece: XLM-R's, and DeBERTa's.
pub const PIECE_FILES: [&str; 2] = ["sentencepiece.bpe.model", "spm.model"];

/// Every file that a tokenizer can have.
pub fn tokenizer_files<'a>() -> impl Iterator<Item = &'a str> {
    [TOKENIZER_FILE, "tokenizer_config.json", "special_tokens_map.json"]
        .into_iter()
        .chain(PIECE_FILES)
        .chain(VOCABULARY_FILES)
}

/// A transformer's tokenizer.
pub struct Tokenizer {
    inner: tokenizers::Tokenizer,
    pub(crate) vocab_size: usize,
    /// The special tokens before two texts, between them, and after them.
    frame: [Vec<u32>; 3],
    /// Ids that give a sequence its structure, which no text may produce.
    structural: HashSet<u32>,
    unknown: u32,
    has_segments: bool,
    is_passage_first: bool,
    /// Whether `tokenizer_config.json` makes it read otherwise than its own file says.
    pub(crate) is_overridden: bool,
}

impl Tokenizer {
    /// Loads the tokenizer in `folder`.
    pub fn load(folder: &Path, config: &Config) -> Result<Self, EngineError> {
        let settings = Settings::load(folder)?;
        let has = |file: &str| folder.join(file).exists();
        let may_be = |family| settings.family.is_none_or(|named| named == family);
        let [xlm_file, deberta_file] = PIECE_FILES;
        let mut is_overridden = false;
        let (file, built) = if has(TOKENIZER_FILE) {
            let built = tokenizers::Tokenizer::from_file(folder.join(TOKENIZER_FILE));
            (
                TOKENIZER_FILE,
                built.and_then(|mut inner| {
                    is_overridden = settings.override_file(&mut inner)?;
                    Ok(inner)
                }),
            )
        } else if may_be(Family::ByteLevel) && has("vocab.json") && has("merges.txt") {
            let built = byte_level(folder, &settings);
            let blames_merges =
                built.as_ref().is_err_and(|cause| cause.to_string().to_lowercase().contains("merge"));
            (if blames_merges { "merges.txt" } else { "vocab.json" }, built)
        } else if may_be(Family::WordPiece) && has("vocab.txt") {
            ("vocab.txt", word_piece(folder, &settings).and_then(|inner| require_whole(inner, config)))
        } else if may_be(Family::XlmRoberta) && has(xlm_file) {
            (xlm_file, pieces::Model::read(&folder.join(xlm_file))?.for_xlm_roberta(folder, &settings))
        } else if may_be(Family::Deberta) && has(deberta_file) {
            (deberta_file, pieces::Model::read(&folder.join(deberta_file))?.for_deberta(folder, &settings))
        } else {
            return Err(EngineError::missing(folder, TOKENIZER_FILE));
        };
        built
            .and_then(|inner| Self::new(inner, config, settings.is_passage_first()))
            .map(|built| Self { is_overridden: is_overridden || built.is_overridden, ..built })
            .map_err(|cause| EngineError::damaged(&folder.join(file), cause))
    }

    fn new(
        mut inner: tokenizers::Tokenizer,
        config: &Config,
        is_passage_first: bool,
    ) -> tokenizers::Result<Self> {
        inner.with_truncation(None)?.with_padding(None);
        inner.set_encode_special_tokens(true);
        let probe = unwinding(|| inner.encode(("a", "a"), true))?;
        let mut frame: [Vec<u32>; 3] = Default::default();
        let mut part = 0;
        for (&id, sequence) in probe.get_ids().iter().zip(probe.get_sequence_ids()) {
            match sequence {
                Some(index) => part = index + 1,
                None => frame[part].push(id),
            }
        }
        if part != 2 || frame[0].is_empty() {
            return Err("it does not put a classification token before a pair of texts".into());
        }
        if frame.iter().flatten().any(|&id| id as usize >= config.vocab_size) {
            return Err("its special tokens are not in the model's vocabulary".into());
        }
        let unknown = ["<unk>", "[UNK]"].iter().find_map(|name| inner.token_to_id(name));
        let added = inner.get_added_tokens_decoder();
        let special = added.iter().filter(|(_, token)| token.special).map(|(&id, _)| id);
        Ok(Self {
            structural: special.chain(frame.iter().flatten().copied()).collect(),
            unknown: unknown.unwrap_or(0),
            has_segments: probe.get_type_ids().contains(&1),
            vocab_size: config.vocab_size,
            is_passage_first,
            is_overridden: is_passage_first,
            frame,
            inner,
        })
    }

    /// The input for a text by itself. Its passage is every token after the first.
    pub(crate) fn lone_sequence(&self, text: &[u32]) -> Sequence {
        let [before, _, after] = &self.frame;
        let ids = [before, text, after].concat();
        Sequence { passage: 1..ids.len(), second_segment: usize::MAX, ids }
    }

    /// The input for two texts in this order. Its passage is the second.
    pub(crate) fn pair(&self, first: &[u32], second: &[u32]) -> Sequence {
        let [before, between, after] = &self.frame;
        let start = before.len() + first.len() + between.len();
        Sequence {
            ids: [before, first, between, second, after].concat(),
            second_segment: if self.has_segments { start } else { usize::MAX },
            passage: start..start + second.len(),
        }
    }

    pub(crate) fn is_text(&self, id: u32) -> bool {
        let reserved = ["[unused", "madeupword", "[PAD]", "[MASK]", "<pad>", "<mask>"];
        let is_used = |piece: String| !reserved.iter().any(|start| piece.starts_with(start));
        id != self.unknown
            && !self.structural.contains(&id)
            && self.inner.id_to_token(id).is_some_and(is_used)
    }

    /// The word of letters that becomes this one token when it follows another word.
    pub(crate) fn whole_word(&self, id: u32) -> Option<String> {
        let piece = self.inner.id_to_token(id).filter(|_| self.is_text(id))?;
        let word = piece.trim_start_matches(['Ġ', '▁']);
        let ids = self.pieces(&format!(" {word}"), false).ok()?.0;
        (!word.is_empty() && word.chars().all(char::is_alphabetic) && ids == [id]).then(|| word.into())
    }

    /// The tokens of `text` and where each stands. Text such as `</s>` is only text.
    fn pieces(&self, text: &str, as_words: bool) -> tokenizers::Result<(Vec<u32>, Vec<Span>)> {
        // How a file ends its lines should not change its answers, so the model sees CRLF as LF.
        let breaks: Vec<usize> =
            text.match_indices("\r\n").enumerate().map(|(earlier, (at, _))| at - earlier).collect();
        let restore = |offset: usize| offset + breaks.partition_point(|&at| at < offset);
        let encoding = unwinding(|| self.inner.encode(text.replace("\r\n", "\n"), false))?;
        // A SentencePiece vocabulary lists its special tokens as ordinary pieces too.
        let plain = |id: &u32| if self.structural.contains(id) { self.unknown } else { *id };
        let span = |&(start, end): &(usize, usize)| {
            Span::new(
                text.floor_char_boundary(restore(start.min(end))),
                text.ceil_char_boundary(restore(end)),
            )
        };
        let mut spans: Vec<Span> = encoding.get_offsets().iter().map(span).collect();
        if as_words {
            widen_to_words(text, &mut spans, encoding.get_word_ids());
        }
        Ok((encoding.get_ids().iter().map(plain).collect(), spans))
    }

    fn checked_pieces(&self, text: &str, as_words: bool) -> Result<(Vec<u32>, Vec<Span>), ReadError> {
        let invalid = |cause: String| {
            ReadError::invalid(format!("{cause}; check that the tokenizer belongs to the model"))
        };
        let (ids, spans) = self.pieces(text, as_words).map_err(|cause| invalid(cause.to_string()))?;
        match ids.iter().find(|&&id| id as usize >= self.vocab_size) {
            Some(id) => Err(invalid(format!("token {id} is not in the model's vocabulary"))),
            None => Ok((ids, spans)),
        }
    }
}

/// The library panics where a damaged character map points outside itself.
fn unwinding<T>(encode: impl FnOnce() -> tokenizers::Result<T>) -> tokenizers::Result<T> {
    catch_unwind(AssertUnwindSafe(encode)).map_err(|_| "its tables do not fit each other")?
}

/// A word is the tokenizer's, cut at Unicode's word bounds too: the tokenizer's word in a script
/// without spaces is a whole clause.
fn widen_to_words(text: &str, mut spans: &mut [Span], word_ids: &[Option<u32>]) {
    let bounds: Vec<usize> = text.split_word_bound_indices().map(|(at, _)| at).chain([text.len()]).collect();
    for word in word_ids.chunk_by(|a, b| a == b) {
        let tokens;
        (tokens, spans) = spans.split_at_mut(word.len());
        let whole = Span::new(tokens[0].start, tokens[word.len() - 1].end);
        for token in tokens {
            let own = token.trimmed(text);
            if !own.is_empty() {
                let start = bounds[bounds.partition_point(|&bound| bound <= own.start) - 1];
                let end = bounds[bounds.partition_point(|&bound| bound < own.end)];
                *token = Span::new(start.max(whole.start).min(own.start), end.min(whole.end).max(own.end));
            }
        }
    }
}

impl Tokenise for Tokenizer {
    type Token = u32;

    fn encode(&self, text: &str) -> Result<(Vec<u32>, Vec<Span>), ReadError> {
        self.checked_pieces(text, false)
    }

    fn encode_words(&self, text: &str) -> Result<(Vec<u32>, Vec<Span>), ReadError> {
        self.checked_pieces(text, true)
    }

    fn special_tokens(&self) -> usize {
        self.frame.iter().map(Vec::len).sum()
    }

    fn sequence(&self, question: &[u32], passage: &[u32]) -> Sequence {
        if !self.is_passage_first {
            return self.pair(question, passage);
        }
        let start = self.frame[0].len();
        Sequence { passage: start..start + passage.len(), ..self.pair(passage, question) }
    }
}
