//! What hardening gained and what it cost, in plain words.

use serde::Serialize;

use truespan_audit::audit::{AuditResult, Report};
use truespan_core::text::counted;

pub(super) const ANSWERABLE: &str = "held-out questions";
pub(super) const UNANSWERABLE: &str = "held-out unanswerable questions";
pub(super) const ANSWER_REMOVED: &str = "held-out questions with the answer removed";

/// A score on fewer questions than this says little.
pub(super) const FEW: usize = 30;
/// A fall of this many points is named even if chance could explain it.
const NOTABLE: f64 = 1.0;

#[derive(Serialize)]
pub(crate) struct Findings {
    pub measures: Vec<Measure>,
    pub verdict: Vec<String>,
}

/// One score of both models, on the same questions.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Measure {
    /// Its key.
    pub name: &'static str,
    #[serde(skip)]
    label: &'static str,
    /// How many questions it is over.
    pub questions: usize,
    /// The original's score.
    pub before: f64,
    /// The hardened model's.
    pub after: f64,
    /// The paired 95% interval of `after − before`.
    pub change_ci: [f64; 2],
}

impl Measure {
    /// The heads of a table of measures.
    pub const HEADER: [&str; 5] = ["measure", "questions", "before", "after", "change (95%)"];

    fn of(
        result: &AuditResult,
        [name, label]: [&'static str; 2],
        forced: bool,
        attacked: bool,
    ) -> Option<Self> {
        let baseline = result.baseline.as_ref()?;
        let (scores, change) = match forced {
            true => ([&baseline.forced, &result.forced], baseline.forced_difference),
            false => ([&baseline.deployed, &result.deployed], baseline.deployed_difference),
        };
        let [before, after] = scores.map(|scores| if attacked { scores.adv_f1 } else { scores.orig_f1 });
        let change_ci = if attacked { change.adv_f1_ci } else { change.orig_f1_ci };
        Some(Self { name, label, questions: result.questions, before: before?, after: after?, change_ci })
    }

    /// Its row in that table.
    pub fn cells(&self) -> Vec<String> {
        let (before, after) = (format!("{:.1}", self.before), format!("{:.1}", self.after));
        vec![self.label.into(), self.questions.to_string(), before, after, self.change()]
    }

    fn change(&self) -> String {
        let [low, high] = self.change_ci;
        format!("{:+.1} ({low:+.1} to {high:+.1})", self.after - self.before)
    }

    fn sentence(&self) -> String {
        let [low, high] = self.change_ci;
        let judgement = match self.after - self.before {
            _ if high < 0.0 => "got WORSE",
            _ if low > 0.0 => "got better",
            change if change <= -NOTABLE => "may have got worse",
            _ => "did not clearly change",
        };
        let few = if self.questions < FEW {
            format!(", on only {}", counted(self.questions, "question"))
        } else {
            String::new()
        };
        format!("{} {judgement}: from {:.1} to {:.1}{few}.", self.label, self.before, self.after)
    }
}

impl Findings {
    pub fn new(report: &Report) -> Self {
        let (mut measures, mut gaps) = (Vec::new(), Vec::new());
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
            if result.coverage == 0.0 {
                gaps.push(
                    "No distractor could be made for these questions, so robustness was not measured.".into(),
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
        let told = measures
            .iter()
            .filter(|measure| !measure.name.starts_with("forced") || measure.change_ci[1] < 0.0);
        Self { verdict: told.map(Measure::sentence).chain(gaps).collect(), measures }
    }

    pub fn markdown(&self) -> String {
        let line = |cells: Vec<String>| format!("| {} |\n", cells.join(" | "));
        let rows: String = self.measures.iter().map(|measure| line(measure.cells())).collect();
        format!(
            "\n## Before and after\n\n{}\n\n{}|---|--:|--:|--:|--:|\n{rows}\n\
             The questions were held out of this training, and the distractors are of the kind that it used. \
             Other attacks can still fool the model. `audit/report.html` lists the failures.\n",
            self.verdict.join(" "),
            line(Measure::HEADER.map(String::from).into()),
        )
    }
}

#[cfg(test)]
mod tests {
    use super::Measure;

    #[test]
    fn a_loss_is_named_plainly() {
        for (after, change_ci, expected) in [
            (70.0, [-15.0, -5.0], "Clean F1 got WORSE: from 80.0 to 70.0."),
            (78.0, [-5.0, 1.0], "Clean F1 may have got worse: from 80.0 to 78.0."),
            (79.5, [-2.0, 1.0], "Clean F1 did not clearly change: from 80.0 to 79.5."),
            (85.0, [1.0, 9.0], "Clean F1 got better: from 80.0 to 85.0."),
        ] {
            let measure =
                Measure { name: "", label: "Clean F1", questions: 200, before: 80.0, after, change_ci };
            assert_eq!(measure.sentence(), expected);
        }
    }
}
