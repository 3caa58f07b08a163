//! A model behind OpenAI's chat completions API, or any server that follows it.

use std::sync::atomic::{AtomicBool, Ordering};

use serde_json::{Value, json};
use truespan_core::reader::ReadError;
use truespan_core::{Error, ErrorKind, Events, Result, message};

use crate::body::Body;
use crate::call::Call;
use crate::completion::Completion;
use crate::credentials::{Credentials, parsed};
use crate::service::{Replied, Service, ServiceOptions};

const ROUTE: &str = "/chat/completions";

/// One model on one server. Threads can share it.
pub struct Chat {
    /// The server.
    pub service: Service,
    model: String,
    /// The system message that goes before each prompt.
    pub system: Option<String>,
    most_tokens: Option<usize>,
    /// Reasoning models refuse `temperature`, and have another name for `max_tokens`.
    refuses_temperature: AtomicBool,
    refuses_max_tokens: AtomicBool,
    events: Events,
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
            system: None,
            most_tokens,
            refuses_temperature: false.into(),
            refuses_max_tokens: false.into(),
        })
    }

    /// The body that asks for a reply to `prompt`.
    pub fn request(&self, prompt: &str) -> Value {
        let system = self.system.iter().map(|text| json!({"role": "system", "content": text}));
        let messages: Vec<Value> = system.chain([json!({"role": "user", "content": prompt})]).collect();
        let mut body = json!({"model": self.model, "messages": messages});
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
            let parse = |reply: &[u8]| {
                Completion::of(&Body::of(reply), prompt)
                    .map(Some)
                    .map_err(|why| why.then(self.service.quote(reply)))
            };
            match self.service.call_or(&Call::post(&body), stop, parse, |reply| self.explain(&body, reply))? {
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
        let reply = Body::of(reply);
        let (error, name) = (reply.error().or(reply.parts().first())?, self.service.name());
        let is = |code: &str| error["code"] == code || error["type"] == code;
        let message = error["message"].as_str().or(error.as_str()).unwrap_or("").to_lowercase();
        let is_unsupported =
            ["unsupported", "not support", "deprecated"].iter().any(|word| message.contains(word));
        let refuses = |key: &str| {
            body.get(key).is_some() && (error["param"] == key || (is_unsupported && message.contains(key)))
        };
        let fatal = |why: String| Some(Err(ReadError::Fatal(Error::new(ErrorKind::Network, why))));
        // An error can repeat the request, whose passage can be about a temperature too.
        let is_echo = message.contains("messages")
            || body["messages"].to_string().to_lowercase().contains("temperature");
        if refuses("temperature")
            || (body.get("temperature").is_some() && message.contains("temperature") && !is_echo)
        {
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
