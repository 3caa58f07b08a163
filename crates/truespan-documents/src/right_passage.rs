//! Which passage of the documents is the one that answers a question.

use std::collections::HashSet;

use truespan_core::sentences::{sentences, widened};
use truespan_data::dataset::Example;

/// Tells a row's right passage: one that holds an answer and, if the row has a passage, half of the words of its sentence there.
pub struct RightPassage {
    /// As [`spaced`] gives them.
    answers: Vec<String>,
    sentences: Vec<HashSet<String>>,
}

impl RightPassage {
    /// That of `row`.
    pub fn of(row: &Example) -> Self {
        let bounds = sentences(&row.passage);
        let words = |span| {
            spaced(widened(&bounds, span).of(&row.passage)).split_whitespace().map(String::from).collect()
        };
        if row.gold_spans().next().is_none() {
            return Self::holding(row.golds());
        }
        // A model's own answer can be a part of a word. That is safe to match, since its sentence must match too.
        let answers = row.golds().map(|answer| spaced(answer).trim().into());
        Self { answers: answers.collect(), sentences: row.gold_spans().map(words).collect() }
    }

    /// Any passage that has one of `answers`, in whole words.
    pub fn holding<'a>(answers: impl Iterator<Item = &'a str>) -> Self {
        let answers = answers.map(spaced).filter(|answer| !answer.trim().is_empty());
        Self { answers: answers.collect(), sentences: Vec::new() }
    }

    /// The words of the sentences that hold the row's answers.
    pub(crate) fn words(&self) -> impl Iterator<Item = &str> {
        self.sentences.iter().flatten().map(String::as_str)
    }

    /// Whether `passage` is it.
    pub fn is(&self, passage: &str) -> bool {
        let text = spaced(passage);
        let words: HashSet<&str> = text.split_whitespace().collect();
        let is_shared = |sentence: &HashSet<String>| {
            2 * sentence.iter().filter(|word| words.contains(word.as_str())).count() >= sentence.len()
        };
        self.answers.iter().any(|answer| text.contains(answer))
            && (self.sentences.is_empty() || self.sentences.iter().any(is_shared))
    }
}

/// Its words with a space around each. In a script without spaces, each character is a word.
pub(crate) fn spaced(text: &str) -> String {
    let mut parted = String::with_capacity(text.len());
    for character in text.chars() {
        match character {
            _ if truespan_core::text::is_unspaced(character) => parted.extend([' ', character, ' ']),
            _ if character.is_alphanumeric() => parted.push(character),
            _ => parted.push(' '),
        }
    }
    format!(" {} ", parted.to_lowercase().split_whitespace().collect::<Vec<_>>().join(" "))
}
