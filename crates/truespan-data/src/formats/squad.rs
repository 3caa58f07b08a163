//! Nested SQuAD 1.1 and 2.0: articles of paragraphs of questions.

use super::builder::{Builder, Question};
use super::fields::{self, Parsed, Record};
use crate::error::DataError;
use truespan_judge::metrics::Rules;

pub(super) fn read_paragraph(paragraph: &Record, builder: &mut Builder<'_>) -> Result<(), DataError> {
    read_questions(paragraph, builder, |entry| fields::nested_question(entry, "id"))
}

/// Reads a `context` and each entry of its `qas`.
pub(super) fn read_questions(
    paragraph: &Record,
    builder: &mut Builder<'_>,
    question: impl Fn(&Record) -> Parsed<Question>,
) -> Result<(), DataError> {
    builder.set_passage(&fields::required_text(paragraph, "context").map_err(|e| builder.malformed(e))?)?;
    // Each question gets a copy of these, so lists such as a passage's tokens stay out.
    let mut shared = fields::others(paragraph, &["context", "qas", "title"]);
    shared.retain(|(_, value)| !value.is_array() && !value.is_object());
    for entry in fields::items(fields::get(paragraph, "qas")) {
        let entry =
            entry.as_object().ok_or_else(|| builder.malformed("each entry of \"qas\" must be an object"))?;
        let mut question = question(entry).map_err(|e| builder.malformed(e))?;
        question.extra.extend(shared.iter().cloned());
        builder.push(question)?;
    }
    Ok(())
}

/// Reads what an article or the whole file says about the questions from position `first` on.
pub(super) fn read_heading(heading: &Record, first: usize, builder: &mut Builder<'_>) {
    if let Some(title) = fields::get(heading, "title").and_then(|title| fields::text(title, "title").ok()) {
        builder.set_title(first, &title);
    }
    if matches!(heading.get("version").and_then(|version| version.as_str()), Some("v2.0" | "2.0")) {
        builder.set.rules = Rules::Squad2;
    }
}
