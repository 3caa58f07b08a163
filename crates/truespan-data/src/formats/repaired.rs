//! Writes a repaired set as SQuAD JSON that has every key of its file.
//!
//! A set holds only what truespan reads. So a nested file is not written anew from it: the repairs
//! go into the file's own values.

use std::io::{self, Write};

use serde_json::{Value, json};
use truespan_core::span::CodePoints;

use super::columns::{Field, same_name};
use super::fields::{self, Record};
use super::write::{version, write_with_heading};
use crate::dataset::{DataSet, Example, Gold, GoldOffset};

/// The keys under which tools store where an answer ends.
const END_KEYS: [&str; 2] = ["answer_end", "end"];

/// Writes `set`, which was loaded with [`keeps_all_keys`](super::LoadOptions::keeps_all_keys) and has
/// since been repaired. Its [`file_values`](DataSet::file_values) are used up.
pub fn write_repaired(set: &mut DataSet, out: &mut dyn Write) -> io::Result<()> {
    let mut file = Nested::default();
    for value in std::mem::take(&mut set.file_values) {
        file.take(value);
    }
    let Nested { mut heading, mut articles, has_rows } = file;
    let mut entries = Vec::new();
    for article in &mut articles {
        for paragraph in items_under(article, "paragraphs") {
            entries.extend(items_under(paragraph, "qas"));
        }
    }
    if has_rows || entries.len() != set.examples.len() {
        return write_with_heading(set, heading, out);
    }
    let mut entries = entries.into_iter();
    for paragraph in set.examples.chunk_by(|a, b| std::sync::Arc::ptr_eq(&a.passage, &b.passage)) {
        let offsets = CodePoints::new(&paragraph[0].passage);
        for (example, entry) in paragraph.iter().zip(&mut entries) {
            repair_id(entry, &example.id);
            repair_answers(entry, example, &offsets);
        }
    }
    heading.entry("version").or_insert(version(set).into());
    heading.insert("data".into(), articles.into());
    serde_json::to_writer(&mut *out, &heading)?;
    writeln!(out)
}

/// A file's values in SQuAD's shape, whether it had that, or an article or a paragraph a line.
#[derive(Default)]
struct Nested {
    /// The keys of the file as a whole.
    heading: Record,
    articles: Vec<Value>,
    /// Whether it has flat rows, which have no place in that shape.
    has_rows: bool,
}

impl Nested {
    fn take(&mut self, value: Value) {
        let mut record = match value {
            Value::Object(record) => record,
            Value::Array(items) => return items.into_iter().for_each(|item| self.take(item)),
            _ => return,
        };
        let has = |key| fields::get(&record, key).is_some();
        if has("qas") {
            let title = fields::get(&record, "title").cloned().unwrap_or("".into());
            self.articles.push(Value::from_iter([("title", title), ("paragraphs", vec![record].into())]));
        } else if has("question") || has("context") || has("annotations") {
            self.has_rows = true;
        } else if has("paragraphs") {
            self.articles.push(record.into());
        } else if has("data") || super::mrqa::is_header(&record) {
            let list = key_in(&record, &["data"]).and_then(|key| record.shift_remove(&key));
            self.heading.extend(record);
            self.take(list.unwrap_or_default());
        } else {
            self.has_rows = true;
        }
    }
}

/// The first of `names` that `record` has, as it is spelled there.
fn key_in(record: &Record, names: &[&str]) -> Option<String> {
    names.iter().find_map(|name| record.keys().find(|key| same_name(key, name))).cloned()
}

/// As [`fields::items`], for the value under `name`.
fn items_under<'a>(value: &'a mut Value, name: &str) -> &'a mut [Value] {
    let key = value.as_object().and_then(|record| key_in(record, &[name]));
    match key.map(|key| &mut value[key]) {
        None | Some(Value::Null) => &mut [],
        Some(Value::Array(items)) => items,
        Some(one) => std::slice::from_mut(one),
    }
}

/// An id that is right keeps its type. MRQA's `qid` gets an `id` beside it, which SQuAD's tools read.
fn repair_id(entry: &mut Value, id: &str) {
    let Some(entry) = entry.as_object_mut() else { return };
    let key = key_in(entry, &["qid", "id"]).unwrap_or("id".into());
    let is_right = |key| fields::id(fields::get(entry, key)).is_ok_and(|own| own.as_deref() == Some(id));
    if !is_right("qid") && !is_right("id") {
        entry.insert(key, id.into());
    }
    if key_in(entry, &["id"]).is_none() {
        entry.insert("id".into(), id.into());
    }
}

fn repair_answers(entry: &mut Value, example: &Example, offsets: &CodePoints) {
    let Some(key) = entry.as_object().and_then(|entry| key_in(entry, &["answers"])) else { return };
    if entry[&key].is_null() || example.answers.is_empty() {
        return;
    }
    let mut answers = Vec::new();
    for item in items_under(entry, "answers") {
        answers.extend(one_record_each(item.take()));
    }
    // Beside `is_impossible`, the loader passes over blank answers.
    let has_all = answers.len() == example.answers.len();
    let is_blank = |answer: &Record| {
        fields::get(answer, "text").and_then(Value::as_str).is_some_and(|text| text.trim().is_empty())
    };
    let loaded = answers.iter_mut().filter(|answer| has_all || !is_blank(answer));
    for (answer, gold) in loaded.zip(&example.answers) {
        repair_answer(answer, gold, &example.passage, offsets);
    }
    entry[&key] = answers.into();
}

/// SQuAD has an object for each answer. A file can also have a plain text, or one object of lists.
fn one_record_each(item: Value) -> Vec<Record> {
    let Value::Object(record) = item else { return vec![Record::from_iter([("text".into(), item)])] };
    let Some(count) = fields::get(&record, "text").and_then(Value::as_array).map(Vec::len) else {
        return vec![record];
    };
    let mut answers = vec![Record::new(); count];
    for (key, column) in record {
        let cells = match column {
            Value::Array(cells) if cells.len() <= count => cells,
            whole => vec![whole],
        };
        for (answer, cell) in answers.iter_mut().zip(cells) {
            answer.insert(key.clone(), cell);
        }
    }
    answers
}

fn repair_answer(answer: &mut Record, gold: &Gold, passage: &str, offsets: &CodePoints) {
    let start_key = key_in(answer, Field::AnswerStart.names());
    let GoldOffset::At(span) = gold.offset else {
        answer.entry(start_key.unwrap_or("answer_start".into())).or_insert(json!(-1));
        return;
    };
    let (place, text) = (offsets.to_chars(passage, span), span.of(passage));
    let stated = fields::offset(start_key.as_ref().and_then(|key| answer.get(key)));
    let has_text = fields::required_text(answer, "text").is_ok_and(|own| own == text);
    if has_text && stated == Ok(Some(place.start as i64)) {
        return;
    }
    answer.insert(key_in(answer, &["text"]).unwrap_or("text".into()), text.into());
    answer.insert(start_key.unwrap_or("answer_start".into()), place.start.into());
    if let Some(key) = key_in(answer, &END_KEYS).filter(|key| answer[key].is_number()) {
        answer.insert(key, place.end.into());
    }
}
