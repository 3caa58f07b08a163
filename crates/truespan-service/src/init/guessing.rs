//! Where an unknown service's reply has its answer and its sources, by the names of its keys. The user is shown
//! what these paths find.

use indexmap::IndexMap;
use serde_json::Value;
use truespan_core::text::same_name;
use truespan_net::Body;

/// The keys that hold an answer, the likeliest first.
const ANSWER_KEYS: [&str; 12] = [
    "answer", "text_response", "output_text", "response", "reply", "content", "output", "result", "text",
    "delta", "token", "message",
];
/// A key with one of these in it holds what was cited.
const CITING: [&str; 8] =
    ["source", "citation", "reference", "doc", "context", "annotation", "chunk", "passage"];
/// Below such a key, those that hold a file's name, the likeliest first.
const NAME_KEYS: [&str; 10] =
    ["file_name", "document_name", "file", "source", "path", "file_path", "name", "url", "document", "title"];
/// No file's name is longer.
const LONGEST_NAME: usize = 300;

/// The strings at one path, in all of a reply's events.
#[derive(Default)]
struct Place {
    keys: Vec<String>,
    texts: Vec<String>,
}

impl Place {
    fn rank(&self, names: &[&str]) -> Option<usize> {
        names.iter().position(|name| self.keys.last().is_some_and(|key| same_name(key, name)))
    }

    fn is_cited(&self) -> bool {
        self.keys.iter().any(|key| CITING.iter().any(|word| key.to_lowercase().contains(word)))
    }
}

pub(super) fn answer_path(body: &Body, question: &str) -> Option<String> {
    if matches!(body, Body::Other) {
        return Some("$".into());
    }
    let is_echo = |place: &Place| place.texts.iter().all(|text| text.trim() == question.trim());
    let mut places: Vec<_> =
        places(body, "[0]").into_iter().filter(|(_, place)| !place.is_cited() && !is_echo(place)).collect();
    places.retain(|(path, place)| {
        path == "$" || place.rank(&ANSWER_KEYS).is_some() || place.texts.concat().contains(' ')
    });
    // A stream's answer is in many of its events, and an id in as many has no key of an answer.
    let order = |place: &Place| {
        (place.rank(&ANSWER_KEYS).unwrap_or(usize::MAX), std::cmp::Reverse(place.texts.concat().len()))
    };
    places.into_iter().min_by_key(|(_, place)| order(place)).map(|(path, _)| path)
}

pub(super) fn sources_path(body: &Body) -> Option<String> {
    let is_name = |text: &String| text.len() <= LONGEST_NAME && !text.contains('\n');
    let is_file = |text: &String| {
        text.rsplit_once('.')
            .is_some_and(|(_, end)| (2..=4).contains(&end.len()) && end.starts_with(char::is_alphabetic))
    };
    let mut places: Vec<_> = places(body, "[*]").into_iter().filter(|(_, place)| place.is_cited()).collect();
    let are_files = |place: &Place| place.texts.iter().all(|text| is_name(text) && is_file(text));
    // Under a key of no known name, a short text can as well be a passage.
    let is_listed = |place: &Place| place.rank(&["sources", "citations", "references"]).is_some();
    places.retain(|(_, place)| {
        are_files(place)
            || (place.texts.iter().all(is_name) && (place.rank(&NAME_KEYS).is_some() || is_listed(place)))
    });
    let order = |place: &Place| (!are_files(place), place.rank(&NAME_KEYS).unwrap_or(usize::MAX));
    places.into_iter().min_by_key(|(_, place)| order(place)).map(|(path, _)| path)
}

/// `item` is how a path goes into a list: to its first item, or to all.
fn places(body: &Body, item: &str) -> IndexMap<String, Place> {
    let mut places = IndexMap::new();
    for part in body.parts() {
        collect(part, ("$".into(), Vec::new()), item, &mut places);
    }
    places
}

fn collect(
    value: &Value,
    (path, keys): (String, Vec<String>),
    item: &str,
    places: &mut IndexMap<String, Place>,
) {
    match value {
        Value::String(text) if !text.trim().is_empty() => {
            places.entry(path).or_insert_with(|| Place { keys, texts: Vec::new() }).texts.push(text.clone());
        }
        Value::Array(items) => {
            for value in items.iter().take(if item == "[*]" { usize::MAX } else { 1 }) {
                collect(value, (format!("{path}{item}"), keys.clone()), item, places);
            }
        }
        Value::Object(fields) => {
            for (key, value) in fields {
                let is_plain = key.starts_with(char::is_alphabetic)
                    && key.chars().all(|c| c.is_alphanumeric() || c == '_');
                let step =
                    if is_plain { format!(".{key}") } else { format!("[{}]", Value::from(key.as_str())) };
                collect(
                    value,
                    (format!("{path}{step}"), [&keys[..], std::slice::from_ref(key)].concat()),
                    item,
                    places,
                );
            }
        }
        _ => {}
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_answer_and_the_sources_are_found_in_common_shapes() {
        for (reply, answer, sources) in [
            (
                r#"{"query": "Why?", "result": "It rains.", "source_documents": [{"page_content": "Rain falls.", "metadata": {"source": "a/b.md"}}]}"#,
                "$.result",
                Some("$.source_documents[*].metadata.source"),
            ),
            (
                r#"{"choices": [{"message": {"role": "assistant", "content": "42"}}], "sources": [{"source": {"type": "collection"}, "document": ["It is 42."], "metadata": [{"name": "a.txt"}]}]}"#,
                "$.choices[0].message.content",
                Some("$.sources[*].metadata[*].name"),
            ),
            (
                r#"{"message": "ok", "data": {"answer": "Nine", "citations": ["Price list"]}}"#,
                "$.data.answer",
                Some("$.data.citations[*]"),
            ),
            (
                r#"[{"answer": "1874", "score": 0.9, "source": "mill.md"}]"#,
                "$[0].answer",
                Some("$[*].source"),
            ),
            (
                "data: {\"id\": \"x\", \"token\": \"It\"}\n\ndata: {\"id\": \"x\", \"token\": \" is\"}\n\n",
                "$.token",
                None,
            ),
            ("It is nine.", "$", None),
        ] {
            let body = Body::of(reply.as_bytes());
            assert_eq!(
                (answer_path(&body, "Why?").as_deref(), sources_path(&body).as_deref()),
                (Some(answer), sources)
            );
        }
    }
}
