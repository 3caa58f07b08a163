//! Flat rows, as Hugging Face's `datasets` exports them: a question and its passage in each.

use serde_json::Value;
use truespan_core::hash::{digest, sha256_of};
use truespan_core::text::excerpt;
use truespan_core::{Message, message};

use super::builder::{Answer, Builder, Question};
use super::columns::{Field, Layout, same_name};
use super::fields::{self, Record};
use super::options::LoadOptions;
use super::{labelled, mrqa};
use crate::dataset::DataSet;
use crate::error::DataError;

/// `layout` is the last row's. Rows nearly always repeat its keys.
pub(super) fn read_row(
    row: &Record,
    layout: &mut Layout,
    builder: &mut Builder<'_>,
) -> Result<(), DataError> {
    let flattened = labelled::flattened(row).filter(|_| fields::get(row, "question").is_none());
    let row = flattened.as_ref().unwrap_or(row);
    if !row.keys().eq(&layout.headers) {
        let keys: Vec<&str> = row.keys().map(String::as_str).collect();
        *layout = Layout::new(&keys, &builder.options.columns, &mut builder.set.notes)
            .map_err(|problem| builder.malformed(problem))?;
    }
    let (question, passage, title) =
        parse(row, layout, builder.options).map_err(|problem| builder.malformed(problem))?;
    let note = Message::from("the answers are the spans that a labelling tool marked, whatever their label");
    if question.answers.is_some()
        && layout.position(Field::Answer).is_none()
        && !builder.set.notes.contains(&note)
    {
        builder.set.notes.push(note);
    }
    let first = builder.set.examples.len();
    builder.set_passage(&passage)?;
    // A row with a lone answer is a table's row, saved another way.
    match layout.position(Field::Answer).map(|at| &row[&layout.headers[at]]) {
        _ if labelled::is_one_annotators(row) => builder.push_annotation(question)?,
        Some(answers) if answers.is_array() || answers.is_object() => builder.push(question)?,
        _ => builder.push_or_merge(question)?,
    }
    if let Some(title) = title {
        builder.set_title(first, &title);
    }
    Ok(())
}

fn parse(
    row: &Record,
    layout: &Layout,
    options: &LoadOptions,
) -> Result<(Question, String, Option<String>), Message> {
    let at = |position: usize| &row[&layout.headers[position]];
    let cell = |field| layout.position(field).map(at);
    let value = |field| cell(field).filter(|value| !value.is_null());
    let required = |field: Field| match (cell(field), field.name()) {
        (Some(value), name) if value.is_null() => {
            Err(message!("its {name} is null; fill it in, or delete the row"))
        }
        (Some(value), _) if field == Field::Context => Ok(fields::passage(value)?),
        (Some(value), name) => Ok(fields::text(value, name)?),
        (None, name) => Err(message!(
            "it has no {name} among its keys (" {excerpt(&layout.headers.join(", "))} "); name the key with " [columns] " {name}=KEY"
        )),
    };
    let text = required(Field::Question)?;
    let mut answers =
        cell(Field::Answer).map(|answers| fields::answers(answers, value(Field::AnswerStart))).transpose()?;
    for &position in &layout.more_answers {
        answers.get_or_insert_default().extend(fields::answers(at(position), None)?);
    }
    let id = fields::id(value(Field::Id))?;
    let passage = if options.has_documents && value(Field::Context).is_none() {
        String::new()
    } else {
        required(Field::Context)?
    };
    if answers.is_none() {
        answers = labelled::marked_answers(row, &passage)?
            .map(|marked| fields::answers(&marked, None))
            .transpose()?;
    }
    mrqa::place(answers.iter_mut().flatten(), row.get(mrqa::DETECTED));
    // Label Studio leaves the key out where its annotator marked nothing.
    answers = answers.or(row.contains_key("annotation_id").then(Vec::new));
    let mut extra: Vec<_> = layout.others().map(|(position, name)| (name, at(position).clone())).collect();
    if let Some(whole) = cell(Field::Answer).filter(|whole| options.keeps_all_keys && has_other_keys(whole)) {
        extra.push(("answers".into(), whole.clone()));
    }
    let question = Question {
        id,
        text,
        answers,
        is_impossible: fields::flag(value(Field::IsImpossible))?,
        variant_of: fields::id(value(Field::VariantOf))?,
        control_of: fields::id(value(Field::ControlOf))?,
        added: None,
        extra,
    };
    let title = value(Field::Title).map(|title| fields::text(title, "title")).transpose()?;
    Ok((question, passage, title))
}

/// Whether a row's answers say more than their texts and offsets, such as who gave them.
fn has_other_keys(answers: &Value) -> bool {
    let is_read = |key: &str| same_name(key, "text") || Field::AnswerStart.names().contains(&key);
    let mut records = fields::items(Some(answers)).iter().filter_map(Value::as_object);
    records.any(|record| !record.keys().all(|key| is_read(key)))
}

/// A question that a program holds in memory.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Row {
    /// The key of its prediction. Without one, it is numbered.
    pub id: Option<String>,
    /// What is asked.
    pub question: String,
    /// The text that may hold the answer.
    pub passage: String,
    /// The right answers, in the passage's own words. With none, the question is unanswerable.
    pub answers: Vec<String>,
    /// The id of the row that this one is an attack on.
    pub variant_of: Option<String>,
    /// Other columns, as names and values, by which an audit can be broken down.
    pub columns: Vec<(String, String)>,
}

impl Row {
    /// A row with no id.
    pub fn new(question: &str, passage: &str, answers: &[&str]) -> Self {
        let answers = answers.iter().map(|&answer| answer.into()).collect();
        Self { question: question.into(), passage: passage.into(), answers, ..Self::default() }
    }
}

/// A set of `rows`, which messages call `name`.
pub fn from_rows(name: &str, rows: impl IntoIterator<Item = Row>) -> Result<DataSet, DataError> {
    let (options, mut content) = (LoadOptions::default(), Vec::new());
    let mut builder = Builder::new(name, &options);
    for Row { id, question, passage, answers, variant_of, columns } in rows {
        let mut texts =
            vec![id.as_deref().unwrap_or(""), variant_of.as_deref().unwrap_or(""), &question, &passage];
        texts.extend(answers.iter().map(String::as_str));
        content.extend(digest(&texts));
        let answers = answers.into_iter().map(|text| Answer { text, ..Answer::default() });
        builder.set_passage(&passage)?;
        builder.push(Question {
            id,
            text: question,
            answers: Some(answers.collect()),
            extra: columns.into_iter().map(|(name, value)| (name, value.into())).collect(),
            variant_of,
            ..Question::default()
        })?;
    }
    builder.finish(sha256_of(&content))
}
