//! What hardening gained and what it cost, in plain words.

use truespan_audit::compare::{CasePair, Change};
use truespan_audit::{Abstaining, AttackResult, Findings, Step};
use truespan_core::text::{counted, shell_word};
use truespan_data::scores::GradedQuestion;
use truespan_judge::tally;
use truespan_report::Conclusion;
use truespan_report::json::{Action, NextStep};

use super::measure::{FEW, Measure, Trend};
use super::part::Part;

/// With fewer questions than this, a loss of several points can go unseen.
const ROUGH: usize = 100;

/// What the closing audit shows.
#[derive(Default)]
pub(crate) struct Gains {
    pub measures: Vec<Measure>,
    pub wrong_answers: Vec<Measure>,
    pub headline: String,
    pub verdict: Vec<String>,
}

/// An F1 of one part: its key and its label, how it abstains, and whether it is under attack.
type Planned = ([&'static str; 2], Abstaining, bool);

/// Where no question has an answer, F1 is the share that rightly gets none.
fn planned(part: Part) -> Vec<Planned> {
    use Abstaining::{AsInService, Never};
    match part {
        Part::Answerable => vec![
            (["adv_f1", "F1 with a distractor"], AsInService, true),
            (["forced_adv_f1", "Forced F1 with a distractor"], Never, true),
            (["clean_f1", "Clean F1"], AsInService, false),
            (["forced_clean_f1", "Forced clean F1"], Never, false),
        ],
        Part::Unanswerable => vec![
            (["abstention", "Abstention on unanswerable questions"], AsInService, false),
            (["adv_abstention", "Abstention with a distractor"], AsInService, true),
        ],
        Part::AnswerRemoved => vec![
            (["abstention_answer_removed", "Abstention with the answer removed"], AsInService, false),
            (
                ["adv_abstention_answer_removed", "Abstention with a distractor and the answer removed"],
                AsInService,
                true,
            ),
        ],
    }
}

fn f1_measures(
    part: Part,
    result: &AttackResult<'_>,
    pairs: &[CasePair<'_>],
    abstains: bool,
) -> Vec<Measure> {
    let mut measures = Vec::new();
    for (names, abstaining, is_attacked) in planned(part) {
        // A model that never abstains is forced already.
        if (abstaining == Abstaining::Never && !abstains) || (is_attacked && result.reach() == 0) {
            continue;
        }
        let f1 = |question: &GradedQuestion| match is_attacked {
            // A question that got no distractor says nothing of robustness.
            true if question.variants.is_empty() => (0.0, 0),
            true => (question.worst().score.f1, 1),
            false => (question.clean.score.f1, 1),
        };
        measures.extend(
            Change::in_score(pairs, result.run.scoring, abstaining, f1)
                .map(|change| Measure::of(names, change)),
        );
    }
    measures
}

fn twins_in_words(result: &AttackResult<'_>, pairs: &[CasePair<'_>]) -> Option<String> {
    let f1 = |question: &GradedQuestion| {
        let with_sentence = question.controls.iter().filter(|row| row.is_answerable);
        (with_sentence.clone().map(|row| row.score.f1).sum(), with_sentence.count())
    };
    let Change { before, after, .. } =
        Change::in_score(pairs, result.run.scoring, Abstaining::AsInService, f1)?;
    Some(format!("On the questions that the distractors do answer, F1 went from {before:.1} to {after:.1}."))
}

impl Gains {
    /// `findings` has one set for each of `parts`, and the original model as its baseline.
    pub(super) fn new(findings: &Findings, parts: &[Part], abstains: bool) -> Self {
        let (mut measures, mut wrong_answers, mut gaps, mut twins) =
            (Vec::new(), Vec::new(), Vec::new(), None);
        let comparison = &findings.comparisons[0];
        for (position, (result, &part)) in findings.measured.results().iter().zip(parts).enumerate() {
            let pairs = comparison.cases(result);
            measures.extend(f1_measures(part, result, &pairs, abstains));
            if part != Part::Answerable {
                continue;
            }
            for (names, paired) in [
                (
                    ["adv_wrong", "The share of wrong answers with a distractor"],
                    &comparison.attacked[position],
                ),
                (
                    ["orig_wrong", "The share of wrong answers on clean questions"],
                    &comparison.clean[position],
                ),
            ] {
                let change = paired.change(tally::Measure::Wrong, result.run.scoring.seed);
                wrong_answers.extend(change.map(|change| Measure::of_harm(names, change)));
            }
            twins = twins_in_words(result, &pairs);
            gaps.extend(result.run.written.iter().map(|written| format!("For this audit, {written}.")));
            if result.reach() == 0 {
                gaps.push(
                    "No distractor could be made for these questions, so robustness was not measured.".into(),
                );
            }
            if matches!(result.run.step, Step::Published) {
                gaps.push(
                    "The distractors are the attacked rows that came with the questions, and can be of any kind.".into(),
                );
            }
            if result.cases.len() < ROUGH {
                let questions = counted(result.cases.len(), "question");
                gaps.push(format!("With {questions} held out, a loss of several points could go unseen."));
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

    /// Heads the closing audit by what changed, and not by how the new model does.
    pub(super) fn conclusion(&self, model: &str, original: &str) -> Conclusion {
        let [model, original] = [model, original].map(shell_word);
        let next_step = NextStep::new(
            Action::MoreData,
            "These questions are like those that it was trained on. Compare the two models on other questions of your own.",
            format!("truespan audit my-questions.csv --model={model} --baseline={original} --out=compared"),
        );
        Conclusion { headline: self.headline.clone(), evidence: self.verdict.join(" "), next_step }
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

/// A loss is named before a gain, and a gain only on enough questions.
fn headline(measures: &[&Measure]) -> String {
    if is_declined(measures) {
        return "Too few questions were held out to say what hardening changed.".into();
    }
    let with = |trend| {
        let phrases: Vec<_> = measures
            .iter()
            .filter(|measure| measure.trend() == trend && (trend == Trend::Worse || measure.questions >= FEW))
            .map(|measure| measure.phrase())
            .collect();
        match &phrases[..] {
            [] => None,
            [only] => Some(only.clone()),
            [others @ .., last] => Some(format!("{} and {last}", others.join(", "))),
        }
    };
    let changed = match (with(Trend::Worse), with(Trend::Better)) {
        (Some(worse), Some(better)) => format!("Hardening worsened {worse}, and improved {better}."),
        (Some(worse), None) => format!("Hardening worsened {worse}, and clearly improved nothing."),
        (None, Some(better)) => format!("Hardening improved {better}."),
        (None, None) => "Hardening changed nothing clearly.".into(),
    };
    if measures.iter().any(|measure| measure.name == "adv_f1" && measure.questions >= FEW) {
        changed
    } else {
        format!("Too few questions had a distractor to judge robustness. {changed}")
    }
}
