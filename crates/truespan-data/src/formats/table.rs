//! Rows of cells as people lay them out, whether they came from a text file or a workbook.

use serde_json::Value;
use truespan_core::{Message, message};

use super::builder::{Answer, Builder, Question, UNNAMED};
use super::columns::{Field, Layout, same_name};
use super::fields::{self, Parsed};
use super::options::LoadOptions;
use crate::error::DataError;
use truespan_core::text::excerpt;

/// Whether a row names a question column and a passage column. With documents, a title could be called
/// "Questions" too, so a row that names only that column is a header only if it `is_last_resort`.
pub(super) fn is_header(cells: &[&str], options: &LoadOptions, is_last_resort: bool) -> bool {
    let has = |field| !options.columns.find(field, cells).is_empty();
    let is_wide = cells.iter().filter(|cell| !cell.trim().is_empty()).count() > 1;
    has(Field::Question) && (has(Field::Context) || (options.has_documents && (is_wide || is_last_resort)))
}

pub(super) fn no_header(first_row: &str, options: &LoadOptions) -> Message {
    let names: Vec<&str> =
        first_row.split([',', ';', '\t', '|']).map(|name| name.trim_matches('"')).collect();
    let has_question = !options.columns.find(Field::Question, &names).is_empty();
    let remedy = match options.columns.absent(&names) {
        Some(name) => message!("it has no column {name:?}, so correct "[columns]),
        None if options.has_documents => message!("name it with " [columns] " question=NAME"),
        None if has_question => {
            message!("name them with " [columns] " question=NAME,context=NAME. An audit, a calibration and predictions can do without passages, given " [documents])
        }
        None => message!("name them with " [columns] " question=NAME,context=NAME"),
    };
    let (first_row, passage) =
        (excerpt(first_row.trim()), if options.has_documents { "" } else { " and a passage column" });
    message!("no header row names a question column{passage} (the first row is {first_row}); "(remedy))
}

/// A table whose header has been read.
pub(super) struct Table {
    pub layout: Layout,
    /// The position in the set of its first question.
    first: usize,
}

impl Table {
    pub fn new(header: &[&str], builder: &mut Builder<'_>) -> Result<Self, Message> {
        let layout = Layout::new(header, &builder.options.columns, &mut builder.set.notes)?;
        Ok(Self { layout, first: builder.set.examples.len() })
    }

    pub fn width(&self) -> usize {
        self.layout.headers.len()
    }

    /// How many cells a row needs to reach its answer.
    pub fn cells_needed(&self) -> usize {
        let needed = [Field::Question, Field::Context, Field::Answer];
        needed.iter().filter_map(|&field| self.layout.position(field)).max().map_or(0, |last| last + 1)
    }

    /// Joined files repeat their header, and so does a header that is merged over two rows.
    fn repeats_header(&self, cells: &[&str]) -> bool {
        let mut columns =
            [Field::Question, Field::Context].into_iter().filter_map(|f| self.layout.position(f));
        columns.all(|at| cells.get(at).is_some_and(|cell| same_name(cell, &self.layout.headers[at])))
    }

    /// Reads one row. `place` is its line or row, for messages.
    pub fn read_row(
        &self,
        cells: &[&str],
        place: &dyn Fn() -> String,
        builder: &mut Builder<'_>,
    ) -> Result<(), DataError> {
        if self.repeats_header(cells) || cells.iter().all(|cell| cell.trim().is_empty()) {
            return Ok(());
        }
        let file = builder.set.name.clone();
        let malformed = |problem: String| DataError::Malformed {
            file: file.clone(),
            problem: message!({place()} ": {problem}"),
        };
        let cell = |field: Field| self.layout.position(field).map(|at| cells.get(at).copied().unwrap_or(""));
        let value = |field| cell(field).map(|text| Value::from(text.trim()));
        let (text, passage) =
            (cell(Field::Question).unwrap_or("").trim(), cell(Field::Context).unwrap_or(""));
        let listed =
            self.layout.lists_passages().then(|| listed_passages(passage)).transpose().map_err(malformed)?;
        let passage = listed.as_deref().unwrap_or(passage);
        if text.is_empty() && passage.trim().is_empty() {
            return Err(malformed(
                "the row has neither a question nor a passage; fill them in, or delete the row".into(),
            ));
        }
        builder.set_passage(passage)?;
        let mut answers = cell(Field::Answer)
            .map(|answer| parse_answers(answer, cell(Field::AnswerStart).unwrap_or(""), passage))
            .transpose()
            .map_err(malformed)?;
        for other in self.layout.more_answers.iter().filter_map(|&at| cells.get(at)) {
            answers.get_or_insert_default().extend(parse_answers(other, "", passage).map_err(malformed)?);
        }
        let question = Question {
            id: fields::id(value(Field::Id).as_ref()).map_err(malformed)?,
            text: text.into(),
            answers,
            is_impossible: fields::flag(value(Field::IsImpossible).as_ref()).map_err(malformed)?,
            variant_of: fields::id(value(Field::VariantOf).as_ref()).map_err(malformed)?,
            control_of: fields::id(value(Field::ControlOf).as_ref()).map_err(malformed)?,
            added: None,
            extra: self
                .layout
                .others()
                .map(|(at, name)| (name, cells.get(at).copied().unwrap_or("").into()))
                .collect(),
        };
        let row = builder.set.examples.len();
        builder.push_or_merge(question)?;
        builder.set_title(row, cell(Field::Title).unwrap_or("").trim());
        Ok(())
    }

    pub fn finish(self, builder: &mut Builder<'_>) {
        // pandas writes a column of integers as 7.0 once it has held a gap.
        let rows = &mut builder.set.examples[self.first..];
        let is_float = |id: &str| id.strip_suffix(".0").is_some_and(|whole| whole.parse::<u64>().is_ok());
        let whole = |id: &mut String| id.truncate(id.len() - if is_float(id) { ".0".len() } else { 0 });
        let named = || rows.iter().filter(|row| !row.id.starts_with(UNNAMED));
        let (all, any) = (named().all(|row| is_float(&row.id)), named().any(|row| is_float(&row.id)));
        for row in rows.iter_mut().filter(|_| all || !any) {
            whole(&mut row.id);
            if let Some(variant) = &mut row.variant {
                [&mut variant.of].into_iter().chain(&mut variant.control_of).for_each(whole);
            }
        }
    }
}

fn listed_passages(cell: &str) -> Parsed<String> {
    match serde_json::from_str(cell) {
        Ok(list @ Value::Array(_)) => fields::passage(&list),
        _ if cell.trim_start().starts_with("['") || cell.trim_start().starts_with("[\"") => Err(format!(
            "the passages' cell {} holds a Python value; export the set as JSON Lines or Parquet",
            excerpt(cell)
        )),
        _ => Ok(cell.into()),
    }
}

fn parse_answers(cell: &str, start: &str, passage: &str) -> Parsed<Vec<Answer>> {
    let text = cell.trim();
    if fields::means_no_answer(text) {
        return Ok(Vec::new());
    }
    if (text.starts_with(['[', '{']) && text.ends_with([']', '}']))
        && (text == "[]" || !passage.contains(text))
    {
        match serde_json::from_str(text) {
            Ok(list) => {
                let starts = serde_json::from_str(start).unwrap_or_else(|_| Value::from(start));
                return fields::answers(&list, Some(&starts));
            }
            Err(_) if text[1..].starts_with(['\'', '"']) => {
                return Err(format!(
                    "the answer cell {} holds a Python value; export the set as JSON Lines or Parquet",
                    excerpt(text)
                ));
            }
            Err(_) => {}
        }
    }
    let start = fields::offset(Some(&start.into()))?;
    // Spaces around a typed answer are strays, unless the offset counts them.
    let at_offset =
        |start: i64| passage.chars().skip(start as usize).take(cell.chars().count()).eq(cell.chars());
    let text = if text != cell && start.is_some_and(at_offset) { cell } else { text };
    Ok(vec![Answer { text: text.into(), start, loose_span: None }])
}
