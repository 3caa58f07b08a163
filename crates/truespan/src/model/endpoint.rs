//! Any server that speaks Hugging Face's question-answering schema, as a [`Reader`].

use std::io::Read;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant, SystemTime};

use rayon::prelude::*;
use reqwest::blocking::Client;
use reqwest::header::{HeaderMap, HeaderValue, RETRY_AFTER};
use reqwest::{StatusCode, Url};
use serde_json::{Value, json};
use truespan_core::dataset::excerpt;
use truespan_core::reader::{Outcome, Query, ReadError, Reader, Reading};

use super::reply::{Reply, reading};
use super::{Abstain, ModelOptions};
use crate::error::root_cause;
use crate::status::Status;
use crate::{Error, ErrorKind, Result};

const FIRST_BACKOFF: Duration = Duration::from_millis(250);
const LONGEST_WAIT: Duration = Duration::from_secs(300);
/// A pause from which the user is told of it.
const NOTICEABLE_WAIT: Duration = Duration::from_secs(5);
const MOST_REPLY_BYTES: u64 = 16 << 20;
/// Failures in a row after which an endpoint counts as down: before its first success, and after.
const FAILURES_TO_GIVE_UP: [usize; 2] = [24, 200];

pub(super) struct Endpoint {
    url: Url,
    name: String,
    token: Option<String>,
    client: Client,
    parameters: Value,
    options: ModelOptions,
    /// Its size bounds the open requests.
    pool: rayon::ThreadPool,
    /// `Retry-After` holds back every request, not only the one that was refused.
    not_before: Mutex<Instant>,
    ever_answered: AtomicBool,
    failures_in_a_row: AtomicUsize,
}

enum Setback {
    Retry(String),
    Final(ReadError),
}

impl Endpoint {
    pub fn new(url: &str, options: &ModelOptions) -> Result<Self> {
        let url = Url::parse(url)
            .map_err(|cause| Error::usage(format!("the model's URL is malformed ({cause}); correct it")))?;
        // A password or a query string can be a secret.
        let name = format!("{}{}", url.origin().ascii_serialization(), url.path());
        let host = format!(".{}", url.host_str().unwrap_or(""));
        let at_hugging_face = url.scheme() == "https"
            && [".huggingface.co", ".huggingface.cloud"].iter().any(|domain| host.ends_with(domain));
        let setting = |name| {
            std::env::var(name).ok().map(|token| token.trim().to_owned()).filter(|token| !token.is_empty())
        };
        let token =
            setting(options.token_variable).or_else(|| setting("HF_TOKEN").filter(|_| at_hugging_face));
        if token.as_ref().is_some_and(|token| HeaderValue::from_str(token).is_err()) {
            return Err(Error::usage(format!(
                "the token holds characters that a header cannot; correct {}",
                options.token_variable
            )));
        }
        let mut parameters = json!({
            "max_seq_len": options.max_seq_len,
            "doc_stride": options.doc_stride,
            "max_question_len": options.max_question_len,
            "max_answer_len": options.max_answer_len,
            "align_to_words": options.align_to_words.then_some(true),
            "handle_impossible_answer": (options.abstain != Abstain::Auto).then_some(options.abstain == Abstain::Allow),
        });
        parameters.as_object_mut().into_iter().for_each(|given| given.retain(|_, value| !value.is_null()));
        let system = |cause: String| {
            Error::new(ErrorKind::System, format!("cannot set up requests to {name}: {cause}"))
        };
        let client = Client::builder().redirect(reqwest::redirect::Policy::none());
        Ok(Self {
            client: client.build().map_err(|cause| system(root_cause(&cause)))?,
            pool: rayon::ThreadPoolBuilder::new()
                .num_threads(options.concurrency.max(1))
                .build()
                .map_err(|cause| system(cause.to_string()))?,
            options: options.clone(),
            not_before: Mutex::new(Instant::now()),
            ever_answered: AtomicBool::new(false),
            failures_in_a_row: AtomicUsize::new(0),
            url,
            name,
            token,
            parameters,
        })
    }

    pub fn adjusted(&self, options: &ModelOptions) -> Result<Self> {
        Self::new(self.url.as_str(), options)
    }

    /// The URL without anything that could be secret.
    pub fn name(&self) -> &str {
        &self.name
    }

    pub fn query(&self) -> &str {
        self.url.query().unwrap_or("")
    }

    fn read_one(&self, query: Query<'_>, top_k: usize) -> Outcome {
        if query.passage.trim().is_empty() {
            return Ok(Reading::default());
        }
        if self.options.stop.as_ref().is_some_and(|stop| stop.load(Ordering::Relaxed)) {
            return Err(ReadError::Stopped);
        }
        let mut body = json!({"inputs": {"question": query.question, "context": query.passage}, "parameters": self.parameters});
        body["parameters"]["top_k"] = top_k.into();
        let mut attempt = 0;
        let outcome = loop {
            match self.send(&body) {
                Ok(replies) => {
                    break reading(query.passage, replies, top_k)
                        .map_err(|why| ReadError::Failed(self.describe(&why)));
                }
                Err(Setback::Final(error)) => break Err(error),
                Err(Setback::Retry(why)) if attempt == self.options.retries => {
                    break Err(ReadError::Failed(self.describe(&why)));
                }
                Err(Setback::Retry(_)) => std::thread::sleep(FIRST_BACKOFF * (1 << attempt.min(7))),
            }
            attempt += 1;
        };
        let limit = FAILURES_TO_GIVE_UP[usize::from(self.ever_answered.load(Ordering::Relaxed))];
        match outcome {
            Ok(_) => {
                self.ever_answered.store(true, Ordering::Relaxed);
                self.failures_in_a_row.store(0, Ordering::Relaxed);
                outcome
            }
            Err(ReadError::Failed(why))
                if self.failures_in_a_row.fetch_add(1, Ordering::Relaxed) + 1 >= limit =>
            {
                Err(ReadError::Unavailable(format!(
                    "{why}, and {limit} requests in a row have failed; check the endpoint and run again"
                )))
            }
            failed => failed,
        }
    }

    fn send(&self, body: &Value) -> Result<Vec<Reply>, Setback> {
        let not_before = || self.not_before.lock().unwrap_or_else(PoisonError::into_inner);
        let wait = || not_before().checked_duration_since(Instant::now());
        while let Some(wait) = wait() {
            std::thread::sleep(wait);
        }
        // Set on the request, the time-out covers the whole reply and not each read.
        let mut request = self.client.post(self.url.clone()).timeout(self.options.timeout).json(body);
        if let Some(token) = &self.token {
            request = request.bearer_auth(token);
        }
        let response = request.send().map_err(|cause| {
            Setback::Retry(if cause.is_timeout() {
                "timed out".into()
            } else {
                format!("cannot be reached ({})", root_cause(&cause.without_url()))
            })
        })?;
        let (status, pause) = (response.status(), retry_after(response.headers()));
        let mut bytes = Vec::new();
        response
            .take(MOST_REPLY_BYTES)
            .read_to_end(&mut bytes)
            .map_err(|_| Setback::Retry("broke off its reply or timed out".into()))?;
        let shown = || format!("replied {status} {}", self.quote(&bytes));
        let fatal = |remedy: &str| {
            Err(Setback::Final(ReadError::Unavailable(format!("{}; {remedy}", self.describe(&shown())))))
        };
        let failed = |why: String| Setback::Final(ReadError::Failed(self.describe(&why)));
        match status {
            StatusCode::UNAUTHORIZED | StatusCode::FORBIDDEN => {
                fatal(&format!("put a valid token in {}", self.options.token_variable))
            }
            _ if status.is_redirection()
                || [StatusCode::NOT_FOUND, StatusCode::METHOD_NOT_ALLOWED].contains(&status) =>
            {
                fatal("check the URL")
            }
            _ if status.is_server_error()
                || [StatusCode::TOO_MANY_REQUESTS, StatusCode::REQUEST_TIMEOUT].contains(&status) =>
            {
                if pause > LONGEST_WAIT {
                    return fatal(&format!(
                        "it asks for a pause of {} seconds, so run again after that",
                        pause.as_secs()
                    ));
                }
                let mut not_before = not_before();
                if pause >= NOTICEABLE_WAIT && *not_before <= Instant::now() {
                    let status = Status { visible: self.options.progress };
                    status.note(self.describe(&format!("asks for a pause of {} seconds", pause.as_secs())));
                }
                *not_before = (*not_before).max(Instant::now() + pause);
                Err(Setback::Retry(shown()))
            }
            _ if status.is_success() => serde_json::from_slice(&bytes)
                .or_else(|_| serde_json::from_slice(&bytes).map(|one| vec![one]))
                .map_err(|_| failed(format!("{}, not a list of {{answer, score, start, end}}", shown()))),
            _ => Err(failed(shown())),
        }
    }

    fn describe(&self, what: &str) -> String {
        format!("{} {what}", self.name)
    }

    /// A server can echo a secret in its reply, in any encoding.
    fn quote(&self, reply: &[u8]) -> String {
        if self.token.is_some() || self.url.query().is_some() || self.url.authority().contains('@') {
            "(its text is hidden, as it could repeat the credentials)".into()
        } else {
            excerpt(&String::from_utf8_lossy(reply))
        }
    }
}

impl Reader for Endpoint {
    fn read(&self, queries: &[Query<'_>], top_k: usize) -> Vec<Outcome> {
        let fatal = std::sync::OnceLock::new();
        let read = |query: &Query<'_>| match fatal
            .get()
            .cloned()
            .map_or_else(|| self.read_one(*query, top_k), Err)
        {
            Err(error @ ReadError::Unavailable(_)) => Err(fatal.get_or_init(|| error).clone()),
            outcome => outcome,
        };
        self.pool.install(|| queries.par_iter().with_max_len(1).map(read).collect())
    }
}

/// The header holds seconds or a date.
fn retry_after(headers: &HeaderMap) -> Duration {
    let text = headers.get(RETRY_AFTER).and_then(|value| value.to_str().ok()).unwrap_or("").trim();
    let seconds = text.parse().ok().and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    seconds
        .or_else(|| httpdate::parse_http_date(text).ok()?.duration_since(SystemTime::now()).ok())
        .unwrap_or_default()
}
