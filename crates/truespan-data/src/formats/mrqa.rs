//! The MRQA 2019 shared task: a header line, then a paragraph a line.
//!
//! `answers` holds the texts that are scored. `detected_answers` places them, with inclusive ends,
//! ignoring case and articles.

use super::builder::Builder;
use super::fields::{self, Record};
use super::squad;
use crate::error::DataError;
use truespan_core::span::CharSpan;

pub(super) fn is_header(record: &Record) -> bool {
    record.len() == 1 && record.contains_key("header")
}

pub(super) fn matches(paragraph: &Record) -> bool {
    fields::items(paragraph.get("qas")).first().is_some_and(|entry| entry.get("qid").is_some())
}

pub(super) fn read_paragraph(paragraph: &Record, builder: &mut Builder<'_>) -> Result<(), DataError> {
    squad::read_questions(paragraph, builder, |entry| {
        let mut question = fields::nested_question(entry, "qid")?;
        let detected = fields::items(entry.get("detected_answers"));
        for answer in question.answers.iter_mut().flatten() {
            let found = detected.iter().find(|found| found["text"] == answer.text);
            let span = found.and_then(|found| fields::char_span(&found["char_spans"][0]));
            answer.loose_span = span.map(|span| CharSpan { end: span.end.saturating_add(1), ..span });
        }
        Ok(question)
    })
}
