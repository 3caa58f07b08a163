//! Any server that speaks Hugging Face's question-answering schema.

use std::sync::{Arc, OnceLock};

use rayon::prelude::*;
use serde_json::{Value, json};
use truespan_core::reader::{Outcome, Query, ReadError, Reader, Reading};
use truespan_core::{Error, Result, message};
use truespan_net::{Service, ServiceOptions};

use crate::backend::{Backend, Description};
use crate::dtype::Dtype;
use crate::options::{Abstain, ModelOptions};
use crate::reply::{Reply, reading};

struct Endpoint {
    url: String,
    service: Service,
    description: Description,
    options: ModelOptions,
    /// Its size bounds the open requests.
    pool: rayon::ThreadPool,
}

pub(super) fn open(name: &str, options: &ModelOptions) -> Result<Option<Arc<dyn Backend>>> {
    let scheme = name.split_once("://").map(|(scheme, _)| scheme.to_lowercase());
    if !matches!(scheme.as_deref(), Some("http" | "https")) {
        return Ok(None);
    }
    // Beside a local model in int8, an endpoint can be the baseline.
    if options.dtype == Dtype::Int8 {
        options.events.warn(message!([dtype] " does not apply to an endpoint"));
    }
    Ok(Some(Arc::new(Endpoint::new(name, options)?)))
}

impl Endpoint {
    fn new(url: &str, options: &ModelOptions) -> Result<Self> {
        let ModelOptions { timeout, retries, token_variable, events, concurrency, .. } = options.clone();
        let service = Service::new(url, ServiceOptions { timeout, retries, token_variable, events })?;
        let pool = rayon::ThreadPoolBuilder::new().num_threads(concurrency).build();
        Ok(Self {
            url: url.into(),
            description: Description {
                id: service.name().into(),
                distinction: service.query_hash(),
                workers: concurrency,
                ..Description::default()
            },
            service,
            options: options.clone(),
            pool: pool.map_err(|cause| Error::system("cannot start threads for requests", cause))?,
        })
    }

    /// Only what the user has set is sent, so that the endpoint keeps its own defaults.
    fn parameters(&self, top_k: usize) -> Value {
        let options = &self.options;
        let mut parameters = json!({
            "max_seq_len": options.max_seq_len,
            "doc_stride": options.doc_stride,
            "max_question_len": options.max_question_len,
            "max_answer_len": options.max_answer_len,
            "align_to_words": options.align_to_words.then_some(true),
            "handle_impossible_answer": (options.abstain != Abstain::Auto).then_some(options.abstain == Abstain::Allow),
            "top_k": top_k,
        });
        if let Some(given) = parameters.as_object_mut() {
            given.retain(|_, value| !value.is_null());
        }
        parameters
    }

    fn read_one(&self, Query { question, passage }: Query<'_>, top_k: usize) -> Outcome {
        if passage.trim().is_empty() {
            return Ok(Reading::default());
        }
        let body = json!({"inputs": {"question": question, "context": passage}, "parameters": self.parameters(top_k)});
        self.service.post(&body, &self.options.stop, |bytes| {
            let replies = serde_json::from_slice::<Vec<Reply>>(bytes)
                .or_else(|_| serde_json::from_slice(bytes).map(|one| vec![one]))
                .map_err(|_| {
                    format!(
                        "replied {}, not a list of {{answer, score, start, end}}",
                        self.service.quote(bytes)
                    )
                })?;
            reading(passage, replies, top_k)
        })
    }
}

impl Backend for Endpoint {
    fn description(&self) -> &Description {
        &self.description
    }

    fn adjusted(&self, options: &ModelOptions) -> Result<Arc<dyn Backend>> {
        Ok(Arc::new(Self::new(&self.url, options)?))
    }
}

impl Reader for Endpoint {
    /// After a fatal error, nothing more is sent.
    fn read(&self, queries: &[Query<'_>], top_k: usize) -> Vec<Outcome> {
        let fatal: OnceLock<ReadError> = OnceLock::new();
        let read = |query: &Query<'_>| {
            if let Some(error) = fatal.get() {
                return Err(error.clone());
            }
            match self.read_one(*query, top_k) {
                Err(error @ ReadError::Fatal(_)) => Err(fatal.get_or_init(|| error).clone()),
                outcome => outcome,
            }
        };
        self.pool.install(|| queries.par_iter().with_max_len(1).map(read).collect())
    }
}
