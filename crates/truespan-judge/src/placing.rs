//! Where a passage has the answer that a reply gives in its own words.

use truespan_core::span::Span;
use unicode_segmentation::UnicodeSegmentation;

use crate::said::plain_words;
use crate::terms::{Role, is_framing, terms};

/// Of a longer reply, only the start is sought in the passage.
const MOST_PLACED_WORDS: usize = 200;

/// The part of `passage` that `reply` gives as its answer: of the runs of words that both have, the one
/// that says most beyond the question. If the reply has a number of its own, so must that part.
pub fn place_of_reply(reply: &str, question: &str, passage: &str) -> Option<Span> {
    let lowered = |text: &str| text.unicode_words().map(str::to_lowercase).collect::<Vec<_>>();
    let (mut said, asked) = (lowered(&plain_words(reply, passage)), lowered(question));
    said.truncate(MOST_PLACED_WORDS);
    let is_claim = |word: &String| !asked.contains(word) && !is_framing(word);
    let claims: Vec<bool> = said.iter().map(is_claim).collect();
    let is_number = |at: usize| {
        claims[at]
            && terms(&said[at])
                .iter()
                .any(|term| term.role == Role::Value && term.text.contains(char::is_numeric))
    };
    let numbers: Vec<usize> = (0..said.len()).filter(|&at| is_number(at)).collect();
    // For each word of the reply: the start in the passage of the run that ends with it, the run's claims, and its length.
    let mut runs: Vec<Option<(usize, usize, usize)>> = vec![None; said.len() + 1];
    let (mut best, mut most) = (None, 0);
    for (start, word) in passage.unicode_word_indices() {
        let lower = word.to_lowercase();
        for at in (0..said.len()).rev() {
            runs[at + 1] = match runs[at] {
                _ if said[at] != lower => None,
                Some((first, count, length)) => Some((first, count + usize::from(claims[at]), length + 1)),
                None => claims[at].then_some((start, 1, 1)),
            };
            if let Some((first, count, length)) = runs[at + 1]
                && count > most
                && (numbers.is_empty() || numbers.iter().any(|&number| number <= at && at < number + length))
            {
                (best, most) = (Some(Span::new(first, start + word.len())), count);
            }
        }
    }
    best
}
