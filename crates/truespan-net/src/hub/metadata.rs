//! What the Hub says of a file, in the headers of its reply to `HEAD`.

use std::time::Duration;

use backon::{BlockingRetryable, ExponentialBuilder};
use reqwest::blocking::Response;
use reqwest::{Method, StatusCode, Url};
use truespan_core::{Error, ErrorKind, message, root_cause};

use super::{is_commit, is_hex, is_plain, other_ways};
use crate::client::{Fetcher, header};
use crate::download::is_passing;

/// The reply to a question about one file.
pub(super) enum Finding {
    File(Metadata),
    /// The Hub's own word that the commit has no such file.
    Absent,
    /// A 404 without that word. A mirror or a proxy also gives one for a file that it failed to get.
    NotFound,
}

pub(super) struct Metadata {
    pub commit: String,
    /// The name of its blob.
    pub tag: String,
    pub bytes: Option<u64>,
}

impl Metadata {
    /// A large file's tag is its hash. A small one's is Git's id, and only its size is checked.
    pub fn sha256(&self) -> Option<&str> {
        is_hex(&self.tag, 64).then_some(&self.tag)
    }
}

/// Why the Hub says nothing of a file.
#[derive(Debug, thiserror::Error)]
pub(super) enum Setback {
    #[error("the Hub does not offer it")]
    Unknown,
    #[error("it is gated")]
    Gated,
    #[error("HF_ENDPOINT is not a URL")]
    BadEndpoint,
    #[error("{}", root_cause(.0))]
    Unreachable(#[source] reqwest::Error),
    #[error("it replied {0}")]
    Refused(StatusCode),
    #[error("its reply names no commit or no tag, as the Hub's does")]
    NotTheHub,
}

impl Setback {
    pub fn explained(self, id: &str, revision: &str) -> Error {
        let (kind, message) = match self {
            Self::Unknown => (
                ErrorKind::Model,
                message!(
                    "unknown model {id} (revision {revision}): it is not a folder, and {self}; check the name, or set HF_TOKEN if it is private"
                ),
            ),
            Self::Gated => (
                ErrorKind::Model,
                message!(
                    "model {id} is gated; ask for access on its page on the Hub, then set HF_TOKEN to a token of that account"
                ),
            ),
            Self::BadEndpoint => (ErrorKind::Usage, message!("{self}; correct or unset it")),
            _ => (
                ErrorKind::Network,
                message!(
                    "cannot ask the Hub for model {id} ({self}); check the network and HF_ENDPOINT, or "(
                        other_ways()
                    )
                ),
            ),
        };
        Error::new(kind, message).because(self)
    }
}

/// Unless it `persists`, it asks once.
pub(super) fn fetch(
    fetcher: &Fetcher,
    url: &str,
    timeout: Duration,
    persists: bool,
) -> Result<Finding, Setback> {
    let url = Url::parse(url).map_err(|_| Setback::BadEndpoint)?;
    let retries = if persists { 2 } else { 0 };
    let backoff =
        ExponentialBuilder::new().with_min_delay(Duration::from_millis(250)).with_max_times(retries);
    let may_pass = |setback: &Setback| match setback {
        Setback::Unreachable(cause) => !cause.is_timeout(),
        Setback::Refused(status) => is_passing(*status),
        _ => false,
    };
    (|| ask(fetcher, &url, timeout)).retry(backoff).when(may_pass).call()
}

/// What the replies have said so far. The first word counts.
#[derive(Default)]
struct Headers {
    commit: Option<String>,
    tag: Option<String>,
    bytes: Option<u64>,
}

impl Headers {
    /// A redirect's own length and tag are those of its few words, and not of the file.
    fn take(&mut self, response: &Response) {
        let own = |name| header(response, name).filter(|_| response.status().is_success());
        let tag = header(response, "x-linked-etag").or(own("etag"));
        let bytes = header(response, "x-linked-size").or(own("content-length"));
        self.commit = self.commit.take().or(header(response, "x-repo-commit").map(String::from));
        self.tag = self.tag.take().or(tag.map(|tag| tag.trim_start_matches("W/").trim_matches('"').into()));
        self.bytes = self.bytes.or(bytes.and_then(|bytes| bytes.parse().ok()));
    }
}

fn ask(fetcher: &Fetcher, url: &Url, timeout: Duration) -> Result<Finding, Setback> {
    let mut found = Headers::default();
    // The storage behind the Hub is asked only for what the Hub has not said.
    let goes_on = |response: &Response, next: &Url| {
        found.take(response);
        found.commit.is_none()
            || found.tag.is_none()
            || (found.bytes.is_none() && next.origin() == url.origin())
    };
    let response =
        fetcher.follow(Method::HEAD, url, 0, Some(timeout), goes_on).map_err(Setback::Unreachable)?;
    found.take(&response);
    match (response.status(), header(&response, "x-error-code")) {
        (_, Some("GatedRepo")) => return Err(Setback::Gated),
        (_, Some("RepoNotFound" | "RevisionNotFound")) => return Err(Setback::Unknown),
        (StatusCode::UNAUTHORIZED | StatusCode::FORBIDDEN, _) => return Err(Setback::Unknown),
        (StatusCode::NOT_FOUND, Some("EntryNotFound")) if found.commit.as_deref().is_some_and(is_commit) => {
            return Ok(Finding::Absent);
        }
        (StatusCode::NOT_FOUND, _) => return Ok(Finding::NotFound),
        (status, _) if !status.is_success() && !status.is_redirection() => {
            return Err(Setback::Refused(status));
        }
        _ => {}
    }
    // Both become parts of a path.
    match (found.commit.filter(|commit| is_commit(commit)), found.tag.filter(|tag| is_plain(tag))) {
        (Some(commit), Some(tag)) => Ok(Finding::File(Metadata { commit, tag, bytes: found.bytes })),
        _ => Err(Setback::NotTheHub),
    }
}
