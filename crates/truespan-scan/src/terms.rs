//! A text as the set of words that say what it is about.

use std::collections::BTreeSet;

use truespan_core::span::Span;
use truespan_english::words::{is_function_word, stem};
use unicode_segmentation::UnicodeSegmentation;

/// Statements with this much [`overlap`] are in the same words, so that each word which differs was chosen.
pub(crate) const SAME_WORDS: f32 = 0.6;

pub(crate) type Terms = BTreeSet<String>;

/// The term of the word that starts at byte `start` of its text. The "A" of "Zone A" is one, and "the" is none.
pub(crate) fn term(start: usize, word: &str) -> Option<String> {
    let lower = word.trim_end_matches("'s").trim_end_matches("’s").to_lowercase();
    if is_function_word(&lower) && (word != "A" || start == 0) {
        return None;
    }
    Some(if lower.len() <= 3 || lower.contains(char::is_numeric) { lower } else { stem(&lower) })
}

/// Each term of `text`, with the place of its word.
pub(crate) fn placed_terms(text: &str) -> impl Iterator<Item = (Span, String)> {
    text.unicode_word_indices().filter_map(|(start, word)| Some((Span::at(start, word), term(start, word)?)))
}

pub(crate) fn terms(text: &str) -> Terms {
    placed_terms(text).map(|(_, term)| term).collect()
}

/// The part of all their terms that both have, from 0 to 1.
pub(crate) fn overlap(one: &Terms, other: &Terms) -> f32 {
    let shared = one.intersection(other).count();
    shared as f32 / (one.len() + other.len() - shared).max(1) as f32
}
