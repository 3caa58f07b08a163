//! What names a question from one run to the next: its own text, and never its id or its place in a file.

use serde::{Deserialize, Serialize};
use truespan_core::hash::digest;
use truespan_data::dataset::Example;

/// Hashes of a question's words and of its passage. The second tells apart questions in the same words.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) struct QuestionName {
    pub question: String,
    pub passage: String,
}

impl QuestionName {
    pub fn of(example: &Example) -> Self {
        Self { question: short_hash(&example.question), passage: short_hash(&example.passage) }
    }
}

/// An edit to white space or letter case leaves a text the same text.
pub(crate) fn short_hash(text: &str) -> String {
    hex::encode(&digest(&[&text.split_whitespace().collect::<String>().to_lowercase()])[..8])
}

/// A question's place in a seeded shuffle. Adding a question moves no other past another.
pub(crate) fn shuffled(example: &Example, seed: u64) -> [u8; 32] {
    digest(&["shuffle", &seed.to_string(), &example.question, &example.passage])
}
