//! Files as the model will read them, for a user to check.

use serde::Serialize;
use truespan_model::Citation;

use crate::excerpt::Excerpt;
use crate::extract::Document;
use crate::split;

/// Files as the model will read them.
#[derive(Clone, Debug, Default, Serialize)]
#[non_exhaustive]
pub struct Shown {
    /// In the order of the files.
    pub passages: Vec<ShownText>,
    /// What is not in them.
    pub left_out: Vec<ShownText>,
}

/// A passage, or the start of something that is left out.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct ShownText {
    /// Where it starts.
    #[serde(flatten)]
    pub citation: Citation,
    /// Why it is left out, if it is.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<&'static str>,
    /// Its words.
    pub text: String,
}

impl Shown {
    pub(crate) fn add(&mut self, source: Option<String>, document: Document) {
        let passage = |passage| {
            let excerpt = Excerpt::unmatched(source.clone(), passage);
            ShownText { citation: excerpt.citation(), reason: None, text: excerpt.text().into() }
        };
        let mut left_out = document.left_out;
        left_out.sort_by_key(|own| own.line);
        let left_out = left_out.into_iter().map(|own| {
            let [line, page, paragraph] = document.text.unit.numbered(Some(own.line));
            let citation = Citation { source: source.clone(), line, page, paragraph, heading: None };
            ShownText { citation, reason: Some(own.reason.into()), text: own.text }
        });
        self.left_out.extend(left_out);
        self.passages.extend(split::into_passages(&document.text).into_iter().map(passage));
    }
}
