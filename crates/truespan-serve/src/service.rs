//! A request's way to the model: admission, its body, the limits, the queue.

use std::pin::Pin;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::time::Duration;

use axum::body::{Body, HttpBody};
use axum::extract::Request;
use axum::http::{StatusCode, header};
use axum::response::{IntoResponse, Response};
use serde::Serialize;
use serde::de::DeserializeOwned;
use tokio::sync::oneshot;
use truespan_core::hash::digest;
use truespan_core::reader::Reader;
use truespan_core::{Error, Result};
use truespan_documents::Documents;
use truespan_model::Model;

use crate::admission::{Admission, Ticket};
use crate::folder::Folder;
use crate::metrics::Metrics;
use crate::parameters::MOST_ANSWERS;
use crate::queue::{Asked, Order, Queue, Waiting};
use crate::refusal::Refusal;
use crate::schema::{Answer, Info, Inputs, Limits};

/// A client that sends its body more slowly loses its place in the queue.
const BODY_TIMEOUT: Duration = Duration::from_secs(30);

pub(crate) struct Service {
    pub model: Model,
    pub info: Info,
    pub folder: Option<Folder>,
    pub metrics: Arc<Metrics>,
    /// Hashes are compared, so that the time taken says nothing of the key.
    pub key_hash: Option<[u8; 32]>,
    /// Whether only its address keeps its documents from others.
    pub is_for_this_machine: bool,
    pub admission: Admission,
    queue: Arc<Queue>,
}

/// Axum drops a handler when its client goes, and this with it.
struct CancelOnDrop(Arc<AtomicBool>);

impl Drop for CancelOnDrop {
    fn drop(&mut self) {
        self.0.store(true, Ordering::Relaxed);
    }
}

impl Service {
    pub fn start(
        model: Model,
        documents: Option<Documents>,
        limits: Limits,
        key: Option<&str>,
        is_on_loopback: bool,
    ) -> Result<Self> {
        // A server outlives its files, which a deployment writes over.
        let record = model.record()?;
        model.detach()?;
        model.warn_if_calibrated_otherwise(documents.is_some());
        let folder = documents.map(|documents| Folder::start(documents, model.events())).transpose()?;
        let metrics = Arc::new(Metrics::new());
        let queue = Queue::start(limits.max_batch_tokens, Arc::clone(&metrics))
            .map_err(|cause| Error::system("cannot start a thread", cause))?;
        let calibrated = model.decision().calibration.is_some();
        Ok(Self {
            info: Info {
                version: env!("CARGO_PKG_VERSION"),
                model: record,
                calibrated,
                documents: None,
                limits,
            },
            is_for_this_machine: is_on_loopback && key.is_none() && folder.is_some(),
            folder,
            key_hash: key.map(|key| digest(&[key])),
            admission: Admission::new(limits),
            model,
            metrics,
            queue,
        })
    }

    /// The body as JSON, whatever its content type says.
    pub async fn receive<T: DeserializeOwned + Send + 'static>(
        &self,
        request: Request,
    ) -> Result<(T, Arc<Ticket>), Refusal> {
        self.check_size(request.body().size_hint().lower().try_into().unwrap_or(usize::MAX))?;
        let mut ticket = self.admission.ticket()?;
        let body = tokio::time::timeout(BODY_TIMEOUT, self.read_body(request.into_body(), &mut ticket)).await;
        let body = body.map_err(|_| {
            Refusal::new(StatusCode::REQUEST_TIMEOUT, "the body came too slowly; send it again")
        })??;
        let ticket = Arc::new(ticket);
        Ok((self.admission.aside(&ticket, move || parse(&body)).await?, ticket))
    }

    async fn read_body(&self, mut body: Body, ticket: &mut Ticket) -> Result<Vec<u8>, Refusal> {
        let mut bytes = Vec::new();
        while let Some(frame) = std::future::poll_fn(|context| Pin::new(&mut body).poll_frame(context)).await
        {
            let frame = frame
                .map_err(|_| Refusal::new(StatusCode::BAD_REQUEST, "the body broke off; send it again"))?;
            let data = frame.into_data().unwrap_or_default();
            self.check_size(bytes.len() + data.len())?;
            self.admission.take_in(ticket, data.len())?;
            bytes.extend_from_slice(&data);
        }
        Ok(bytes)
    }

    fn check_size(&self, bytes: usize) -> Result<(), Refusal> {
        let most = self.info.limits.max_body_bytes;
        if bytes > most {
            let why =
                format!("the body is past the limit of {most} bytes; send less, or raise --max-body-mib");
            return Err(Refusal::new(StatusCode::PAYLOAD_TOO_LARGE, why));
        }
        Ok(())
    }

    /// The answers to each of a client's `inputs`, in order.
    pub async fn answer(
        &self,
        ticket: &Arc<Ticket>,
        inputs: Vec<Inputs>,
        model: &Model,
        top_k: usize,
    ) -> Result<Vec<Vec<Answer>>, Refusal> {
        check(&inputs, top_k, &self.info.limits)?;
        let _further_slots = self.admission.slots(inputs.len() - 1)?;
        let mut asked = Vec::new();
        for one in inputs {
            asked.push(self.with_passage(ticket, one).await?);
        }
        self.enqueue(ticket, asked, model, top_k, self.info.limits.max_request_tokens).await
    }

    /// A question that has passed the limits, with its context or else with what the search finds.
    async fn with_passage(
        &self,
        ticket: &Arc<Ticket>,
        Inputs { question, context }: Inputs,
    ) -> Result<Asked, Refusal> {
        let (passage, retrieved) = match (context, &self.folder) {
            (Some(context), _) => (context.into(), None),
            (None, Some(folder)) => {
                let retrieved = folder.retrieve(&self.admission, ticket, question.clone()).await?;
                (Arc::clone(retrieved.text()), Some(Arc::new(retrieved)))
            }
            (None, None) => return Err(no_context()),
        };
        Ok(Asked { question, passage, retrieved })
    }

    /// The best answer in a passage that has passed the limits, and that the server has since added to.
    pub async fn answer_again(
        &self,
        ticket: &Arc<Ticket>,
        asked: Asked,
        model: &Model,
    ) -> Result<Answer, Refusal> {
        Ok(self.enqueue(ticket, vec![asked], model, 1, usize::MAX).await?.swap_remove(0).swap_remove(0))
    }

    async fn enqueue(
        &self,
        ticket: &Arc<Ticket>,
        asked: Vec<Asked>,
        model: &Model,
        top_k: usize,
        most_tokens: usize,
    ) -> Result<Vec<Vec<Answer>>, Refusal> {
        let sources: Vec<_> = asked.iter().map(|asked| asked.retrieved.clone()).collect();
        let (client, limits) = (CancelOnDrop(Arc::default()), self.info.limits);
        let reply_bytes_left = AtomicUsize::new(limits.max_body_bytes);
        let order =
            Arc::new(Order { model: model.clone(), top_k, gone: Arc::clone(&client.0), reply_bytes_left });
        let (waiting, replies) =
            self.admission.aside(ticket, move || to_queue(&order, asked, most_tokens)).await?;
        if waiting[0].request_tokens > limits.max_batch_tokens {
            self.admission.leave_room()?;
        }
        self.queue.push(waiting);
        let mut answers = Vec::new();
        for (reply, retrieved) in replies.into_iter().zip(sources) {
            let cite = |answer| match &retrieved {
                Some(retrieved) => Answer::found(retrieved.found(answer)),
                None => Answer::of(answer),
            };
            answers.push(reply.await.map_err(Refusal::broken)??.into_iter().map(cite).collect());
        }
        Ok(answers)
    }

    pub fn reply(&self, value: &impl Serialize) -> Result<Response, Refusal> {
        let bytes = self.admission.send_out(serde_json::to_vec(value).map_err(Refusal::broken)?)?;
        Ok(([(header::CONTENT_TYPE, "application/json")], bytes).into_response())
    }
}

fn no_context() -> Refusal {
    Refusal::invalid("inputs has no context; give one, or start the server with --documents")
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
            ("question", Some(question.trim()), limits.max_question_chars, "--max-question-chars"),
            ("context", context.as_deref(), limits.max_passage_chars, "--max-passage-chars"),
        ] {
            let Some(text) = text else { continue };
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
    asked: Vec<Asked>,
    most_tokens: usize,
) -> Result<(Vec<Waiting>, Vec<Reply>), Refusal> {
    let mut total = 0;
    let prepare = |asked| {
        let (reply, receiver) = oneshot::channel();
        let mut question = Waiting { order: Arc::clone(order), asked, tokens: 0, request_tokens: 0, reply };
        question.tokens = order.model.cost(question.query()).map_err(Error::from)?;
        total += question.tokens;
        if total > most_tokens {
            return Err(Refusal::invalid(format!(
                "the request's windows are past the limit of {most_tokens} tokens; send less, lower doc_stride, or raise --max-request-tokens"
            )));
        }
        Ok((question, receiver))
    };
    let (mut waiting, replies): (Vec<Waiting>, _) =
        asked.into_iter().map(prepare).collect::<Result<_, _>>()?;
    waiting.iter_mut().for_each(|question| question.request_tokens = total);
    Ok((waiting, replies))
}
