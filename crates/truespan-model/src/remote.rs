//! What the models behind HTTP share: requests side by side, and a chat model's server and key.

use std::path::Path;
use std::sync::OnceLock;

use rayon::prelude::*;
use truespan_core::reader::{Outcome, Query, ReadError, Reading};
use truespan_core::span::uncut_matches;
use truespan_core::{Error, Result};
use truespan_data::formats::{LoadOptions, Source};
use truespan_net::{Chat, Credentials, origin};

use crate::chat_name::ChatName;
use crate::options::ModelOptions;

const OPENAI: &str = "https://api.openai.com/v1";
const BASE_URL: &str = "OPENAI_BASE_URL";
const KEY: &str = "OPENAI_API_KEY";
/// What only the keys that OpenAI issues have. The last is "OpenAI" in Base64.
const OPENAI_KEY_MARKS: [&str; 4] = ["sk-proj-", "sk-svcacct-", "sk-admin-", "T3BlbkFJ"];

/// Its threads bound the open requests.
pub(crate) struct Requests(rayon::ThreadPool);

impl Requests {
    pub fn new(options: &ModelOptions) -> Result<Self> {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(options.concurrency).build();
        pool.map(Self).map_err(|cause| Error::system("cannot start threads for requests", cause))
    }

    /// After a fatal error, nothing more is sent. A blank passage needs no request.
    pub fn read(&self, queries: &[Query<'_>], send: impl Fn(Query<'_>) -> Outcome + Sync) -> Vec<Outcome> {
        let fatal: OnceLock<ReadError> = OnceLock::new();
        let read = |&query: &Query<'_>| match fatal.get() {
            Some(error) => Err(error.clone()),
            None if query.passage.trim().is_empty() => Ok(Reading::default()),
            None => match send(query) {
                Err(error @ ReadError::Fatal(_)) => Err(fatal.get_or_init(|| error).clone()),
                outcome => outcome,
            },
        };
        self.0.install(|| queries.par_iter().with_max_len(1).map(read).collect())
    }
}

/// A reply as a reading. It is no answer if it holds one of the user's phrases for that.
pub(crate) fn reading_of<'a>(
    reply: &str,
    passage: &str,
    mut no_answer: impl Iterator<Item = &'a String>,
) -> Reading {
    let lower = reply.to_lowercase();
    let declines = no_answer.any(|phrase| {
        !phrase.trim().is_empty() && uncut_matches(&lower, &phrase.trim().to_lowercase()).next().is_some()
    });
    Reading::of_text(passage, if declines { "" } else { reply })
}

/// A prompt or a service's description.
pub(crate) fn read_text(path: &Path) -> Result<String> {
    let options = LoadOptions::default();
    Ok(Source::open(path, &options.limits)?.passage(&options)?)
}

pub(crate) fn connect(name: ChatName<'_>, options: &ModelOptions) -> Result<Chat> {
    if name.model.is_empty() {
        return Err(Error::usage("name the chat model as its server does, as in openai:gpt-4o-mini"));
    }
    let paired = std::env::var(BASE_URL).ok().filter(|url| !url.trim().is_empty());
    let shared = options.base_url.as_deref().or(paired.as_deref()).unwrap_or(OPENAI);
    let base_url = name.base_url.unwrap_or(shared);
    let is_openai_key =
        std::env::var(KEY).is_ok_and(|key| OPENAI_KEY_MARKS.iter().any(|mark| key.contains(mark)));
    let key_is_for = paired.as_deref().unwrap_or(if is_openai_key { OPENAI } else { shared });
    let credentials = if origin(base_url) == origin(key_is_for) {
        Credentials::bearer(KEY)?
    } else if name.base_url.is_some() {
        Credentials::bearer(&options.token_variable)?
    } else {
        Credentials::new(format!(
            "{KEY} is for another server, and was not sent; set {BASE_URL} to this one, and {KEY} to its key"
        ))
    };
    Chat::new(base_url, name.model, options.max_reply_tokens, credentials, options.service())
}
