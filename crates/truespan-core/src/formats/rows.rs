//! Flat rows, as Hugging Face's `datasets` exports them: a question and its passage in each.

use super::builder::{Builder, Question};
use super::columns::Field;
use super::fields::{self, Parsed, Record};
use crate::DataError;

/// Where each field stands among a row's keys. Rows nearly always repeat the keys of the last one.
#[derive(Default)]
pub(super) struct Layout {
    keys: Vec<String>,
    positions: [Option<usize>; Field::ALL.len()],
}

impl Layout {
    pub fn read_row(&mut self, row: &Record, builder: &mut Builder<'_>) -> Result<(), DataError> {
        if self.keys.is_empty() || !row.keys().eq(&self.keys) {
            let keys: Vec<&str> = row.keys().map(String::as_str).collect();
            let columns = &builder.options.columns;
            if let Some(name) = columns.absent(&keys) {
                return Err(builder.malformed(format!("it has no key {name:?}; correct --columns")));
            }
            self.positions = Field::ALL.map(|field| columns.find(field, &keys).first().copied());
            self.keys = row.keys().cloned().collect();
        }
        let (question, passage, title) = self.parse(row).map_err(|problem| builder.malformed(problem))?;
        builder.set_passage(&passage)?;
        builder.push(question)?;
        if let Some(title) = title {
            builder.set_title(builder.set.examples.len() - 1, &title);
        }
        Ok(())
    }

    fn parse(&self, row: &Record) -> Parsed<(Question, String, Option<String>)> {
        let cell = |field: Field| self.positions[field as usize].map(|position| &row[&self.keys[position]]);
        let value = |field| cell(field).filter(|value| !value.is_null());
        let required = |field: Field| {
            let name = field.names()[0];
            let missing = || {
                let keys = crate::dataset::excerpt(&self.keys.join(", "));
                format!("it has no {name} among its keys ({keys}); name the key with --columns {name}=KEY")
            };
            fields::text(value(field).ok_or_else(missing)?, name)
        };
        let question = Question {
            id: fields::id(value(Field::Id))?,
            text: required(Field::Question)?,
            answers: cell(Field::Answer)
                .map(|answers| fields::answers(answers, value(Field::AnswerStart)))
                .transpose()?,
            is_impossible: fields::flag(value(Field::IsImpossible))?,
            variant_of: fields::id(value(Field::VariantOf))?,
            added: None,
        };
        let title = value(Field::Title).map(|title| fields::text(title, "title")).transpose()?;
        Ok((question, required(Field::Context)?, title))
    }
}
