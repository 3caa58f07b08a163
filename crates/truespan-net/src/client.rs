//! HTTP clients, and requests that follow redirects without giving a token away.

use std::time::Duration;

use reqwest::blocking::{Client, ClientBuilder, Response};
use reqwest::header::{ACCEPT_ENCODING, HeaderValue, LOCATION, RANGE};
use reqwest::{Method, Url};
use truespan_core::{Error, Result};

const MOST_REDIRECTS: usize = 10;

/// A client that follows no redirect.
pub(crate) fn client() -> ClientBuilder {
    Client::builder()
        .redirect(reqwest::redirect::Policy::none())
        .user_agent(concat!("truespan/", env!("CARGO_PKG_VERSION")))
}

/// The token in an environment variable or a file, without the line break that a paste adds.
pub(crate) fn token(text: Option<String>, source: &str) -> Result<Option<String>> {
    let token =
        text.map(|text| text.replace(['\r', '\n'], "").trim().to_owned()).filter(|token| !token.is_empty());
    if token.as_ref().is_some_and(|token| HeaderValue::from_str(token).is_err()) {
        return Err(Error::usage(format!(
            "the token holds characters that a header cannot; correct {source}"
        )));
    }
    Ok(token)
}

/// Fetches files from one server, which alone is given the token.
pub struct Fetcher {
    client: Client,
    token: Option<String>,
}

impl Fetcher {
    /// `patience` is the longest silence before and within a reply.
    pub fn new(token: Option<String>, patience: Duration) -> Result<Self> {
        let client =
            client().connect_timeout(patience.min(Duration::from_secs(15))).timeout(patience).build();
        Ok(Self { client: client.map_err(|cause| Error::system("cannot set up requests", cause))?, token })
    }

    /// The file at `url`, from byte `start` on if the server can do that.
    pub(crate) fn get(&self, url: &Url, start: u64) -> reqwest::Result<Response> {
        self.follow(Method::GET, url, start, None, |_, _| true)
    }

    /// Shows `goes_on` each redirect and where it leads, and gives the last response.
    pub(crate) fn follow(
        &self,
        method: Method,
        first: &Url,
        start: u64,
        timeout: Option<Duration>,
        mut goes_on: impl FnMut(&Response, &Url) -> bool,
    ) -> reqwest::Result<Response> {
        let (mut url, mut redirects) = (first.clone(), 0);
        loop {
            // A compressed reply would have another size and tag than the file.
            let mut request =
                self.client.request(method.clone(), url.clone()).header(ACCEPT_ENCODING, "identity");
            if let Some(token) = self.token.as_ref().filter(|_| url.origin() == first.origin()) {
                request = request.bearer_auth(token);
            }
            if start > 0 {
                request = request.header(RANGE, format!("bytes={start}-"));
            }
            if let Some(timeout) = timeout {
                request = request.timeout(timeout);
            }
            let response = request.send().map_err(reqwest::Error::without_url)?;
            let next = header(&response, LOCATION.as_str()).and_then(|location| url.join(location).ok());
            match next.filter(|_| response.status().is_redirection() && redirects < MOST_REDIRECTS) {
                Some(next) if goes_on(&response, &next) => (url, redirects) = (next, redirects + 1),
                _ => return Ok(response),
            }
        }
    }
}

pub(crate) fn header<'a>(response: &'a Response, name: &str) -> Option<&'a str> {
    Some(response.headers().get(name)?.to_str().ok()?.trim())
}
