//! A report in plain words.

use super::{AuditResult, NO_ATTACK, Report};
use truespan_core::text::counted;
use truespan_data::open::SAMPLE_NAME;

/// Losses of F1 from which an attack's harm is called large, and noticeable.
const LARGE: f64 = 10.0;
const NOTICEABLE: f64 = 3.0;
const ENOUGH_COVERAGE: f64 = 0.5;

/// V.
pub struct Verdict {
    /// H.
    pub headline: &'static str,
    /// Sentences about each result.
    pub findings: Vec<String>,
}

/// V.
pub fn verdict(report: &Report) -> Verdict {
    let tested = || report.results.iter().filter(|result| result.coverage > 0.0);
    let clean = tested().filter_map(|result| result.deployed.orig_f1).fold(0.0, f64::max);
    let headline = match tested().map(loss).reduce(f64::max) {
        None => "No attack was applied, so this says nothing about robustness.",
        Some(loss) if loss >= LARGE => "This model is easy to fool.",
        Some(_) if clean < 50.0 => "This model often fails on this data even without an attack.",
        Some(loss) if loss >= NOTICEABLE => "This model can be fooled at times.",
        Some(_) if tested().all(|result| result.coverage < ENOUGH_COVERAGE) => {
            "The attacks reached too few questions to judge this model."
        }
        Some(_) if report.results.iter().any(has_gaps) => {
            "This model held up where it was tested, but part of the audit is missing."
        }
        Some(_) => "This model held up against these attacks.",
    };
    Verdict { headline, findings: report.results.iter().map(finding).collect() }
}

fn has_gaps(result: &AuditResult) -> bool {
    result.failed > 0 || (result.attack != NO_ATTACK && result.coverage < ENOUGH_COVERAGE)
}

fn loss(result: &AuditResult) -> f64 {
    let worst_case =
        |scores: &truespan_data::scores::Scores| scores.orig_f1.unwrap_or(0.0) - scores.adv_f1.unwrap_or(0.0);
    // Twins stay out of the worst case, and show in the plain mean.
    let mean = result.deployed.orig_f1.unwrap_or(0.0) - result.deployed.f1;
    worst_case(&result.forced).max(worst_case(&result.deployed)).max(mean)
}

fn finding(result: &AuditResult) -> String {
    let AuditResult { attack, forced, deployed, .. } = result;
    let set = std::path::Path::new(&result.set)
        .file_name()
        .map_or(result.set.as_str().into(), |name| name.to_string_lossy());
    let set = if set == SAMPLE_NAME { format!("the {set}").into() } else { set };
    let questions = counted(result.questions, "question");
    let [clean, worst, served_clean, served_worst] =
        [forced.orig_f1, forced.adv_f1, deployed.orig_f1, deployed.adv_f1].map(|f1| f1.unwrap_or(0.0));
    let mut text = if attack == NO_ATTACK {
        format!("On the {questions} of {set}, with no attack, F1 in service is {served_clean:.1}.")
    } else if result.coverage == 0.0 {
        format!("{attack} reached none of the {questions} of {set}, so it tested nothing.")
    } else {
        let when = format!("When {}", result.description);
        let mut text = match deployed.no_answer_f1.filter(|_| attack == "unanswerable") {
            Some(abstains) => {
                format!("{when}, the model rightly abstains on {abstains:.0}% of the unanswerable rows.")
            }
            // Forced figures mislead where the right response can be to abstain.
            None if deployed.no_answer_f1.is_some() => {
                format!("{when}, F1 in service goes from {served_clean:.1} to {served_worst:.1}.")
            }
            None if (clean, worst) == (served_clean, served_worst) => {
                format!("{when}, F1 goes from {clean:.1} to {worst:.1}.")
            }
            None => format!(
                "{when}, F1 goes from {clean:.1} to {worst:.1}. In service, where the model may abstain, it goes from {served_clean:.1} to {served_worst:.1}."
            ),
        };
        text += &format!(" The attack reached {:.0}% of the {questions} of {set}.", 100.0 * result.coverage);
        text
    };
    if let Some(comparison) = &result.baseline {
        let (gain, [low, high]) =
            (comparison.deployed_difference.adv_f1, comparison.deployed_difference.adv_f1_ci);
        let judgement = if low > 0.0 {
            "better than"
        } else if high < 0.0 {
            "worse than"
        } else {
            "not clearly different from"
        };
        text += &format!(
            " In service its worst case is {judgement} the baseline's ({gain:+.1} F1, {low:+.1} to {high:+.1}): {} fixed, {} broken.",
            comparison.fixed.len(),
            comparison.broken.len()
        );
    }
    text
}
