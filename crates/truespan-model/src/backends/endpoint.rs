//! Any server that speaks Hugging Face's question-answering schema.

use std::sync::Arc;

use serde_json::{Value, json};
use truespan_core::reader::{Outcome, Query, Reader, Reading};
use truespan_core::{Result, message};
use truespan_net::{Call, Credentials, Replied, Service};

use crate::backend::{Backend, Description};
use crate::dtype::Dtype;
use crate::options::{Abstain, ModelOptions};
use crate::remote::{Requests, as_said};
use crate::reply::{Reply, reading};

struct Endpoint {
    url: String,
    service: Service,
    description: Description,
    options: ModelOptions,
    requests: Requests,
}

pub(super) fn open(name: &str, options: &ModelOptions) -> Result<Option<Arc<dyn Backend>>> {
    let scheme = name.split_once("://").map(|(scheme, _)| scheme.to_lowercase());
    if !matches!(scheme.as_deref(), Some("http" | "https")) {
        return Ok(None);
    }
    // Beside a local model in int8, an endpoint can be the baseline.
    if options.dtype.or(Dtype::F32) != Dtype::F32 {
        options.events.warn(message!([dtype] " does not apply to an endpoint"));
    }
    Ok(Some(Arc::new(Endpoint::new(name, options)?)))
}

impl Endpoint {
    fn new(url: &str, options: &ModelOptions) -> Result<Self> {
        let service =
            Service::new(url, Credentials::for_endpoint(url, &options.token_variable)?, options.service())?;
        Ok(Self {
            url: url.into(),
            description: Description {
                id: service.name().into(),
                distinction: service.query_hash() + if options.no_align_to_words { " unaligned" } else { "" },
                workers: options.concurrency,
                ..Description::default()
            },
            service,
            options: options.clone(),
            requests: Requests::new(options)?,
        })
    }

    /// Only what the user has set is sent, so that the endpoint keeps its own defaults.
    fn body(&self, Query { question, passage }: Query<'_>, top_k: usize) -> Value {
        let options = &self.options;
        let mut parameters = json!({
            "max_seq_len": options.max_seq_len,
            "doc_stride": options.doc_stride,
            "max_question_len": options.max_question_len,
            "max_answer_len": options.max_answer_len,
            "align_to_words": (options.align_to_words || options.no_align_to_words).then_some(options.align_to_words),
            "handle_impossible_answer": (options.abstain != Abstain::Auto).then_some(options.abstain == Abstain::Allow),
            "top_k": top_k,
        });
        if let Some(given) = parameters.as_object_mut() {
            given.retain(|_, value| !value.is_null());
        }
        json!({"inputs": {"question": question, "context": passage}, "parameters": parameters})
    }

    fn read_one(&self, query: Query<'_>, top_k: usize) -> Outcome {
        let parse = |bytes: &[u8]| {
            let listed = serde_json::from_slice::<Vec<Reply>>(bytes);
            listed.or_else(|_| serde_json::from_slice(bytes).map(|one| vec![one])).map_err(|_| {
                message!(
                    "gave a reply that is not a list of {{answer, score, start, end}}" (self.service.quote(bytes))
                    "; a chat model is openai:NAME, and any other service a .toml file"
                )
            })
        };
        match self.service.call(&Call::post(&self.body(query, top_k)), &self.options.stop, parse)? {
            Replied::Answer(replies) => as_said(reading(query.passage, &replies, top_k), query.passage),
            Replied::Filtered => Ok(Reading::filtered()),
        }
    }
}

impl Backend for Endpoint {
    fn description(&self) -> &Description {
        &self.description
    }

    fn adjusted(&self, options: &ModelOptions) -> Result<Arc<dyn Backend>> {
        Ok(Arc::new(Self::new(&self.url, options)?))
    }

    fn requests(&self) -> Option<&Requests> {
        Some(&self.requests)
    }

    fn request(&self, query: Query<'_>) -> Option<Value> {
        Some(self.body(query, truespan_attack::guard::RERANKED))
    }
}

impl Reader for Endpoint {
    fn read(&self, queries: &[Query<'_>], top_k: usize) -> Vec<Outcome> {
        self.requests.read(queries, |query| self.read_one(query, top_k))
    }
}
