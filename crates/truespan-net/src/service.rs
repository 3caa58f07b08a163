//! A service behind HTTP: its token, retries, pauses, and when it counts as down.

use std::io::Read;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::time::{Duration, Instant};

use backon::{BlockingRetryable, ExponentialBuilder};
use reqwest::blocking::Client;
use reqwest::header::HeaderMap;
use reqwest::{StatusCode, Url};
use serde_json::Value;
use truespan_core::hash::digest;
use truespan_core::reader::ReadError;
use truespan_core::text::printable;
use truespan_core::{Error, ErrorKind, Events, Message, Result, message, root_cause};

use crate::body::Body;
use crate::call::Call;
use crate::client::client;
use crate::credentials::{Credentials, parsed, public_url};
use crate::download::is_passing;
use crate::filter::is_filtered;
use crate::pace::Pace;
use crate::pause;

const FIRST_BACKOFF: Duration = Duration::from_millis(250);
const LONGEST_BACKOFF: Duration = Duration::from_secs(32);
/// The longest pause that a service may ask for, and the longest that it may take to start.
const LONGEST_WAIT: Duration = Duration::from_secs(300);
/// A pause from which the user is told of it.
const NOTICEABLE_WAIT: Duration = Duration::from_secs(5);
/// How often a service that is starting is asked.
const STARTING_PAUSE: Duration = Duration::from_secs(1);
const MOST_REPLY_BYTES: u64 = 16 << 20;
/// How much of a reply a message quotes.
const QUOTED_CHARS: usize = 300;
/// These say that the request itself is at fault, so it would be refused again.
const REFUSALS: [StatusCode; 3] =
    [StatusCode::BAD_REQUEST, StatusCode::PAYLOAD_TOO_LARGE, StatusCode::UNPROCESSABLE_ENTITY];
/// Failures in a row after which a service counts as down: before its first success, and after.
const FAILURES_TO_GIVE_UP: [usize; 2] = [24, 200];

/// How a service is called.
#[derive(Clone)]
pub struct ServiceOptions {
    /// How long one request and its whole reply may take.
    pub timeout: Duration,
    /// How often a request is sent again before it counts as failed.
    pub retries: u32,
    /// The most requests in all, tries again included.
    pub max_requests: Option<usize>,
    /// The most requests a minute.
    pub rate: Option<f64>,
    /// Where its pauses are told.
    pub events: Events,
}

/// A service at a URL. Threads can share it.
pub struct Service {
    url: Url,
    name: String,
    credentials: Credentials,
    client: Client,
    options: ServiceOptions,
    pace: Pace,
    /// When it first said that it is unavailable, before any answer.
    starting_since: OnceLock<Instant>,
    ever_answered: AtomicBool,
    failures_in_a_row: AtomicUsize,
}

/// What came of a request that did not fail.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Replied<T> {
    /// What was read from the reply.
    Answer(T),
    /// A content filter held back the request or its reply.
    Filtered,
}

/// A reply of any status, with its secrets masked.
pub struct RawReply {
    /// Its status.
    pub status: StatusCode,
    headers: HeaderMap,
    /// Its body.
    pub body: Vec<u8>,
}

/// Why a request got no whole reply.
pub struct NoReply {
    /// Words that can follow the service's name.
    pub why: Message,
    /// False if no connection was made, so that the service cannot have acted on it.
    pub may_have_arrived: bool,
}

enum Exchange<T> {
    Reply(Vec<u8>),
    Filtered,
    Explained(Result<T, ReadError>),
}

enum RequestFailure {
    /// It is starting, and this try does not count.
    Starting,
    /// It is being asked too often. Every request now waits, and this try does not count.
    Limited,
    Retry(Message),
    Final(ReadError),
}

impl Service {
    /// Sends nothing yet.
    pub fn new(url: &str, mut credentials: Credentials, options: ServiceOptions) -> Result<Self> {
        credentials.secrets.add_url(&parsed(url)?);
        Ok(Self {
            name: public_url(url)?,
            url: parsed(url)?,
            client: client().build().map_err(|cause| Error::system("cannot set up requests", cause))?,
            pace: Pace::new(options.rate, options.max_requests),
            starting_since: OnceLock::new(),
            ever_answered: AtomicBool::new(false),
            failures_in_a_row: AtomicUsize::new(0),
            credentials,
            options,
        })
    }

    /// The same service under another name, for a URL whose path holds a secret.
    #[must_use]
    pub fn called(self, name: String) -> Self {
        Self { name, ..self }
    }

    /// The URL without anything that could be secret.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Tells apart services that differ only in the part of the URL that is never shown.
    pub fn query_hash(&self) -> String {
        hex::encode(&digest(&[self.url.query().unwrap_or("")])[..4])
    }

    /// The start of a reply, to follow the words that say what is wrong with it.
    pub fn quote(&self, reply: &[u8]) -> Message {
        // The keys of a JSON reply are not masked yet.
        let text = self.credentials.secrets.masked(&String::from_utf8_lossy(reply));
        let text = text.split_whitespace().collect::<Vec<_>>().join(" ");
        match text.char_indices().nth(QUOTED_CHARS) {
            _ if text.is_empty() => Message::default(),
            Some((end, _)) => Message::quote(format!(" ({}…)", printable(&text[..end]))),
            None => Message::quote(format!(" ({})", printable(&text))),
        }
    }

    /// For text that is joined from the pieces of the reply to `body`, since a secret can span two.
    pub fn masked(&self, text: &str, body: &Value) -> String {
        self.credentials.secrets.apart_from(body).masked(text)
    }

    /// Sends `call`, and has `parse` read the reply or say what the service did wrong. It gives up
    /// once `stop` is set.
    pub fn call<T>(
        &self,
        call: &Call,
        stop: &AtomicBool,
        parse: impl FnOnce(&[u8]) -> Result<T, Message>,
    ) -> Result<Replied<T>, ReadError> {
        self.call_or(call, stop, parse, |_| None)
    }

    /// The same, but `explain` first sees the body of each 4xx reply, and can make an outcome of it.
    pub(crate) fn call_or<T>(
        &self,
        call: &Call,
        stop: &AtomicBool,
        parse: impl FnOnce(&[u8]) -> Result<T, Message>,
        explain: impl Fn(&[u8]) -> Option<Result<T, ReadError>>,
    ) -> Result<Replied<T>, ReadError> {
        let exchange = || {
            self.pace.wait_for_turn(&self.name, stop).map_err(RequestFailure::Final)?;
            let RawReply { status, headers, body: reply } =
                self.send_once(call).map_err(|lost| RequestFailure::Retry(lost.why))?;
            let content = Body::of(&reply);
            if content.parts().iter().any(is_filtered) {
                return Ok(Exchange::Filtered);
            }
            // OpenRouter has sent 200 by the time that a provider fails, and gives the true status as the error's code.
            let code = content.error().and_then(|error| u16::try_from(error["code"].as_u64()?).ok());
            let reported = code.filter(|code| status.is_success() && (400..600).contains(code));
            let status = reported.and_then(|code| StatusCode::from_u16(code).ok()).unwrap_or(status);
            match status.is_client_error().then(|| explain(&reply)).flatten() {
                Some(outcome) => Ok(Exchange::Explained(outcome)),
                None if status.is_success() => Ok(Exchange::Reply(reply)),
                None => Err(self.refused(status, pause::asked_for(&headers, &content), &reply)),
            }
        };
        let attempt = || loop {
            match exchange() {
                Err(RequestFailure::Starting) => std::thread::sleep(STARTING_PAUSE),
                Err(RequestFailure::Limited) => {}
                sent => return sent,
            }
        };
        let backoff = ExponentialBuilder::new()
            .with_min_delay(FIRST_BACKOFF)
            .with_max_delay(LONGEST_BACKOFF)
            .with_max_times(self.options.retries as usize);
        let outcome =
            match attempt.retry(backoff).when(|failure| matches!(failure, RequestFailure::Retry(_))).call() {
                Ok(Exchange::Reply(reply)) => {
                    parse(&reply).map(Replied::Answer).map_err(|why| self.failed(why))
                }
                Ok(Exchange::Filtered) => Ok(Replied::Filtered),
                Ok(Exchange::Explained(outcome)) => outcome.map(Replied::Answer),
                Err(RequestFailure::Retry(why)) => Err(self.failed(why)),
                Err(RequestFailure::Starting | RequestFailure::Limited) => {
                    Err(self.failed("is not ready".into()))
                }
                Err(RequestFailure::Final(error)) => Err(error),
            };
        let limit = FAILURES_TO_GIVE_UP[usize::from(self.ever_answered.load(Ordering::Relaxed))];
        match &outcome {
            Ok(_) => {
                self.ever_answered.store(true, Ordering::Relaxed);
                self.failures_in_a_row.store(0, Ordering::Relaxed);
                self.pace.end_limit();
            }
            Err(ReadError::Server { why, .. })
                if self.failures_in_a_row.fetch_add(1, Ordering::Relaxed) + 1 >= limit =>
            {
                return Err(down(message!(
                    (why.clone()) ", and {limit} requests in a row have failed; check the endpoint and run again"
                )));
            }
            Err(_) => {}
        }
        outcome
    }

    /// One try, at no pace and under no bound on requests. Every reply comes this way.
    pub fn send_once(&self, call: &Call) -> Result<RawReply, NoReply> {
        let no_reply = |cause: reqwest::Error| NoReply {
            may_have_arrived: !cause.is_connect() && !cause.is_builder(),
            why: match cause.is_timeout() {
                true => "timed out".into(),
                false => {
                    let cause = self.credentials.secrets.masked(&root_cause(&cause.without_url()));
                    message!("cannot be reached ({cause})")
                }
            },
        };
        let url = call.url.as_deref().unwrap_or(self.url.as_str());
        // Set on the request, the time-out covers the whole reply and not each read.
        let request = self.client.request(call.method.clone(), url).timeout(self.options.timeout);
        let mut request = call.payload.put_into(request).map_err(no_reply)?;
        request = request.headers(self.credentials.headers.clone());
        for (name, value) in &call.headers {
            request = request.header(name, value);
        }
        if !self.ever_answered.load(Ordering::Relaxed) {
            // Hugging Face's proxy then holds the request while a replica starts, for less than our time-out.
            request = request.header("X-Scale-Up-Timeout", (self.options.timeout.as_secs() / 2).max(1));
        }
        let response = request.send().map_err(no_reply)?;
        let (status, headers) = (response.status(), response.headers().clone());
        let mut body = Vec::new();
        let read = response.take(MOST_REPLY_BYTES).read_to_end(&mut body);
        read.map_err(|_| NoReply { why: "broke off its reply or timed out".into(), may_have_arrived: true })?;
        let body = self.credentials.secrets.apart_from(&call.data).masked_body(body);
        Ok(RawReply { status, headers, body })
    }

    fn refused(&self, status: StatusCode, pause: Duration, reply: &[u8]) -> RequestFailure {
        let shown = message!("replied {status}"(self.quote(reply)));
        let told = |rest: String| message!({self.name} " " (shown.clone()) "; {rest}");
        let fatal = |remedy: &str| RequestFailure::Final(down(told(remedy.into())));
        // OpenRouter also sends 402 if only the requests that are in flight are too dear.
        let is_in_flight = |error: &Value| error["metadata"]["limit_source"] == "openrouter_in_flight_budget";
        let is_for_now = is_passing(status) || Body::of(reply).error().is_some_and(is_in_flight);
        if [StatusCode::UNAUTHORIZED, StatusCode::FORBIDDEN].contains(&status) {
            return fatal(&self.credentials.remedy);
        } else if status == StatusCode::PAYMENT_REQUIRED && !is_for_now {
            return fatal("add to the account's credit, and run again");
        } else if status.is_redirection()
            || [StatusCode::NOT_FOUND, StatusCode::METHOD_NOT_ALLOWED].contains(&status)
        {
            return fatal("check the URL");
        } else if REFUSALS.contains(&status) {
            let why = message!({self.name} " " (shown));
            return RequestFailure::Final(ReadError::Server { why, may_pass_later: false });
        } else if !is_for_now {
            return RequestFailure::Final(self.failed(shown));
        } else if pause > LONGEST_WAIT {
            return fatal(&format!(
                "it asks for a pause of {} seconds, so run again after that",
                pause.as_secs()
            ));
        }
        let is_limited = status == StatusCode::TOO_MANY_REQUESTS && self.options.retries > 0;
        let limited_for = if is_limited { self.pace.limited_for() } else { Duration::ZERO };
        if limited_for > LONGEST_WAIT {
            return fatal(
                "it has taken no request for five minutes, so run again later, perhaps with a lower rate",
            );
        }
        // With no pause named, each is as long as the limit has lasted so far, and so they double.
        let pause = if is_limited && pause.is_zero() {
            limited_for.clamp(FIRST_BACKOFF, LONGEST_BACKOFF)
        } else {
            pause
        };
        if self.pace.pause(pause) && pause >= NOTICEABLE_WAIT {
            self.options.events.note(format!(
                "{} asks for a pause of {} seconds",
                self.name,
                pause.as_secs()
            ));
        }

        let is_starting =
            status == StatusCode::SERVICE_UNAVAILABLE && !self.ever_answered.load(Ordering::Relaxed);
        if is_limited {
            return RequestFailure::Limited;
        } else if !is_starting || self.options.retries == 0 {
            return RequestFailure::Retry(shown);
        }
        let minutes = LONGEST_WAIT.as_secs() / 60;
        let since = self.starting_since.get_or_init(|| {
            self.options.events.note(told(format!("waiting up to {minutes} minutes for it to start")));
            Instant::now()
        });
        if since.elapsed() > LONGEST_WAIT {
            return fatal(&format!("it has not started in {minutes} minutes, so check it and run again"));
        }
        RequestFailure::Starting
    }

    fn failed(&self, what: Message) -> ReadError {
        ReadError::Server { why: message!({self.name} " " (what)), may_pass_later: true }
    }
}

fn down(why: Message) -> ReadError {
    ReadError::Fatal(Error::new(ErrorKind::Network, why))
}
