//! `openai:NAME`: a chat model that is asked through a prompt.

use std::sync::Arc;

use serde_json::Value;
use truespan_core::hash::sha256_of;
use truespan_core::reader::{Abilities, Outcome, Query, Reader, Reading};
use truespan_core::template::{CONTEXT, QUESTION, filled, has_place};
use truespan_core::{Error, Result, message};
use truespan_net::Chat;

use crate::backend::{Backend, Description};
use crate::chat_name::ChatName;
use crate::chat_server::connect;
use crate::options::{Abstain, ModelOptions};
use crate::remote::{Requests, read_prompt, reading_of};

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
    let (mut chat, prompt) = (connect(parsed, options)?, prompt(options)?);
    chat.system = options.system_prompt.as_deref().map(read_prompt).transpose()?;
    let prompt_sha256 =
        sha256_of(Vec::from_iter(chat.system.iter().chain([&prompt]).cloned()).join("\0").as_bytes());
    let (server, query) = (chat.service.name(), chat.service.query_hash());
    let description = Description {
        id: parsed.public()?,
        distinction: format!(
            "{server} {query} {prompt_sha256} {:?} {:?}",
            options.max_reply_tokens, options.no_answer
        ),
        server: Some(server.into()),
        prompt_sha256: Some(prompt_sha256),
        prompt: options.prompt.clone(),
        files: options.prompt.iter().chain(&options.system_prompt).cloned().collect(),
        workers: options.concurrency,
        ..Description::default()
    };
    let requests = Requests::new(options)?.needing_a_passage(!options.question_only);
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
    let leave_to_abstain = if options.abstain == Abstain::Never { "" } else { LEAVE_TO_ABSTAIN };
    let (file, prompt) = match &options.prompt {
        Some(file) => (file.display(), read_prompt(file)?),
        None if options.question_only => return Ok(format!("{{{QUESTION}}}")),
        None => return Ok([TASK, leave_to_abstain, PLACES].concat()),
    };
    Err(Error::usage(
        match (has_place(&prompt, QUESTION), has_place(&prompt, CONTEXT), options.question_only) {
            (false, ..) => message!("{file} has no {{question}}; write that where it belongs in the prompt"),
            (_, false, false) => message!(
                "{file} has no {{context}}; write that where it belongs in the prompt or, if the model searches for itself, give "
                    [question_only]
            ),
            (_, true, true) => {
                message!("{file} has a {{context}}, and " [question_only] " sends none; take out one of the two")
            }
            _ => return Ok(prompt),
        },
    ))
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
        Abilities { free_text: true, own_documents: self.options.question_only, ..Abilities::default() }
    }
}
