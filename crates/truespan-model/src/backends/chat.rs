//! `openai:NAME`: a chat model that is asked through a prompt.

use std::sync::Arc;

use serde_json::Value;
use truespan_core::hash::sha256_of;
use truespan_core::reader::{Abilities, Outcome, Query, Reader, Reading};
use truespan_core::template::{filled, missing_place};
use truespan_core::{Error, Result};
use truespan_net::Chat;

use crate::backend::{Backend, Description};
use crate::chat_name::ChatName;
use crate::chat_server::connect;
use crate::options::{Abstain, ModelOptions};
use crate::remote::{Requests, read_text, reading_of};

const TASK: &str = "Answer the question from the passage, in a few words.";
const LEAVE_TO_ABSTAIN: &str = " If the passage does not say, reply NO ANSWER.";
const PLACES: &str = "\n\nPassage: {context}\n\nQuestion: {question}";

struct ChatModel {
    name: String,
    chat: Chat,
    prompt: String,
    description: Description,
    options: ModelOptions,
    requests: Requests,
}

pub(super) fn open(name: &str, options: &ModelOptions) -> Result<Option<Arc<dyn Backend>>> {
    let Some(parsed) = ChatName::parse(name) else { return Ok(None) };
    let (chat, prompt) = (connect(parsed, options)?, prompt(options)?);
    let prompt_sha256 = sha256_of(prompt.as_bytes());
    let (server, query) = (chat.service.name(), chat.service.query_hash());
    let description = Description {
        id: parsed.public()?,
        distinction: format!(
            "{server} {query} {prompt_sha256} {:?} {:?}",
            options.max_reply_tokens, options.no_answer
        ),
        server: Some(server.into()),
        prompt_sha256: Some(prompt_sha256),
        files: options.prompt.iter().cloned().collect(),
        workers: options.concurrency,
        ..Description::default()
    };
    let requests = Requests::new(options)?;
    Ok(Some(Arc::new(ChatModel {
        name: name.into(),
        chat,
        prompt,
        description,
        options: options.clone(),
        requests,
    })))
}

fn prompt(options: &ModelOptions) -> Result<String> {
    let Some(file) = &options.prompt else {
        return Ok(
            [TASK, if options.abstain == Abstain::Never { "" } else { LEAVE_TO_ABSTAIN }, PLACES].concat()
        );
    };
    let prompt = read_text(file)?.replace("\r\n", "\n").trim().to_owned();
    match missing_place(&prompt) {
        Some(place) => Err(Error::usage(format!(
            "{} has no {place}; write that where it belongs in the prompt",
            file.display()
        ))),
        None => Ok(prompt),
    }
}

impl Backend for ChatModel {
    fn description(&self) -> &Description {
        &self.description
    }

    fn adjusted(&self, options: &ModelOptions) -> Result<Arc<dyn Backend>> {
        open(&self.name, options)?.ok_or_else(|| Error::usage("this is no chat model"))
    }

    fn requests(&self) -> Option<&Requests> {
        Some(&self.requests)
    }

    fn request(&self, query: Query<'_>) -> Option<Value> {
        Some(self.chat.request(&filled(&self.prompt, query)))
    }
}

impl Reader for ChatModel {
    fn read(&self, queries: &[Query<'_>], _top_k: usize) -> Vec<Outcome> {
        self.requests.read(queries, |query| {
            let reply = self.chat.complete(&filled(&self.prompt, query), &self.options.stop)?;
            let reading = reading_of(&reply.text, query.passage, self.options.no_answer.iter())?;
            Ok(Reading { text_cut: reply.is_cut, text_filtered: reply.is_filtered, ..reading })
        })
    }

    fn abilities(&self) -> Abilities {
        Abilities { free_text: true, ..Abilities::default() }
    }
}
