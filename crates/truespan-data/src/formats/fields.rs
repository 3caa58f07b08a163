//! The values that the JSON formats share: ids, offsets, flags and lists of answers.

use serde_json::{Map, Value};

use super::builder::{Answer, Question};
use super::columns::{Field, same_name};
use truespan_core::span::CharSpan;

pub(super) type Record = Map<String, Value>;
/// What is wrong with a field. The caller says where it is.
pub(super) type Parsed<T> = Result<T, String>;

/// The value of `key`, in any letter case, unless it is null.
pub(super) fn get<'a>(record: &'a Record, key: &str) -> Option<&'a Value> {
    let loosely = || {
        record.iter().find(|(name, _)| name.len() >= key.len() - 1 && same_name(name, key)).map(|(_, v)| v)
    };
    record.get(key).or_else(loosely).filter(|value| !value.is_null())
}

/// A string, or a number as it is written.
pub(super) fn text(value: &Value, name: &str) -> Parsed<String> {
    match value {
        Value::String(text) => Ok(text.clone()),
        Value::Number(number) => Ok(number.to_string()),
        Value::Object(_) => Err(format!("{name} must be text; from pandas, save with orient=\"records\"")),
        _ => Err(format!("{name} must be text")),
    }
}

/// A passage, or a list of them as one with a paragraph each.
pub(super) fn passage(value: &Value) -> Parsed<String> {
    let texts: Parsed<Vec<String>> = items(Some(value)).iter().map(|item| text(item, "context")).collect();
    Ok(texts?.join("\n\n"))
}

pub(super) fn required_text(record: &Record, key: &str) -> Parsed<String> {
    text(get(record, key).ok_or_else(|| format!("the key {key:?} is missing or null; fill it in"))?, key)
}

/// An id, if it is not blank. `7`, `7.0` and `"7"` are the same id.
pub(super) fn id(value: Option<&Value>) -> Parsed<Option<String>> {
    let Some(value) = value else { return Ok(None) };
    let id = match value.as_f64() {
        Some(number) if value.is_f64() && number.abs() >= 2_f64.powi(53) => {
            return Err("an id has too many digits for a number; put it in quotes".into());
        }
        Some(number) if value.is_f64() => number.to_string(),
        _ => text(value, "an id")?,
    };
    Ok(Some(id).filter(|id| !id.trim().is_empty()))
}

/// An offset. Many tools write -1 for none.
pub(super) fn offset(value: Option<&Value>) -> Parsed<Option<i64>> {
    let number = match value {
        None | Some(Value::Null) => return Ok(None),
        Some(Value::String(text)) if text.trim().is_empty() => return Ok(None),
        Some(Value::String(text)) => {
            // SubjQA writes "(start, end)".
            let pair =
                text.trim().strip_prefix(['(', '[']).and_then(|pair| pair.split([',', ']', ')']).next());
            pair.unwrap_or(text).trim().parse().ok()
        }
        Some(other) => other.as_f64(),
    };
    match number {
        Some(number) if number.fract() == 0.0 => Ok(Some(number as i64).filter(|&offset| offset != -1)),
        _ => Err(format!(
            "answer_start is {}; make it a whole number, or leave it empty",
            value.unwrap_or_default()
        )),
    }
}

pub(super) fn flag(value: Option<&Value>) -> Parsed<Option<bool>> {
    let Some(value) = value else { return Ok(None) };
    match value.as_str().map_or_else(|| value.to_string(), str::to_lowercase).trim() {
        "" => Ok(None),
        "true" | "1" | "1.0" | "yes" => Ok(Some(true)),
        "false" | "0" | "0.0" | "no" => Ok(Some(false)),
        _ => Err(format!("is_impossible is {value}; make it true or false")),
    }
}

/// A list, or a lone value as a list of one.
pub(super) fn items(value: Option<&Value>) -> &[Value] {
    match value {
        None | Some(Value::Null) => &[],
        Some(Value::Array(items)) => items,
        Some(one) => std::slice::from_ref(one),
    }
}

/// A blank, or what SubjQA writes.
pub(super) fn means_no_answer(text: &str) -> bool {
    ["", "ANSWERNOTFOUND"].contains(&text.trim())
}

/// Answers as a list of objects, an object of lists, or plain texts whose offsets are in `starts`.
pub(super) fn answers(value: &Value, starts: Option<&Value>) -> Parsed<Vec<Answer>> {
    if value.as_str().is_some_and(means_no_answer) {
        return Ok(Vec::new());
    }
    let mut found = Vec::new();
    for item in items(Some(value)) {
        let beside = items(starts).get(found.len()..).unwrap_or_default();
        let (texts, starts) = match item {
            Value::Object(answer) => {
                let texts = get(answer, "text").ok_or("an answer has no \"text\"; add it")?;
                let own = Field::AnswerStart.names().iter().find_map(|name| get(answer, name));
                (items(Some(texts)), own.map_or(beside, |own| items(Some(own))))
            }
            _ => (std::slice::from_ref(item), items(beside.first())),
        };
        for (index, answer) in texts.iter().enumerate() {
            found.push(Answer {
                text: text(answer, "an answer")?,
                start: offset(starts.get(index))?,
                loose_span: None,
            });
        }
    }
    Ok(found)
}

/// The `[start, end]` of `value`, in code points.
pub(super) fn char_span(value: &Value) -> Option<CharSpan> {
    let bound = |index: usize| usize::try_from(value.get(index)?.as_u64()?).ok();
    Some(CharSpan { start: bound(0)?, end: bound(1)? })
}

/// The keys of a question that are read as its fields.
pub(super) const ENTRY_KEYS: [&str; 9] = [
    "id", "qid", "question", "answers", "detected_answers", "is_impossible", "variant_of", "control_of",
    "added_span",
];

/// The entries of `record` whose key is not one of `known`.
pub(super) fn others(record: &Record, known: &[&str]) -> Vec<(String, Value)> {
    let others = record.iter().filter(|(key, _)| !known.iter().any(|name| same_name(name, key)));
    others.map(|(key, value)| (key.clone(), value.clone())).collect()
}

/// An entry of a paragraph's `qas`, with its id under `id_key`.
pub(super) fn nested_question(entry: &Record, id_key: &str) -> Parsed<Question> {
    let added = get(entry, "added_span").map(|span| char_span(span).ok_or("added_span must be [start, end]"));
    Ok(Question {
        id: id(get(entry, id_key))?,
        text: required_text(entry, "question")?,
        answers: get(entry, "answers").map(|value| answers(value, None)).transpose()?,
        is_impossible: flag(get(entry, "is_impossible"))?,
        variant_of: id(get(entry, "variant_of"))?,
        control_of: id(get(entry, "control_of"))?,
        added: added.transpose()?,
        extra: others(entry, &ENTRY_KEYS),
    })
}
