//! One request to a service, with everything filled in.

use reqwest::Method;
use reqwest::blocking::{RequestBuilder, multipart};
use serde_json::Value;

/// A request. What it leaves unset is its service's.
#[derive(Clone, Debug, Default)]
pub struct Call {
    /// Its method.
    pub method: Method,
    /// Its whole URL, if that differs from one request to the next.
    pub url: Option<String>,
    /// Likewise, the headers that differ.
    pub headers: Vec<(String, String)>,
    /// Its body.
    pub payload: Payload,
    /// The ordinary text in it. A reply that repeats a word of that has given away no secret.
    pub data: Value,
}

/// A request's body.
#[derive(Clone, Debug, Default)]
pub enum Payload {
    /// It has none.
    #[default]
    None,
    /// JSON.
    Json(Value),
    /// Names and values, encoded as in a URL's query.
    Form(Vec<(String, String)>),
    /// Fields, of which some can be files.
    Multipart(Vec<Field>),
}

/// A part of a multipart body.
#[derive(Clone, Debug)]
pub struct Field {
    /// Its name in the form.
    pub name: String,
    /// Its content.
    pub text: String,
    /// If it is a file, that file's name.
    pub file_name: Option<String>,
}

impl Call {
    /// A POST of `body`.
    pub fn post(body: &Value) -> Self {
        Self {
            method: Method::POST,
            payload: Payload::Json(body.clone()),
            data: body.clone(),
            ..Self::default()
        }
    }
}

impl Payload {
    pub(crate) fn put_into(&self, request: RequestBuilder) -> reqwest::Result<RequestBuilder> {
        Ok(match self {
            Self::None => request,
            Self::Json(body) => request.json(body),
            Self::Form(pairs) => request.form(pairs),
            Self::Multipart(fields) => {
                let mut form = multipart::Form::new();
                for Field { name, text, file_name } in fields.iter().cloned() {
                    let part = multipart::Part::text(text);
                    form = match file_name {
                        Some(file_name) => form.part(name, part.file_name(file_name).mime_str("text/plain")?),
                        None => form.part(name, part),
                    };
                }
                request.multipart(form)
            }
        })
    }
}
