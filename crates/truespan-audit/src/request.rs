//! What an audit is asked to do.

use std::path::PathBuf;

use truespan_attack::{AttackOptions, Vectors};
use truespan_data::selection::Selection;
use truespan_documents::Documents;
use truespan_model::{ChatReferee, Model, Store, Writer};
use truespan_scan::Scanned;

use crate::gate::Gate;
use crate::stored::StoredAudit;

/// An audit. Start from [`AuditRequest::new`], and set the fields that you need.
#[derive(Clone)]
pub struct AuditRequest<'a> {
    /// What answers.
    pub model: &'a Model,
    /// The documents that it answers from, if it is not given a passage. For a service that searches its own, a copy of those.
    pub documents: Option<&'a Documents>,
    /// A scan of those, if one has been made already.
    pub scanned: Option<&'a Scanned>,
    /// Whether texts may be planted in such a service's store.
    pub plants: bool,
    /// What it is compared with.
    pub baselines: Vec<Baseline<'a>>,
    /// The attacks by name. With none, each set gets its default.
    pub attacks: Vec<String>,
    /// The bounds that it must meet.
    pub gates: Vec<Gate>,
    /// Whether it must be no worse than its baselines.
    pub fails_if_worse: bool,
    /// The columns that each result is broken down by.
    pub columns: Vec<String>,
    /// The folder that keeps the replies as they come.
    pub out: Option<PathBuf>,
    /// The part of each set to take.
    pub selection: Selection,
    /// How attacks are made, with the seed.
    pub options: AttackOptions,
    /// Word vectors for the names in distractors.
    pub vectors: Option<&'a Vectors>,
    /// A chat model that writes the near misses.
    pub writer: Option<&'a Writer>,
    /// A chat model that settles the replies which the judge is unsure of.
    pub judge: Option<&'a ChatReferee>,
    /// A `review.csv` in which a person has overruled the judge.
    pub overrides: Option<PathBuf>,
    /// How many clean questions of each set a system that replies in free text is asked twice.
    pub repeats: usize,
    /// Whether it stops once its verdict and its gates are decided.
    pub until_settled: bool,
    /// If set, it stops once its main shares are known to so many points, and its gates are decided.
    pub within: Option<f64>,
}

/// What an audit is compared with.
#[derive(Clone, Copy)]
pub enum Baseline<'a> {
    /// A model that is asked the same rows.
    Model(&'a Model),
    /// What an earlier audit recorded.
    Stored(&'a StoredAudit),
}

impl<'a> AuditRequest<'a> {
    /// The default of [`Self::repeats`].
    pub const REPEATS: usize = 50;
    /// The file in [`Self::out`] that keeps a writer's replies.
    pub const WRITTEN_FILE: &'static str = "written.jsonl";
    /// The one that keeps a chat model's verdicts.
    pub const JUDGED_FILE: &'static str = "judged.jsonl";
    /// The one that keeps what the search's models have computed.
    pub const SEARCHES_FILE: &'static str = "searches.jsonl";

    /// An audit of `model`, with every default.
    pub fn new(model: &'a Model) -> Self {
        let (baselines, attacks, gates, columns, selection, options) = Default::default();
        Self {
            model,
            documents: None,
            scanned: None,
            plants: false,
            baselines,
            attacks,
            gates,
            fails_if_worse: false,
            columns,
            out: None,
            selection,
            options,
            vectors: None,
            writer: None,
            judge: None,
            overrides: None,
            repeats: Self::REPEATS,
            until_settled: false,
            within: None,
        }
    }

    /// Whether it may leave questions unasked.
    pub(crate) fn stops_early(&self) -> bool {
        self.until_settled || self.within.is_some()
    }

    /// The model and the baselines that are asked, each with its number. The model's is 0.
    pub fn models(&self) -> impl Iterator<Item = (usize, &'a Model)> + '_ {
        let baselines = (1..).zip(&self.baselines).filter_map(|(number, baseline)| match *baseline {
            Baseline::Model(model) => Some((number, model)),
            Baseline::Stored(_) => None,
        });
        std::iter::once((0, self.model)).chain(baselines)
    }

    /// The baselines that are earlier audits.
    pub fn stored_audits(&self) -> impl Iterator<Item = &'a StoredAudit> + '_ {
        self.baselines.iter().filter_map(|baseline| match *baseline {
            Baseline::Stored(stored) => Some(stored),
            Baseline::Model(_) => None,
        })
    }

    /// Where a writer's or a judge's replies are kept: the file of this name in the audit's folder, and in each baseline's.
    pub(crate) fn store(&self, name: &str) -> Store {
        let earlier = self.stored_audits().map(|stored| stored.folder().join(name)).collect();
        Store { file: self.out.as_ref().map(|folder| folder.join(name)), earlier }
    }

    /// Where the answers of the model with this number are kept as they come.
    pub fn journal_file(&self, number: usize) -> Option<PathBuf> {
        let file = match number {
            0 => "answers.jsonl".into(),
            1 => "baseline-answers.jsonl".into(),
            _ => format!("baseline-{number}-answers.jsonl"),
        };
        self.out.as_ref().map(|folder| folder.join(file))
    }
}
