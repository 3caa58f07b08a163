//! Every reading of an audit, in memory and appended to a file, so that none is computed twice.
//!
//! A reading is filed under its question and passage, so changed data cannot take a stale one. The
//! first line names the model and its settings; a file that names others is started afresh.

use std::collections::{HashMap, HashSet};
use std::fs::File;
use std::io::{self, BufRead, BufReader, Write};
use std::path::PathBuf;
use std::sync::{Mutex, MutexGuard, PoisonError};

use indexmap::IndexSet;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};
use truespan_attack::guard;
use truespan_core::random::digest;
use truespan_core::reader::{Outcome, Query, ReadError, Reader, Reading};

use super::ModelRecord;
use crate::model::read_all;
use crate::status::counted;
use crate::{Error, ErrorKind, Model, Result};

/// Raised whenever the lines change, or the same model and settings would give other readings.
const VERSION: u32 = 1;

type Key = [u8; 32];

#[derive(Serialize, Deserialize)]
struct Line {
    query: String,
    reading: Reading,
}

pub(crate) struct Journal<'a> {
    pub model: &'a Model,
    record: ModelRecord,
    file: Option<(PathBuf, File)>,
    /// A failed request is remembered for this run alone.
    known: Mutex<HashMap<Key, Outcome>>,
    /// What an earlier run had answered.
    recovered: HashSet<Key>,
}

fn key(query: &Query<'_>) -> Key {
    digest(&[query.question, query.passage])
}

impl<'a> Journal<'a> {
    pub fn open(model: &'a Model, path: Option<PathBuf>) -> Result<Self> {
        let mut journal = Self {
            model,
            record: record(model)?,
            file: None,
            known: Mutex::default(),
            recovered: HashSet::new(),
        };
        let Some(path) = path else { return Ok(journal) };
        let unwritable = |cause| Error::writing(&path, cause);
        let file = File::options().read(true).append(true).create(true).open(&path).map_err(unwritable)?;
        if matches!(file.try_lock(), Err(std::fs::TryLockError::WouldBlock)) {
            return Err(Error::usage(format!(
                "another audit is using {}; give each its own --out",
                path.display()
            )));
        }
        if !journal.recover(&file, &path.display().to_string()).map_err(unwritable)? {
            return Err(Error::usage(format!(
                "{} is not an audit's own file, and would be overwritten; move it, or choose another --out",
                path.display()
            )));
        }
        let recovered = journal.known().keys().copied().collect();
        journal.recovered = recovered;
        journal.file = Some((path, file));
        Ok(journal)
    }

    pub fn record(&self) -> &ModelRecord {
        &self.record
    }

    /// Reads each of `queries` that has no reading yet.
    pub fn fill<'q>(&self, queries: impl Iterator<Item = Query<'q>>) -> Result<()> {
        let mut seen = HashSet::new();
        let unread: Vec<_> = queries.filter(|query| seen.insert(key(query)) && !self.holds(query)).collect();
        if let resumed @ 1.. = seen.intersection(&self.recovered).count() {
            self.model
                .status()
                .note(format!("resuming: {resumed} of {} rows already have an answer", seen.len()));
        }
        read_all(self, &unread, 1, self.model, |_, _| Ok(()))
    }

    /// A warning, if any request failed.
    pub fn failures(&self) -> Option<String> {
        let known = self.known();
        let errors = || known.values().filter_map(|outcome| outcome.as_ref().err());
        let example = errors().map(ToString::to_string).min()?;
        let requests = counted(errors().count(), "request");
        Some(format!(
            "{requests} failed, and a question with a failed row is left out of the scores; run again to retry. For one, {example}"
        ))
    }

    /// What a reader should know about an endpoint's answers.
    pub fn doubts(&self) -> Vec<String> {
        let mut doubts = Vec::from_iter(self.failures());
        let id = &self.record.id;
        let spanless = |reading: &&Reading| reading.candidates.is_empty() && reading.null.is_some();
        if let count @ 1.. = self.known().values().flatten().filter(spanless).count()
            && self.is_endpoint()
        {
            doubts.push(format!(
                "{id} gave only \"no answer\" for {}, so the forced scores are too low; --abstain never asks it for a span",
                counted(count, "row")
            ));
        }
        if let Some((path, _)) =
            self.file.as_ref().filter(|_| self.is_endpoint() && !self.recovered.is_empty())
        {
            doubts.push(format!(
                "{} of {id} came from an earlier, unfinished audit; if its model has changed since, delete {} and run again",
                counted(self.recovered.len(), "answer"),
                path.display()
            ));
        }
        doubts
    }

    fn is_endpoint(&self) -> bool {
        self.record.revision.is_none()
    }

    /// What stands behind a URL can change, so an endpoint's answers last only until an audit is complete.
    /// A function that failed on a row is corrected before the next audit, not retried.
    pub fn close(self) {
        let is_complete = self.failures().is_none() || self.model.is_function();
        if let Some((path, _)) = self.file.as_ref().filter(|_| self.is_endpoint() && is_complete) {
            let _ = std::fs::remove_file(path);
        }
    }

    fn known(&self) -> MutexGuard<'_, HashMap<Key, Outcome>> {
        self.known.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// A damaged file could hold spans that do not fit the passage.
    fn holds(&self, query: &Query<'_>) -> bool {
        let fits = |reading: &Reading| {
            reading
                .candidates
                .iter()
                .chain(&reading.rivals)
                .all(|c| query.passage.get(c.span.range()).is_some())
        };
        self.known().get(&key(query)).is_some_and(|outcome| outcome.as_ref().map_or(true, fits))
    }

    /// Abstention and the guard act after a local reading, so they can change without a new pass.
    fn header(&self) -> Value {
        let ModelRecord {
            id,
            revision,
            dtype,
            abstain,
            max_seq_len,
            doc_stride,
            max_question_len,
            max_answer_len,
            decoder_iterations,
            align_to_words,
            ..
        } = &self.record;
        let identity = revision
            .clone()
            .unwrap_or_else(|| format!("{id} {} abstain={abstain}", self.model.address_hash()));
        let mut header = json!({
            "version": VERSION, "model": identity, "dtype": dtype, "max_seq_len": max_seq_len, "doc_stride": doc_stride,
            "max_question_len": max_question_len, "max_answer_len": max_answer_len,
        });
        if let Some(iterations) = decoder_iterations {
            header["decoder_iterations"] = json!(iterations);
        }
        if *align_to_words {
            header["align_to_words"] = json!(true);
        }
        header
    }

    /// Takes the whole lines of an earlier run, and cuts off whatever follows them. Gives false, and
    /// changes nothing, if the file is not a journal.
    fn recover(&self, mut file: &File, name: &str) -> io::Result<bool> {
        let header = self.header();
        let (mut reader, mut line, mut sound) = (BufReader::new(file), Vec::new(), 0);
        while reader.read_until(b'\n', &mut line)? > 0 {
            if sound == 0 {
                let found: Value = serde_json::from_slice(&line).unwrap_or_default();
                if !(found["version"].is_u64() && found["model"].is_string() && line.ends_with(b"\n")) {
                    return Ok(false);
                }
                let names = [&header, &found].into_iter().filter_map(Value::as_object).flat_map(Map::keys);
                let changed: IndexSet<_> =
                    names.filter(|&name| found[name] != header[name]).cloned().collect();
                if !changed.is_empty() {
                    self.model.status().note(format!(
                        "starting afresh: the answers in {name} differ in {}",
                        Vec::from_iter(changed).join(", ")
                    ));
                    break;
                }
            } else {
                let (mut key, Ok(Line { query, reading })) = (Key::default(), serde_json::from_slice(&line))
                else {
                    break;
                };
                if hex::decode_to_slice(query, &mut key).is_err() || !line.ends_with(b"\n") {
                    break;
                }
                self.known().insert(key, Ok(reading));
            }
            sound += std::mem::take(&mut line).len() as u64;
        }
        file.set_len(sound)?;
        if sound == 0 {
            file.write_all(format!("{header}\n").as_bytes())?;
        }
        Ok(true)
    }

    fn append(&self, queries: &[Query<'_>], outcomes: &[Outcome]) -> Result<(), ReadError> {
        let Some((path, mut file)) = self.file.as_ref().map(|(path, file)| (path, file)) else {
            return Ok(());
        };
        let mut lines = Vec::new();
        let mut write = || {
            for (query, reading) in queries
                .iter()
                .zip(outcomes)
                .filter_map(|(query, outcome)| Some((query, outcome.clone().ok()?)))
            {
                serde_json::to_writer(&mut lines, &Line { query: hex::encode(key(query)), reading })?;
                lines.push(b'\n');
            }
            file.write_all(&lines)
        };
        write().map_err(|cause| ReadError::Storage(Error::writing(path, cause).to_string()))
    }
}

impl Reader for Journal<'_> {
    /// Keeps as many spans as the guard and the word search look at, and gives no more.
    fn read(&self, queries: &[Query<'_>], top_k: usize) -> Vec<Outcome> {
        let unread: Vec<Query<'_>> = queries.iter().filter(|query| !self.holds(query)).copied().collect();
        if !unread.is_empty() {
            let outcomes = self.model.raw().read(&unread, guard::RERANKED);
            if let Err(error) = self.append(&unread, &outcomes) {
                return vec![Err(error); queries.len()];
            }
            self.known().extend(unread.iter().map(key).zip(outcomes));
        }
        let known = self.known();
        let recall = |query| {
            let reading = known[&key(query)].as_ref().map_err(Clone::clone)?;
            let candidates = reading.candidates.iter().take(top_k).copied().collect();
            Ok(Reading { candidates, rivals: reading.rivals.clone(), ..*reading })
        };
        queries.iter().map(recall).collect()
    }
}

pub(crate) fn record(model: &Model) -> Result<ModelRecord> {
    let (windows, asked) = (model.windows(), &model.options);
    Ok(ModelRecord {
        id: model.id.clone(),
        revision: model.revision().map_err(|cause| Error::new(ErrorKind::Model, cause))?,
        dtype: windows.map(|_| asked.dtype.to_string()),
        abstain: model.abstention.name.into(),
        guard: asked.guard.then_some(guard::VERSION),
        max_seq_len: windows.map(|windows| windows.max_seq_len).or(asked.max_seq_len),
        doc_stride: windows.map(|windows| windows.doc_stride).or(asked.doc_stride),
        max_question_len: windows.map(|windows| windows.max_question_len).or(asked.max_question_len),
        max_answer_len: windows.map(|windows| windows.max_answer_len).or(asked.max_answer_len),
        decoder_iterations: model.decoder_iterations(),
        align_to_words: asked.align_to_words,
        threshold: model.abstention.decision.threshold(),
    })
}
