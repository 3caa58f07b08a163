//! What attacks need to know of a passage. It is found once, however many questions share the passage.

use std::collections::HashSet;
use std::sync::OnceLock;

use truespan_core::sentences::sentences;
use truespan_core::span::{Span, whole_word_matches};

/// A passage, analysed as far as anyone has asked.
pub struct Passage<'a> {
    text: &'a str,
    sentences: OnceLock<Vec<Span>>,
    /// The text in lower case, and its words.
    lowered: OnceLock<(String, HashSet<Box<str>>)>,
}

impl<'a> Passage<'a> {
    pub(crate) fn new(text: &'a str) -> Self {
        Self { text, sentences: OnceLock::new(), lowered: OnceLock::new() }
    }

    pub(crate) fn sentences(&self) -> &[Span] {
        self.sentences.get_or_init(|| sentences(self.text))
    }

    /// Whether it has `phrase` as whole words, in any letter case.
    pub(crate) fn holds(&self, phrase: &str) -> bool {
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
