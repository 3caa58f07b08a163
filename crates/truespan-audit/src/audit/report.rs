//! `report.json`.

mod comparison;
mod decision;
mod noise;
mod search;
mod unlabelled;

use std::collections::BTreeMap;

pub use comparison::*;
pub use decision::*;
pub use noise::Noise;
pub use search::*;
use serde::{Deserialize, Serialize};
use truespan_core::{Error, ErrorKind, Result};
use truespan_data::scores::Scores;
use truespan_model::ModelRecord;
pub use unlabelled::*;

use crate::attack::Written;

/// Keys that a reader can pass over are added without raising it.
pub(super) const SCHEMA_VERSION: u32 = 1;
/// What a result calls its attack if it has only clean rows.
pub(super) const NO_ATTACK: &str = "none";
const ENOUGH_COVERAGE: f64 = 0.5;
/// A figure on fewer questions than this counts only if its whole interval says the same.
pub(super) const ENOUGH_QUESTIONS: usize = 20;
/// On fewer questions than this, not even a whole interval grades a model or tells two apart.
pub(super) const LEAST_QUESTIONS: usize = 10;
/// A model that is correct on less of the clean questions than this fails without any attack.
pub(super) const LEAST_CLEAN_CORRECT: f64 = 50.0;

/// The share of clean questions that is correct. Silence on the unanswerable ones does not make up for failing the others.
pub(super) fn clean_correct(scores: &Scores) -> f64 {
    let correct = scores.clean.unwrap_or_default().correct.value;
    scores.orig_answerable_correct.map_or(correct, |answerable| answerable.min(correct))
}

/// What an audit found. It serialises to `report.json`, and reads back from it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Report {
    /// The version of this format.
    pub schema_version: u32,
    /// The version of truespan that wrote it.
    pub truespan_version: String,
    /// Each gate, and how it came out.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub gates: Vec<GateOutcome>,
    /// What the figures mean. A report that was stored without one has none.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub verdict: Option<Verdict>,
    /// With a baseline: all the models, best first.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub ranking: Vec<Standing>,
    /// The model that was audited.
    pub model: ModelRecord,
    /// The model that it was compared with.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub baseline: Option<ModelRecord>,
    /// The baselines after the first.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub further_baselines: Vec<ModelRecord>,
    /// The documents, if the search was audited with the model.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub documents: Option<DocumentsRecord>,
    /// The seed of the attacks and the intervals.
    pub seed: u64,
    /// The other choices that shaped the rows.
    pub settings: RunSettings,
    /// What a reader should know before trusting the figures.
    pub warnings: Vec<String>,
    /// One for each set and attack. Questions without labels have none.
    pub results: Vec<AuditResult>,
    /// What they have in its place.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub unlabelled: Vec<UnlabelledResult>,
}

impl Report {
    /// Whether every gate has passed.
    pub fn passes(&self) -> bool {
        self.gates.iter().all(|gate| gate.status == GateStatus::Passed)
    }

    /// Why gates have not passed. It fails if failed requests are the only reason, since another run can mend that.
    pub fn breaches(&self) -> Result<Vec<String>> {
        let open = || self.gates.iter().filter(|gate| gate.status != GateStatus::Passed);
        if !self.passes() && open().all(|gate| gate.status == GateStatus::Incomplete) {
            return Err(Error::new(
                ErrorKind::Network,
                "a gate cannot pass while requests have failed; run again to retry them",
            ));
        }
        Ok(open().flat_map(|gate| gate.reasons.clone()).collect())
    }

    /// The model, and then its baselines.
    pub fn models(&self) -> impl Iterator<Item = &ModelRecord> {
        std::iter::once(&self.model).chain(&self.baseline).chain(&self.further_baselines)
    }

    /// Whether the model at this position in [`Self::models`] is a stored audit that lacks some rows.
    pub(super) fn is_compared_in_part(&self, number: usize) -> bool {
        let mut comparisons =
            self.results.iter().filter_map(|result| result.comparisons().nth(number.checked_sub(1)?));
        comparisons.any(|comparison| comparison.shared.is_some())
    }

    /// A name for each of [`Self::models`], and no two the same.
    pub fn model_names(&self) -> Vec<String> {
        let mut names: Vec<String> = Vec::new();
        for (number, model) in self.models().enumerate() {
            let name = match model {
                ModelRecord { stored: true, id, .. } => format!("the audit in {id}"),
                ModelRecord { guard: Some(_), id, .. } => format!("{id} with the guard"),
                _ => model.id.clone(),
            };
            names.push(if names.contains(&name) { format!("{name} (baseline {number})") } else { name });
        }
        names
    }

    fn sets(&self) -> impl Iterator<Item = &str> {
        self.results
            .iter()
            .map(|result| &*result.set)
            .chain(self.unlabelled.iter().map(|result| &*result.set))
    }

    /// The short name of each result's set.
    pub(super) fn set_names(&self) -> Vec<&str> {
        self.sets().map(|set| self.set_name(set)).collect()
    }

    /// As much of the end of a set's path as tells it from the other sets.
    pub fn set_name<'a>(&self, set: &'a str) -> &'a str {
        let ends = set.rmatch_indices(['/', '\\']).map(|(at, _)| &set[at..]);
        let mut own =
            ends.filter(|end| self.sets().all(|other| other == set || !format!("/{other}").ends_with(end)));
        own.next().map_or(set, |end| &end[1..])
    }
}

/// The choices that shaped an audit's rows.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct RunSettings {
    /// The most original questions taken from each set.
    pub limit: Option<usize>,
    /// The shard, as `I/N`.
    pub shard: Option<String>,
    /// Where generated text went: `auto` if each attack had its own place.
    pub position: String,
    /// The most sentences that `nearmiss` added to one question, if it ran.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub variants: Option<usize>,
    /// The unanswerable part that `unanswerable` aimed for.
    pub share: f64,
    /// The most queries that a word search spent on a question.
    pub query_budget: usize,
    /// The hash of the user's word vectors, if any.
    pub vectors_sha256: Option<String>,
}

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
    /// The part of them that the attack reached, from 0 to 1. The others count at their clean score.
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
    /// If a chat model wrote the sentences, how many were kept.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub written: Option<Written>,
    /// The scores when the model must answer, which compare with papers. Free text has none.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub forced: Option<Scores>,
    /// The scores when it abstains as it would in service.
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
        self.is_attacked() && (self.attacked_questions() as f64) < ENOUGH_COVERAGE * self.questions as f64
    }

    /// Whether an attack was asked for.
    pub fn tries_an_attack(&self) -> bool {
        self.attack != NO_ATTACK
    }

    /// The other rule for abstaining, if the model does better under it.
    pub fn better_rule(&self) -> Option<&OtherRule> {
        let order = |scores: &Scores| {
            (clean_correct(scores) < LEAST_CLEAN_CORRECT, scores.clean.unwrap_or_default().risk())
        };
        self.other_rule.as_ref().filter(|rule| order(&rule.deployed) < order(&self.deployed))
    }

    /// The comparison with each baseline.
    pub fn comparisons(&self) -> impl Iterator<Item = &Comparison> {
        self.baseline.iter().chain(&self.further_baselines)
    }

    /// The scores in service of the model at this position in [`Report::models`].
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

/// Counts of rows that are not correct, among attacked rows and originals that have none. Such an
/// original counts in the first result alone.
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
