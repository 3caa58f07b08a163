//! A service that is ready to be asked.

use std::path::{Path, PathBuf};
use std::sync::atomic::AtomicBool;

use serde_json::Value;
use truespan_core::hash::sha256_of;
use truespan_core::reader::{Query, ReadError};
use truespan_core::template::{CONTEXT, QUESTION, filled, has_place};
use truespan_core::{Error, Message, Result, message};
use truespan_net::{Call, Replied, Service, ServiceOptions};
use uuid::Uuid;

use crate::answer::{self, Said};
use crate::file::ServiceFile;
use crate::plant::Planter;
use crate::request::{CONVERSATION, Request};
use crate::table::Headers;
use crate::variables::Variables;

/// The place of the user's prompt, which can have places of its own.
const PROMPT: &str = "prompt";

/// A service as its file describes it. Threads can share it.
pub struct ServiceClient {
    path: PathBuf,
    file: ServiceFile,
    request: Request,
    service: Service,
    options: ServiceOptions,
    variables: Variables,
    /// Empty if the request has no place for one.
    prompt: String,
    takes_passage: bool,
    /// The URL without secrets, unless a variable is a part of it.
    pub server: Option<String>,
    /// Tells it from any service that could answer otherwise.
    pub distinction: String,
}

impl ServiceClient {
    /// `text` is what the file at `path` holds. Nothing is sent yet.
    pub fn new(
        path: &Path,
        text: &str,
        prompt: Option<&str>,
        variables: &Variables,
        options: ServiceOptions,
    ) -> Result<Self> {
        let open = || {
            let file = ServiceFile::parse(text)?;
            let (request, credentials) = file.request.expanded(&Headers::new(), variables)?;
            let places = request.places();
            let prompt = match prompt {
                _ if !places.contains(PROMPT) => "",
                Some(prompt) => prompt,
                None => {
                    return Err(Error::usage(message!(
                        "it has a {{prompt}}; give its text's file as "[prompt]
                    )));
                }
            };
            let has = |name: &str| places.contains(name) || has_place(prompt, name);
            if !has(QUESTION) {
                return Err(Error::usage(
                    "the request has no {question}; write that where the question belongs",
                ));
            } else if has(CONTEXT) && file.table.plant.is_some() {
                return Err(Error::usage(
                    "[plant] is for a service that searches its own documents, and this one is sent a {context}; take out one of the two",
                ));
            }
            let service = Service::new(&request.url, credentials, options.clone())?;
            let server = (!file.table.url.contains("${")).then(|| service.name().to_owned());
            let url = sha256_of(service.name().as_bytes());
            let distinction = format!("{} {} {}", &url[..8], service.query_hash(), file.sha256);
            let service = match server {
                Some(_) => service,
                None => service.called(format!("the service of {}", path.display())),
            };
            let (takes_passage, path, prompt, variables) =
                (has(CONTEXT), path.into(), prompt.into(), variables.clone());
            Ok(Self {
                path,
                file,
                request,
                service,
                options,
                variables,
                prompt,
                takes_passage,
                server,
                distinction,
            })
        };
        open().map_err(|error| error.between(format!("{}: ", path.display()), ""))
    }

    /// Whether it is sent a passage. If not, it searches documents of its own.
    pub fn takes_passage(&self) -> bool {
        self.takes_passage
    }

    /// Whether its request has a place for the prompt.
    pub fn takes_prompt(&self) -> bool {
        self.request.places().contains(PROMPT)
    }

    /// Whether its replies say which files they cite.
    pub fn gives_sources(&self) -> bool {
        self.file.sources.is_some()
    }

    /// The hash of its file.
    pub fn sha256(&self) -> &str {
        &self.file.sha256
    }

    /// The phrases by which it says that it has no answer.
    pub fn no_answer(&self) -> &[String] {
        &self.file.table.no_answer
    }

    /// What plants in its store, if its file says how.
    pub fn planter(&self) -> Result<Option<Planter>> {
        Planter::new(&self.path, &self.file.table, &self.request.url, &self.variables, &self.options)
            .map_err(|error| error.between(format!("{}: ", self.path.display()), ""))
    }

    /// What it would be sent for `query`, with no variable filled in.
    pub fn shown(&self, query: Query<'_>) -> Value {
        self.file.request.shown(|name| self.value_of(name, query))
    }

    /// Asks `query` in a new conversation. It gives up once `stop` is set.
    pub fn ask(&self, query: Query<'_>, stop: &AtomicBool) -> Result<Replied<Said>, ReadError> {
        let call = self.call(query);
        self.service.call(&call, stop, |reply| {
            let said = self.read(reply, if self.takes_passage { query.passage } else { "" })?;
            // A secret can span two pieces of a stream.
            Ok(Said { text: self.service.masked(&said.text, &call.data), ..said })
        })
    }

    /// The whole reply to `question`, whatever its shape.
    pub(crate) fn reply_to(&self, question: &str) -> Result<Replied<Vec<u8>>, ReadError> {
        let call = self.call(Query { question, passage: "" });
        self.service.call(&call, &AtomicBool::new(false), |reply| Ok(reply.to_vec()))
    }

    pub(crate) fn read(&self, reply: &[u8], passage: &str) -> Result<Said, Message> {
        answer::of(reply, passage, &self.file, &self.service)
    }

    pub(crate) fn quote(&self, reply: &[u8]) -> Message {
        self.service.quote(reply)
    }

    fn call(&self, query: Query<'_>) -> Call {
        let conversation = Uuid::new_v4().to_string();
        self.request.call(|name| {
            if name == CONVERSATION { Some(conversation.clone()) } else { self.value_of(name, query) }
        })
    }

    fn value_of(&self, place: &str, query: Query<'_>) -> Option<String> {
        match place {
            QUESTION => Some(query.question.into()),
            CONTEXT => Some(query.passage.into()),
            PROMPT => Some(filled(&self.prompt, query)),
            _ => None,
        }
    }
}
