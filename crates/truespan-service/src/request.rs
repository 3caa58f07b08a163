//! A request with places in it, which becomes a call once they are filled.

use indexmap::IndexSet;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Value, json};
use truespan_core::template::{filled_by, places};
use truespan_core::{Error, Result};
use truespan_net::{Call, Credentials, Field, Method, Payload};

use crate::table::{Headers, StepTable};
use crate::variables::Variables;

/// A new id for each request, so that no question is answered in the light of another.
pub(crate) const CONVERSATION: &str = "conversation";
/// The places of a planted file: its name, its text, and the file itself.
pub(crate) const NAME: &str = "name";
pub(crate) const TEXT: &str = "text";
pub(crate) const FILE: &str = "file";
/// All but what RFC 3986 leaves unreserved.
const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.').remove(b'~');
const METHODS: [Method; 5] = [Method::GET, Method::POST, Method::PUT, Method::PATCH, Method::DELETE];

#[derive(Clone)]
pub(crate) struct Request {
    method: Method,
    pub url: String,
    headers: Headers,
    encoding: Encoding,
    content: Value,
}

#[derive(Clone, Copy)]
enum Encoding {
    None,
    Json,
    Form,
    Multipart,
}

impl Request {
    /// `usual` is the method of a request that names none and has no body.
    pub fn new(table: &StepTable, usual: Method) -> Result<Self> {
        let (encoding, content) = match (&table.body, &table.form, &table.multipart) {
            (None, None, None) => (Encoding::None, Value::Null),
            (Some(Value::String(text)), None, None) => (Encoding::Json, json_in(text)?),
            (Some(body), None, None) => (Encoding::Json, body.clone()),
            (None, Some(fields), None) => (Encoding::Form, fields.clone().into()),
            (None, None, Some(fields)) => (Encoding::Multipart, fields.clone().into()),
            _ => return Err(Error::usage("a request has one of `body`, `form` and `multipart`; keep one")),
        };
        let method = match &table.method {
            Some(name) => METHODS.into_iter().find(|own| own.as_str().eq_ignore_ascii_case(name.trim())),
            None if usual == Method::GET && !content.is_null() => Some(Method::POST),
            None => Some(usual),
        };
        let method =
            method.ok_or_else(|| Error::usage("`method` is unknown; use GET, POST, PUT, PATCH or DELETE"))?;
        Ok(Self { method, url: table.url.trim().into(), headers: table.headers.clone(), encoding, content })
    }

    /// The names of its places. Until it is expanded, a variable passes for one.
    pub fn places(&self) -> IndexSet<String> {
        let mut content = self.content.clone();
        let texts = texts(&mut content).into_iter().map(|text| &*text);
        texts.chain([&self.url]).chain(self.headers.values()).flat_map(|text| places(text)).collect()
    }

    /// The same with its variables filled in, and the headers that are the same each time.
    /// Of `inherited`, it takes those that it does not set itself.
    pub fn expanded(&self, inherited: &Headers, variables: &Variables) -> Result<(Self, Credentials)> {
        let mut credentials = Credentials::new("check the file's headers, and the variables that they name");
        let mut own = Self { headers: Headers::new(), ..self.clone() };
        for (name, value) in inherited.iter().chain(&self.headers) {
            let value = variables.expand(value, &mut credentials)?;
            if places(&value).any(|place| place == CONVERSATION) {
                own.headers.insert(name.clone(), value);
            } else {
                credentials = credentials.with(name, &value)?;
            }
        }
        for text in texts(&mut own.content).into_iter().chain([&mut own.url]) {
            *text = variables.expand(text, &mut credentials)?;
        }
        Ok((own, credentials))
    }

    /// The call in which each place has its value.
    pub fn call(&self, value_of: impl Fn(&str) -> Option<String>) -> Call {
        let content = self.content_with(&value_of);
        let fields = || {
            let text = |value: &Value| value.as_str().map_or_else(|| value.to_string(), String::from);
            content.as_object().into_iter().flatten().map(move |(name, value)| (name.clone(), text(value)))
        };
        let field = |(name, text): (String, String)| match self.content[&name] == format!("{{{FILE}}}") {
            true => Field { name, text: value_of(TEXT).unwrap_or_default(), file_name: value_of(NAME) },
            false => Field { name, text, file_name: None },
        };
        let in_url = |name: &str| Some(utf8_percent_encode(&value_of(name)?, ESCAPED).to_string());
        let header = |(name, value): (&String, &String)| (name.clone(), filled_by(value, &value_of));
        Call {
            method: self.method.clone(),
            url: Some(filled_by(&self.url, in_url)),
            headers: self.headers.iter().map(header).collect(),
            payload: match self.encoding {
                Encoding::None => Payload::None,
                Encoding::Json => Payload::Json(content.clone()),
                Encoding::Form => Payload::Form(fields().collect()),
                Encoding::Multipart => Payload::Multipart(fields().map(field).collect()),
            },
            data: json!([content, Vec::from_iter(places(&self.url).filter_map(|name| value_of(&name)))]),
        }
    }

    /// What a dry run shows: the body, or else the values that go into the URL.
    pub fn shown(&self, value_of: impl Fn(&str) -> Option<String>) -> Value {
        match self.encoding {
            Encoding::None => {
                places(&self.url).filter_map(|name| Some((name.clone(), value_of(&name)?))).collect()
            }
            _ => self.content_with(&value_of),
        }
    }

    fn content_with(&self, value_of: &impl Fn(&str) -> Option<String>) -> Value {
        let mut content = self.content.clone();
        for text in texts(&mut content) {
            *text = filled_by(text, value_of);
        }
        content
    }
}

fn json_in(text: &str) -> Result<Value> {
    serde_json::from_str(text).map_err(|cause| {
        Error::usage(format!("`body` is not JSON ({cause}); keep the quotes around \"{{question}}\""))
            .because(cause)
    })
}

/// Every string value in `value`.
fn texts(value: &mut Value) -> Vec<&mut String> {
    match value {
        Value::String(text) => vec![text],
        Value::Array(items) => items.iter_mut().flat_map(texts).collect(),
        Value::Object(fields) => fields.values_mut().flat_map(texts).collect(),
        _ => Vec::new(),
    }
}
