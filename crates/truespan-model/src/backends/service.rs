//! `service.toml`: any HTTP service that takes JSON and replies with an answer.

mod answer;
mod file;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde_json::Value;
use truespan_core::Result;
use truespan_core::reader::{Abilities, Outcome, Query, Reader, Reading};
use truespan_core::template::filled;
use truespan_net::{Replied, Service};

use self::file::ServiceFile;
use crate::backend::{Backend, Description};
use crate::options::ModelOptions;
use crate::remote::{Requests, reading_of};

struct ServiceBackend {
    path: PathBuf,
    file: ServiceFile,
    service: Service,
    description: Description,
    options: ModelOptions,
    requests: Requests,
}

pub(super) fn is_named(name: &str) -> bool {
    let path = Path::new(name);
    !path.is_dir() && path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("toml"))
}

pub(super) fn open(name: &str, options: &ModelOptions) -> Result<Option<Arc<dyn Backend>>> {
    is_named(name).then(|| ServiceBackend::open(Path::new(name), options)).transpose()
}

impl ServiceBackend {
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

    /// `template` with the query in its places.
    fn body(template: &Value, query: Query<'_>) -> Value {
        let mut body = template.clone();
        for text in file::texts(&mut body) {
            *text = filled(text, query);
        }
        body
    }
}

impl Backend for ServiceBackend {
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
        Some(Self::body(&self.file.body_as_written, query))
    }
}

impl Reader for ServiceBackend {
    fn read(&self, queries: &[Query<'_>], _top_k: usize) -> Vec<Outcome> {
        self.requests.read(queries, |query| {
            let no_answer = self.file.no_answer.iter().chain(&self.options.no_answer);
            let body = Self::body(&self.file.body, query);
            let parse = |reply: &[u8]| answer::of(reply, query.passage, &self.file, &self.service);
            match self.service.post(&body, &self.options.stop, parse)? {
                Replied::Answer(answer) => {
                    // A secret can span two pieces of a stream.
                    let reading =
                        reading_of(&self.service.masked(&answer.text, &body), query.passage, no_answer)?;
                    Ok(Reading { text_cut: answer.is_cut, ..reading })
                }
                Replied::Filtered => Ok(Reading::filtered()),
            }
        })
    }

    fn abilities(&self) -> Abilities {
        Abilities { free_text: true, ..Abilities::default() }
    }
}
