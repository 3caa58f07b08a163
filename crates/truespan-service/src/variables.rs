//! `${NAME}` in a service's file, which keeps keys out of it.

use indexmap::IndexMap;
use truespan_core::template::{CONTEXT, QUESTION};
use truespan_core::{Error, Result};
use truespan_net::Credentials;

/// The environment, and any values that stand in for it.
#[derive(Clone, Default)]
pub struct Variables(pub(crate) IndexMap<String, String>);

impl Variables {
    /// `text` with each `${NAME}` filled in. Any other `$` stays, as in a URL's `$filter`.
    /// `credentials` learns each value, so that no reply can repeat it.
    pub(crate) fn expand(&self, text: &str, credentials: &mut Credentials) -> Result<String> {
        let mut parts = text.split("${");
        let mut whole = String::from(parts.next().unwrap_or(""));
        for part in parts {
            let (name, rest) =
                part.split_once('}').ok_or_else(|| Error::usage("a ${ is not closed; write ${NAME}"))?;
            if [QUESTION, CONTEXT].contains(&name) {
                // It is a dollar sign before a place.
                whole.extend(["${", part]);
                continue;
            }
            let value = self.0.get(name).cloned().or_else(|| std::env::var(name).ok());
            let value = value.filter(|value| !value.trim().is_empty());
            let value =
                value.ok_or_else(|| Error::usage(format!("the environment has no {name}; set it")))?;
            credentials.conceal(name, value.trim());
            whole.extend([value.trim(), rest]);
        }
        Ok(whole)
    }
}
