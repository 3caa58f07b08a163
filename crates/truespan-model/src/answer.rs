//! An answer as a user sees it.

use serde::Serialize;
use truespan_core::reader::{Choice, Reading};
use truespan_core::span::{CharSpan, CodePoints};
use truespan_judge::decision::words_of;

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
    /// Whether the question asks for yes or no, and this is the sentence that settles it.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub evidence: bool,
    /// Whether the model saw only the start of the question.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub question_cut: bool,
    /// Whether there was no text to read. The score is then 0, and says nothing.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub nothing_read: bool,
    /// The files that a service cites for it, if it tells them.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub sources: Option<Vec<String>>,
}

/// Where an answer stands among documents. It is empty for one that is from no file.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Citation {
    /// The file.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub source: Option<String>,
    /// The line of a text file, from 1.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub line: Option<usize>,
    /// The page of a PDF, from 1.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub page: Option<usize>,
    /// The paragraph of a Word file, from 1.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub paragraph: Option<usize>,
    /// The headings above it, as in `Handbook > Leave`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub heading: Option<String>,
}

/// `handbook.pdf, page 3, under Handbook > Leave`
impl std::fmt::Display for Citation {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.write_str(self.source.as_deref().unwrap_or(""))?;
        for (before, number) in [(":", self.line), (", page ", self.page), (", paragraph ", self.paragraph)] {
            number.map_or(Ok(()), |number| write!(formatter, "{before}{number}"))?;
        }
        self.heading.as_ref().map_or(Ok(()), |heading| write!(formatter, ", under {heading}"))
    }
}

impl Answer {
    pub(crate) fn new(choice: Choice, reading: &Reading, passage: &str, offsets: &CodePoints) -> Self {
        let (words, span) = words_of(reading, choice.candidate.map(|candidate| candidate.span), passage);
        let CharSpan { start, end } = offsets.to_chars(passage, span.unwrap_or_default());
        let answer = words.to_owned();
        let nothing_read = answer.is_empty()
            && reading.text.is_none()
            && reading.candidates.is_empty()
            && passage.trim().is_empty();
        let score = if nothing_read { 0.0 } else { choice.probability };
        Self {
            evidence: reading.is_evidence && !answer.is_empty(),
            answer,
            score,
            start,
            end,
            question_cut: reading.question_cut,
            nothing_read,
            sources: reading.sources.clone(),
        }
    }
}
