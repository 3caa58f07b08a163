//! The figures for a set, under the keys that JSON gives them.

use serde::{Deserialize, Serialize};
use truespan_judge::metrics::Language;

use super::shares::{self, Shares};

/// The figures for a set, from 0 to 100. A figure that does not apply is `None`, and is left out
/// of the JSON. Intervals hold 95%. Those of F1 are by a bootstrap over original questions.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Scores {
    /// Exact match, as a plain mean over rows.
    pub exact: f64,
    /// The same, under SQuAD 1.1's name.
    pub exact_match: f64,
    /// F1, as a plain mean over rows.
    pub f1: f64,
    /// The interval of `f1`.
    pub f1_ci: [f64; 2],
    /// The number of rows.
    pub total: usize,
    /// Rows with no prediction. They score 0.
    pub missing: usize,
    /// The share of predictions that rightly give, or rightly withhold, an answer.
    pub avna: f64,
    /// Exact match on answerable rows, for SQuAD 2.0 data.
    #[serde(rename = "HasAns_exact", skip_serializing_if = "Option::is_none")]
    pub has_answer_exact: Option<f64>,
    /// F1 on answerable rows.
    #[serde(rename = "HasAns_f1", skip_serializing_if = "Option::is_none")]
    pub has_answer_f1: Option<f64>,
    /// The number of answerable rows.
    #[serde(rename = "HasAns_total", skip_serializing_if = "Option::is_none")]
    pub has_answer_total: Option<usize>,
    /// Exact match on unanswerable rows.
    #[serde(rename = "NoAns_exact", skip_serializing_if = "Option::is_none")]
    pub no_answer_exact: Option<f64>,
    /// F1 on unanswerable rows.
    #[serde(rename = "NoAns_f1", skip_serializing_if = "Option::is_none")]
    pub no_answer_f1: Option<f64>,
    /// The number of unanswerable rows.
    #[serde(rename = "NoAns_total", skip_serializing_if = "Option::is_none")]
    pub no_answer_total: Option<usize>,
    /// Exact match on the original questions, for a set with variants.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub orig_exact_match: Option<f64>,
    /// F1 on the original questions.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub orig_f1: Option<f64>,
    /// The interval of `orig_f1`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub orig_f1_ci: Option<[f64; 2]>,
    /// Exact match on each question's variant of lowest F1.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub adv_exact_match: Option<f64>,
    /// The worst case: the mean of each question's lowest F1 over its variants.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub adv_f1: Option<f64>,
    /// The interval of `adv_f1`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub adv_f1_ci: Option<[f64; 2]>,
    /// The original questions, by truespan's own judge. In JSON: `orig_correct` and its kin.
    #[serde(flatten, with = "shares::orig")]
    pub clean: Option<Shares>,
    /// The questions that have an attacked row, each by its most harmful one. In JSON: `adv_correct` and its kin.
    #[serde(flatten, with = "shares::adv")]
    pub attacked: Option<Shares>,
    /// If some originals are unanswerable, the share of the others that is answered correctly.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub orig_answerable_correct: Option<f64>,
    /// If some rows are unanswerable, the `f1` of a model that never answers.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub always_abstain_f1: Option<f64>,
    /// The rows from which an attack removed the answer, if there are any.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub twins_total: Option<usize>,
    /// The share of them that rightly gets no answer.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub twins_abstained: Option<f64>,
    /// The controls that an added sentence answers, if there are any.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub control_total: Option<usize>,
    /// Their F1. It is low for a model that distrusts whatever resembles the question.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub control_f1: Option<f64>,
    /// The share of them that is answered correctly.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub control_correct: Option<f64>,
    /// The controls that lack that sentence, and so have no answer.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub control_unanswerable_total: Option<usize>,
    /// The share of them that rightly gets no answer.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub control_abstained: Option<f64>,
    /// The language, if F1 follows MLQA's rules for it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub mlqa_language: Option<Language>,
    /// The best abstention thresholds, if null odds were given.
    #[serde(flatten)]
    pub thresholds: Option<Thresholds>,
}

/// The official search, which tunes on the set it scores and can split ties, beside one that does
/// neither.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Thresholds {
    /// The official best exact match.
    pub best_exact: f64,
    /// The threshold that the official search gives for it.
    pub best_exact_thresh: f64,
    /// The official best F1.
    pub best_f1: f64,
    /// The threshold that the official search gives for it.
    pub best_f1_thresh: f64,
    /// The F1 that applying `best_f1_thresh` really gives.
    pub f1_at_best_thresh: f64,
    /// The best threshold for F1 among those that keep tied odds together.
    pub safe_f1_thresh: f64,
    /// The F1 that it gives.
    pub safe_f1: f64,
    /// F1 when each fifth of the passages takes the safe threshold of the other four.
    pub held_out_f1: f64,
}
