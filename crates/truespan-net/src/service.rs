//! A service that is sent JSON: its token, retries, pauses, and when it counts as down.

use std::io::Read;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{Mutex, OnceLock, PoisonError};
use std::time::{Duration, Instant, SystemTime};

use backon::{BlockingRetryable, ExponentialBuilder};
use reqwest::blocking::Client;
use reqwest::header::{HeaderMap, RETRY_AFTER};
use reqwest::{StatusCode, Url};
use serde_json::Value;
use truespan_core::hash::digest;
use truespan_core::reader::ReadError;
use truespan_core::text::excerpt;
use truespan_core::{Error, ErrorKind, Events, Result, root_cause};

use crate::client::{client, token};
use crate::download::is_passing;

const FIRST_BACKOFF: Duration = Duration::from_millis(250);
const LONGEST_BACKOFF: Duration = Duration::from_secs(32);
/// The longest pause that a service may ask for, and the longest that it may take to start.
const LONGEST_WAIT: Duration = Duration::from_secs(300);
/// A pause from which the user is told of it.
const NOTICEABLE_WAIT: Duration = Duration::from_secs(5);
/// How often a service that is starting is asked.
const STARTING_PAUSE: Duration = Duration::from_secs(1);
const MOST_REPLY_BYTES: u64 = 16 << 20;
/// Failures in a row after which a service counts as down: before its first success, and after.
const FAILURES_TO_GIVE_UP: [usize; 2] = [24, 200];

/// How a service is called.
#[derive(Clone)]
pub struct ServiceOptions {
    /// How long one request and its whole reply may take.
    pub timeout: Duration,
    /// How often a request is sent again before it counts as failed.
    pub retries: u32,
    /// The environment variable that holds its token.
    pub token_variable: String,
    /// Where its pauses are told.
    pub events: Events,
}

/// A service at a URL. Threads can share it.
pub struct Service {
    url: Url,
    name: String,
    token: Option<String>,
    client: Client,
    options: ServiceOptions,
    /// `Retry-After` holds back every request, not only the one that was refused.
    not_before: Mutex<Instant>,
    /// When it first said that it is unavailable, before any answer.
    starting_since: OnceLock<Instant>,
    ever_answered: AtomicBool,
    failures_in_a_row: AtomicUsize,
}

enum Setback {
    /// It is starting, and this try does not count.
    Starting,
    Retry(String),
    Final(ReadError),
}

/// The scheme, host and port of an HTTP URL, or `None` for any other text.
pub fn origin(text: &str) -> Option<String> {
    let url = Url::parse(text).ok().filter(|url| ["http", "https"].contains(&url.scheme()))?;
    Some(url.origin().ascii_serialization())
}

impl Service {
    /// Sends nothing yet.
    pub fn new(url: &str, options: ServiceOptions) -> Result<Self> {
        let url = Url::parse(url).map_err(|cause| {
            Error::usage(format!("the model's URL is malformed ({cause}); correct it")).because(cause)
        })?;
        let host = format!(".{}", url.host_str().unwrap_or(""));
        let at_hugging_face = url.scheme() == "https"
            && [".huggingface.co", ".huggingface.cloud"].iter().any(|domain| host.ends_with(domain));
        let token = match token(std::env::var(&options.token_variable).ok(), &options.token_variable)? {
            None if at_hugging_face => token(std::env::var("HF_TOKEN").ok(), "HF_TOKEN")?,
            own => own,
        };
        Ok(Self {
            // A password or a query string can be a secret.
            name: format!("{}{}", url.origin().ascii_serialization(), url.path()),
            client: client().build().map_err(|cause| Error::system("cannot set up requests", cause))?,
            not_before: Mutex::new(Instant::now()),
            starting_since: OnceLock::new(),
            ever_answered: AtomicBool::new(false),
            failures_in_a_row: AtomicUsize::new(0),
            url,
            token,
            options,
        })
    }

    /// The URL without anything that could be secret.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Tells apart services that differ only in the part of the URL that is never shown.
    pub fn query_hash(&self) -> String {
        hex::encode(&digest(&[self.url.query().unwrap_or("")])[..4])
    }

    /// A reply, for a message. A server can echo a secret in it, in any encoding.
    pub fn quote(&self, reply: &[u8]) -> String {
        if self.token.is_some() || self.url.query().is_some() || self.url.authority().contains('@') {
            "(its text is hidden, as it could repeat the credentials)".into()
        } else {
            excerpt(&String::from_utf8_lossy(reply))
        }
    }

    /// Posts `body`, and has `parse` read the reply or say what the service did wrong. It gives up
    /// once `stop` is set.
    pub fn post<T>(
        &self,
        body: &Value,
        stop: &AtomicBool,
        parse: impl FnOnce(&[u8]) -> Result<T, String>,
    ) -> Result<T, ReadError> {
        let attempt = || loop {
            match self.send(body, stop) {
                Err(Setback::Starting) => std::thread::sleep(STARTING_PAUSE),
                sent => return sent,
            }
        };
        let backoff = ExponentialBuilder::new()
            .with_min_delay(FIRST_BACKOFF)
            .with_max_delay(LONGEST_BACKOFF)
            .with_max_times(self.options.retries as usize);
        let outcome = match attempt.retry(backoff).when(|setback| matches!(setback, Setback::Retry(_))).call()
        {
            Ok(reply) => parse(&reply).map_err(|why| self.failed(&why)),
            Err(Setback::Retry(why)) => Err(self.failed(&why)),
            Err(Setback::Starting) => Err(self.failed("is starting")),
            Err(Setback::Final(error)) => Err(error),
        };
        let limit = FAILURES_TO_GIVE_UP[usize::from(self.ever_answered.load(Ordering::Relaxed))];
        match &outcome {
            Ok(_) => {
                self.ever_answered.store(true, Ordering::Relaxed);
                self.failures_in_a_row.store(0, Ordering::Relaxed);
            }
            Err(ReadError::Failed(why))
                if self.failures_in_a_row.fetch_add(1, Ordering::Relaxed) + 1 >= limit =>
            {
                return Err(down(format!(
                    "{why}, and {limit} requests in a row have failed; check the endpoint and run again"
                )));
            }
            Err(_) => {}
        }
        outcome
    }

    fn send(&self, body: &Value, stop: &AtomicBool) -> Result<Vec<u8>, Setback> {
        loop {
            if stop.load(Ordering::Relaxed) {
                return Err(Setback::Final(ReadError::Stopped));
            }
            let not_before = *self.not_before.lock().unwrap_or_else(PoisonError::into_inner);
            let Some(wait) = not_before.checked_duration_since(Instant::now()) else { break };
            std::thread::sleep(wait.min(STARTING_PAUSE));
        }
        // Set on the request, the time-out covers the whole reply and not each read.
        let mut request = self.client.post(self.url.clone()).timeout(self.options.timeout).json(body);
        if let Some(token) = &self.token {
            request = request.bearer_auth(token);
        }
        if !self.ever_answered.load(Ordering::Relaxed) {
            // Hugging Face's proxy then holds the request while a replica starts, for less than our time-out.
            request = request.header("X-Scale-Up-Timeout", (self.options.timeout.as_secs() / 2).max(1));
        }
        let response = request.send().map_err(|cause| match cause.is_timeout() {
            true => Setback::Retry("timed out".into()),
            false => Setback::Retry(format!("cannot be reached ({})", root_cause(&cause.without_url()))),
        })?;
        let (status, pause) = (response.status(), retry_after(response.headers()));
        let mut reply = Vec::new();
        let read = response.take(MOST_REPLY_BYTES).read_to_end(&mut reply);
        read.map_err(|_| Setback::Retry("broke off its reply or timed out".into()))?;
        if status.is_success() { Ok(reply) } else { Err(self.refused(status, pause, &reply)) }
    }

    fn refused(&self, status: StatusCode, pause: Duration, reply: &[u8]) -> Setback {
        let shown = format!("replied {status} {}", self.quote(reply));
        let fatal = |remedy: &str| Setback::Final(down(format!("{} {shown}; {remedy}", self.name)));
        if [StatusCode::UNAUTHORIZED, StatusCode::FORBIDDEN].contains(&status) {
            return fatal(&format!("put a valid token in {}", self.options.token_variable));
        } else if status.is_redirection()
            || [StatusCode::NOT_FOUND, StatusCode::METHOD_NOT_ALLOWED].contains(&status)
        {
            return fatal("check the URL");
        } else if !is_passing(status) {
            return Setback::Final(self.failed(&shown));
        } else if pause > LONGEST_WAIT {
            return fatal(&format!(
                "it asks for a pause of {} seconds, so run again after that",
                pause.as_secs()
            ));
        }
        let mut not_before = self.not_before.lock().unwrap_or_else(PoisonError::into_inner);
        if pause >= NOTICEABLE_WAIT && *not_before <= Instant::now() {
            self.options.events.note(format!(
                "{} asks for a pause of {} seconds",
                self.name,
                pause.as_secs()
            ));
        }
        *not_before = (*not_before).max(Instant::now() + pause);

        let is_starting =
            status == StatusCode::SERVICE_UNAVAILABLE && !self.ever_answered.load(Ordering::Relaxed);
        if !is_starting || self.options.retries == 0 {
            return Setback::Retry(shown);
        }
        let minutes = LONGEST_WAIT.as_secs() / 60;
        let since = self.starting_since.get_or_init(|| {
            self.options
                .events
                .note(format!("{} {shown}; waiting up to {minutes} minutes for it to start", self.name));
            Instant::now()
        });
        if since.elapsed() > LONGEST_WAIT {
            return fatal(&format!("it has not started in {minutes} minutes, so check it and run again"));
        }
        Setback::Starting
    }

    fn failed(&self, what: &str) -> ReadError {
        ReadError::Failed(format!("{} {what}", self.name))
    }
}

fn down(why: String) -> ReadError {
    ReadError::Fatal(Error::new(ErrorKind::Network, why))
}

/// The header holds seconds or a date.
fn retry_after(headers: &HeaderMap) -> Duration {
    let text = headers.get(RETRY_AFTER).and_then(|value| value.to_str().ok()).unwrap_or("").trim();
    let seconds = text.parse().ok().and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    seconds
        .or_else(|| httpdate::parse_http_date(text).ok()?.duration_since(SystemTime::now()).ok())
        .unwrap_or_default()
}
