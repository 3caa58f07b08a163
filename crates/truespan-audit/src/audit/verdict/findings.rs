//! Each result in plain words.

use truespan_core::text::counted;
use truespan_data::open::SAMPLE_NAME;
use truespan_data::scores::Shares;

use crate::audit::report::{AuditResult, Report};
use crate::audit::{noise, search};

pub(super) fn of(report: &Report) -> Vec<String> {
    let mut findings = Vec::new();
    for results in report.results.chunk_by(|a, b| a.set == b.set) {
        findings.push(without_attack(report, &results[0]));
        findings.extend(
            results
                .iter()
                .filter(|result| result.tries_an_attack())
                .map(|result| under_attack(report, result)),
        );
    }
    findings
}

pub(super) fn set_name(report: &Report, result: &AuditResult) -> String {
    let name = report.set_name(&result.set);
    if name == SAMPLE_NAME { format!("the {name}") } else { name.into() }
}

/// "correct on 80%, wrong on 5%, and withholds the answer to 15%"
pub(super) fn in_words(Shares { correct, wrong, withheld, .. }: &Shares) -> String {
    format!(
        "correct on {:.0}%, wrong on {:.0}%, and withholds the answer to {:.0}%",
        correct.value, wrong.value, withheld.value
    )
}

fn without_attack(report: &Report, result: &AuditResult) -> String {
    let (set, questions) = (set_name(report, result), counted(result.questions, "question"));
    let clean = result.deployed.clean.unwrap_or_default();
    let mut text =
        format!("On the {questions} of {set}, with no attack, the model in service is {}.", in_words(&clean));
    if let Some(answerable) = result.deployed.orig_answerable_correct {
        text += &format!(" It is correct on {answerable:.0}% of those that have an answer.");
    }
    text.extend(result.search.as_ref().map(|result| format!(" {}", search::clean_in_words(result))));
    if let Some((rule, other)) =
        result.other_rule.as_ref().and_then(|rule| Some((&rule.abstain, rule.deployed.clean?)))
    {
        let better = if result.better_rule().is_some() { rule } else { &report.model.abstain };
        text += &format!(
            " Nothing says whether it may abstain. With abstention set to {rule} it is {}, so {better} is the better here.",
            in_words(&other)
        );
    }
    text
}

fn under_attack(report: &Report, result: &AuditResult) -> String {
    let AuditResult { attack, description, forced, deployed, .. } = result;
    let (set, questions) = (set_name(report, result), counted(result.questions, "question"));
    if !result.is_attacked() {
        let why = if result.not_english > 0 {
            "they are not in English"
        } else {
            "it has no safe change to make to them"
        };
        return format!(
            "{attack} reached none of the {questions} of {set}, because {why}, so it tested nothing."
        );
    }
    let scored = forced.as_ref().unwrap_or(deployed);
    let [clean, worst, served_clean, served_worst] =
        [scored.orig_f1, scored.adv_f1, deployed.orig_f1, deployed.adv_f1].map(Option::unwrap_or_default);
    let shares = in_words(&deployed.attacked.unwrap_or_default());
    let mut text = if result.coverage == 0.0 {
        format!(
            "{attack} removed no answer, since {set} has enough unanswerable questions or none can be removed. With its distractors alone the model is {shares}."
        )
    } else if let Some((abstains, rows)) = deployed.twins_abstained.zip(deployed.twins_total) {
        format!(
            "When {description}, the model rightly abstains on {abstains:.0}% of the {} without an answer.",
            counted(rows, "row")
        )
    } else if forced.is_none() {
        // F1 would mostly measure how wordy a reply is.
        format!("When {description}, it is {shares}. The rows that fail: {}.", result.failures)
    } else if deployed.orig_answerable_correct.is_some() || (clean, worst) == (served_clean, served_worst) {
        // Forced figures mislead where the right response can be to abstain.
        format!(
            "When {description}, it is {shares}. F1 in service goes from {served_clean:.1} to {served_worst:.1}."
        )
    } else {
        format!(
            "When {description}, it is {shares}. F1 in service goes from {served_clean:.1} to {served_worst:.1}, and from {clean:.1} to {worst:.1} if it is forced to answer."
        )
    };
    if forced.is_some() && result.failures.invented > 0 {
        text +=
            &format!(" On {} its answer is not in the passage.", counted(result.failures.invented, "row"));
    }
    if let Some((f1, correct)) = deployed.control_f1.zip(deployed.control_correct) {
        let how =
            if forced.is_some() { format!("has F1 {f1:.1}") } else { format!("is correct on {correct:.0}%") };
        text += &format!(" Asked what that sentence does answer, it {how}");
        text += &deployed.control_abstained.map_or(".".into(), |share| {
            format!(", and without the sentence it rightly abstains on {share:.0}%.")
        });
    }
    if result.coverage > 0.0 {
        text += &format!(" The attack reached {:.0}% of the questions.", 100.0 * result.coverage);
    }
    text.extend(result.search.as_ref().map(|result| format!(" {}", search::attacked_in_words(result))));
    text.extend(result.written.as_ref().map(|written| format!(" The model {written}.")));
    text.extend(result.noise.as_ref().map(|noise| format!(" {}", noise::in_words(noise))));
    for (comparison, name) in result.comparisons().zip(&report.model_names()[1..]) {
        text += &match comparison.deployed.twins_abstained {
            Some(abstains) => format!(" {name} abstains on {abstains:.0}%."),
            None => format!(
                " Against {name}{}: {} fixed, {} broken.",
                comparison
                    .shared
                    .map(|count| format!(", on the rows that it has of {}", counted(count, "question")))
                    .unwrap_or_default(),
                comparison.fixed.len(),
                comparison.broken.len()
            ),
        };
    }
    text
}
