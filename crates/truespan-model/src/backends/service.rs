//! `service.toml`: any HTTP service that takes JSON and replies with an answer.

mod file;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde_json::Value;
use serde_json_path::JsonPath;
use truespan_core::reader::{Abilities, Outcome, Query, Reader, Reading};
use truespan_core::template::filled;
use truespan_core::text::excerpt;
use truespan_core::{Message, Result, message};
use truespan_net::{Replied, Service};

use self::file::ServiceFile;
use crate::backend::{Backend, Description};
use crate::options::ModelOptions;
use crate::remote::{Requests, reading_of};

struct Described {
    path: PathBuf,
    file: ServiceFile,
    service: Service,
    description: Description,
    options: ModelOptions,
    requests: Requests,
}

pub(super) fn open(name: &str, options: &ModelOptions) -> Result<Option<Arc<dyn Backend>>> {
    let path = Path::new(name);
    if path.is_dir() || !path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("toml")) {
        return Ok(None);
    }
    Described::open(path, options).map(Some)
}

impl Described {
    fn open(path: &Path, options: &ModelOptions) -> Result<Arc<dyn Backend>> {
        let (file, id) = (ServiceFile::read(path)?, path.display().to_string());
        let mut service = Service::new(&file.url, file.credentials.clone(), options.service())
            .map_err(|error| error.between(format!("{id}: "), ""))?;
        let whole_url = truespan_core::hash::sha256_of(service.name().as_bytes());
        if file.has_variables {
            service = service.called(format!("the service of {id}"));
        }
        let description = Description {
            id,
            distinction: format!(
                "{} {} {} {:?}",
                &whole_url[..8],
                service.query_hash(),
                file.sha256,
                options.no_answer
            ),
            server: (!file.has_variables).then(|| service.name().into()),
            prompt_sha256: Some(file.sha256.clone()),
            files: vec![path.into()],
            workers: options.concurrency,
            ..Description::default()
        };
        let requests = Requests::new(options)?;
        Ok(Arc::new(Self {
            path: path.into(),
            file,
            service,
            description,
            options: options.clone(),
            requests,
        }))
    }

    /// The answer in a reply. Nothing where the answer belongs is no answer, and any other shape is a fault.
    fn answer(&self, reply: &[u8]) -> Result<String, Message> {
        let (path, written) = (&self.file.answer, &self.file.answer_as_written);
        let parsed = serde_json::from_slice::<Value>(reply);
        if written == "$" && !matches!(parsed, Ok(Value::String(_) | Value::Object(_) | Value::Array(_))) {
            return Ok(String::from_utf8_lossy(reply).into());
        }
        let reply =
            parsed.map_err(|_| message!("gave a reply that is not JSON"(self.service.quote(reply))))?;
        match path.query(&reply).first() {
            Some(Value::String(text)) => Ok(text.clone()),
            Some(Value::Null) => Ok(String::new()),
            Some(value @ (Value::Number(_) | Value::Bool(_))) => Ok(value.to_string()),
            Some(value) => {
                Err(message!("has no text at {written}, but " (self.shape(value)) "; correct `answer`"))
            }
            None => match deepest(written, &reply) {
                (start, Value::Null) if start != "$" => Ok(String::new()),
                (_, Value::Array(items)) if items.is_empty() => Ok(String::new()),
                (start, value) => Err(message!(
                    "has nothing at {written}, and at {start} " (self.shape(value)) "; correct `answer`"
                )),
            },
        }
    }

    fn shape(&self, value: &Value) -> Message {
        match value {
            Value::Object(fields) => {
                let keys = fields.keys().map(String::as_str).collect::<Vec<_>>().join(", ");
                let keys = excerpt(&self.service.masked(&keys, &Value::Null));
                message!("an object"(Message::quote(format!(" with the keys {keys}"))))
            }
            Value::Array(_) => "a list".into(),
            _ => "a single value".into(),
        }
    }

    fn body(&self, query: Query<'_>) -> Value {
        let mut body = self.file.body.clone();
        for text in file::texts(&mut body) {
            *text = filled(text, query);
        }
        body
    }
}

/// The longest start of `path` at which `reply` has a value.
fn deepest<'a>(path: &'a str, reply: &'a Value) -> (&'a str, &'a Value) {
    let found = |(end, _)| Some((&path[..end], JsonPath::parse(&path[..end]).ok()?.query(reply).first()?));
    path.rmatch_indices(['.', '[']).find_map(found).unwrap_or(("$", reply))
}

impl Backend for Described {
    fn description(&self) -> &Description {
        &self.description
    }

    fn adjusted(&self, options: &ModelOptions) -> Result<Arc<dyn Backend>> {
        Self::open(&self.path, options)
    }

    fn requests(&self) -> Option<&Requests> {
        Some(&self.requests)
    }

    fn request(&self, query: Query<'_>) -> Option<Value> {
        Some(self.body(query))
    }
}

impl Reader for Described {
    fn read(&self, queries: &[Query<'_>], _top_k: usize) -> Vec<Outcome> {
        self.requests.read(queries, |query| {
            let no_answer = self.file.no_answer.iter().chain(&self.options.no_answer);
            Ok(
                match self.service.post(&self.body(query), &self.options.stop, |reply| self.answer(reply))? {
                    Replied::Answer(answer) => reading_of(&answer, query.passage, no_answer),
                    Replied::Filtered => Reading::filtered(),
                },
            )
        })
    }

    fn abilities(&self) -> Abilities {
        Abilities { free_text: true, ..Abilities::default() }
    }
}
