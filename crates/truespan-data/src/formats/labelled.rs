//! The exports of labelling tools: Label Studio, doccano and Argilla. Each becomes a flat row.

use serde_json::{Value, json};

use super::fields::{self, Parsed, Record};
use truespan_core::span::{CharSpan, CodePoints};

/// Where doccano lists spans: `[start, end, label]`, or objects in a project with relations.
const SPAN_LISTS: [&str; 3] = ["label", "labels", "entities"];
/// Ends the key under which a flattened Argilla record has a question's responses, one for each annotator.
const RESPONSES: &str = ".responses";
const STATUSES: &str = ".responses.status";

/// Whether a key of this name can hold a part of such a record.
pub(super) fn reads(key: &str) -> bool {
    SPAN_LISTS.contains(&key)
        || ["annotations", "fields", "responses"].contains(&key)
        || key.ends_with(RESPONSES)
        || key.ends_with(STATUSES)
}

/// Label Studio's short export has a row for each annotator.
pub(super) fn is_one_annotators(row: &Record) -> bool {
    row.contains_key("annotator") && row.contains_key("id")
}

/// The record with its nested fields beside the others, if it is Label Studio's task or Argilla's record.
pub(super) fn flattened(record: &Record) -> Option<Record> {
    let is_task = record.get("annotations").is_some_and(Value::is_array);
    let key = if is_task { "data" } else { "fields" };
    let mut row = record.get(key)?.as_object()?.clone();
    for (name, value) in record.iter().filter(|(name, _)| *name != key) {
        row.entry(name).or_insert_with(|| value.clone());
    }
    if is_task {
        let done: Vec<&Value> = fields::items(record.get("annotations"))
            .iter()
            .filter(|one| one["was_cancelled"] != true)
            .collect();
        let results = done.iter().flat_map(|annotation| fields::items(annotation.get("result")));
        let answers: Vec<&Value> =
            results.map(|result| &result["value"]).filter(|value| value.get("text").is_some()).collect();
        // The task's own data can hold a suggestion under that name.
        row.extend((!done.is_empty()).then(|| ("answer".to_owned(), json!(answers))));
    }
    for (name, responses) in record.get("responses").and_then(Value::as_object).into_iter().flatten() {
        let values = fields::items(Some(responses)).iter().map(|response| response["value"].clone());
        row.insert(format!("{name}{RESPONSES}"), values.collect());
    }
    Some(row)
}

/// The answers that a row gives by their offsets alone, as objects with their text. `None` if it has no such field.
pub(super) fn marked_answers(row: &Record, passage: &str) -> Parsed<Option<Value>> {
    let mut lists: Vec<&Value> = SPAN_LISTS.iter().filter_map(|&key| row.get(key)).collect();
    for (key, responses) in row.iter().filter(|(key, _)| key.ends_with(RESPONSES)) {
        let statuses = fields::items(row.get(&key.replace(RESPONSES, STATUSES)));
        let is_submitted =
            |at: usize| statuses.get(at).is_none_or(|status| status.is_null() || status == "submitted");
        lists.extend(
            fields::items(Some(responses))
                .iter()
                .enumerate()
                .filter(|&(at, _)| is_submitted(at))
                .map(|(_, one)| one),
        );
    }
    let spans = |list: &Value| list.as_array()?.iter().map(span).collect::<Option<Vec<CharSpan>>>();
    let lists: Vec<Vec<CharSpan>> = lists.into_iter().filter_map(spans).collect();
    let offsets = CodePoints::new(if lists.is_empty() { "" } else { passage });
    let answer = |span: &CharSpan| match offsets.to_bytes(passage, *span) {
        Some(bytes) => Ok(json!({"text": bytes.of(passage), "start": span.start})),
        None => {
            Err(format!("its span from {} to {} lies outside the passage; correct it", span.start, span.end))
        }
    };
    (!lists.is_empty()).then(|| lists.iter().flatten().map(answer).collect()).transpose()
}

fn span(value: &Value) -> Option<CharSpan> {
    let named = |[start, end]: [&str; 2]| fields::char_span(&json!([value.get(start)?, value.get(end)?]));
    fields::char_span(value)
        .or_else(|| named(["start", "end"]))
        .or_else(|| named(["start_offset", "end_offset"]))
}
