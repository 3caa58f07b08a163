//! Every reading of a job, in memory and in a file, so that none is computed twice.

pub(crate) mod file;

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use indexmap::IndexMap;
use serde_json::{Value, json};
use truespan_attack::guard;
use truespan_core::reader::{Outcome, Query, ReadError, Reader, Reading};
use truespan_core::text::counted;
use truespan_core::{Message, Result, message};

use truespan_engine::Precision;

use self::file::{JournalFile, Key, key};
use crate::dtype::Dtype;
use crate::model::Model;
use crate::record::ModelRecord;

/// Raised whenever the lines change, or the same model and settings would give other readings.
const VERSION: u32 = 1;

/// A model that remembers what it has read.
pub struct Journaled {
    /// It reads through the journal, and so gives at most the spans that the guard looks at.
    pub model: Model,
    /// What it is.
    pub record: ModelRecord,
    journal: Arc<Journal>,
    /// What an earlier run had answered.
    recovered: HashSet<Key>,
}

struct Journal {
    reader: Arc<dyn Reader>,
    file: Option<JournalFile>,
    /// A failed request is remembered for this run alone.
    known: Mutex<HashMap<Key, Outcome>>,
}

impl Journaled {
    /// With a `path`, the readings are kept there, and those of an earlier run are taken up.
    pub fn open(model: &Model, path: Option<PathBuf>) -> Result<Self> {
        let record = model.record()?;
        let opened = path.map(|path| JournalFile::open(path, &header(model, &record), model.events()));
        let (file, readings) = opened.transpose()?.unzip();
        let known: HashMap<_, _> =
            readings.into_iter().flatten().map(|(key, reading)| (key, Ok(reading))).collect();
        let recovered = known.keys().copied().collect();
        let journal = Arc::new(Journal { reader: Arc::clone(&model.reader), file, known: Mutex::new(known) });
        let mut model = model.clone();
        model.reader = Arc::clone(&journal) as _;
        Ok(Self { model, record, journal, recovered })
    }

    /// The distinct `queries` that the file at `path` has no reading for. Nothing is written.
    pub fn unread<'q>(
        model: &Model,
        path: Option<&Path>,
        queries: impl Iterator<Item = Query<'q>>,
    ) -> Result<Vec<Query<'q>>> {
        let header = header(model, &model.record()?);
        let stored = path.into_iter().flat_map(|path| JournalFile::read(path, &header));
        let mut seen: HashSet<Key> = stored.map(|(key, _)| key).collect();
        Ok(queries.flat_map(|query| model.parts(query)).filter(|query| seen.insert(key(query))).collect())
    }

    /// Whether the model replies in free text, as far as it has been asked.
    pub fn gives_free_text(&self) -> bool {
        let known = self.journal.known();
        let readings = || known.values().flatten();
        self.model.abilities().free_text
            || (readings().any(|reading| reading.text.is_some()) && !readings().any(Reading::is_scored))
    }

    /// Reads each of `queries` that has no reading yet.
    pub fn fill<'q>(&self, queries: impl Iterator<Item = Query<'q>>) -> Result<()> {
        let mut seen = HashSet::new();
        let parts = queries.flat_map(|query| self.model.parts(query));
        // A question's variants go together, so that the windows that they share are read once.
        let mut by_question: IndexMap<_, Vec<_>> = IndexMap::new();
        for query in parts.filter(|query| seen.insert(key(query)) && !self.journal.holds(query)) {
            by_question.entry(query.question).or_default().push(query);
        }
        let unread: Vec<_> = by_question.into_values().flatten().collect();
        if let resumed @ 1.. = seen.intersection(&self.recovered).count() {
            self.model
                .events()
                .note(format!("resuming: {resumed} of {} rows already have an answer", seen.len()));
        }
        self.model
            .clone()
            .with_guard(false)
            .divided_by(&Arc::default())
            .read_all(&unread, 1, |_, _| Ok(()))?;
        let known = self.journal.known();
        let cut =
            seen.iter().filter(|&key| matches!(known.get(key), Some(Ok(reading)) if reading.question_cut));
        self.model.warn_of_cut_questions(cut.count());
        Ok(())
    }

    /// How many requests failed and why, if any did.
    pub fn failures(&self) -> Option<Message> {
        let known = self.journal.known();
        let errors = || known.values().filter_map(|outcome| outcome.as_ref().err()?.of_one_query());
        let (example, requests) =
            (errors().min_by_key(Message::to_string)?, counted(errors().count(), "request"));
        Some(message!(
            "{requests} failed, and a question with a failed row is left out of the scores; run again to retry. For one, "(
                example
            )
        ))
    }

    /// Warns of what a reader should know about these answers.
    pub fn warn_of_doubts(&self) {
        let (id, events) = (&self.record.id, self.model.events());
        if let Some(failures) = self.failures() {
            events.warn(failures);
        }
        let spanless = self
            .journal
            .known()
            .values()
            .flatten()
            .filter(|r| r.candidates.is_empty() && r.null.is_some())
            .count();
        if spanless > 0 && !self.model.abilities().null_score {
            events.warn(message!(
                "{id} gave only \"no answer\" for " {counted(spanless, "row")} ", so the forced scores are too low; "
                [abstain] " never asks it for a span"
            ));
        }
        if let cut @ 1.. = self.journal.known().values().flatten().filter(|reading| reading.text_cut).count()
        {
            events.warn(message!(
                "{cut} of the replies of {id} ended at a limit on their length, and are judged as far as they go; raise " [max_reply_tokens] ", or the server's limit"
            ));
        }
        if let Some(file) = self.file_of_a_changing_model().filter(|_| !self.recovered.is_empty()) {
            events.warn(format!(
                "{} of {id} came from an earlier, unfinished audit; if its model has changed since, delete {} and run again",
                counted(self.recovered.len(), "answer"),
                file.path.display()
            ));
        }
    }

    /// What stands behind a name with no revision can change, so its answers are kept only while
    /// a request is left to retry.
    pub fn close(self) {
        let retries = self
            .journal
            .known()
            .values()
            .any(|outcome| outcome.as_ref().is_err_and(ReadError::may_pass_later));
        if let Some(file) = self.file_of_a_changing_model().filter(|_| !retries) {
            let _ = std::fs::remove_file(&file.path);
        }
    }

    fn file_of_a_changing_model(&self) -> Option<&JournalFile> {
        self.journal.file.as_ref().filter(|_| self.record.revision.is_none())
    }
}

/// Abstention and the guard act after a local reading, so they can change without a new pass.
fn header(model: &Model, record: &ModelRecord) -> Value {
    let unpinned = || format!("{} {} abstain={}", record.id, model.description().distinction, record.abstain);
    let mut header = json!({
        "version": VERSION, "model": record.revision.clone().unwrap_or_else(unpinned), "dtype": record.dtype,
        "max_seq_len": record.max_seq_len, "doc_stride": record.doc_stride,
        "max_question_len": record.max_question_len, "max_answer_len": record.max_answer_len,
    });
    if let Some(iterations) = record.decoder_iterations {
        header["decoder_iterations"] = json!(iterations);
    }
    if record.align_to_words {
        header["align_to_words"] = json!(true);
    }
    if model.description().dtype == Some(Dtype::Int8) {
        header["rounding"] = json!(Precision::int8_rounding());
    }
    if model.transformer().is_some_and(|engine| engine.pipeline.is_overridden()) {
        header["tokenizer_config"] = json!(true);
    }
    header
}

impl Journal {
    fn known(&self) -> MutexGuard<'_, HashMap<Key, Outcome>> {
        self.known.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// A damaged file could hold spans that do not fit the passage.
    fn holds(&self, query: &Query<'_>) -> bool {
        match self.known().get(&key(query)) {
            Some(Ok(reading)) => reading.fits(query.passage),
            known => known.is_some(),
        }
    }
}

impl Reader for Journal {
    fn read(&self, queries: &[Query<'_>], top_k: usize) -> Vec<Outcome> {
        let unread: Vec<Query<'_>> = queries.iter().filter(|query| !self.holds(query)).copied().collect();
        if !unread.is_empty() {
            let outcomes = self.reader.read(&unread, guard::RERANKED);
            if let Some(Err(error)) = self.file.as_ref().map(|file| file.append(&unread, &outcomes)) {
                return vec![Err(ReadError::Fatal(error)); queries.len()];
            }
            self.known().extend(unread.iter().map(key).zip(outcomes));
        }
        let known = self.known();
        let recall = |query| {
            let mut reading = known[&key(query)].clone()?;
            reading.candidates.truncate(top_k);
            Ok(reading)
        };
        queries.iter().map(recall).collect()
    }
}
