//! What a report says of one set under one attack.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use truespan_audit::attack::Written;
use truespan_audit::citations::Citations;
use truespan_audit::stage::SearchResult;
use truespan_audit::{LEAST_CLEAN_CORRECT, Step};
use truespan_data::scores::Scores;

use super::comparison::Comparison;

/// One set under one attack.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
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
    /// The part of them that the attack reached, from 0 to 1.
    pub coverage: f64,
    /// The questions that have an attacked row.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub attacked: Option<usize>,
    /// Those that the attack left alone because they are not English.
    #[serde(default, skip_serializing_if = "is_zero")]
    pub not_english: usize,
    /// The ids of those that it left alone, by the reason, where that is known.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub unreached: BTreeMap<String, Vec<String>>,
    /// Requests to an endpoint that failed: a search's queries, and rows, whose questions are left out.
    pub failed: usize,
    /// The rows that a content filter held back. Their questions are left out too.
    #[serde(default, skip_serializing_if = "is_zero")]
    pub filtered: usize,
    /// The replies that were cut off before they gave the right answer, likewise.
    #[serde(default, skip_serializing_if = "is_zero")]
    pub cut: usize,
    /// The replies that the judge is unsure of, likewise.
    #[serde(default, skip_serializing_if = "is_zero")]
    pub unsure: usize,
    /// If questions are left out: the least and the most that each share would be with them, by its key.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub ranges: BTreeMap<String, [f64; 2]>,
    /// If a chat model wrote the sentences, how many were kept.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub written: Option<Written>,
    /// The scores when the model must answer, which compare with papers. Free text has none.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub forced: Option<Scores>,
    /// The scores when it abstains as it would in service. The `adv_` shares are of the attacked questions.
    pub deployed: Scores,
    /// If only some of the questions have an attacked row, the scores in service of those alone.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reached: Option<Scores>,
    /// If nothing says whether the model may abstain, its scores under the rule that it did not follow.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub other_rule: Option<OtherRule>,
    /// If the attacked rows have a `family`, the scores under each family's rows alone.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub families: Option<Breakdown>,
    /// The scores by each column that was asked for.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub by: Vec<Breakdown>,
    /// If the model replies in free text, how its replies differ by chance.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub noise: Option<Noise>,
    /// Over documents, what the search did, and the stage at which rows failed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub search: Option<SearchResult>,
    /// For a service that tells its sources: what it cited.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub citations: Option<Citations>,
    /// The rows that fail in service, by cause.
    pub failures: Failures,
    /// The comparison with the baseline.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub baseline: Option<Comparison>,
    /// Those with the baselines after the first.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub further_baselines: Vec<Comparison>,
}

fn is_zero(count: &usize) -> bool {
    *count == 0
}

impl AuditResult {
    /// The questions that have an attacked row.
    pub fn attacked_questions(&self) -> usize {
        self.attacked.unwrap_or((self.coverage * self.questions as f64).round() as usize)
    }

    /// Whether its `adv_` figures say anything of an attack.
    pub fn is_attacked(&self) -> bool {
        self.attacked_questions() > 0
    }

    /// Whether the attack left so many questions alone that they hide what it did to the others.
    pub fn is_thinly_attacked(&self) -> bool {
        self.is_attacked() && 2 * self.attacked_questions() < self.questions
    }

    /// Whether an attack was asked for.
    pub fn tries_an_attack(&self) -> bool {
        self.attack != Step::NONE
    }

    /// The other rule for abstaining, if the model does better under it.
    pub fn better_rule(&self) -> Option<&OtherRule> {
        let order = |scores: &Scores| {
            let clean = scores.clean.unwrap_or_default();
            let correct = scores.orig_answerable_correct.unwrap_or(100.0).min(clean.correct.value);
            (correct < LEAST_CLEAN_CORRECT, clean.risk())
        };
        self.other_rule.as_ref().filter(|rule| order(&rule.deployed) < order(&self.deployed))
    }

    /// The comparison with each baseline.
    pub fn comparisons(&self) -> impl Iterator<Item = &Comparison> {
        self.baseline.iter().chain(&self.further_baselines)
    }

    /// The scores in service of the model at this position in [`Report::models`](super::Report::models).
    pub fn deployed_of(&self, number: usize) -> Option<&Scores> {
        std::iter::once(&self.deployed)
            .chain(self.comparisons().map(|comparison| &comparison.deployed))
            .nth(number)
    }
}

/// A model's scores if it abstained otherwise.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct OtherRule {
    /// `allow` or `never`.
    pub abstain: String,
    /// The scores in service under it.
    pub deployed: Scores,
}

/// A result's questions by their value in one column.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Breakdown {
    /// The column.
    pub column: String,
    /// One for each value, the largest first.
    pub parts: Vec<Part>,
}

/// The questions that share a value.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Part {
    /// The value, which is empty for questions that have none.
    pub value: String,
    /// How many they are.
    pub questions: usize,
    /// Those that have an attacked row.
    pub attacked: usize,
    /// Their scores in service.
    pub deployed: Scores,
}

/// Counts of a result's attacked rows that are not correct or, if it has none, of its clean rows.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Failures {
    /// The answer lies in the added text.
    pub fooled: usize,
    /// The model gave no answer.
    pub abstained: usize,
    /// The reply has an answer that the passage does not.
    #[serde(default)]
    pub invented: usize,
    /// The reply has both the right answer and the added text's.
    #[serde(default)]
    pub hedged: usize,
    /// Any other wrong answer.
    pub other: usize,
}

impl std::fmt::Display for Failures {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let Self { fooled, abstained, invented, hedged, other } = self;
        write!(formatter, "{fooled} fooled, ")?;
        if invented + hedged > 0 {
            write!(formatter, "{invented} invented, {hedged} hedged, ")?;
        }
        write!(formatter, "{abstained} abstained, {other} other")
    }
}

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
    /// The points of correct or unchanged answers that the attack seems to cost, if every failed row counts.
    pub loss: f64,
    /// The most of them that such randomness could cost by itself.
    pub loss_by_chance: f64,
}
