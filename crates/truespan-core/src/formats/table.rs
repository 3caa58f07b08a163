//! Rows of cells as people lay them out, whether they came from a text file or a workbook.

use std::collections::HashMap;
use std::sync::Arc;

use serde_json::Value;

use super::builder::{Answer, Builder, Question};
use super::columns::{Columns, Field, same_name};
use super::fields::{self, Parsed};
use crate::DataError;
use crate::dataset::excerpt;

/// How SubjQA writes "no answer".
const NOT_FOUND: &str = "ANSWERNOTFOUND";

/// Whether a row names both a question column and a passage column.
pub(super) fn is_header(cells: &[&str], columns: &Columns) -> bool {
    [Field::Question, Field::Context].iter().all(|&field| !columns.find(field, cells).is_empty())
}

pub(super) fn no_header(first_row: &str) -> String {
    format!(
        "no header row names a question column and a passage column (the first row is {}); name them with --columns question=NAME,context=NAME",
        excerpt(first_row.trim())
    )
}

/// A table whose header has been read.
pub(super) struct Table {
    header: Vec<String>,
    positions: [Option<usize>; Field::ALL.len()],
    /// Columns such as `Answer 2`.
    more_answers: Vec<usize>,
    /// The answered questions so far, by id, question and the address of the shared passage.
    answered: HashMap<([u8; 32], usize), usize>,
    unanswerable: usize,
}

impl Table {
    pub fn new(header: &[&str], columns: &Columns) -> Parsed<Self> {
        if let Some(name) = columns.absent(header) {
            return Err(format!("the header has no column {name:?}; correct --columns"));
        }
        let mut positions = [None; Field::ALL.len()];
        for field in Field::ALL {
            let found = columns.find(field, header);
            if found.len() > 1 && field != Field::Answer {
                return Err(format!("two columns are called {:?}; rename one", header[found[0]].trim()));
            }
            positions[field as usize] = found.first().copied();
        }
        let numbered = |&at: &usize| {
            same_name(header[at].trim().trim_end_matches(|c: char| c.is_ascii_digit()), "answer")
        };
        let mut more_answers: Vec<usize> =
            (0..header.len()).filter(numbered).filter(|_| columns.named(Field::Answer).is_none()).collect();
        let first = &mut positions[Field::Answer as usize];
        *first = first.or(more_answers.first().copied());
        more_answers.retain(|at| Some(*at) != *first);
        let header = header.iter().map(|&name| name.into()).collect();
        Ok(Self { header, positions, more_answers, answered: HashMap::new(), unanswerable: 0 })
    }

    /// Whether the table reads the column at `position`.
    pub fn uses(&self, position: usize) -> bool {
        self.positions.contains(&Some(position)) || self.more_answers.contains(&position)
    }

    /// How many cells a row needs to reach its answer.
    pub fn cells_needed(&self) -> usize {
        let needed = [Field::Question, Field::Context, Field::Answer];
        needed.iter().filter_map(|&field| self.positions[field as usize]).max().map_or(0, |last| last + 1)
    }

    /// Reads one row. `place` is its line or row, for messages.
    pub fn read_row(
        &mut self,
        cells: &[&str],
        place: &dyn Fn() -> String,
        builder: &mut Builder<'_>,
    ) -> Result<(), DataError> {
        let repeats_header = cells.iter().eq(&self.header);
        if repeats_header || cells.iter().all(|cell| cell.trim().is_empty()) {
            return Ok(());
        }
        let file = builder.set.name.clone();
        let malformed = |problem: String| DataError::Malformed {
            file: file.clone(),
            problem: format!("{}: {problem}", place()),
        };
        let cell =
            |field: Field| self.positions[field as usize].map(|at| cells.get(at).copied().unwrap_or(""));
        let value = |field| cell(field).map(|text| Value::from(text.trim()));
        let (text, passage) =
            (cell(Field::Question).unwrap_or("").trim(), cell(Field::Context).unwrap_or(""));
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
        for other in self.more_answers.iter().filter_map(|&at| cells.get(at)) {
            answers.get_or_insert_default().extend(parse_answers(other, "", passage).map_err(malformed)?);
        }
        let id = fields::id(value(Field::Id).as_ref()).map_err(malformed)?;
        let row = builder.set.examples.len();
        if answers.as_ref().is_some_and(|answers| !answers.is_empty()) {
            let key = crate::random::digest(&[id.as_deref().unwrap_or(""), text]);
            let first = *self.answered.entry((key, Arc::as_ptr(builder.passage()).addr())).or_insert(row);
            if first != row {
                let golds: Vec<_> =
                    answers.into_iter().flatten().map(|answer| builder.place(answer)).collect();
                builder.set.examples[first].answers.extend(golds);
                return Ok(());
            }
        } else if answers.is_some() {
            self.unanswerable += 1;
        }
        builder.push(Question {
            id,
            text: text.into(),
            answers,
            is_impossible: fields::flag(value(Field::IsImpossible).as_ref()).map_err(malformed)?,
            variant_of: fields::id(value(Field::VariantOf).as_ref()).map_err(malformed)?,
            added: None,
        })?;
        builder.set_title(row, cell(Field::Title).unwrap_or("").trim());
        Ok(())
    }

    pub fn finish(self, builder: &mut Builder<'_>) {
        // pandas writes a column of integers as 7.0 once it has held a gap.
        let rows = &mut builder.set.examples;
        let is_float = |id: &str| id.strip_suffix(".0").is_some_and(|whole| whole.parse::<u64>().is_ok());
        if rows.iter().all(|row| is_float(&row.id) && row.variant.is_none()) {
            rows.iter_mut().for_each(|row| row.id.truncate(row.id.len() - ".0".len()));
        }
        if self.unanswerable > 0 {
            let (count, total) = (self.unanswerable, builder.set.examples.len());
            builder.set.notes.push(format!(
                "{count} of {total} questions have an empty answer cell and count as unanswerable"
            ));
        }
    }
}

fn parse_answers(cell: &str, start: &str, passage: &str) -> Parsed<Vec<Answer>> {
    let text = cell.trim();
    if text.is_empty() || text == NOT_FOUND {
        return Ok(Vec::new());
    }
    if (text.starts_with(['[', '{']) && text.ends_with([']', '}']))
        && (text == "[]" || !passage.contains(text))
    {
        match serde_json::from_str(text) {
            Ok(list) => return fields::answers(&list, serde_json::from_str(start).ok().as_ref()),
            Err(_) if text[1..].starts_with(['\'', '"']) => {
                return Err(format!(
                    "the answer cell {} holds a Python value; export the set as JSON Lines or Parquet",
                    excerpt(text)
                ));
            }
            Err(_) => {}
        }
    }
    // SubjQA writes "(start, end)".
    let first = start.trim().strip_prefix(['(', '[']).and_then(|pair| pair.split([',', ']', ')']).next());
    let start = fields::offset(Some(&first.unwrap_or(start).into()))?;
    // Spaces around a typed answer are strays, unless the offset counts them.
    let at_offset =
        |start: i64| passage.chars().skip(start as usize).take(cell.chars().count()).eq(cell.chars());
    let text = if text != cell && start.is_some_and(at_offset) { cell } else { text };
    Ok(vec![Answer { text: text.into(), start, loose_span: None }])
}
