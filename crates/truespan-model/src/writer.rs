//! A chat model that writes test data. Its replies are stored, so that each is paid for once and stays the same.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use serde_json::{Value, json};
use truespan_core::reader::{Outcome, Query, ReadError, Reading};
use truespan_core::text::counted;
use truespan_core::{Error, Events, Result, message};
use truespan_judge::said::without_reasoning;
use truespan_net::Chat;

use crate::chat_name::ChatName;
use crate::chat_server::connect;
use crate::journal::file::{JournalFile, Key, key};
use crate::options::ModelOptions;
use crate::remote::Requests;

/// What a chat model is asked for, in the words of its option, its progress bar and its key.
#[derive(Clone, Copy)]
pub(crate) struct Task {
    pub name: &'static str,
    pub activity: &'static str,
    pub token_variable: &'static str,
}

const WRITING: Task = Task { name: "writer", activity: "writing", token_variable: "TRUESPAN_WRITER_TOKEN" };
/// Requests for each thread between two steps of the progress bar.
const BATCH: usize = 4;

/// A chat model that writes near misses or questions.
pub struct Writer {
    task: Task,
    id: String,
    /// Its name without its server, under which its replies are filed.
    model: String,
    chat: Chat,
    requests: Requests,
    options: ModelOptions,
    /// Its replies by their prompts, for a job that has no folder to store them in.
    said: Mutex<HashMap<String, String>>,
}

/// Where a [`Writer`]'s replies are kept.
#[derive(Clone, Debug, Default)]
#[doc(hidden)]
pub struct Store {
    /// The file that gets every reply of this job.
    pub file: Option<PathBuf>,
    /// Files of earlier jobs, which are only read.
    pub earlier: Vec<PathBuf>,
}

impl Store {
    /// The store of a job that writes `out`: `near.written.jsonl` for `near.json`.
    pub fn beside(out: &Path) -> Self {
        let is_stream = out.starts_with("/dev") || out.metadata().is_ok_and(|kind| !kind.is_file());
        Self { file: (!is_stream).then(|| out.with_extension("written.jsonl")), earlier: Vec::new() }
    }
}

impl Writer {
    /// Takes `openai:NAME` or `openai:NAME@URL`, and sends nothing yet.
    pub fn open(name: &str, options: &ModelOptions) -> Result<Self> {
        Self::for_task(WRITING, name, options)
    }

    pub(crate) fn for_task(task: Task, name: &str, options: &ModelOptions) -> Result<Self> {
        let parsed = ChatName::parse(name).ok_or_else(|| {
            Error::usage(format!("the {} must be a chat model; give it as openai:NAME", task.name))
        })?;
        let options = ModelOptions { token_variable: task.token_variable.into(), ..options.checked()? };
        let (chat, requests) = (connect(parsed, &options)?, Requests::new(&options)?);
        Ok(Self {
            task,
            id: parsed.public()?,
            model: parsed.model.into(),
            chat,
            requests,
            options,
            said: Mutex::default(),
        })
    }

    /// Its name in reports.
    pub fn id(&self) -> &str {
        &self.id
    }
}

#[doc(hidden)]
impl Writer {
    /// Its name without its server.
    pub fn model(&self) -> &str {
        &self.model
    }

    pub fn request(&self, prompt: &str) -> Value {
        self.chat.request(prompt)
    }

    /// The stored reply to each prompt that has one.
    pub fn recall(&self, prompts: &[String], store: &Store) -> Vec<Option<String>> {
        let files = store.earlier.iter().rev().chain(&store.file);
        // An earlier job's reply comes last and so wins: the two jobs are to be compared.
        let known: HashMap<Key, Reading> =
            files.rev().flat_map(|file| JournalFile::read(file, &header())).filter_map(if_read).collect();
        let said = self.said.lock().unwrap_or_else(PoisonError::into_inner);
        let stored = |prompt: &str| known.get(&key(&self.filed_as(prompt)))?.text.clone();
        prompts.iter().map(|prompt| stored(prompt).or_else(|| said.get(prompt).cloned())).collect()
    }

    /// The reply to each prompt. One that is cut off is empty, and is not stored.
    pub fn write(&self, prompts: &[String], store: &Store, events: &Events) -> Result<Vec<String>> {
        // On Windows, the file cannot be read while it is locked.
        let mut replies = self.recall(prompts, store);
        let opened = store.file.clone().map(|path| JournalFile::open(path, &header(), events)).transpose()?;
        let (file, own) = opened.unzip();
        let own: HashMap<Key, Reading> = own.into_iter().flatten().filter_map(if_read).collect();
        let reading = |text: String| Reading { text: Some(text), ..Reading::default() };
        for (prompt, reply) in prompts.iter().zip(&replies) {
            let query = self.filed_as(prompt);
            if let Some((file, reply)) = file.as_ref().zip(reply.as_ref())
                && own.get(&key(&query)).and_then(|own| own.text.as_ref()) != Some(reply)
            {
                file.append([(key(&query), &Ok(reading(reply.clone())))])?;
            }
        }
        let open: Vec<usize> = (0..prompts.len()).filter(|&at| replies[at].is_none()).collect();
        let (task, mut failures, mut cut) = (events.task(self.task.activity, open.len()), Vec::new(), 0);
        for batch in open.chunks(BATCH * self.options.concurrency) {
            let queries: Vec<_> = batch.iter().map(|&at| self.filed_as(&prompts[at])).collect();
            let outcomes = self.requests.read(&queries, |query| {
                let outcome = match self.chat.complete(query.passage, &self.options.stop) {
                    Ok(reply) if reply.is_cut => Err(ReadError::Unusable(String::new())),
                    Ok(reply) => Ok(reading(without_reasoning(&reply.text).unwrap_or_default())),
                    Err(error) => Err(error),
                };
                // Each reply is paid for, so it is stored at once.
                let stored = file.as_ref().map_or(Ok(()), |file| file.append([(key(&query), &outcome)]));
                stored.map_err(ReadError::Fatal).and(outcome)
            });
            for (&at, outcome) in batch.iter().zip(outcomes) {
                match outcome {
                    Ok(reading) => {
                        let mut said = self.said.lock().unwrap_or_else(PoisonError::into_inner);
                        said.extend(reading.text.clone().map(|text| (prompts[at].clone(), text)));
                        replies[at] = reading.text;
                    }
                    Err(ReadError::Unusable(_)) => cut += 1,
                    Err(error @ ReadError::Server { .. }) => failures.push(error),
                    Err(fatal) => return Err(fatal.into()),
                }
            }
            task.advance(batch.len());
        }
        if cut > 0 {
            events.warn(message!("{cut} of the " {self.task.name} "'s replies ended at a limit on their length, and are left out; raise " [max_reply_tokens] ", or the server's limit"));
        }
        // Going on without them would give another result than the next run.
        match failures.pop() {
            Some(failure) => Err(Error::from(failure).between(
                format!(
                    "{} to the {} failed; for one, ",
                    counted(failures.len() + 1, "request"),
                    self.task.name
                ),
                "",
            )),
            None => Ok(replies.into_iter().map(Option::unwrap_or_default).collect()),
        }
    }

    fn filed_as<'a>(&'a self, prompt: &'a str) -> Query<'a> {
        Query { question: &self.model, passage: prompt }
    }
}

fn if_read((key, outcome): (Key, Outcome)) -> Option<(Key, Reading)> {
    Some((key, outcome.ok()?))
}

/// It never changes, so no stored reply is ever thrown away.
fn header() -> Value {
    json!({"version": 1, "model": "writers"})
}
