//! The chance that a model's best span is right, and the least chance at which it answers.

mod fit;
mod quality;

pub use fit::{Goal, LEAST_ANSWERED, Observation, cross_validate, fit};
pub use quality::{Bin, Judged, Quality, expected_error, precision_curve, reliability};
use serde::{Deserialize, Serialize};

use truespan_core::reader::Reading;

/// Logits are f32, so a share nearer to 1 than this is rounding noise.
const SUREST: f64 = 1.0 - 1e-5;
const WIDEST_NULL_ODDS: f64 = 40.0;
/// Keeps a confidence under 1, so that no answer can still outscore it.
const WIDEST_LOG_ODDS: f64 = 12.0;

/// What a reading says of its best span.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Evidence {
    /// The log odds of the span against all other spans.
    pub span_odds: f64,
    /// The null logit less the span's.
    pub null_odds: f64,
}

impl Evidence {
    /// `None` if the reading has no span. Unless `guard` is set, a reranking changes nothing here.
    pub fn of(reading: &Reading, guard: bool) -> Option<Self> {
        let log_mass = reading.own_log_mass.filter(|_| !guard).unwrap_or(reading.log_mass);
        let share = f64::from(reading.candidates.first()?.logit - log_mass).exp().min(SUREST);
        Some(Self {
            span_odds: (share / (1.0 - share)).max(f64::MIN_POSITIVE).ln(),
            null_odds: reading.null_odds().map_or(0.0, f64::from).clamp(-WIDEST_NULL_ODDS, WIDEST_NULL_ODDS),
        })
    }
}

/// A logistic curve over [`Evidence`], and a threshold on it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Calibration {
    /// The curve's constant.
    pub bias: f64,
    /// The weight of [`Evidence::span_odds`].
    pub span_weight: f64,
    /// The weight of [`Evidence::null_odds`].
    pub null_weight: f64,
    /// The least confidence that is answered. Without one, the null score decides.
    pub threshold: Option<f64>,
    /// Whether it was fitted on spans that the guard had reranked.
    pub guard: bool,
    /// Whether it was fitted on the passages that a search had found.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub documents: bool,
}

impl Calibration {
    /// The chance that the best span is right.
    pub fn confidence(&self, evidence: Evidence) -> f64 {
        let odds = self.bias + self.span_weight * evidence.span_odds + self.null_weight * evidence.null_odds;
        1.0 / (1.0 + (-odds.clamp(-WIDEST_LOG_ODDS, WIDEST_LOG_ODDS)).exp())
    }

    /// Whether the best span passes the threshold, if there is one.
    pub fn answers(&self, evidence: Evidence) -> Option<bool> {
        self.threshold.map(|threshold| self.confidence(evidence) >= threshold)
    }
}
