//! Every reading of an audit, in memory and appended to a file, so that none is computed twice.
//!
//! A reading is filed under its question and passage, so changed data cannot take a stale one. The
//! first line names the model and its settings; a file that names others is started afresh.

use std::collections::{HashMap, HashSet};
use std::fs::File;
use std::io::{self, BufRead, BufReader, Write};
use std::path::PathBuf;
use std::sync::{Mutex, MutexGuard, PoisonError};

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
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

pub(super) struct Journal<'a> {
    pub model: &'a Model,
    record: ModelRecord,
    file: Option<(PathBuf, File)>,
    /// A failed request is remembered for this run alone.
    known: Mutex<HashMap<Key, Outcome>>,
}

fn key(query: &Query<'_>) -> Key {
    digest(&[query.question, query.passage])
}

impl<'a> Journal<'a> {
    pub fn open(model: &'a Model, path: Option<PathBuf>) -> Result<Self> {
        let mut journal = Self { model, record: record(model)?, file: None, known: Mutex::default() };
        let Some(path) = path else { return Ok(journal) };
        let unwritable = |cause| Error::writing(&path, cause);
        let file = File::options().read(true).append(true).create(true).open(&path).map_err(unwritable)?;
        if matches!(file.try_lock(), Err(std::fs::TryLockError::WouldBlock)) {
            return Err(Error::usage(format!(
                "another audit is using {}; give each its own --out",
                path.display()
            )));
        }
        journal.recover(&file, &path.display().to_string()).map_err(unwritable)?;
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
        if unread.len() < seen.len() {
            self.model.status().note(format!(
                "resuming: {} of {} rows already have an answer",
                seen.len() - unread.len(),
                seen.len()
            ));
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
            "{requests} failed, and their questions are left out of the scores; run again to retry them. For one, {example}"
        ))
    }

    /// What stands behind a URL can change, so an endpoint's answers last only until an audit is complete.
    pub fn close(self) {
        if let Some((path, _)) =
            self.file.as_ref().filter(|_| self.record.revision.is_none() && self.failures().is_none())
        {
            let _ = std::fs::remove_file(path);
        }
    }

    fn known(&self) -> MutexGuard<'_, HashMap<Key, Outcome>> {
        self.known.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// A damaged file could hold spans that do not fit the passage.
    fn holds(&self, query: &Query<'_>) -> bool {
        let fits = |reading: &Reading| {
            reading.candidates.iter().all(|c| query.passage.get(c.span.range()).is_some())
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
            ..
        } = &self.record;
        let identity = revision
            .clone()
            .unwrap_or_else(|| format!("{id} {} abstain={abstain}", self.model.address_hash()));
        json!({
            "version": VERSION, "model": identity, "dtype": dtype, "max_seq_len": max_seq_len, "doc_stride": doc_stride,
            "max_question_len": max_question_len, "max_answer_len": max_answer_len,
        })
    }

    /// Takes the whole lines of an earlier run, and cuts off whatever follows them.
    fn recover(&self, mut file: &File, name: &str) -> io::Result<()> {
        let header = self.header();
        let (mut reader, mut line, mut sound) = (BufReader::new(file), Vec::new(), 0);
        while reader.read_until(b'\n', &mut line)? > 0 && line.ends_with(b"\n") {
            if sound == 0 {
                let found: Value = serde_json::from_slice(&line).unwrap_or_default();
                let changed: Vec<_> = header
                    .as_object()
                    .into_iter()
                    .flatten()
                    .filter(|(name, value)| found[name] != **value)
                    .map(|(name, _)| name.as_str())
                    .collect();
                if !changed.is_empty() {
                    self.model.status().note(format!(
                        "starting afresh: the answers in {name} differ in {}",
                        changed.join(", ")
                    ));
                    break;
                }
            } else {
                let (mut key, Ok(Line { query, reading })) = (Key::default(), serde_json::from_slice(&line))
                else {
                    break;
                };
                if hex::decode_to_slice(query, &mut key).is_err() {
                    break;
                }
                self.known().insert(key, Ok(reading));
            }
            sound += std::mem::take(&mut line).len() as u64;
        }
        file.set_len(sound)?;
        if sound == 0 {
            writeln!(file, "{header}")?;
        }
        Ok(())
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
            Ok(Reading { candidates: reading.candidates.iter().take(top_k).copied().collect(), ..*reading })
        };
        queries.iter().map(recall).collect()
    }
}

fn record(model: &Model) -> Result<ModelRecord> {
    let (windows, asked) = (model.windows(), &model.options);
    Ok(ModelRecord {
        id: model.id.clone(),
        revision: model.revision().map_err(|cause| Error::new(ErrorKind::Model, cause))?,
        dtype: windows.map(|_| "f32".into()),
        abstain: model.abstention.name.into(),
        guard: asked.guard.then_some(guard::VERSION),
        max_seq_len: windows.map(|windows| windows.max_seq_len).or(asked.max_seq_len),
        doc_stride: windows.map(|windows| windows.doc_stride).or(asked.doc_stride),
        max_question_len: windows.map(|windows| windows.max_question_len).or(asked.max_question_len),
        max_answer_len: windows.map(|windows| windows.max_answer_len).or(asked.max_answer_len),
    })
}
