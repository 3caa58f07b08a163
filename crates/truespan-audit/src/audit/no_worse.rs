//! The gate that fails on a clear paired loss against a baseline.

use super::report::{AuditResult, Comparison, ENOUGH_QUESTIONS, GateOutcome, GateStatus, Report};

pub(super) fn outcome(report: &Report) -> GateOutcome {
    let mut outcome = GateOutcome {
        metric: "no_worse".into(),
        at_least: None,
        at_most: None,
        value: None,
        status: GateStatus::Passed,
        reasons: Vec::new(),
    };
    let names = report.model_names();
    for result in &report.results {
        for (comparison, name) in result.comparisons().zip(&names[1..]) {
            if let Err((status, why)) = judge(result, comparison) {
                outcome.status = outcome.status.max(status);
                outcome.reasons.push(format!("{}, {}: against {name}, {why}", result.set, result.attack));
            }
        }
    }
    outcome
}

fn judge(result: &AuditResult, comparison: &Comparison) -> Result<(), (GateStatus, String)> {
    let difference = comparison.judged_difference.unwrap_or_default();
    let compared = comparison.shared.unwrap_or(result.questions);
    let questions = if result.is_attacked() { result.attacked_questions() } else { result.questions };
    let counts =
        format!("{} broken and {} fixed of {compared}", comparison.broken.len(), comparison.fixed.len());
    let ([least_rise, _], [_, least_fall]) = (difference.risk.change_ci, difference.orig_correct.change_ci);
    if least_fall < 0.0 {
        Err((
            GateStatus::Failed,
            format!("orig_correct falls by {:.1}, with {counts}", -difference.orig_correct.change),
        ))
    } else if least_rise > 0.0 {
        Err((GateStatus::Failed, format!("the risk rises by {:.1}, with {counts}", difference.risk.change)))
    } else if result.failed > 0 {
        Err((GateStatus::Incomplete, "requests failed; run again to retry them".into()))
    } else if 2 * compared < questions {
        Err((
            GateStatus::Unproven,
            format!("only {compared} of the {questions} questions can be compared; store a new baseline"),
        ))
    } else if compared < ENOUGH_QUESTIONS {
        Err((
            GateStatus::Unproven,
            format!("{compared} questions are too few to show a loss; give {ENOUGH_QUESTIONS} or more"),
        ))
    } else {
        Ok(())
    }
}
