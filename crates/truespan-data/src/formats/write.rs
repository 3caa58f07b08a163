//! Writes a data set as nested SQuAD JSON.

use std::io::{self, Write};
use std::path::Path;

use serde_json::{Value, json};

use super::columns::same_name;
use super::fields::{ENTRY_KEYS, Record};
use crate::dataset::{DataSet, Example, Gold, GoldOffset, LabelFlaw, Variant};
use truespan_core::span::CodePoints;
use truespan_judge::metrics::Rules;

/// Fails if the name of a file for JSON promises another format, which other programs would then expect.
pub fn require_json_name(path: &Path) -> truespan_core::Result<()> {
    let extension = path.extension().unwrap_or_default().to_string_lossy().to_lowercase();
    if ["csv", "tsv", "xlsx", "xls", "ods", "parquet", "jsonl", "ndjson", "gz", "zip"].contains(&&*extension)
    {
        let (name, better) = (path.display(), path.with_extension("json"));
        return Err(truespan_core::Error::usage(format!(
            "{name} would hold JSON, and not {extension}; call it {}",
            better.display()
        )));
    }
    Ok(())
}

/// Writes `set` a paragraph at a time, so that loading the output gives the same rows in order.
/// `attack` records how the set was made.
pub fn write_squad(set: &DataSet, attack: Option<&Value>, out: &mut dyn Write) -> io::Result<()> {
    let heading = attack.map(|attack| ("attack".to_owned(), attack.clone()));
    write_with_heading(set, heading.into_iter().collect(), out)
}

pub(super) fn version(set: &DataSet) -> &'static str {
    if set.rules == Rules::Squad2 { "v2.0" } else { "1.1" }
}

/// `heading` has the keys of the file as a whole.
pub(super) fn write_with_heading(set: &DataSet, mut heading: Record, out: &mut dyn Write) -> io::Result<()> {
    write!(out, "{{\"version\":{},", heading.shift_remove("version").unwrap_or(version(set).into()))?;
    for (key, value) in heading {
        write!(out, "{}:{value},", json!(key))?;
    }
    write!(out, "\"data\":[")?;
    let comma = |index: usize| if index == 0 { "" } else { "," };
    for (index, article) in set.examples.chunk_by(|a, b| a.title == b.title).enumerate() {
        write!(out, "{}\n{{\"title\":{},\"paragraphs\":[", comma(index), json!(article[0].title))?;
        for (index, paragraph) in article.chunk_by(|a, b| a.passage == b.passage).enumerate() {
            let offsets = CodePoints::new(&paragraph[0].passage);
            let qas: Vec<_> =
                paragraph.iter().map(|example| question(example, set.rules, &offsets)).collect();
            writeln!(out, "{}", comma(index))?;
            write!(out, "{{\"context\":")?;
            serde_json::to_writer(&mut *out, &paragraph[0].passage)?;
            write!(out, ",\"qas\":{}}}", Value::from(qas))?;
        }
        write!(out, "]}}")?;
    }
    writeln!(out, "]}}")
}

fn question(example: &Example, rules: Rules, offsets: &CodePoints) -> Value {
    let passage = &*example.passage;
    let answer = |gold: &Gold| match gold.offset {
        GoldOffset::At(span) => {
            json!({"text": span.of(passage), "answer_start": offsets.code_point(passage, span.start)})
        }
        GoldOffset::Misplaced(stated) => json!({"text": gold.text, "answer_start": stated}),
        GoldOffset::Absent => json!({"text": gold.text, "answer_start": -1}),
    };
    let mut entry = json!({"id": example.id, "question": example.question});
    if example.flaw != Some(LabelFlaw::Unlabelled) {
        entry["answers"] = example.answers.iter().map(answer).collect();
        if rules == Rules::Squad2 || example.flaw.is_some() {
            // A contradiction is written as it was read.
            entry["is_impossible"] = json!(example.answers.is_empty() != example.flaw.is_some());
        }
    }
    match example.variant.as_deref() {
        Some(Variant { control_of: Some(controlled), .. }) => entry["control_of"] = json!(controlled),
        Some(variant) => entry["variant_of"] = json!(variant.of),
        None => {}
    }
    if let Some(added) = example.added().map(|span| offsets.to_chars(passage, span)) {
        entry["added_span"] = json!([added.start, added.end]);
    }
    for (name, value) in example.extra.iter() {
        // Under a field's name, it would be read as that field.
        let mut name = name.to_string();
        while ENTRY_KEYS.iter().any(|key| same_name(key, &name)) || entry.get(&name).is_some() {
            name.insert_str(0, "original_");
        }
        entry[name] = value.clone();
    }
    entry
}

/// `text` as a cell of a CSV file. After a space, no spreadsheet takes it for a formula.
pub fn spreadsheet_text(text: &str) -> String {
    if text.starts_with(['=', '+', '-', '@', '\t', '\r']) { format!(" {text}") } else { text.into() }
}
