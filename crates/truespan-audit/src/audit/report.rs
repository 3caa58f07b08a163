//! `report.json`.

use serde::{Deserialize, Serialize};
use truespan_data::scores::Scores;
use truespan_model::ModelRecord;

pub(super) const SCHEMA_VERSION: u32 = 1;

/// What an audit found. It serialises to `report.json`, and reads back from it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Report {
    /// The version of this format.
    pub schema_version: u32,
    /// The version of truespan that wrote it.
    pub truespan_version: String,
    /// The model that was audited.
    pub model: ModelRecord,
    /// The model that it was compared with.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub baseline: Option<ModelRecord>,
    /// The seed of the attacks and the intervals.
    pub seed: u64,
    /// The other choices that shaped the rows.
    pub settings: RunSettings,
    /// What a reader should know before trusting the figures.
    pub warnings: Vec<String>,
    /// One for each set and attack.
    pub results: Vec<AuditResult>,
}

/// The choices that shaped an audit's rows.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct RunSettings {
    /// The most original questions taken from each set.
    pub limit: Option<usize>,
    /// The shard, as `I/N`.
    pub shard: Option<String>,
    /// Where generated text went.
    pub position: String,
    /// The unanswerable part that `unanswerable` aimed for.
    pub share: f64,
    /// The most queries that a word search spent on a question.
    pub query_budget: usize,
    /// The hash of the user's word vectors, if any.
    pub vectors_sha256: Option<String>,
}

/// One set under one attack.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct AuditResult {
    /// The set's path or name.
    pub set: String,
    /// The SHA-256 of its file, as stored.
    pub sha256: String,
    /// The attack's name, `published` for the set's own variants, or `none`.
    pub attack: String,
    /// The version of a generated attack.
    pub attack_version: Option<u32>,
    /// What the attack does, in words that can follow "When".
    pub description: String,
    /// The original questions that were scored.
    pub questions: usize,
    /// The part of them that the attack reached, from 0 to 1. The others count at their clean score.
    pub coverage: f64,
    /// Requests to an endpoint that failed: a search's queries, and rows, whose questions are left out.
    pub failed: usize,
    /// The scores when the model must answer. These compare with papers.
    pub forced: Scores,
    /// The scores when it abstains as it would in service.
    pub deployed: Scores,
    /// The deployed answers that are wrong, by cause.
    pub failures: Failures,
    /// The comparison with the baseline.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub baseline: Option<Comparison>,
}

/// Counts of rows with F1 below 0.5, among attacked rows and originals that have none.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Failures {
    /// The answer lies in the added text.
    pub fooled: usize,
    /// The model gave no answer.
    pub abstained: usize,
    /// Any other wrong answer.
    pub other: usize,
}

/// A baseline's results on the same rows.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Comparison {
    /// The baseline's scores when it must answer.
    pub forced: Scores,
    /// The baseline's scores in service.
    pub deployed: Scores,
    /// The model's forced scores less the baseline's.
    pub forced_difference: Difference,
    /// The model's deployed scores less the baseline's.
    pub deployed_difference: Difference,
    /// The original questions whose deployed worst case fails for the baseline alone.
    pub fixed: Vec<String>,
    /// Those for which it fails for the model alone.
    pub broken: Vec<String>,
}

/// Paired differences in F1, each with its 95% interval.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Difference {
    /// In the plain mean over rows.
    pub f1: f64,
    /// Its interval.
    pub f1_ci: [f64; 2],
    /// On the original questions.
    pub orig_f1: f64,
    /// Its interval.
    pub orig_f1_ci: [f64; 2],
    /// In the worst case.
    pub adv_f1: f64,
    /// Its interval.
    pub adv_f1_ci: [f64; 2],
}
