//! An answer as a user sees it.

use serde::Serialize;
use truespan_core::reader::{Choice, Reading};
use truespan_core::span::{CharSpan, CodePoints};

/// An answer, or no answer: an empty text at 0 to 0.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Answer {
    /// The passage's own words. A reader's free text that the passage lacks stands at 0 to 0.
    pub answer: String,
    /// The softmax over all distinct valid spans and, where allowed, no answer. For a calibrated
    /// model, the chance that the answer is right. Free text has no score, and gets 1.
    pub score: f64,
    /// The first code point. This is not a byte offset.
    pub start: usize,
    /// One past the last code point.
    pub end: usize,
    /// Whether the model saw only the start of the question.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub question_cut: bool,
    /// Whether there was no text to read. The score is then 0, and says nothing.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub nothing_read: bool,
}

impl Answer {
    pub(crate) fn new(choice: Choice, reading: &Reading, passage: &str, offsets: &CodePoints) -> Self {
        let span = choice.candidate.map(|candidate| candidate.span);
        let CharSpan { start, end } = offsets.to_chars(passage, span.unwrap_or_default());
        let answer = reading.words(span, passage).to_owned();
        let nothing_read = answer.is_empty() && reading.candidates.is_empty() && passage.trim().is_empty();
        let score = if nothing_read { 0.0 } else { choice.probability };
        Self { answer, score, start, end, question_cut: reading.question_cut, nothing_read }
    }
}
