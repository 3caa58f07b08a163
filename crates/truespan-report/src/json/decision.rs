//! What a report concludes: its gates, its verdict and the next step.

use serde::{Deserialize, Serialize};
use truespan_audit::gate::GateStatus;
use truespan_audit::verdict::{Grade, Weakness};

/// How a gate came out.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct GateOutcome {
    /// The score in service that it bounds, or `no_worse` for a comparison with the baselines.
    pub metric: String,
    /// The least value that passes, for a score that should be high.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub at_least: Option<f64>,
    /// The most, for one that should be low.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub at_most: Option<f64>,
    /// The worst value of any result that has one.
    pub value: Option<f64>,
    /// Whether it passed.
    pub status: GateStatus,
    /// Why it did not, for each result that is to blame.
    pub reasons: Vec<String>,
}

impl GateOutcome {
    /// The metric of the comparison with the baselines.
    pub(crate) const NO_WORSE: &str = "no_worse";

    /// "Gate adv_f1 at least 70: failed".
    pub fn summary(&self) -> String {
        let status = match (self.status, self.value) {
            (GateStatus::Passed, Some(value)) => format!("passed, with {value:.1}"),
            (GateStatus::Failed, Some(value)) => format!("FAILED, with {value:.1}"),
            (GateStatus::Passed, None) => "passed".into(),
            (GateStatus::Failed, None) => "FAILED".into(),
            _ => "FAILED, since it cannot be judged".into(),
        };

        format!("Gate {}: {status}", self.name())
    }

    /// "adv_f1 at least 70".
    pub fn name(&self) -> String {
        let bound = match (self.at_least, self.at_most) {
            (Some(least), _) => format!("at least {least}"),
            (_, Some(most)) => format!("at most {most}"),
            (None, None) if self.metric == Self::NO_WORSE => return "no worse than the baseline".into(),
            (None, None) => return self.metric.clone(),
        };
        format!("{} {bound}", self.metric)
    }
}

/// What an audit's figures mean.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Verdict {
    /// How the model does.
    pub grade: Grade,
    /// For a model that is weak or fair, what most of that comes from.
    pub weakness: Option<Weakness>,
    /// The position of the result that decided the grade.
    pub result: Option<usize>,
    /// The grade in words, and the better model if there is a baseline.
    pub headline: String,
    /// The figures behind the grade, in a sentence.
    pub evidence: String,
    /// Sentences about each result.
    pub findings: Vec<String>,
    /// The id of the failure that tells most, which leads the page and `failures.jsonl`.
    pub telling_failure: Option<String>,
    /// What to do now.
    pub next_step: Option<NextStep>,
}

/// What to do about a result.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct NextStep {
    /// What sort of step it is.
    pub action: Action,
    /// Why, in a sentence or two.
    pub reason: String,
    /// A command for a POSIX shell.
    pub command: String,
}

impl NextStep {
    #[doc(hidden)]
    pub fn new(action: Action, reason: &str, command: String) -> Self {
        Self { action, reason: reason.into(), command }
    }
}

/// The sorts of next step.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Action {
    /// Audit on more questions, or on one's own.
    MoreData,
    /// Audit again, with other attacks or to retry failed requests.
    AuditAgain,
    /// Tell truespan whether the model may abstain.
    SetAbstention,
    /// Use or try another model.
    AnotherModel,
    /// Change the prompt or the service, and compare.
    ChangePrompt,
    /// Settle the replies that the judge is unsure of.
    Review,
    /// Correct the labels or the documents.
    CheckLabels,
    /// Make the documents that mislead a service say what they are about.
    MendDocuments,
    /// Train against distractors.
    Harden,
    /// Fit a threshold for abstaining.
    Calibrate,
    /// Hold the result with a gate.
    Gate,
}
