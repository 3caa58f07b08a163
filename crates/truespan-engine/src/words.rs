//! Whole words with their places, for models that read word vectors.

use std::sync::Arc;

use truespan_core::reader::ReadError;
use truespan_core::span::Span;
use unicode_segmentation::UnicodeSegmentation;

use crate::{Sequence, Tokenise};

/// GloVe's corpus was cut as the Penn Treebank is, with these endings as words of their own.
const CLITICS: [&str; 7] = ["n't", "'s", "'re", "'ve", "'ll", "'d", "'m"];

/// A word as it was written, but for its quotation marks. The empty word stands for no answer.
pub type Word = Arc<str>;

/// Cuts at Unicode's word boundaries, and before English clitics.
pub struct WordTokenizer;

impl Tokenise for WordTokenizer {
    type Token = Word;

    fn encode(&self, text: &str) -> Result<(Vec<Word>, Vec<Span>), ReadError> {
        let (mut words, mut spans) = (Vec::new(), Vec::new());
        for (start, piece) in text.split_word_bound_indices() {
            let span = Span::new(start, start + piece.len()).trimmed(text);
            let cut = span.start + clitic_start(span.of(text));
            for span in [Span::new(span.start, cut), Span::new(cut, span.end)] {
                if !span.is_empty() {
                    words.push(span.of(text).chars().map(straight).collect::<String>().into());
                    spans.push(span);
                }
            }
        }
        Ok((words, spans))
    }

    fn special_tokens(&self) -> usize {
        1
    }

    fn sequence(&self, question: &[Word], passage: &[Word]) -> Sequence<Word> {
        let start = 1 + question.len();
        let ids = [&[Word::default()], question, passage].concat();
        Sequence { second_segment: start, passage: start..ids.len(), ids }
    }
}

/// Where the clitic of `word` starts, or 0 if it has none.
fn clitic_start(word: &str) -> usize {
    let start = |clitic: &&str| {
        let (at, _) = word.char_indices().nth_back(clitic.len() - 1)?;
        word[at..]
            .chars()
            .map(|letter| straight(letter).to_ascii_lowercase())
            .eq(clitic.chars())
            .then_some(at)
    };
    if word.contains(['\'', '’']) { CLITICS.iter().find_map(start).unwrap_or(0) } else { 0 }
}

fn straight(letter: char) -> char {
    match letter {
        '‘' | '’' => '\'',
        '“' | '”' => '"',
        _ => letter,
    }
}
