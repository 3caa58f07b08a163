//! `service.toml`: any HTTP service that replies to a question.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde_json::Value;
use truespan_core::Result;
use truespan_core::hash::sha256_of;
use truespan_core::reader::{Abilities, Outcome, Query, Reader, Reading};
use truespan_net::Replied;
use truespan_service::plant::Planter;
use truespan_service::{ServiceClient, Variables};

use crate::backend::{Backend, Description};
use crate::options::ModelOptions;
use crate::remote::{Requests, read_prompt, read_text, reading_of};

struct ServiceBackend {
    path: PathBuf,
    client: ServiceClient,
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
        let prompt = options.prompt.as_deref().map(read_prompt).transpose()?;
        let client = ServiceClient::new(
            path,
            &read_text(path)?,
            prompt.as_deref(),
            &Variables::default(),
            options.service(),
        )?;
        let prompt_file = options.prompt.clone().filter(|_| client.takes_prompt());
        let prompt_sha256 = prompt.filter(|_| client.takes_prompt()).map(|text| sha256_of(text.as_bytes()));
        let distinction = format!("{} {:?}", client.distinction, options.no_answer);
        let description = Description {
            id: path.display().to_string(),
            distinction: distinction + prompt_sha256.as_deref().unwrap_or(""),
            server: client.server.clone(),
            prompt_sha256: prompt_sha256.or(Some(client.sha256().into())),
            files: [path.into()].into_iter().chain(prompt_file.clone()).collect(),
            prompt: prompt_file,
            gives_sources: client.gives_sources(),
            workers: options.concurrency,
            ..Description::default()
        };
        let requests = Requests::new(options)?.needing_a_passage(client.takes_passage());
        Ok(Arc::new(Self { path: path.into(), client, description, options: options.clone(), requests }))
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
        Some(self.client.shown(query))
    }

    fn planter(&self) -> Result<Option<Planter>> {
        self.client.planter()
    }
}

impl Reader for ServiceBackend {
    fn read(&self, queries: &[Query<'_>], _top_k: usize) -> Vec<Outcome> {
        self.requests.read(queries, |query| {
            let Replied::Answer(said) = self.client.ask(query, &self.options.stop)? else {
                return Ok(Reading::filtered());
            };
            let no_answer = self.client.no_answer().iter().chain(&self.options.no_answer);
            let reading = reading_of(&said.text, query.passage, no_answer)?;
            Ok(Reading { text_cut: said.is_cut, sources: said.sources, ..reading })
        })
    }

    fn abilities(&self) -> Abilities {
        Abilities { free_text: true, own_documents: !self.client.takes_passage(), ..Abilities::default() }
    }
}
