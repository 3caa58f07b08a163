//! What proves a caller to a service, and URLs without their secrets.

use reqwest::Url;
use reqwest::header::{AUTHORIZATION, HeaderMap, HeaderName, HeaderValue};
use truespan_core::{Error, Result};

use crate::client::token;
use crate::secrets::Secrets;

/// The headers that go to one service alone. No message shows them.
#[derive(Clone)]
pub struct Credentials {
    pub(crate) headers: HeaderMap,
    pub(crate) secrets: Secrets,
    /// What to do if the service refuses them.
    pub(crate) remedy: String,
}

impl Credentials {
    /// No header yet.
    pub fn new(remedy: impl Into<String>) -> Self {
        Self { headers: HeaderMap::new(), secrets: Secrets::default(), remedy: remedy.into() }
    }

    /// The bearer token in an environment variable, if it is set.
    pub fn bearer(variable: &str) -> Result<Self> {
        let none = Self::new(format!("put a valid token in {variable}"));
        match token(std::env::var(variable).ok(), variable)? {
            Some(token) => none.with(AUTHORIZATION.as_str(), &format!("Bearer {token}")),
            None => Ok(none),
        }
    }

    /// The token in `variable`, or else `HF_TOKEN` if `url` is one of Hugging Face's own.
    pub fn for_endpoint(url: &str, variable: &str) -> Result<Self> {
        let (own, url) = (Self::bearer(variable)?, parsed(url)?);
        let host = format!(".{}", url.host_str().unwrap_or(""));
        let at_hugging_face = url.scheme() == "https"
            && [".huggingface.co", ".huggingface.cloud"].iter().any(|domain| host.ends_with(domain));
        if own.headers.is_empty() && at_hugging_face {
            Ok(Self { remedy: own.remedy, ..Self::bearer("HF_TOKEN")? })
        } else {
            Ok(own)
        }
    }

    /// These, and one more header.
    pub fn with(mut self, name: &str, value: &str) -> Result<Self> {
        let malformed =
            || Error::usage(format!("the header {name:?} holds characters that a header cannot; correct it"));
        let key = HeaderName::try_from(name).map_err(|cause| malformed().because(cause))?;
        self.headers
            .insert(key, HeaderValue::try_from(value.trim()).map_err(|cause| malformed().because(cause))?);
        self.secrets.add_header(name, value.trim());
        Ok(self)
    }

    /// `text` with a mask for each of their secrets.
    pub fn masked(&self, text: &str) -> String {
        self.secrets.masked(text)
    }

    /// Has the value of an environment variable masked in replies, as a part of the URL or of a header.
    pub fn conceal(&mut self, variable: &str, value: &str) {
        self.secrets.add(variable, value);
    }
}

/// The scheme, host and port of an HTTP URL, or `None` for any other text.
pub fn origin(text: &str) -> Option<String> {
    let url = Url::parse(text).ok().filter(|url| ["http", "https"].contains(&url.scheme()))?;
    Some(url.origin().ascii_serialization())
}

/// A URL without its password and query, which can be secrets.
pub fn public_url(url: &str) -> Result<String> {
    parsed(url).map(|url| format!("{}{}", url.origin().ascii_serialization(), url.path()))
}

pub(crate) fn parsed(url: &str) -> Result<Url> {
    let malformed = |why: String| Error::usage(format!("the model's URL is malformed ({why}); correct it"));
    let url = Url::parse(url.trim()).map_err(|cause| malformed(cause.to_string()).because(cause))?;
    if ["http", "https"].contains(&url.scheme()) {
        Ok(url)
    } else {
        Err(malformed("it must start with http:// or https://".into()))
    }
}
