//! What a report says of a model beside its baselines.

use serde::{Deserialize, Serialize};
use truespan_data::scores::Scores;

/// A baseline's results on the same questions.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Comparison {
    /// If a stored audit has only some of the questions, how many are compared.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub shared: Option<usize>,
    /// If a stored audit cannot be compared under this attack, why. The figures are then of the clean rows alone.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub not_compared: Option<String>,
    /// The baseline's scores when it must answer. Free text and a stored audit have none.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub forced: Option<Scores>,
    /// The baseline's scores in service.
    pub deployed: Scores,
    /// The model's forced scores less the baseline's.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub forced_difference: Option<Difference>,
    /// The model's scores in service less the baseline's.
    pub deployed_difference: Difference,
    /// The model's shares in service less the baseline's.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub judged_difference: Option<JudgedDifference>,
    /// The original questions whose worst case in service fails for the baseline alone.
    pub fixed: Vec<String>,
    /// Those for which it fails for the model alone.
    pub broken: Vec<String>,
    /// The questions whose clean row fails for the baseline alone.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub orig_fixed: Vec<String>,
    /// Those whose clean row fails for the model alone.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub orig_broken: Vec<String>,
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

/// A paired difference, in points.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Change {
    /// The model's figure less the baseline's.
    pub change: f64,
    /// Its 95% interval.
    pub change_ci: [f64; 2],
}

/// Paired differences in what the judge finds.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each is the score of that name")]
pub struct JudgedDifference {
    pub orig_correct: Change,
    pub orig_wrong: Change,
    pub adv_correct: Change,
    pub adv_wrong: Change,
    /// As in [`Standing::risk`]. Below zero, the model is the better.
    pub risk: Change,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub twins_abstained: Option<Change>,
}

/// A model's place among those compared. Each figure is in service, and a mean over the results.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each is the score of that name")]
pub struct Standing {
    /// What the report calls it.
    pub name: String,
    /// 0 for the model, 1 for its first baseline, and so on.
    pub number: usize,
    /// Whether it is correct on under half of the clean questions of some set. It then ranks below those that are not.
    pub fails_without_attack: bool,
    /// The wrong answers and half of the withheld ones, as the mean of clean and attacked. The lowest ranks first.
    pub risk: f64,
    pub orig_correct: Option<f64>,
    pub orig_wrong: Option<f64>,
    pub adv_correct: Option<f64>,
    pub adv_wrong: Option<f64>,
}
