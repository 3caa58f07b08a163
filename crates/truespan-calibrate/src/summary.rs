//! What a calibration found.

use serde::Serialize;
use truespan_judge::calibration::Quality;

/// What a calibration found. It is also written as `calibration/summary.json`.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Calibrated {
    pub(crate) schema_version: u32,
    /// The questions that it was fitted on.
    pub questions: usize,
    /// Their articles.
    pub articles: usize,
    /// Those of the questions that have no answer.
    pub unanswerable: usize,
    /// The F1 of a model that never answers.
    pub always_abstain_f1: f64,
    /// As it was asked for.
    pub target_precision: Option<f64>,
    /// The least confidence that is answered, if the calibration decides that.
    pub threshold: Option<f64>,
    /// With the model's own softmax and null score.
    pub before: Quality,
    /// Each question under a calibration that its article had no part in.
    pub held_out: Quality,
    /// What to know before trusting it.
    pub warnings: Vec<String>,
}
