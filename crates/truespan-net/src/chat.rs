//! A model behind OpenAI's chat completions API, or any server that follows it.

use std::sync::atomic::{AtomicBool, Ordering};

use serde_json::{Value, json};
use truespan_core::reader::ReadError;
use truespan_core::{Error, ErrorKind, Events, Result, message};

use crate::body::json_parts;
use crate::credentials::{Credentials, parsed};
use crate::service::{Replied, Service, ServiceOptions};

const ROUTE: &str = "/chat/completions";

/// One model on one server. Threads can share it.
pub struct Chat {
    /// The server.
    pub service: Service,
    model: String,
    most_tokens: Option<usize>,
    /// Reasoning models refuse `temperature`, and have another name for `max_tokens`.
    refuses_temperature: AtomicBool,
    refuses_max_tokens: AtomicBool,
    events: Events,
}

/// What a model replied.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Completion {
    /// Its words, without its reasoning. A refusal has none.
    pub text: String,
    /// Whether it ended at a limit on its length.
    pub is_cut: bool,
    /// Whether a content filter held it back. It then has no words.
    pub is_filtered: bool,
}

impl Chat {
    /// `base_url` is the one that OpenAI's clients take, which mostly ends in `/v1`. Nothing is sent yet.
    pub fn new(
        base_url: &str,
        model: &str,
        most_tokens: Option<usize>,
        credentials: Credentials,
        options: ServiceOptions,
    ) -> Result<Self> {
        let mut url = parsed(base_url)?;
        let path = match url.path().trim_end_matches('/').trim_end_matches(ROUTE) {
            "" if !url.path().contains(ROUTE) => "/v1".to_owned(),
            path => path.to_owned(),
        };
        url.set_path(&(path + ROUTE));
        Ok(Self {
            events: options.events.clone(),
            service: Service::new(url.as_str(), credentials, options)?,
            model: model.into(),
            most_tokens,
            refuses_temperature: false.into(),
            refuses_max_tokens: false.into(),
        })
    }

    /// The body that asks for a reply to `prompt`.
    pub fn request(&self, prompt: &str) -> Value {
        let mut body = json!({"model": self.model, "messages": [{"role": "user", "content": prompt}]});
        if !self.refuses_temperature.load(Ordering::Relaxed) {
            body["temperature"] = json!(0);
        }
        if let Some(most) = self.most_tokens {
            let is_renamed = self.refuses_max_tokens.load(Ordering::Relaxed);
            body[if is_renamed { "max_completion_tokens" } else { "max_tokens" }] = json!(most);
        }
        body
    }

    /// The reply to `prompt`. It gives up once `stop` is set.
    pub fn complete(&self, prompt: &str, stop: &AtomicBool) -> Result<Completion, ReadError> {
        loop {
            let body = self.request(prompt);
            let parse = |reply: &[u8]| match completion(reply) {
                Some(completion) => Ok(Some(completion)),
                None => Err(message!("gave a reply that is no chat completion"(self.service.quote(reply)))),
            };
            match self.service.post_or(&body, stop, parse, |reply| self.explain(&body, reply))? {
                Replied::Filtered => return Ok(Completion { is_filtered: true, ..Completion::default() }),
                Replied::Answer(Some(completion)) => {
                    return Ok(Completion {
                        text: self.service.masked(&completion.text, &body),
                        ..completion
                    });
                }
                Replied::Answer(None) => {}
            }
        }
    }

    /// The outcome of an error that the API defines. It is `Ok(None)` if another body should be sent.
    fn explain(&self, body: &Value, reply: &[u8]) -> Option<Result<Option<Completion>, ReadError>> {
        let reply: Value = serde_json::from_slice(reply).ok()?;
        let (error, name) = (reply.get("error").unwrap_or(&reply), self.service.name());
        let is = |code: &str| error["code"] == code || error["type"] == code;
        let message = error["message"].as_str().unwrap_or("").to_lowercase();
        let is_unsupported =
            ["unsupported", "not support", "deprecated"].iter().any(|word| message.contains(word));
        let refuses = |key: &str| {
            body.get(key).is_some() && (error["param"] == key || (is_unsupported && message.contains(key)))
        };
        let fatal = |why: String| Some(Err(ReadError::Fatal(Error::new(ErrorKind::Network, why))));
        if refuses("temperature") {
            if !self.refuses_temperature.swap(true, Ordering::Relaxed) {
                self.events
                    .note(format!("{} takes no temperature, so its replies can vary more", self.model));
            }
            Some(Ok(None))
        } else if refuses("max_tokens") && is_unsupported {
            self.refuses_max_tokens.store(true, Ordering::Relaxed);
            Some(Ok(None))
        } else if is("context_length_exceeded") || is("exceed_context_size_error") {
            let why = message!("{name} finds a prompt too long for " {self.model} "; shorten that passage");
            Some(Err(ReadError::Server { why, may_pass_later: false }))
        } else if is("insufficient_quota") {
            fatal(format!("{name} says that the key's quota is used up; add to it, and run again"))
        } else if is("model_not_found") {
            fatal(format!("{name} has no model {:?} for this key; check the name", self.model))
        } else {
            None
        }
    }
}

fn completion(reply: &[u8]) -> Option<Completion> {
    let parts = json_parts(reply);
    let key = if reply.trim_ascii_start().starts_with(b"{") { "message" } else { "delta" };
    let choices = || parts.iter().map(|part| &part["choices"][0]);
    let ends_by = |reason: &str| choices().any(|choice| choice["finish_reason"] == reason);
    let has_failed = ends_by("error") || parts.iter().any(|part| !part["error"].is_null());
    if has_failed || !choices().any(|choice| choice[key].is_object()) {
        return None;
    }
    let mut text = String::new();
    for content in choices().map(|choice| &choice[key]["content"]) {
        let pieces = content.as_array().into_iter().flatten().filter(|piece| piece["type"] == "text");
        text.extend(pieces.map(|piece| &piece["text"]).chain([content]).filter_map(Value::as_str));
    }
    Some(Completion {
        text: without_reasoning(&text).trim().into(),
        is_cut: ends_by("length"),
        is_filtered: false,
    })
}

/// A chat template can hold the opening tag, and a reply that is cut off lacks the closing one.
fn without_reasoning(text: &str) -> &str {
    let after = text.rsplit("</think>").next().unwrap_or(text);
    after.split("<think>").next().unwrap_or(after)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_reply_is_its_words_alone_in_each_form_that_servers_send() {
        let whole = |message: Value, reason| {
            json!({"choices": [{"message": message, "finish_reason": reason}]}).to_string()
        };
        let delta = |text| format!("data: {}\r\n\r\n", json!({"choices": [{"delta": {"content": text}}]}));
        for (reply, text, is_cut) in [
            (whole(json!({"content": " 9 ", "reasoning_content": "8?"}), "stop"), "9", false),
            (whole(json!({"content": "<think>8?</think>\n9"}), "stop"), "9", false),
            (whole(json!({"content": "8?</think>9"}), "length"), "9", true),
            (whole(json!({"content": "<think>8, or"}), "length"), "", true),
            (whole(json!({"content": null, "refusal": "I won't say 9."}), "stop"), "", false),
            (
                whole(
                    json!({"content": [{"type": "thinking", "text": "8"}, {"type": "text", "text": "9"}]}),
                    "stop",
                ),
                "9",
                false,
            ),
            (delta("At ") + &delta("9") + "data: [DONE]", "At 9", false),
        ] {
            assert_eq!(
                completion(reply.as_bytes()),
                Some(Completion { text: text.into(), is_cut, is_filtered: false }),
                "{reply}"
            );
        }
        for reply in ["<html>".into(), "{}".into(), delta("At") + "data: {\"error\": \"out of memory\"}"] {
            assert_eq!(completion(reply.as_bytes()), None, "{reply}");
        }
    }
}
