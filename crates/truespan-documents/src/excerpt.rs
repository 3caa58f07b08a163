//! A text for the model to read, and where it is from.

use serde::Serialize;
use truespan_core::{Error, ErrorKind, Result, message};

use crate::passage::Passage;

/// A text for the model to read, and where it is from.
#[derive(Clone, Debug)]
pub struct Excerpt {
    /// The path, if it is from a file.
    pub(crate) source: Option<String>,
    pub(crate) passage: Passage,
    /// Its BM25 score, or 0 if nothing was searched.
    pub matched: f32,
}

/// Where something stands among the documents.
#[derive(Clone, Debug, Default, Serialize)]
#[non_exhaustive]
pub struct Citation<'a> {
    /// The file.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub source: Option<&'a str>,
    /// The line of a text file, from 1.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub line: Option<usize>,
    /// The page of a PDF, from 1.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub page: Option<usize>,
}

impl Excerpt {
    /// A text that comes from no file. It must not be blank.
    pub fn of_text(text: &str) -> Result<Self> {
        if text.trim().is_empty() {
            return Err(nothing_to_read());
        }
        Ok(Self { source: None, passage: Passage::plain(text.into()), matched: 0.0 })
    }

    /// What the model reads.
    pub fn text(&self) -> &str {
        &self.passage.text
    }

    /// Where a byte of the text stands.
    pub fn citation(&self, byte: usize) -> Citation<'_> {
        let (source, page) = (self.source.as_deref(), self.passage.page);
        let line = (source.is_some() && page.is_none()).then(|| self.passage.locate(byte).line);
        Citation { source, line, page }
    }
}

pub(crate) fn nothing_to_read() -> Error {
    Error::new(
        ErrorKind::Data,
        message!("the text to look in is empty; give " [context] ", a file, or pipe text in"),
    )
}
