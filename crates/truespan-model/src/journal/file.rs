//! `answers.jsonl`: a line that names the model and its settings, and then a line for each reading.
//!
//! A reading is filed under its question and passage, so changed data cannot take a stale one.

use std::fs::{File, TryLockError};
use std::io::{self, BufRead, BufReader, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use indexmap::IndexSet;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use truespan_core::hash::digest;
use truespan_core::reader::{Outcome, Query, ReadError};
use truespan_core::{Error, Events, Result, message};

pub(crate) type Key = [u8; 32];

pub(crate) fn key(query: &Query<'_>) -> Key {
    digest(&[query.question, query.passage])
}

#[derive(Serialize, Deserialize)]
struct Line<R> {
    query: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    reading: Option<R>,
    /// Why the server refused the query for good, in place of a reading. It is not sent again.
    #[serde(skip_serializing_if = "Option::is_none")]
    refused: Option<String>,
}

pub(crate) struct JournalFile {
    pub path: PathBuf,
    /// Locked for as long as it is open.
    file: Mutex<File>,
    header_bytes: u64,
}

impl JournalFile {
    /// The file, and the readings that it holds. One with another header is started afresh.
    pub fn open(path: PathBuf, header: &Value, events: &Events) -> Result<(Self, Vec<(Key, Outcome)>)> {
        let (name, unwritable) = (path.display(), |cause| Error::writing(&path, cause));
        // Windows cannot shorten a file that was opened to append.
        let mut file = File::options()
            .read(true)
            .write(true)
            .create(true)
            .truncate(false)
            .open(&path)
            .map_err(unwritable)?;
        if matches!(file.try_lock(), Err(TryLockError::WouldBlock)) {
            return Err(Error::usage(message!("another audit is using {name}; give each its own "[out])));
        }
        let (mut lines, mut first) = (BufReader::new(&file), Vec::new());
        lines.read_until(b'\n', &mut first).map_err(unwritable)?;
        let found: Value = serde_json::from_slice(&first).unwrap_or_default();
        let is_journal = found["version"].is_u64() && found["model"].is_string() && first.ends_with(b"\n");
        if !is_journal && !first.is_empty() {
            let why = message!(
                "{name} is not an audit's own file, and would be overwritten; move it, or choose another "
                    [out]
            );
            return Err(Error::usage(why));
        }
        let names = [header, &found].into_iter().filter_map(Value::as_object).flat_map(Map::keys);
        let changed: IndexSet<&str> =
            names.filter(|&name| found[name] != header[name]).map(String::as_str).collect();
        if changed.is_empty() {
            let (readings, bytes) = whole_lines(lines).map_err(unwritable)?;
            cut(&file, first.len() as u64 + bytes).map_err(unwritable)?;
            return Ok((Self { path, file: file.into(), header_bytes: first.len() as u64 }, readings));
        } else if is_journal {
            events.note(format!(
                "starting afresh: the answers in {name} differ in {}",
                Vec::from_iter(changed).join(", ")
            ));
        }
        let first = format!("{header}\n");
        cut(&file, 0).and_then(|()| file.write_all(first.as_bytes())).map_err(unwritable)?;
        Ok((Self { path, file: file.into(), header_bytes: first.len() as u64 }, Vec::new()))
    }

    /// The readings in a file with this header, if there is one. Nothing is written.
    pub fn read(path: &Path, header: &Value) -> Vec<(Key, Outcome)> {
        let read = || {
            let (mut lines, mut first) = (BufReader::new(File::open(path).ok()?), Vec::new());
            lines.read_until(b'\n', &mut first).ok()?;
            serde_json::from_slice::<Value>(&first).ok().filter(|found| found == header)?;
            whole_lines(lines).ok()
        };
        read().unwrap_or_default().0
    }

    /// Adds the outcomes that another run would get too: readings, and refusals for good.
    pub fn append<'a>(&self, outcomes: impl IntoIterator<Item = (Key, &'a Outcome)>) -> Result<()> {
        let write = || {
            let mut lines = Vec::new();
            for (key, outcome) in outcomes {
                let (reading, refused) = match outcome {
                    Ok(reading) => (Some(reading), None),
                    Err(ReadError::Server { why, may_pass_later: false }) => {
                        (None, Some(why.without_quotes().to_string()))
                    }
                    Err(_) => continue,
                };
                serde_json::to_writer(&mut lines, &Line { query: hex::encode(key), reading, refused })?;
                lines.push(b'\n');
            }
            self.file.lock().unwrap_or_else(PoisonError::into_inner).write_all(&lines)
        };
        write().map_err(|cause| Error::writing(&self.path, cause))
    }

    /// Leaves only the header.
    pub fn clear(&self) -> Result<()> {
        let file = self.file.lock().unwrap_or_else(PoisonError::into_inner);
        cut(&file, self.header_bytes).map_err(|cause| Error::writing(&self.path, cause))
    }
}

/// Keeps so many bytes, and goes on writing after them.
fn cut(mut file: &File, bytes: u64) -> io::Result<()> {
    file.set_len(bytes)?;
    file.seek(SeekFrom::Start(bytes)).map(drop)
}

/// The readings before the first line that a kill cut short, and their bytes.
fn whole_lines(mut lines: impl BufRead) -> io::Result<(Vec<(Key, Outcome)>, u64)> {
    let (mut readings, mut bytes, mut line) = (Vec::new(), 0, Vec::new());
    while lines.read_until(b'\n', &mut line)? > 0 && line.ends_with(b"\n") {
        let Ok(Line { query, reading, refused }) = serde_json::from_slice(&line) else { break };
        let mut key = Key::default();
        if hex::decode_to_slice(query, &mut key).is_err() {
            break;
        }
        let refusal = || ReadError::Server { why: refused.unwrap_or_default().into(), may_pass_later: false };
        readings.push((key, reading.ok_or_else(refusal)));
        bytes += std::mem::take(&mut line).len() as u64;
    }
    Ok((readings, bytes))
}
