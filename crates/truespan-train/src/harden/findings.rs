//! What hardening gained and what it cost, in plain words.

use truespan_audit::audit::{Action, Report};
use truespan_core::text::counted;

use super::measure::{FEW, Measure, Trend};

pub(super) const ANSWERABLE: &str = "held-out questions";
pub(super) const UNANSWERABLE: &str = "held-out unanswerable questions";
pub(super) const ANSWER_REMOVED: &str = "held-out questions with the answer removed";

pub(crate) struct Findings {
    pub measures: Vec<Measure>,
    pub wrong_answers: Vec<Measure>,
    pub headline: String,
    pub verdict: Vec<String>,
}

impl Findings {
    pub fn new(report: &Report) -> Self {
        let (mut measures, mut wrong_answers, mut gaps) = (Vec::new(), Vec::new(), Vec::new());
        let mut twins = None;
        let abstains = report.model.abstain == "allow";
        for result in &report.results {
            if result.set != ANSWERABLE {
                let [clean, attacked] = match result.set.as_str() {
                    UNANSWERABLE => [
                        ["abstention", "Abstention on unanswerable questions"],
                        ["adv_abstention", "Abstention with a distractor"],
                    ],
                    _ => [
                        ["abstention_answer_removed", "Abstention with the answer removed"],
                        [
                            "adv_abstention_answer_removed",
                            "Abstention with a distractor and the answer removed",
                        ],
                    ],
                };
                measures.extend(Measure::of(result, clean, false, false));
                if result.coverage > 0.0 {
                    measures.extend(Measure::of(result, attacked, false, true));
                }
                continue;
            }
            let plan = [
                (["adv_f1", "F1 with a distractor"], false, true),
                (["forced_adv_f1", "Forced F1 with a distractor"], true, true),
                (["clean_f1", "Clean F1"], false, false),
                (["forced_clean_f1", "Forced clean F1"], true, false),
            ];
            let measured = plan.into_iter().filter(|&(_, forced, attacked)| {
                (abstains || !forced) && (result.coverage > 0.0 || !attacked)
            });
            measures.extend(
                measured.filter_map(|(names, forced, attacked)| Measure::of(result, names, forced, attacked)),
            );
            wrong_answers.extend(Measure::of_wrong_answers(result, true).filter(|_| result.is_attacked()));
            wrong_answers.extend(Measure::of_wrong_answers(result, false));
            let before = result.baseline.as_ref().and_then(|baseline| baseline.deployed.control_f1);
            twins = before.zip(result.deployed.control_f1).map(|(before, after)| {
                format!(
                    "On the questions that the distractors do answer, F1 went from {before:.1} to {after:.1}."
                )
            });
            if result.coverage == 0.0 {
                gaps.push(
                    "No distractor could be made for these questions, so robustness was not measured.".into(),
                );
            }
            if result.attack == "published" {
                gaps.push(
                    "The distractors are the test file's own attacked rows, whatever those change.".into(),
                );
            }
            if result.questions < 100 {
                gaps.push(format!(
                    "With {} held out, a loss of several points could go unseen.",
                    counted(result.questions, "question")
                ));
            }
        }
        if measures.iter().all(|measure| measure.name != "clean_f1") {
            gaps.push("Clean F1 was not measured: no held-out question has an answer.".into());
        }
        if abstains && measures.iter().all(|measure| !measure.name.starts_with("abstention")) {
            gaps.push(
                "Abstention was not measured: no held-out question is unanswerable or could be made so."
                    .into(),
            );
        }
        // A forced score is named only where it warns.
        let is_told =
            |measure: &&Measure| !measure.name.starts_with("forced") || measure.trend() == Trend::Worse;
        let told: Vec<&Measure> = measures.iter().chain(&wrong_answers).filter(is_told).collect();
        let verdict = if is_declined(&told) {
            let advice = format!(
                "A verdict needs {FEW} or more. Give harden a test file, or audit the two models on other questions."
            );
            [advice].into_iter().chain(gaps).collect()
        } else {
            told.iter().map(|measure| measure.sentence()).chain(twins).chain(gaps).collect()
        };
        Self { headline: headline(&told), verdict, measures, wrong_answers }
    }

    pub fn markdown(&self) -> String {
        let line = |cells: Vec<String>| format!("| {} |\n", cells.join(" | "));
        let rows: String =
            self.measures.iter().chain(&self.wrong_answers).map(|measure| line(measure.cells())).collect();
        format!(
            "\n## Before and after\n\n{}\n\n{}|---|--:|--:|--:|--:|\n{rows}\n\
             The questions were held out of this training, and any generated distractors are of the kind that it used. \
             Other attacks can still fool the model.\n",
            self.verdict.join(" "),
            line(Measure::HEADER.map(String::from).into()),
        )
    }
}

fn is_declined(measures: &[&Measure]) -> bool {
    measures.iter().all(|measure| measure.questions < FEW)
}

/// A loss is named before a gain.
fn headline(measures: &[&Measure]) -> String {
    let with = |trend| {
        let phrases: Vec<_> = measures
            .iter()
            .filter(|measure| measure.trend() == trend)
            .map(|measure| measure.phrase())
            .collect();
        match &phrases[..] {
            [] => None,
            [only] => Some(only.clone()),
            [others @ .., last] => Some(format!("{} and {last}", others.join(", "))),
        }
    };
    match (with(Trend::Worse), with(Trend::Better)) {
        _ if is_declined(measures) => "Too few questions were held out to say what hardening changed.".into(),
        (Some(worse), Some(better)) => format!("Hardening worsened {worse}, and improved {better}."),
        (Some(worse), None) => format!("Hardening worsened {worse}, and clearly improved nothing."),
        (None, Some(better)) => format!("Hardening improved {better}."),
        (None, None) => "Hardening changed nothing clearly.".into(),
    }
}

/// Heads the closing audit by what changed, and not by how the new model does.
pub(super) fn take_over(report: &mut Report) {
    let findings = Findings::new(report);
    let models =
        [Some(&report.model), report.baseline.as_ref()].map(|model| model.map_or("", |model| &model.id));
    let [model, baseline] = models.map(truespan_core::text::shell_word);
    let Some(verdict) = &mut report.verdict else { return };
    (verdict.headline, verdict.evidence) = (findings.headline, findings.verdict.join(" "));
    if let Some(step) = &mut verdict.next_step {
        step.action = Action::MoreData;
        step.reason = "These questions are like those that it was trained on. Compare the two models on other questions of your own.".into();
        step.command =
            format!("truespan audit my-questions.csv --model={model} --baseline={baseline} --out=compared");
    }
}
