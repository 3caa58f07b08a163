//! The place of an answer that its file gives no offset for.

use std::collections::HashSet;

use truespan_core::span::{Span, uncut_matches};

/// Only the first places are weighed, and this much text on each side, so that the work is bounded.
const MOST_PLACES: usize = 64;
const SIDE_BYTES: usize = 200;

/// The place whose sentence shares most words with the question, and whether there were others.
pub fn likeliest(question: &str, passage: &str, answer: &str) -> Option<(Span, bool)> {
    let whole_words = uncut_matches(passage, answer).filter(|span| span.is_whole_words(passage));
    let mut places: Vec<Span> = whole_words.take(MOST_PLACES).collect();
    if places.is_empty() {
        places.extend(uncut_matches(passage, answer).take(MOST_PLACES));
    }
    if let [only] = places[..] {
        return Some((only, false));
    }
    let asked = words(question);
    let echo = |span: &Span| {
        let before = &passage[passage.ceil_char_boundary(span.start.saturating_sub(SIDE_BYTES))..span.start];
        let after = &passage[span.end..passage.floor_char_boundary(span.end + SIDE_BYTES)];
        let ends = ['.', '!', '?', ';', '\n', '。'];
        let sentence =
            [before.rsplit(ends).next(), after.split(ends).next()].map(Option::unwrap_or_default).join(" ");
        // A long word says more than "the".
        words(&sentence).intersection(&asked).map(String::len).sum::<usize>()
    };
    Some((places.into_iter().rev().max_by_key(echo)?, true))
}

fn words(text: &str) -> HashSet<String> {
    text.split(|c: char| !c.is_alphanumeric()).map(str::to_lowercase).collect()
}
