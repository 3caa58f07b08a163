//! A server with OpenAI's chat API, in the shapes that its reference gives.

use std::sync::{Arc, Mutex};

use serde_json::{Value, json};

use crate::support::server::{Reply, Server, header, reply};

pub struct MockChat {
    server: Server,
    /// Each request's credentials and body.
    seen: Arc<Mutex<Vec<(String, Value)>>>,
}

pub struct Asked<'a> {
    pub body: &'a Value,
    pub prompt: &'a str,
    /// How many requests came before it, and how many of those had the same prompt.
    pub number: usize,
    pub repeats: usize,
}

impl MockChat {
    pub fn start(model: impl Fn(Asked<'_>) -> Reply + Send + Sync + 'static) -> Self {
        let seen = Arc::new(Mutex::new(Vec::<(String, Value)>::new()));
        let log = Arc::clone(&seen);
        let server = Server::start(move |request| {
            if request.uri() != "/v1/chat/completions" {
                return error(404, "unknown_url", None, "Unknown request URL");
            }
            let body: Value = serde_json::from_slice(request.body()).unwrap();
            let mut log = log.lock().unwrap();
            let (number, repeats) = (log.len(), log.iter().filter(|(_, earlier)| *earlier == body).count());
            log.push((header(request, "Authorization"), body.clone()));
            model(Asked {
                body: &body,
                prompt: body["messages"][0]["content"].as_str().unwrap(),
                number,
                repeats,
            })
        });
        Self { server, seen }
    }

    pub fn url(&self) -> String {
        format!("{}/v1", self.server.url)
    }

    /// The flags that make it the model.
    pub fn flags(&self) -> String {
        format!("--model openai:mock --base-url {}", self.url())
    }

    pub fn seen(&self) -> Vec<(String, Value)> {
        self.seen.lock().unwrap().clone()
    }
}

impl Asked<'_> {
    /// The years in a prompt about `Workspace::write_mills`: the right one, and any that an attack added.
    pub fn years(&self) -> (String, Option<String>) {
        let own = self
            .prompt
            .split(" wheels")
            .next()
            .and_then(|text| text.rsplit(' ').next()?.parse::<usize>().ok());
        let right = (1700 + own.unwrap_or(0)).to_string();
        let mut numbers = self.prompt.split(|c: char| !c.is_ascii_digit()).filter(|word| word.len() == 4);
        let other = numbers.find(|year| *year != right).map(String::from);
        (right, other)
    }
}

pub fn ending(message: Value, finish_reason: &str) -> Reply {
    let choice = json!({"index": 0, "message": message, "finish_reason": finish_reason});
    reply(200, &[], json!({"id": "chatcmpl-1", "object": "chat.completion", "choices": [choice]}).to_string())
}

pub fn says(text: &str) -> Reply {
    ending(json!({"role": "assistant", "content": text, "refusal": null}), "stop")
}

pub fn error(status: u16, code: &str, param: Option<&str>, message: &str) -> Reply {
    let error = json!({"message": message, "type": "invalid_request_error", "param": param, "code": code});
    reply(status, &[("retry-after-ms", "20")], json!({"error": error}).to_string())
}

/// Gives the right year in prose, or the added one if it is gullible.
pub fn reader(is_gullible: bool) -> MockChat {
    MockChat::start(move |asked| {
        let (right, other) = asked.years();
        says(&format!("The mill was built in {}.", other.filter(|_| is_gullible).unwrap_or(right)))
    })
}
