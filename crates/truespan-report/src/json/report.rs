//! The report as a whole.

use serde::{Deserialize, Serialize};
use truespan_audit::MisleadingFile;
use truespan_audit::gate::GateStatus;
use truespan_core::{Error, ErrorKind, Result};
use truespan_documents::Indexed;
use truespan_model::ModelRecord;

use super::comparison::Standing;
use super::decision::{GateOutcome, Verdict};
use super::result::AuditResult;
use super::unlabelled::UnlabelledResult;
use crate::names;

pub(crate) const SCHEMA_VERSION: u32 = 1;

/// What an audit found. It serialises to `report.json`, and reads back from it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Report {
    /// The version of this format.
    pub schema_version: u32,
    /// The version of truespan that wrote it.
    pub truespan_version: String,
    /// The day on which it was made, in UTC, as `2027-03-14`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub date: Option<String>,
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
    /// The attacks that were left out, because they would have had to be planted in a service's store.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub not_planted: Vec<String>,
    /// For a service with its own documents: those that drew wrong answers, the worst first.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub misleading_files: Vec<MisleadingFile>,
    /// If the audit stopped early, the questions that were not asked.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub unasked: Option<usize>,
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

    /// A name for each of [`Self::models`], and no two the same.
    pub fn model_names(&self) -> Vec<String> {
        names::of_models(self.models())
    }

    /// As much of the end of a set's path as tells it from the other sets.
    pub fn set_name<'a>(&self, set: &'a str) -> &'a str {
        let labelled = self.results.iter().map(|result| &*result.set);
        names::of_set(set, labelled.chain(self.unlabelled.iter().map(|result| &*result.set)))
    }
}

/// The choices that shaped an audit's rows.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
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

/// The documents that were searched.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct DocumentsRecord {
    /// The files and folders, as they were given.
    pub paths: Vec<String>,
    /// What they hold, and how they were searched.
    #[serde(flatten)]
    pub index: Indexed,
}
