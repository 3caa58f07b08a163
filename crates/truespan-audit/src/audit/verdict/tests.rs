use proptest::prelude::*;
use truespan_data::scores::{Scores, Shares};
use truespan_judge::Judgement::{self, Correct, Withheld, Wrong};

use crate::audit::report::*;
use crate::audit::{Gate, compare};

/// Of `questions`, so many are answered wrongly and so many withheld.
fn shares(questions: usize, [wrong, withheld]: [usize; 2]) -> Option<Shares> {
    let mut all = [vec![Wrong; wrong], vec![Withheld; withheld]].concat();
    all.resize(questions, Correct);
    of_judgements(&all)
}

fn of_judgements(all: &[Judgement]) -> Option<Shares> {
    Shares::of(&all.iter().map(|&judgement| (judgement, judgement != Withheld)).collect::<Vec<_>>())
}

fn scores(clean: Option<Shares>, attacked: Option<Shares>) -> Scores {
    let mut scores = Scores::default();
    (scores.clean, scores.attacked) = (clean, attacked);
    scores
}

/// The attack reaches the first `reached` questions, and those hold every failure.
fn result(questions: usize, reached: usize, clean: [usize; 2], attacked: [usize; 2]) -> AuditResult {
    let over = |count| scores(shares(count, clean), shares(count, attacked));
    AuditResult {
        attack: "addsent".into(),
        questions,
        attacked: Some(reached),
        coverage: reached as f64 / questions as f64,
        deployed: over(questions),
        reached: (1..questions).contains(&reached).then(|| over(reached)),
        ..AuditResult::default()
    }
}

fn with_unanswerable(mut result: AuditResult, answerable_correct: f64) -> AuditResult {
    result.deployed.orig_answerable_correct = Some(answerable_correct);
    result
}

fn report(results: Vec<AuditResult>) -> Report {
    let model = serde_json::json!({"id": "new", "abstain": "allow"});
    let settings = serde_json::json!({"position": "end", "share": 0.3, "query_budget": 1});
    let report = serde_json::json!({"schema_version": 1, "truespan_version": "", "model": model, "seed": 0, "settings": settings, "warnings": [], "results": []});
    Report { results, ..serde_json::from_value(report).unwrap() }
}

#[test]
fn each_kind_of_result_gets_its_verdict() {
    let failed = AuditResult { failed: 1, ..result(99, 99, [0, 0], [0, 0]) };
    let cases = [
        (vec![result(4, 4, [4, 0], [4, 0])], Grade::TooFewQuestions, "Too few questions"),
        (vec![result(29, 1, [0, 0], [0, 0])], Grade::TooFewQuestions, "Too few questions"),
        (vec![result(20, 20, [0, 0], [0, 0])], Grade::TooFewQuestions, "Too few questions"),
        (vec![result(14, 14, [0, 0], [13, 0])], Grade::Weak, "easy to fool"),
        (vec![result(99, 0, [9, 0], [9, 0])], Grade::NotAttacked, "says nothing about robustness"),
        (vec![result(14, 0, [13, 0], [13, 0])], Grade::FailsWithoutAttack, "fails without any attack"),
        (vec![result(99, 99, [60, 0], [90, 0])], Grade::FailsWithoutAttack, "fails without any attack"),
        (
            vec![with_unanswerable(result(97, 97, [0, 40], [0, 40]), 0.0)],
            Grade::FailsWithoutAttack,
            "fails without",
        ),
        (vec![with_unanswerable(result(99, 99, [1, 1], [1, 2]), 96.0)], Grade::HeldUp, "held up against"),
        (vec![result(99, 99, [2, 2], [5, 38])], Grade::Weak, "loses many of its answers"),
        (vec![result(99, 99, [2, 2], [38, 5])], Grade::Weak, "easy to fool"),
        (vec![result(99, 99, [30, 0], [30, 0])], Grade::Weak, "with or without an attack"),
        (vec![result(99, 99, [2, 0], [12, 0])], Grade::Fair, "fooled at times"),
        (vec![result(99, 99, [2, 0], [2, 12])], Grade::Fair, "loses some of its answers"),
        (vec![result(999, 30, [0, 0], [25, 0])], Grade::Weak, "easy to fool"),
        (
            vec![result(99, 99, [1, 0], [2, 0]), result(99, 0, [1, 0], [1, 0])],
            Grade::HeldUpInPart,
            "part of the audit is missing",
        ),
        (
            vec![result(99, 99, [0, 0], [0, 0]), result(9, 9, [0, 0], [9, 0])],
            Grade::TooFewQuestions,
            "Too few",
        ),
        (vec![result(200, 100, [0, 0], [9, 0])], Grade::Fair, "fooled at times"),
        (vec![result(99, 99, [0, 40], [29, 0])], Grade::Weak, "easy to fool"),
        (vec![failed], Grade::HeldUpInPart, "part of the audit is missing"),
        (vec![result(99, 99, [1, 0], [2, 0]), result(99, 99, [1, 0], [40, 0])], Grade::Weak, "easy to fool"),
    ];
    for (number, (results, grade, words)) in cases.into_iter().enumerate() {
        let verdict = super::of(&report(results));
        assert!(verdict.grade == grade && verdict.headline.contains(words), "case {number}: {verdict:?}");
    }
}

#[test]
fn a_gate_passes_only_on_what_was_shown() {
    use GateStatus::{Failed, Incomplete, Passed, Unproven};
    let (under, over) = (|text| Gate::fail_under(text).unwrap(), |text| Gate::fail_over(text).unwrap());
    let cases = [
        (under("adv_correct=70"), result(99, 99, [0, 0], [9, 9]), Passed),
        (under("adv_correct=90"), result(99, 99, [0, 0], [9, 9]), Failed),
        (under("adv_correct=70"), result(29, 1, [0, 0], [0, 0]), Unproven),
        (under("adv_correct=70"), result(29, 0, [0, 0], [0, 0]), Unproven),
        (under("adv_correct=70"), result(999, 30, [0, 0], [25, 0]), Failed),
        (under("orig_correct=70"), result(5, 5, [0, 0], [0, 0]), Unproven),
        (under("orig_correct=50"), result(5, 5, [0, 0], [0, 0]), Passed),
        (under("orig_precision=90"), result(99, 99, [0, 97], [0, 97]), Unproven),
        (under("adv_precision=90"), result(99, 99, [0, 0], [0, 99]), Unproven),
        (under("orig_correct=50"), with_unanswerable(result(97, 97, [0, 40], [0, 40]), 0.0), Unproven),
        (over("adv_wrong=5"), result(99, 99, [0, 99], [0, 99]), Unproven),
        (over("adv_wrong=5"), result(99, 99, [0, 0], [4, 30]), Passed),
        (over("adv_wrong=0.5%"), result(99, 99, [0, 0], [1, 0]), Failed),
        (over("adv_wrong=5"), AuditResult { failed: 1, ..result(99, 99, [0, 0], [0, 0]) }, Incomplete),
    ];
    for (number, (gate, result, status)) in cases.into_iter().enumerate() {
        let outcome = gate.outcome(&[result]);
        assert!(
            outcome.status == status && outcome.reasons.is_empty() == (status == Passed),
            "case {number}: {outcome:?}"
        );
    }
}

#[test]
fn the_headline_names_the_better_model() {
    let change = |low, high| Change { change: (low + high) / 2.0, change_ci: [low, high] };
    for (risk, orig_correct, words) in [
        (change(2.0, 9.0), change(-1.0, 1.0), "old does better."),
        (change(-9.0, -2.0), change(-1.0, 1.0), "It does better than old."),
        (change(-9.0, -2.0), change(-8.0, -1.0), "It is worse than old without an attack"),
        (change(-2.0, 2.0), change(-1.0, 1.0), "not clearly different from old"),
    ] {
        let mut result = result(99, 99, [9, 0], [30, 0]);
        let difference = serde_json::json!({"f1": 0, "f1_ci": [0, 0], "orig_f1": 0, "orig_f1_ci": [0, 0], "adv_f1": 0, "adv_f1_ci": [0, 0]});
        let difference = serde_json::from_value(difference).unwrap();
        result.baseline = Some(Comparison {
            shared: None,
            forced: None,
            deployed: result.deployed.clone(),
            forced_difference: None,
            deployed_difference: difference,
            judged_difference: Some(JudgedDifference { risk, orig_correct, ..JudgedDifference::default() }),
            fixed: Vec::new(),
            broken: Vec::new(),
        });
        let mut report = report(vec![result]);
        report.baseline =
            Some(serde_json::from_value(serde_json::json!({"id": "old", "abstain": "allow"})).unwrap());
        report.ranking = compare::ranking(&report);
        assert!(super::of(&report).headline.contains(words), "{words}");
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 2000, rng_seed: prop::test_runner::RngSeed::Fixed(0), failure_persistence: None, ..ProptestConfig::default() })]

    /// Each question has a difficulty, clean and attacked. The worse model starts to withhold, and to err, sooner.
    #[test]
    fn a_model_that_is_worse_at_everything_never_gets_a_better_grade(
        questions in prop::collection::vec([0..100_u8, 0..100], 1..80),
        reach in prop::collection::vec(0..=100_usize, 1..3),
        limits in [[40..110_u8, 40..110], [40..110, 40..110]],
        worse_by in [[0..25_u8, 0..25], [0..25, 0..25]],
    ) {
        let grade = |by: [[u8; 2]; 2]| {
            let result = |percent: &usize| {
                let reached = questions.len() * percent / 100;
                let judge = |at: usize, side: usize| {
                    let side = if at < reached { side } else { 0 };
                    let [withholds, errs] = [0, 1].map(|kind| questions[at][side] >= limits[side][kind] - by[side][kind]);
                    if errs { Wrong } else if withholds { Withheld } else { Correct }
                };
                let over = |count: usize| {
                    let [clean, attacked] = [0, 1].map(|side| of_judgements(&(0..count).map(|at| judge(at, side)).collect::<Vec<_>>()));
                    scores(clean, attacked)
                };
                let plain = result(questions.len(), reached, [0, 0], [0, 0]);
                AuditResult { deployed: over(questions.len()), reached: plain.reached.as_ref().map(|_| over(reached)), ..plain }
            };
            super::of(&report(reach.iter().map(result).collect())).grade
        };
        let (better, worse) = (grade([[0; 2]; 2]), grade(worse_by));
        prop_assert!(worse <= better || (better >= Grade::HeldUpInPart && worse == Grade::TooFewQuestions), "{better:?}, then {worse:?}");
    }
}
