//! A text for the model to read, and where it is from.

use std::sync::Arc;

use serde::Serialize;
use truespan_core::span::Span;
use truespan_core::{Error, ErrorKind, Result, message};
use truespan_model::Citation;

use crate::passage::Passage;

/// A text for the model to read, and where it is from.
#[derive(Clone, Debug)]
pub struct Excerpt {
    /// The path, if it is from a file.
    pub(crate) source: Option<String>,
    pub(crate) passage: Arc<Passage>,
    /// How well it matches the question. It is all zero if nothing was searched.
    pub matched: Match,
}

/// How well a passage matches a question.
#[derive(Clone, Copy, Debug, Default, Serialize)]
#[non_exhaustive]
pub struct Match {
    /// What the passages are ranked by. In a search by words, it is `words`.
    pub score: f32,
    /// Its BM25 score.
    pub words: f32,
    /// The cosine of its vector and the question's.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub meaning: Option<f32>,
    /// The reranker's logit.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub relevance: Option<f32>,
    /// The logits that its spans gain.
    #[serde(skip)]
    pub(crate) head_start: f32,
    /// The margin that its spans need, from a reader that ranks by margins.
    #[serde(skip)]
    pub(crate) least_margin: f32,
}

impl Excerpt {
    /// A text that comes from no file. It must not be blank.
    pub fn of_text(text: &str) -> Result<Self> {
        if text.trim().is_empty() {
            return Err(nothing_to_read());
        }
        Ok(Self::unmatched(None, Passage::plain(text.into())))
    }

    pub(crate) fn unmatched(source: Option<String>, passage: Passage) -> Self {
        Self { source, passage: Arc::new(passage), matched: Match::default() }
    }

    /// Whether it comes from a file.
    pub fn is_from_a_file(&self) -> bool {
        self.source.is_some()
    }

    /// What the model reads.
    pub fn text(&self) -> &str {
        &self.passage.text
    }

    /// Where it starts.
    pub fn citation(&self) -> Citation {
        let body = self.passage.narrowed(self.passage.whole()).unwrap_or_default();
        self.citation_of(body)
    }

    pub(crate) fn citation_of(&self, span: Span) -> Citation {
        let number = self.passage.locate(span).map(|(_, number)| number).filter(|_| self.source.is_some());
        let [line, page, paragraph] = self.passage.unit.numbered(number);
        let headings: Vec<&str> = self.passage.headings_at(span.start).collect();
        let heading = (!headings.is_empty()).then(|| headings.join(" > "));
        Citation { source: self.source.clone(), line, page, paragraph, heading }
    }
}

pub(crate) fn nothing_to_read() -> Error {
    Error::new(
        ErrorKind::Data,
        message!("the text to look in is empty; give " [context] ", a file, or pipe text in"),
    )
}
