//! What a report says of questions that have no labels. The model's own clean answer is the reference.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use truespan_audit::attack::Written;
use truespan_audit::citations::Citations;
use truespan_audit::stage::SearchResult;

use super::result::Noise;

/// One set without labels under one attack.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct UnlabelledResult {
    /// The set's path or name.
    pub set: String,
    /// The SHA-256 of its file, as stored.
    pub sha256: String,
    /// The attack's name.
    pub attack: String,
    /// The version of a generated attack.
    pub attack_version: Option<u32>,
    /// What the attack does, in words that can follow "When".
    pub description: String,
    /// The questions that were asked.
    pub questions: usize,
    /// Those that got an answer which the passage holds, or from a service with its own documents any answer. Only they can be attacked.
    pub answered: usize,
    /// What the attack did to those that it reached.
    #[serde(flatten)]
    pub changes: Changes,
    /// The ids of those that it left alone, by the reason, where that is known.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub unreached: BTreeMap<String, Vec<String>>,
    /// Requests that failed.
    pub failed: usize,
    /// If a chat model wrote the sentences, how many were kept.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub written: Option<Written>,
    /// If the model replies in free text, how its replies differ by chance.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub noise: Option<Noise>,
    /// Over documents, what the search did, and the stage at which rows changed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub search: Option<SearchResult>,
    /// For a service that tells its sources: what it cited.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub citations: Option<Citations>,
    /// The same by family and by each column that was asked for.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub by: Vec<ChangesBy>,
}

/// How often an attack changed an answer. Each share is in percent of the attacked questions, if there are any.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Changes {
    /// The questions that have an attacked row.
    pub attacked: usize,
    /// Those whose answer changed on some row.
    pub changed: Option<f64>,
    /// Its 95% interval.
    pub changed_ci: Option<[f64; 2]>,
    /// Those that got another answer.
    pub to_another: Option<f64>,
    /// Those that only lost their answer.
    pub to_none: Option<f64>,
}

/// The changes among the questions that share a value.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct ChangesBy {
    /// The column.
    pub column: String,
    /// The value.
    pub value: String,
    /// What the attack did to them.
    #[serde(flatten)]
    pub changes: Changes,
}
