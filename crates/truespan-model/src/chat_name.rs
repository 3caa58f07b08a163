//! `openai:NAME`, or `openai:NAME@URL` for a server of its own.

use std::net::Ipv4Addr;

use truespan_core::{Error, Result};

const PREFIX: &str = "openai:";

#[derive(Clone, Copy)]
pub(crate) struct ChatName<'a> {
    pub model: &'a str,
    pub base_url: Option<&'a str>,
}

impl<'a> ChatName<'a> {
    pub fn parse(name: &'a str) -> Option<Self> {
        let (_, rest) =
            name.split_at_checked(PREFIX.len()).filter(|(start, _)| start.eq_ignore_ascii_case(PREFIX))?;
        // A model's own name can hold an @ too.
        let lower = rest.to_ascii_lowercase();
        let at = ["@http://", "@https://"].iter().filter_map(|start| lower.find(start)).min();
        Some(Self { model: rest[..at.unwrap_or(rest.len())].trim(), base_url: at.map(|at| &rest[at + 1..]) })
    }

    /// Fails if the name is empty, or ends in a mistyped URL. Taken as a part of the name, that would
    /// send the passages to another server than the one that was meant.
    pub fn check(self) -> Result<()> {
        if self.model.is_empty() {
            return Err(Error::usage("name the chat model as its server does, as in openai:gpt-4o-mini"));
        }
        for (at, _) in self.model.match_indices('@') {
            if self.base_url.is_none() && is_meant_as_address(self.model[at + 1..].trim()) {
                // The rest is not repeated, because it can hold a password.
                let start = self.model.split('@').next().unwrap_or("");
                return Err(Error::usage(format!(
                    "the server after {PREFIX}{start}@ is no URL; start it with http:// or https://, as in {PREFIX}NAME@http://localhost:8000/v1"
                )));
            }
        }
        Ok(())
    }

    /// The name for reports, without the secrets of its URL.
    pub fn public(self) -> Result<String> {
        let url = self.base_url.map(truespan_net::public_url).transpose()?;
        Ok(format!("{PREFIX}{}{}", self.model, url.map(|url| format!("@{url}")).unwrap_or_default()))
    }
}

/// Whether the text after an `@` has a scheme, a host or a port. In a model's own name it is a version
/// or an owner, as in `claude@20240620` and `@cf/meta/llama`.
fn is_meant_as_address(text: &str) -> bool {
    let text = text.to_ascii_lowercase();
    let (authority, path) = text.split_once('/').unwrap_or((&text, ""));
    let (host, port) = authority.rsplit_once(':').unwrap_or((authority, ""));
    let has_scheme = authority.ends_with(':') || text.contains("//") || text.starts_with("http");
    let has_port = port.len() > 1 && port.bytes().all(|byte| byte.is_ascii_digit());
    let is_domain = host
        .rsplit_once('.')
        .is_some_and(|(_, last)| last.len() > 1 && last.chars().all(char::is_alphabetic));
    // An empty host is what an unset shell variable leaves.
    let is_host = host.is_empty()
        || host == "localhost"
        || host.starts_with('[')
        || host.parse::<Ipv4Addr>().is_ok()
        || is_domain;
    has_scheme || has_port || is_host || path.trim_end_matches('/') == "v1"
}
