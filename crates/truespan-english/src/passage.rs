//! A text with its sentences and its words. They are found once, however many questions share it.

use std::collections::HashSet;
use std::sync::OnceLock;

use truespan_core::sentences::sentences;
use truespan_core::span::{Span, whole_word_matches};

/// A text whose sentences and words are found on first use, and then kept.
pub struct Passage<'a> {
    text: &'a str,
    sentences: OnceLock<Vec<Span>>,
    /// The text in lower case, and its words.
    lowered: OnceLock<(String, HashSet<Box<str>>)>,
}

impl<'a> Passage<'a> {
    /// Analyses nothing yet.
    pub fn new(text: &'a str) -> Self {
        Self { text, sentences: OnceLock::new(), lowered: OnceLock::new() }
    }

    /// The text itself.
    pub fn text(&self) -> &'a str {
        self.text
    }

    /// The place of each sentence.
    pub fn sentences(&self) -> &[Span] {
        self.sentences.get_or_init(|| sentences(self.text))
    }

    /// Whether it has `phrase` as whole words, in any letter case. "The Old Mill" holds "old mill", and does
    /// not hold "mil".
    pub fn holds(&self, phrase: &str) -> bool {
        let (text, words) = self.lowered.get_or_init(|| {
            let text = self.text.to_lowercase();
            let words = parts(&text).collect::<HashSet<_>>().into_iter().map(Box::from).collect();
            (text, words)
        });
        let phrase = phrase.to_lowercase();
        parts(&phrase).all(|word| words.contains(word))
            && (words.contains(&*phrase) || whole_word_matches(text, &phrase).next().is_some())
    }
}

fn parts(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::cases::check;

    #[test]
    fn only_whole_words_are_held() {
        let rule = |text: &str| Passage::new("The Old Mill is shut.").holds(text);
        let cases = [("old mill", "true"), ("SHUT", "true"), ("mil", "false"), ("mill old", "false")];
        check(rule, &cases);
    }
}
