//! How a model's replies differ by chance.

use serde::{Deserialize, Serialize};

/// What came of asking some clean questions twice.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Noise {
    /// How many were asked twice.
    pub questions: usize,
    /// The share of them that was correct only once or, without labels, that got another answer.
    pub differed: f64,
    /// Its 95% interval.
    pub differed_ci: [f64; 2],
    /// The points of correct or unchanged answers that the attack costs.
    pub loss: f64,
    /// The most of them that such randomness would cost by itself.
    pub loss_by_chance: f64,
}
