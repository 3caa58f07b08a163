//! A request's way to the model: admission, its body, the limits, the queue.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use axum::body::{Bytes, HttpBody};
use axum::extract::{FromRequest, Request};
use axum::http::StatusCode;
use serde::de::DeserializeOwned;
use tokio::sync::{OwnedSemaphorePermit, Semaphore, oneshot};
use truespan_core::hash::digest;

use crate::metrics::Metrics;
use crate::parameters::MOST_ANSWERS;
use crate::queue::{Order, Queue, Waiting};
use crate::refusal::Refusal;
use crate::schema::{Answer, Info, Inputs, Limits};
use truespan_core::reader::Reader;
use truespan_core::{Error, Result};
use truespan_model::Model;

/// A client that sends its body more slowly loses its place in the queue.
const BODY_TIMEOUT: Duration = Duration::from_secs(30);

pub(crate) struct Service {
    pub model: Model,
    pub info: Info,
    pub metrics: Arc<Metrics>,
    /// Hashes are compared, so that the time taken says nothing of the key.
    pub key_hash: Option<[u8; 32]>,
    slots: Arc<Semaphore>,
    queue: Arc<Queue>,
}

/// A request's place in the queue. It is held from before the body is read, which bounds memory.
pub(crate) type QueueSlot = Arc<OwnedSemaphorePermit>;

/// Axum drops a handler when its client goes, and this with it.
struct CancelOnDrop(Arc<AtomicBool>);

impl Drop for CancelOnDrop {
    fn drop(&mut self) {
        self.0.store(true, Ordering::Relaxed);
    }
}

impl Service {
    pub fn start(model: Model, limits: Limits, key: Option<&str>) -> Result<Self> {
        // A server outlives its files, which a deployment writes over.
        let record = model.record()?;
        model.detach()?;
        let metrics = Arc::new(Metrics::new());
        let queue = Queue::start(limits.max_batch_tokens, Arc::clone(&metrics))
            .map_err(|cause| Error::system("cannot start a thread", cause))?;
        let calibrated = model.decision().calibration.is_some();
        Ok(Self {
            info: Info { version: env!("CARGO_PKG_VERSION"), model: record, calibrated, limits },
            key_hash: key.map(|key| digest(&[key])),
            slots: Arc::new(Semaphore::new(limits.max_queue)),
            model,
            metrics,
            queue,
        })
    }

    pub fn queue_depth(&self) -> usize {
        self.info.limits.max_queue - self.slots.available_permits()
    }

    fn admit(&self, questions: usize) -> Result<QueueSlot, Refusal> {
        let slots = Arc::clone(&self.slots).try_acquire_many_owned(questions as u32);
        slots.map(Arc::new).map_err(|_| {
            let most = self.info.limits.max_queue;
            Refusal::new(
                StatusCode::TOO_MANY_REQUESTS,
                format!("the queue of {most} questions is full; try again later"),
            )
        })
    }

    /// The body as JSON, whatever its content type says.
    pub async fn receive<T: DeserializeOwned + Send + 'static>(
        &self,
        request: Request,
    ) -> Result<(T, QueueSlot), Refusal> {
        let most = self.info.limits.max_body_bytes;
        let too_large = || {
            let why =
                format!("the body is past the limit of {most} bytes; send less, or raise --max-body-mib");
            Refusal::new(StatusCode::PAYLOAD_TOO_LARGE, why)
        };
        if request.body().size_hint().lower() > most as u64 {
            return Err(too_large());
        }
        let slot = self.admit(1)?;
        let body = match tokio::time::timeout(BODY_TIMEOUT, Bytes::from_request(request, &())).await {
            Ok(Ok(body)) => body,
            Ok(Err(cause)) if cause.status() == StatusCode::PAYLOAD_TOO_LARGE => return Err(too_large()),
            Ok(Err(_)) => {
                return Err(Refusal::new(StatusCode::BAD_REQUEST, "the body broke off; send it again"));
            }
            Err(_) => {
                return Err(Refusal::new(
                    StatusCode::REQUEST_TIMEOUT,
                    "the body came too slowly; send it again",
                ));
            }
        };
        Ok((aside(&slot, move || parse(&body)).await?, slot))
    }

    /// The answers to each of `inputs`, in order.
    pub async fn answer(
        &self,
        slot: &QueueSlot,
        inputs: Vec<Inputs>,
        model: &Model,
        top_k: usize,
    ) -> Result<Vec<Vec<Answer>>, Refusal> {
        let limits = self.info.limits;
        check(&inputs, top_k, &limits)?;
        let _further_slots = self.admit(inputs.len() - 1)?;
        let client = CancelOnDrop(Arc::default());
        let order = Arc::new(Order { model: model.clone(), top_k, gone: Arc::clone(&client.0) });
        let (waiting, replies) =
            aside(slot, move || to_queue(&order, inputs, limits.max_request_tokens)).await?;
        self.queue.push(waiting);
        let mut answers = Vec::new();
        for reply in replies {
            answers.push(reply.await.map_err(Refusal::broken)??.into_iter().map(Answer::from).collect());
        }
        Ok(answers)
    }
}

/// Runs `work` off the thread that answers `/health`. The place is kept until it ends, client or no client.
pub(crate) async fn aside<T: Send + 'static>(
    slot: &QueueSlot,
    work: impl FnOnce() -> Result<T, Refusal> + Send + 'static,
) -> Result<T, Refusal> {
    let slot = Arc::clone(slot);
    tokio::task::spawn_blocking(move || (work(), slot).0).await.map_err(Refusal::broken)?
}

fn parse<T: DeserializeOwned>(body: &[u8]) -> Result<T, Refusal> {
    let body = body.strip_prefix("\u{feff}".as_bytes()).unwrap_or(body);
    let malformed =
        |cause| Refusal::new(StatusCode::BAD_REQUEST, format!("the body is not JSON in UTF-8: {cause}"));
    serde_json::from_slice::<serde::de::IgnoredAny>(body).map_err(malformed)?;
    serde_path_to_error::deserialize(&mut serde_json::Deserializer::from_slice(body)).map_err(|cause| {
        // The message can quote a whole passage.
        let cause: String = cause.to_string().chars().take(300).collect();
        Refusal::invalid(format!("{cause}; /openapi.json describes the request"))
    })
}

fn check(inputs: &[Inputs], top_k: usize, limits: &Limits) -> Result<(), Refusal> {
    if inputs.len() > limits.max_batch_size {
        let most = limits.max_batch_size;
        let why =
            format!("the batch is past the limit of {most} questions; split it, or raise --max-batch-size");
        return Err(Refusal::new(StatusCode::PAYLOAD_TOO_LARGE, why));
    } else if inputs.is_empty() {
        return Err(Refusal::invalid("inputs is empty; give at least one question"));
    } else if !(1..=MOST_ANSWERS).contains(&top_k) {
        return Err(Refusal::invalid(format!("top_k must be from 1 to {MOST_ANSWERS}")));
    }
    for (at, Inputs { question, context }) in inputs.iter().enumerate() {
        let of = if inputs.len() > 1 { format!(" of inputs[{at}]") } else { String::new() };
        for (name, text, most, flag) in [
            ("question", question.trim(), limits.max_question_chars, "--max-question-chars"),
            ("context", context, limits.max_passage_chars, "--max-passage-chars"),
        ] {
            if text.is_empty() {
                return Err(Refusal::invalid(format!("the {name}{of} is empty; give its text")));
            } else if text.len() > most && text.chars().count() > most {
                return Err(Refusal::invalid(format!(
                    "the {name}{of} is past the limit of {most} characters; shorten it, or raise {flag}"
                )));
            }
        }
    }
    Ok(())
}

type Reply = oneshot::Receiver<Result<Vec<truespan_model::Answer>>>;

fn to_queue(
    order: &Arc<Order>,
    inputs: Vec<Inputs>,
    most_tokens: usize,
) -> Result<(Vec<Waiting>, Vec<Reply>), Refusal> {
    let mut total = 0;
    let prepare = |inputs| {
        let (reply, receiver) = oneshot::channel();
        let mut question = Waiting { order: Arc::clone(order), inputs, tokens: 0, reply };
        question.tokens = order.model.cost(question.query()).map_err(Error::from)?;
        total += question.tokens;
        if total > most_tokens {
            return Err(Refusal::invalid(format!(
                "the request's windows are past the limit of {most_tokens} tokens; send less, lower doc_stride, or raise --max-request-tokens"
            )));
        }
        Ok((question, receiver))
    };
    inputs.into_iter().map(prepare).collect()
}
