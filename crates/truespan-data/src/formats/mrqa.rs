//! The MRQA 2019 shared task: a header line, then a paragraph a line.
//!
//! `answers` holds the texts that are scored. `detected_answers` places them, with inclusive ends,
//! ignoring case and articles.

use serde_json::Value;

use super::builder::{Answer, Builder};
use super::fields::{self, Record};
use super::squad;
use crate::error::DataError;
use truespan_core::span::CharSpan;

pub(super) const DETECTED: &str = "detected_answers";

pub(super) fn is_header(record: &Record) -> bool {
    record.len() == 1 && record.contains_key("header")
}

pub(super) fn matches(paragraph: &Record) -> bool {
    fields::items(paragraph.get("qas")).first().is_some_and(|entry| entry.get("qid").is_some())
}

pub(super) fn read_paragraph(paragraph: &Record, builder: &mut Builder<'_>) -> Result<(), DataError> {
    squad::read_questions(paragraph, builder, |entry| {
        let mut question = fields::nested_question(entry, "qid")?;
        place(question.answers.iter_mut().flatten(), entry.get(DETECTED));
        Ok(question)
    })
}

/// `detected` is a list of objects or, as the Hugging Face Hub has it, an object of lists.
pub(super) fn place<'a>(answers: impl Iterator<Item = &'a mut Answer>, detected: Option<&Value>) {
    let Some(detected) = detected else { return };
    let is_columns = detected["text"].is_array();
    let texts: Vec<&Value> = match is_columns {
        true => fields::items(detected.get("text")).iter().collect(),
        false => fields::items(Some(detected)).iter().map(|found| &found["text"]).collect(),
    };
    for answer in answers {
        let Some(at) = texts.iter().position(|&text| *text == answer.text) else { continue };
        let spans = if is_columns { &detected["char_spans"][at] } else { &detected[at]["char_spans"] };
        let forms = [
            spans[0].clone(),
            [&spans["start"][0], &spans["end"][0]].map(Value::clone).into(),
            [&spans[0]["start"], &spans[0]["end"]].map(Value::clone).into(),
        ];
        let span = forms.iter().find_map(fields::char_span);
        answer.loose_span = span.map(|span| CharSpan { end: span.end.saturating_add(1), ..span });
    }
}
