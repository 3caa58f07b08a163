//! A place in a JSON reply.

use serde_json::Value;
use serde_json_path::JsonPath;
use truespan_core::{Error, Result};

/// A JSONPath (RFC 9535), with the text that messages show for it.
#[derive(Clone)]
pub(crate) struct ReplyPath {
    pub text: String,
    parsed: JsonPath,
}

impl ReplyPath {
    /// The path that the file has under `key`. Its opening `$` can be left out.
    pub fn new(key: &str, written: &str) -> Result<Self> {
        let text = match written.trim() {
            path if path.starts_with('$') => path.into(),
            path if path.starts_with('[') => format!("${path}"),
            path => format!("$.{path}"),
        };
        let parsed = JsonPath::parse(&text).map_err(|cause| {
            Error::usage(format!("`{key}` is no JSONPath ({cause}); write one such as $.result.text"))
                .because(cause)
        })?;
        Ok(Self { text, parsed })
    }

    pub fn matches<'a>(&self, reply: &'a Value) -> Vec<&'a Value> {
        self.parsed.query(reply).all()
    }

    /// The longest start of this path at which `reply` has a value.
    pub fn deepest<'a>(&'a self, reply: &'a Value) -> (&'a str, &'a Value) {
        let path = &self.text;
        let found =
            |(end, _)| Some((&path[..end], JsonPath::parse(&path[..end]).ok()?.query(reply).first()?));
        path.rmatch_indices(['.', '[']).find_map(found).unwrap_or(("$", reply))
    }
}

/// A single value as text. A null is the empty text.
pub(crate) fn text_of(value: &Value) -> Option<String> {
    match value {
        Value::String(text) => Some(text.clone()),
        Value::Null => Some(String::new()),
        Value::Number(_) | Value::Bool(_) => Some(value.to_string()),
        _ => None,
    }
}
