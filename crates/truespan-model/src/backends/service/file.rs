//! Reading `service.toml`.

use std::path::Path;

use indexmap::IndexMap;
use serde::Deserialize;
use serde_json::Value;
use serde_json_path::JsonPath;
use truespan_core::hash::sha256_of;
use truespan_core::template::missing_place;
use truespan_core::{Error, Result};
use truespan_net::Credentials;

use crate::remote::read_text;

const SCHEMA_VERSION: u32 = 1;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Written {
    schema_version: Option<u32>,
    url: String,
    answer: String,
    #[serde(default)]
    no_answer: Vec<String>,
    #[serde(default)]
    headers: IndexMap<String, String>,
    /// A table, or JSON as a text.
    body: Value,
}

pub(super) struct ServiceFile {
    pub url: String,
    /// Whether a part of the URL comes from the environment, and so can be a secret.
    pub has_variables: bool,
    pub credentials: Credentials,
    pub body: Value,
    /// The same before its variables are filled in, which can be shown.
    pub body_as_written: Value,
    pub answer: JsonPath,
    pub answer_as_written: String,
    pub no_answer: Vec<String>,
    pub sha256: String,
}

impl ServiceFile {
    pub fn read(path: &Path) -> Result<Self> {
        let text = read_text(path)?;
        Self::parse(&text).map_err(|error| error.between(format!("{}: ", path.display()), ""))
    }

    fn parse(text: &str) -> Result<Self> {
        // The library's own message quotes the line, which can hold a key.
        let written: Written = toml::from_str(text).map_err(|cause| {
            let line = 1 + text[..cause.span().unwrap_or_default().start].matches('\n').count();
            Error::usage(format!("line {line}: {}; correct it", cause.message().trim()))
        })?;
        if written.schema_version.is_some_and(|version| version != SCHEMA_VERSION) {
            return Err(Error::usage(format!(
                "this truespan reads schema_version {SCHEMA_VERSION}; upgrade it"
            )));
        }
        let mut body = match written.body {
            Value::String(json) => serde_json::from_str(&json).map_err(|cause| {
                Error::usage(format!("`body` is not JSON ({cause}); keep the quotes around \"{{question}}\""))
                    .because(cause)
            })?,
            table => table,
        };
        let places: Vec<&str> = texts(&mut body).into_iter().map(|text| text.as_str()).collect();
        if let Some(place) = missing_place(&places.join("\n")) {
            return Err(Error::usage(format!(
                "`body` has no {place}; an attack reaches the service only through the question and the passage, so send both"
            )));
        }
        let path = written.answer.trim();
        let path = if path.starts_with('$') {
            path.into()
        } else {
            format!("${}{path}", if path.starts_with('[') { "" } else { "." })
        };
        let answer = JsonPath::parse(&path).map_err(|cause| {
            Error::usage(format!("`answer` is no JSONPath ({cause}); write one such as $.result.text"))
                .because(cause)
        })?;
        let mut credentials = Credentials::new("check the file's headers, and the variables that they name");
        for (name, value) in &written.headers {
            let value = with_variables(value, &mut credentials)?;
            credentials = credentials.with(name, &value)?;
        }
        let body_as_written = body.clone();
        for text in texts(&mut body) {
            *text = with_variables(text, &mut credentials)?;
        }
        Ok(Self {
            body_as_written,
            url: with_variables(&written.url, &mut credentials)?,
            has_variables: written.url.contains("${"),
            credentials,
            body,
            answer,
            answer_as_written: path,
            no_answer: written.no_answer,
            sha256: sha256_of(text.as_bytes()),
        })
    }
}

/// Every string value in `value`.
pub(super) fn texts(value: &mut Value) -> Vec<&mut String> {
    match value {
        Value::String(text) => vec![text],
        Value::Array(items) => items.iter_mut().flat_map(texts).collect(),
        Value::Object(fields) => fields.values_mut().flat_map(texts).collect(),
        _ => Vec::new(),
    }
}

/// `text` with each `${NAME}` taken from the environment. Any other `$` stays, as in a URL's `$filter`.
/// `credentials` learns each value, so that no reply can repeat it.
fn with_variables(text: &str, credentials: &mut Credentials) -> Result<String> {
    let mut parts = text.split("${");
    let mut whole = String::from(parts.next().unwrap_or(""));
    for part in parts {
        let (name, rest) =
            part.split_once('}').ok_or_else(|| Error::usage("a ${ is not closed; write ${NAME}"))?;
        if ["question", "context"].contains(&name) {
            // It is a dollar sign before a place.
            whole.extend(["${", part]);
            continue;
        }
        let value = std::env::var(name).ok().filter(|value| !value.trim().is_empty());
        let value = value.ok_or_else(|| Error::usage(format!("the environment has no {name}; set it")))?;
        credentials.conceal(name, value.trim());
        whole.extend([value.trim(), rest]);
    }
    Ok(whole)
}
