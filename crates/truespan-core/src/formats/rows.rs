//! Flat rows, as Hugging Face's `datasets` exports them: a question and its passage in each.

use super::builder::{Builder, Question};
use super::columns::{Field, Layout};
use super::fields::{self, Parsed, Record};
use crate::DataError;
use crate::dataset::excerpt;

/// `layout` is the last row's. Rows nearly always repeat its keys.
pub(super) fn read_row(
    row: &Record,
    layout: &mut Layout,
    builder: &mut Builder<'_>,
) -> Result<(), DataError> {
    if !row.keys().eq(&layout.headers) {
        let keys: Vec<&str> = row.keys().map(String::as_str).collect();
        *layout = Layout::new(&keys, &builder.options.columns, &mut builder.set.notes)
            .map_err(|problem| builder.malformed(problem))?;
    }
    let (question, passage, title) = parse(row, layout).map_err(|problem| builder.malformed(problem))?;
    let first = builder.set.examples.len();
    builder.set_passage(&passage)?;
    // A row with a lone answer is a table's row, saved another way.
    match layout.position(Field::Answer).map(|at| &row[&layout.headers[at]]) {
        Some(answers) if answers.is_array() || answers.is_object() => builder.push(question)?,
        _ => builder.push_or_merge(question)?,
    }
    if let Some(title) = title {
        builder.set_title(first, &title);
    }
    Ok(())
}

fn parse(row: &Record, layout: &Layout) -> Parsed<(Question, String, Option<String>)> {
    let at = |position: usize| &row[&layout.headers[position]];
    let cell = |field| layout.position(field).map(at);
    let value = |field| cell(field).filter(|value| !value.is_null());
    let required = |field: Field| match (cell(field), field.names()[0]) {
        (Some(value), name) if value.is_null() => {
            Err(format!("its {name} is null; fill it in, or delete the row"))
        }
        (Some(value), name) => fields::text(value, name),
        (None, name) => Err(format!(
            "it has no {name} among its keys ({}); name the key with --columns {name}=KEY",
            excerpt(&layout.headers.join(", "))
        )),
    };
    let text = required(Field::Question)?;
    let mut answers =
        cell(Field::Answer).map(|answers| fields::answers(answers, value(Field::AnswerStart))).transpose()?;
    for &position in &layout.more_answers {
        answers.get_or_insert_default().extend(fields::answers(at(position), None)?);
    }
    let question = Question {
        id: fields::id(value(Field::Id))?,
        text,
        answers,
        is_impossible: fields::flag(value(Field::IsImpossible))?,
        variant_of: fields::id(value(Field::VariantOf))?,
        added: None,
    };
    let title = value(Field::Title).map(|title| fields::text(title, "title")).transpose()?;
    Ok((question, required(Field::Context)?, title))
}
