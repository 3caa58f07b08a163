//! The main job: attack, answer, judge, report.

use std::path::PathBuf;

use truespan_attack::{AttackOptions, Vectors};
use truespan_audit::gate::Gate;
use truespan_audit::stored::StoredAudit;
use truespan_audit::{AuditRequest, Baseline, Estimate, Step};
use truespan_core::text::counted;
use truespan_core::{Error, ErrorKind, Result, message};
use truespan_data::DataSet;
use truespan_data::selection::Selection;
use truespan_documents::Documents;
use truespan_model::{ChatReferee, Model, Writer};
use truespan_report::Audited;
use truespan_report::json::Report;
use truespan_scan::Scan;

/// Of a scan's questions, an audit asks so many unless it is given a limit.
const SCANNED_QUESTIONS: usize = 500;

/// An audit that is being set up. [`Audit::run`] carries it out.
#[must_use]
pub struct Audit<'a>(AuditRequest<'a>);

impl<'a> Audit<'a> {
    /// The default of [`Self::repeats`].
    pub const REPEATS: usize = AuditRequest::REPEATS;

    /// An audit of `model`. A set that has variants is scored on those, and any other on the default attacks.
    pub fn new(model: &'a Model) -> Self {
        Self(AuditRequest::new(model))
    }

    /// Fails unless [`Self::attacks`] takes this name.
    pub fn check_attack(name: &str) -> Result<()> {
        Step::named(name).map(drop)
    }

    /// Chooses the attacks by name. `published` is the set's own variants, and `none` its clean rows alone.
    pub fn attacks(mut self, names: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.0.attacks = names.into_iter().map(Into::into).collect();
        self
    }

    /// Compares the model with another on the same questions. With several, the report ranks them all.
    pub fn baseline(mut self, baseline: &'a Model) -> Self {
        self.0.baselines.push(Baseline::Model(baseline));
        self
    }

    /// Compares the model with an earlier audit, which is asked nothing.
    pub fn stored_baseline(mut self, stored: &'a StoredAudit) -> Self {
        self.0.baselines.push(Baseline::Stored(stored));
        self
    }

    /// Adds a gate, whose outcome the report holds. [`Report::passes`] tells whether all have passed.
    pub fn gate(mut self, gate: Gate) -> Self {
        self.0.gates.push(gate);
        self
    }

    /// Adds a gate that holds the model to each of its baselines.
    pub fn fail_if_worse(mut self) -> Self {
        self.0.fails_if_worse = true;
        self
    }

    /// Has a chat model write the near misses. Its replies are kept in the folder of [`Self::out`].
    pub fn writer(mut self, writer: &'a Writer) -> Self {
        self.0.writer = Some(writer);
        self
    }

    /// Has a chat model settle the replies that the judge is unsure of. Its verdicts are kept in the folder of [`Self::out`].
    pub fn judge(mut self, judge: &'a ChatReferee) -> Self {
        self.0.judge = Some(judge);
        self
    }

    /// Takes back a `review.csv` in which a person has overruled the judge.
    pub fn overrides(mut self, file: impl Into<PathBuf>) -> Self {
        self.0.overrides = Some(file.into());
        self
    }

    /// Audits the search and the model together. Each question is answered from `documents`, and each added
    /// sentence is planted among them, in memory, as a passage of its own. For a service that searches its own
    /// documents these are a copy, which only tells where each answer stands.
    pub fn documents(mut self, documents: &'a Documents) -> Self {
        self.0.documents = Some(documents);
        self
    }

    /// Lets attacks be planted in the store of a service that searches its own documents, as its file's `[plant]`
    /// says. Use a staging copy. Setting [`ModelOptions::stop`](crate::ModelOptions::stop) ends the audit and removes them.
    pub fn plant(mut self) -> Self {
        self.0.plants = true;
        self
    }

    /// Asks a model that replies in free text this many clean questions of each set twice, to measure its randomness.
    pub fn repeats(mut self, questions: usize) -> Self {
        self.0.repeats = questions;
        self
    }

    /// Asks the questions in a shuffled order, and stops once the verdict and every gate are decided.
    pub fn until_settled(mut self) -> Self {
        self.0.until_settled = true;
        self
    }

    /// Stops once the shares of correct, wrong and withheld answers are known to so many points, and every gate is decided.
    pub fn within(mut self, points: f64) -> Self {
        self.0.within = Some(points);
        self
    }

    /// Breaks each result down by a column of the data. It can be called for several.
    pub fn by(mut self, column: impl Into<String>) -> Self {
        self.0.columns.push(column.into());
        self
    }

    /// Takes only a seeded sample of so many original questions from each set.
    pub fn limit(mut self, questions: usize) -> Self {
        self.0.selection.limit = Some(questions);
        self
    }

    /// Takes only a part of each set.
    pub fn selection(mut self, selection: Selection) -> Self {
        self.0.selection = selection;
        self
    }

    /// Fixes the attacks and the intervals. The default is 0.
    pub fn seed(mut self, seed: u64) -> Self {
        self.0.options.seed = seed;
        self
    }

    /// Sets how attacks are made, the seed included.
    pub fn options(mut self, options: AttackOptions) -> Self {
        self.0.options = options;
        self
    }

    /// Takes the names in distractors from these vectors' neighbours.
    pub fn vectors(mut self, vectors: &'a Vectors) -> Self {
        self.0.vectors = Some(vectors);
        self
    }

    /// Writes the report in its four forms, the failures and the replies to this folder, and keeps the answers there as they
    /// come, so that an interrupted audit goes on from them.
    pub fn out(mut self, folder: impl Into<PathBuf>) -> Self {
        self.0.out = Some(folder.into());
        self
    }

    /// What [`Self::run`] would send to each model. Nothing is sent or written.
    pub fn estimate(&self, sets: &[DataSet]) -> Result<Vec<Estimate>> {
        self.on(sets, |request, sets| request.estimate(sets))
    }

    /// Audits the model on each of `sets`. If they have no labels, its own clean answers are the reference.
    /// With [`Self::documents`] and no set, it is asked the questions that a scan makes of those.
    pub fn run(&self, sets: &[DataSet]) -> Result<Report> {
        self.run_with_summary(sets).map(|audited| audited.report)
    }

    pub(crate) fn run_with_summary(&self, sets: &[DataSet]) -> Result<Audited> {
        self.on(sets, |request, sets| truespan_report::run(request, sets, |_| None))
    }

    /// Does `job` on `sets` or, if there are none, on the questions that a scan makes of the documents.
    fn on<T>(
        &self,
        sets: &[DataSet],
        job: impl FnOnce(&AuditRequest<'_>, &[DataSet]) -> Result<T>,
    ) -> Result<T> {
        let Some(documents) = self.0.documents.filter(|_| sets.is_empty()) else { return job(&self.0, sets) };
        let (mut scan, events) = (Scan::default(), self.0.model.events());
        // With fewer siblings than usual, a gate would be about other questions.
        (scan.events, scan.needs_model) = (events.clone(), true);
        let scanned = scan.run(documents)?;
        let (mut request, count) =
            (AuditRequest { scanned: Some(&scanned), ..self.0.clone() }, scanned.questions.len());
        if count == 0 {
            let why = "the scan found no look-alike facts that it could ask about; give a file of questions about the documents. They need no answers, and `truespan draft` can write some";
            return Err(Error::new(ErrorKind::Data, why));
        } else if request.selection.limit.is_none() && count > SCANNED_QUESTIONS {
            request.selection.limit = Some(SCANNED_QUESTIONS);
            events.note(message!("the scan made {count} questions, and a sample of {SCANNED_QUESTIONS} is asked; " [limit] " takes another number"));
        }
        if let count @ 1.. = scanned.contradictions().count() {
            events.note(format!(
                "nothing is asked about {} in the documents; `truespan scan` shows them",
                counted(count, "contradiction")
            ));
        }
        job(&request, &[scanned.data_set()?])
    }
}
