//! The main job: attack, answer, score, report.

mod assess;
mod attacked_rows;
mod breakdown;
mod compare;
mod estimate;
mod failures;
mod gate;
mod html;
mod next_step;
mod no_worse;
mod noise;
mod outputs;
mod plan;
mod report;
mod run;
mod search;
mod sheet;
mod summary;
mod unlabelled;
mod verdict;

use std::path::PathBuf;

use truespan_attack::{AttackOptions, Vectors};
use truespan_core::Result;
use truespan_data::selection::Selection;
use truespan_documents::Documents;
use truespan_model::{Model, Writer};

use self::plan::Step;

pub use estimate::Estimate;
pub use gate::Gate;
pub use report::*;

/// An audit that is being set up. [`Audit::run`] carries it out.
#[must_use]
pub struct Audit<'a> {
    model: &'a Model,
    baselines: Vec<&'a Model>,
    attacks: Vec<String>,
    gates: Vec<Gate>,
    columns: Vec<String>,
    out: Option<PathBuf>,
    selection: Selection,
    options: AttackOptions,
    vectors: Option<&'a Vectors>,
    writer: Option<&'a Writer>,
    documents: Option<&'a Documents>,
    repeats: usize,
    fails_if_worse: bool,
    amend: fn(&mut Report),
}

impl<'a> Audit<'a> {
    /// The default of [`Self::repeats`].
    pub const REPEATS: usize = 50;

    /// An audit of `model`. A set that has variants is scored on those, and any other on the default attacks.
    pub fn new(model: &'a Model) -> Self {
        let (baselines, attacks, gates, columns, selection, options) = Default::default();
        Self {
            model,
            baselines,
            attacks,
            gates,
            columns,
            out: None,
            selection,
            options,
            vectors: None,
            writer: None,
            documents: None,
            repeats: Self::REPEATS,
            fails_if_worse: false,
            amend: |_| (),
        }
    }

    /// Fails unless [`Self::attacks`] takes this name.
    pub fn check_attack(name: &str) -> Result<()> {
        Step::named(name).map(drop)
    }

    /// Every name that [`Self::attacks`] takes, and its default.
    #[doc(hidden)]
    pub fn describe_attacks() -> String {
        plan::describe_attacks()
    }

    /// Chooses the attacks by name. `published` is the set's own variants, and `none` its clean rows alone.
    pub fn attacks(self, names: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self { attacks: names.into_iter().map(Into::into).collect(), ..self }
    }

    /// Compares the model with another on the same questions. With several, the report ranks them all.
    pub fn baseline(mut self, baseline: &'a Model) -> Self {
        self.baselines.push(baseline);
        self
    }

    /// Adds a gate, whose outcome the report holds. [`Report::passes`] tells whether all have passed.
    pub fn gate(mut self, gate: Gate) -> Self {
        self.gates.push(gate);
        self
    }

    /// Adds a gate that fails on a clear paired loss against any baseline.
    pub fn fail_if_worse(self) -> Self {
        Self { fails_if_worse: true, ..self }
    }

    /// Has a chat model write the near misses. Its replies are kept in the folder of [`Self::out`].
    pub fn writer(self, writer: &'a Writer) -> Self {
        Self { writer: Some(writer), ..self }
    }

    /// Audits the search and the model together. Each question is answered from `documents`, and each added
    /// sentence is planted among them, in memory, as a passage of its own.
    pub fn documents(self, documents: &'a Documents) -> Self {
        Self { documents: Some(documents), ..self }
    }

    /// Asks a model that replies in free text this many clean questions of each set twice, to measure its randomness.
    pub fn repeats(self, questions: usize) -> Self {
        Self { repeats: questions, ..self }
    }

    /// Breaks each result down by a column of the data. It can be called for several.
    pub fn by(mut self, column: impl Into<String>) -> Self {
        self.columns.push(column.into());
        self
    }

    /// Takes only the first `questions` original questions of each set.
    pub fn limit(mut self, questions: usize) -> Self {
        self.selection.limit = Some(questions);
        self
    }

    /// Takes only a part of each set.
    pub fn selection(self, selection: Selection) -> Self {
        Self { selection, ..self }
    }

    /// Fixes the attacks and the intervals. The default is 0.
    pub fn seed(self, seed: u64) -> Self {
        Self { options: AttackOptions { seed, ..self.options }, ..self }
    }

    /// Sets how attacks are made, the seed included.
    pub fn options(self, options: AttackOptions) -> Self {
        Self { options, ..self }
    }

    /// Takes the names in distractors from these vectors' neighbours.
    pub fn vectors(self, vectors: &'a Vectors) -> Self {
        Self { vectors: Some(vectors), ..self }
    }

    /// Writes the report in its four forms, the failures and the replies to this folder, and keeps the answers there as they
    /// come, so that an interrupted audit goes on from them.
    pub fn out(self, folder: impl Into<PathBuf>) -> Self {
        Self { out: Some(folder.into()), ..self }
    }

    /// Lets another job put its own verdict on the report before that is written.
    #[doc(hidden)]
    pub fn amended_by(self, amend: fn(&mut Report)) -> Self {
        Self { amend, ..self }
    }
}
