//! One near miss, however it was made.

use truespan_core::span::Span;
use truespan_english::family::Family;

/// A sentence to add, with what its controls need.
#[derive(Clone)]
pub(crate) struct NearMiss {
    pub family: Family,
    pub sentence: String,
    /// Where the sentence gives its own answer.
    pub answer: Span,
    /// The question that the sentence answers, and the passage does not.
    pub twin: Option<String>,
    /// Whether it may not read well.
    pub may_be_ungrammatical: bool,
}
