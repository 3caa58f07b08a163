//! Where replacements come from.

use truespan_data::dataset::Example;
use truespan_english::passage::Passage;

use super::siblings::Siblings;
use crate::Vectors;

/// Where replacements come from, and what they must avoid.
#[derive(Clone, Copy)]
pub(crate) struct Sources<'a> {
    pub example: &'a Example,
    pub passage: &'a Passage<'a>,
    pub siblings: &'a Siblings,
    pub vectors: Option<&'a Vectors>,
}

impl Sources<'_> {
    /// Whether neither the passage nor the question has `phrase`. What they do have could be contradicted.
    pub fn is_new(&self, phrase: &str) -> bool {
        !self.passage.holds(phrase) && !Passage::new(&self.example.question).holds(phrase)
    }
}
