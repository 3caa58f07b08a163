//! The export of Haystack's annotation tool: SQuAD's shape, with numbered documents in place of
//! titles, and questions that its annotators marked as having no answer in the text.

use super::builder::Builder;
use super::fields::{self, Record};
use super::squad;
use crate::error::DataError;

pub(super) fn matches(paragraph: &Record) -> bool {
    paragraph.contains_key("document_id")
}

pub(super) fn read_paragraph(paragraph: &Record, builder: &mut Builder<'_>) -> Result<(), DataError> {
    let first = builder.set.examples.len();
    squad::read_questions(paragraph, builder, |entry| {
        let mut question = fields::nested_question(entry, "id")?;
        let answers = fields::items(entry.get("answers"));
        if !answers.is_empty() && answers.iter().all(|answer| answer["answer_category"] == "NOT_GIVEN") {
            question.is_impossible = Some(true);
        }
        Ok(question)
    })?;
    if let Ok(Some(document)) = fields::id(fields::get(paragraph, "document_id")) {
        builder.set_title(first, &format!("document {document}"));
    }
    Ok(())
}
