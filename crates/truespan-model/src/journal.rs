//! Every reading of a job, in memory and in a file, so that none is computed or paid for twice.

pub(crate) mod file;

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, Once, OnceLock, PoisonError};

use indexmap::IndexMap;
use serde_json::{Value, json};
use truespan_attack::guard;
use truespan_core::Result;
use truespan_core::hash::digest;
use truespan_core::reader::{Outcome, Query, ReadError, Reader};
use truespan_engine::Precision;

use self::file::{JournalFile, Key};
use crate::backend::Backend;
use crate::dtype::Dtype;
use crate::model::Model;
use crate::record::ModelRecord;

/// Raised whenever the lines change, or the same model and settings would give other readings.
const VERSION: u32 = 1;

/// Which time a query is put to a model. A model that answers by chance can reply otherwise each time.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ask {
    /// The first time is 0. Each has a stored reply of its own.
    Number(usize),
    /// Now, whatever is stored. The reply is not kept.
    Afresh,
}

impl Ask {
    /// The time that every query is asked.
    pub const FIRST: Self = Self::Number(0);

    fn key(self, query: &Query<'_>) -> Key {
        match self {
            Self::Number(0) | Self::Afresh => file::key(query),
            Self::Number(number) => digest(&[query.question, query.passage, &number.to_string()]),
        }
    }
}

/// A model that remembers what it has read.
pub struct Journaled {
    /// The model itself, which remembers nothing.
    pub model: Model,
    /// What it is.
    pub record: ModelRecord,
    journal: Arc<Journal>,
    /// A job that asks in rounds says only once that it resumes.
    resuming: Once,
}

#[derive(Default)]
struct Journal {
    file: Option<JournalFile>,
    entries: Mutex<HashMap<Key, Entry>>,
}

struct Entry {
    /// A failed request is remembered for this run alone.
    outcome: Outcome,
    is_resumed: bool,
}

/// A back end, behind a journal.
struct JournalReader {
    backend: Arc<dyn Backend>,
    journal: Arc<Journal>,
    ask: Ask,
}

impl Journaled {
    /// With a `path`, the readings are kept there, and those of an earlier run are taken up.
    pub fn open(model: &Model, path: Option<PathBuf>) -> Result<Self> {
        let record = model.record()?;
        let opened = path.map(|path| JournalFile::open(path, &header(model, &record), model.events()));
        let (file, readings) = opened.transpose()?.unzip();
        Ok(Self::new(model, record, file, readings.unwrap_or_default()))
    }

    /// The same, but the file is only read.
    pub fn inspect(model: &Model, path: Option<&Path>) -> Result<Self> {
        let record = model.record()?;
        let readings = path.map(|path| JournalFile::read(path, &header(model, &record)));
        Ok(Self::new(model, record, None, readings.unwrap_or_default()))
    }

    fn new(
        model: &Model,
        record: ModelRecord,
        file: Option<JournalFile>,
        stored: Vec<(Key, Outcome)>,
    ) -> Self {
        let entry = |(key, outcome)| (key, Entry { outcome, is_resumed: true });
        let entries = Mutex::new(stored.into_iter().map(entry).collect());
        Self {
            model: model.clone(),
            record,
            journal: Arc::new(Journal { file, entries }),
            resuming: Once::new(),
        }
    }

    /// The model, reading through the journal. It gives at most the spans that the guard looks at.
    pub fn remembering(&self, ask: Ask) -> Model {
        let journal = if ask == Ask::Afresh { Arc::default() } else { Arc::clone(&self.journal) };
        let mut model = self.model.clone();
        model.reader = Arc::new(JournalReader { backend: Arc::clone(&model.backend), journal, ask });
        model
    }

    /// The distinct `queries` that have no stored reading. A question's variants go together, so that
    /// the windows that they share are read once.
    pub fn unread<'q>(&self, queries: &[Query<'q>], ask: Ask) -> Vec<Query<'q>> {
        let (mut seen, mut by_question) = (HashSet::new(), IndexMap::<_, Vec<_>>::new());
        for query in queries {
            let key = ask.key(query);
            if seen.insert(key) && (ask == Ask::Afresh || !self.journal.holds(&key, query)) {
                by_question.entry(query.question).or_default().push(*query);
            }
        }
        by_question.into_values().flatten().collect()
    }

    /// Reads each of `queries` that has no reading yet, with progress. The model that it gives back has them all.
    pub fn fill(&self, queries: &[Query<'_>], ask: Ask) -> Result<Model> {
        let distinct: HashSet<&Query<'_>> = queries.iter().collect();
        let resumed = distinct.iter().filter(|query| self.is_resumed(query, ask)).count();
        if resumed > 0 && ask == Ask::FIRST {
            let note = format!("resuming: {resumed} of {} rows already have an answer", distinct.len());
            self.resuming.call_once(|| self.model.events().note(note));
        }
        let model = self.remembering(ask);
        model.clone().with_guard(false).read_all(&self.unread(queries, ask), 1, |_, _| Ok(()))?;
        if ask == Ask::FIRST {
            let entries = self.journal.entries();
            let is_cut = |query: &&&Query<'_>| matches!(entries.get(&ask.key(query)), Some(Entry { outcome: Ok(read), .. }) if read.question_cut);
            self.model.warn_of_cut_questions(distinct.iter().filter(is_cut).count());
        }
        Ok(model)
    }

    /// Whether the reading of `query` comes from an earlier run.
    pub fn is_resumed(&self, query: &Query<'_>, ask: Ask) -> bool {
        ask != Ask::Afresh
            && self.journal.entries().get(&ask.key(query)).is_some_and(|entry| entry.is_resumed)
    }

    /// Stores an outcome that was got without the journal.
    pub fn keep(&self, query: &Query<'_>, ask: Ask, outcome: &Outcome) -> Result<()> {
        if ask == Ask::Afresh {
            return Ok(());
        }
        let key = ask.key(query);
        self.journal.entries().insert(key, Entry { outcome: outcome.clone(), is_resumed: false });
        self.journal.file.as_ref().map_or(Ok(()), |file| file.append([(key, outcome)]))
    }

    /// Drops the readings of earlier runs, here and in the file.
    pub fn forget_resumed(&self) -> Result<()> {
        self.forget(|entry| entry.is_resumed)
    }

    /// Drops every reading.
    pub fn forget_all(&self) -> Result<()> {
        self.forget(|_| true)
    }

    fn forget(&self, is_dropped: fn(&Entry) -> bool) -> Result<()> {
        let mut entries = self.journal.entries();
        entries.retain(|_, entry| !is_dropped(entry));
        let Some(file) = &self.journal.file else { return Ok(()) };
        file.clear()?;
        file.append(entries.iter().map(|(key, entry)| (*key, &entry.outcome)))
    }

    /// Ends a job. What stands behind a name with no revision can change, so its answers are kept only
    /// while a request is left that another run should retry.
    pub fn close(&self) {
        let is_open = |entry: &Entry| entry.outcome.as_ref().is_err_and(ReadError::may_pass_later);
        if self.record.revision.is_none()
            && !self.journal.entries().values().any(is_open)
            && let Some(file) = &self.journal.file
        {
            let _ = std::fs::remove_file(&file.path);
        }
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
    fn entries(&self) -> MutexGuard<'_, HashMap<Key, Entry>> {
        self.entries.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// A damaged file could hold spans that do not fit the passage.
    fn holds(&self, key: &Key, query: &Query<'_>) -> bool {
        let fits = |entry: &Entry| entry.outcome.as_ref().map_or(true, |reading| reading.fits(query.passage));
        self.entries().get(key).is_some_and(fits)
    }
}

impl Reader for JournalReader {
    fn read(&self, queries: &[Query<'_>], top_k: usize) -> Vec<Outcome> {
        let Self { backend, journal, ask } = self;
        let keys: Vec<Key> = queries.iter().map(|query| ask.key(query)).collect();
        let (unread, unread_keys): (Vec<Query<'_>>, Vec<Key>) =
            queries.iter().zip(&keys).filter(|(query, key)| !journal.holds(key, query)).unzip();
        if !unread.is_empty() {
            let unwritten = OnceLock::new();
            let store = |queries: &[Query<'_>], outcomes: &[Outcome]| {
                let entries = queries.iter().map(|query| ask.key(query)).zip(outcomes);
                if let Some(Err(error)) = journal.file.as_ref().map(|file| file.append(entries)) {
                    unwritten.get_or_init(|| error);
                }
            };
            let outcomes = backend.read_as_they_come(&unread, guard::RERANKED, &store);
            if let Some(error) = unwritten.into_inner() {
                return vec![Err(ReadError::Fatal(error)); queries.len()];
            }
            let entries = outcomes.into_iter().map(|outcome| Entry { outcome, is_resumed: false });
            journal.entries().extend(unread_keys.into_iter().zip(entries));
        }
        let entries = journal.entries();
        let recall = |key| {
            let mut reading = entries[key].outcome.clone()?;
            reading.candidates.truncate(top_k);
            Ok(reading)
        };
        keys.iter().map(recall).collect()
    }
}
