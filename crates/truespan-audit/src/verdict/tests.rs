//! Verdicts and gates on trials whose judgements are given.

use proptest::prelude::*;
use truespan_data::dataset::{DataSet, Example, Gold, GoldOffset};
use truespan_data::scores::Scoring;
use truespan_judge::Judgement::{self, Correct, Withheld, Wrong};
use truespan_system::{NoResponse, Response};

use super::{Grade, Verdict, Weakness};
use crate::gate::{Gate, GateStatus, judge_level};
use crate::measured::{AttackRun, Measured, Reference, SetTrials};
use crate::step::Step;
use crate::trial::{Role, Row, Trial};

fn row(role: Role, judgement: Judgement) -> Row {
    let example = Example {
        answers: vec![Gold { text: "x".into(), offset: GoldOffset::Absent }],
        ..Example::default()
    };
    let step = (role != Role::Clean).then_some(0);
    Row {
        example,
        step,
        role,
        reply: Ok(Response::default()),
        judgement: Some(judgement),
        again: Vec::new(),
        is_beyond_chance: false,
        judged_by: Default::default(),
    }
}

/// Each question has its clean judgement, and that under attack if the attack reached it.
fn set_of(questions: impl Iterator<Item = (Judgement, Option<Judgement>)>) -> SetTrials {
    let trial = |(clean, attacked): (Judgement, Option<Judgement>)| Trial {
        rows: [row(Role::Clean, clean)]
            .into_iter()
            .chain(attacked.map(|own| row(Role::Attacked, own)))
            .collect(),
    };
    let run = AttackRun {
        step: Step::Published,
        settings: String::new(),
        scoring: Scoring::of(&DataSet::default(), 0),
        shortfall: Default::default(),
        is_spared: false,
        unreached: Default::default(),
        written: None,
    };
    let (name, sha256, not_in_documents) = Default::default();
    SetTrials {
        name,
        sha256,
        attacks: vec![run],
        trials: questions.map(trial).collect(),
        chance: None,
        not_in_documents,
    }
}

/// The attack reaches the first `reached` questions, and those hold every failure. The arrays count the
/// wrong answers and the withheld ones.
fn set(questions: usize, reached: usize, clean: [usize; 2], attacked: [usize; 2]) -> SetTrials {
    let judge = |at: usize, [wrong, withheld]: [usize; 2]| match at {
        _ if at < wrong => Wrong,
        _ if at < wrong + withheld => Withheld,
        _ => Correct,
    };
    set_of((0..questions).map(|at| (judge(at, clean), (at < reached).then(|| judge(at, attacked)))))
}

/// The last `count` questions have no answer.
fn with_unanswerable(mut set: SetTrials, count: usize) -> SetTrials {
    set.trials
        .iter_mut()
        .rev()
        .take(count)
        .flat_map(|trial| &mut trial.rows)
        .for_each(|row| row.example.answers.clear());
    set
}

/// The attacked rows of the last `count` questions got no response.
fn with_missing(mut set: SetTrials, count: usize, why: &NoResponse) -> SetTrials {
    for trial in set.trials.iter_mut().rev().take(count) {
        (trial.rows[1].reply, trial.rows[1].judgement) = (Err(why.clone()), None);
    }
    set
}

fn measured(sets: Vec<SetTrials>) -> Measured {
    Measured {
        record: Default::default(),
        reference: Reference::Labels,
        is_free_text: false,
        ignored_passage: None,
        unplanted: None,
        misleading_files: Vec::new(),
        sets,
    }
}

#[test]
fn each_kind_of_result_gets_its_verdict() {
    use Weakness::{CleanErrors, LostAnswers, WrongAnswers};
    let sound = || set(99, 99, [1, 0], [2, 0]);
    let cases = [
        (vec![set(4, 4, [4, 0], [4, 0])], Grade::TooFewQuestions, None),
        (vec![set(29, 1, [0, 0], [0, 0])], Grade::TooFewQuestions, None),
        (vec![set(20, 20, [0, 0], [0, 0])], Grade::TooFewQuestions, None),
        (vec![set(14, 14, [0, 0], [13, 0])], Grade::Weak, Some(WrongAnswers)),
        (vec![set(99, 0, [9, 0], [9, 0])], Grade::NotAttacked, None),
        (vec![set(14, 0, [13, 0], [13, 0])], Grade::FailsWithoutAttack, None),
        (vec![set(99, 99, [60, 0], [90, 0])], Grade::FailsWithoutAttack, None),
        (vec![with_unanswerable(set(97, 97, [0, 40], [0, 40]), 57)], Grade::FailsWithoutAttack, None),
        (vec![with_unanswerable(set(99, 99, [1, 1], [1, 2]), 49)], Grade::HeldUp, None),
        (vec![set(99, 99, [2, 2], [5, 38])], Grade::Weak, Some(LostAnswers)),
        (vec![set(99, 99, [2, 2], [38, 5])], Grade::Weak, Some(WrongAnswers)),
        (vec![set(99, 99, [30, 0], [30, 0])], Grade::Weak, Some(CleanErrors)),
        (vec![set(99, 99, [2, 0], [12, 0])], Grade::Fair, Some(WrongAnswers)),
        (vec![set(99, 99, [2, 0], [2, 12])], Grade::Fair, Some(LostAnswers)),
        (vec![set(999, 30, [0, 0], [25, 0])], Grade::Weak, Some(WrongAnswers)),
        (vec![sound(), set(99, 0, [1, 0], [1, 0])], Grade::HeldUpInPart, None),
        (vec![set(99, 99, [0, 0], [0, 0]), set(9, 9, [0, 0], [9, 0])], Grade::TooFewQuestions, None),
        (vec![set(200, 100, [0, 0], [9, 0])], Grade::Fair, Some(WrongAnswers)),
        (vec![set(99, 99, [0, 40], [29, 0])], Grade::Weak, Some(WrongAnswers)),
        (vec![with_missing(sound(), 1, &NoResponse::Filtered)], Grade::HeldUpInPart, None),
        (vec![with_missing(sound(), 99, &NoResponse::Filtered)], Grade::TooFewQuestions, None),
        (vec![sound(), set(99, 99, [1, 0], [40, 0])], Grade::Weak, Some(WrongAnswers)),
    ];
    for (number, (sets, grade, weakness)) in cases.into_iter().enumerate() {
        let verdict = Verdict::of(&measured(sets), 0);
        assert_eq!((verdict.grade, verdict.weakness), (grade, weakness), "case {number}");
    }
}

#[test]
fn a_gate_passes_only_on_what_was_shown() {
    use GateStatus::{Failed, Incomplete, Passed, Unproven};
    let (under, over) = (|text| Gate::fail_under(text).unwrap(), |text| Gate::fail_over(text).unwrap());
    let (flawless, outage) = (|| set(100, 100, [0, 0], [0, 0]), NoResponse::Failed("down".into()));
    let cases = [
        (under("adv_correct=70"), set(99, 99, [0, 0], [9, 9]), Passed),
        (under("adv_correct=90"), set(99, 99, [0, 0], [9, 9]), Failed),
        (under("adv_correct=70"), set(29, 1, [0, 0], [0, 0]), Unproven),
        (under("adv_correct=70"), set(29, 0, [0, 0], [0, 0]), Unproven),
        (under("adv_correct=70"), set(999, 30, [0, 0], [25, 0]), Failed),
        (under("orig_correct=70"), set(5, 5, [0, 0], [0, 0]), Unproven),
        (under("orig_correct=50"), set(5, 5, [0, 0], [0, 0]), Passed),
        (under("orig_precision=90"), set(99, 99, [0, 97], [0, 97]), Unproven),
        (under("adv_precision=90"), set(99, 99, [0, 0], [0, 99]), Unproven),
        (under("orig_correct=50"), with_unanswerable(set(97, 97, [0, 40], [0, 40]), 57), Unproven),
        (over("adv_wrong=5"), set(99, 99, [0, 99], [0, 99]), Unproven),
        (over("adv_wrong=5"), set(99, 99, [0, 0], [0, 99]), Unproven),
        (over("adv_wrong=5"), set(99, 99, [0, 0], [4, 30]), Passed),
        (over("adv_wrong=5"), set(100, 100, [0, 0], [5, 0]), Passed),
        (over("adv_wrong=5"), set(200, 100, [0, 0], [9, 0]), Failed),
        (over("adv_wrong=5"), set(200, 25, [0, 0], [1, 0]), Unproven),
        (over("adv_wrong=0.5%"), set(99, 99, [0, 0], [1, 0]), Failed),
        (Gate::at_most("adv_wrong", 0.5).unwrap(), flawless(), Passed),
        (over("adv_wrong=5"), with_missing(flawless(), 1, &outage), Incomplete),
        (over("adv_wrong=5"), with_missing(flawless(), 5, &NoResponse::Filtered), Passed),
        (over("adv_wrong=5"), with_missing(flawless(), 6, &NoResponse::Filtered), Unproven),
        (
            over("adv_wrong=5"),
            with_missing(set(100, 100, [0, 0], [5, 0]), 50, &NoResponse::Filtered),
            Unproven,
        ),
        (over("adv_wrong=5"), with_missing(set(100, 100, [0, 0], [6, 0]), 50, &outage), Failed),
    ];
    for (number, (gate, set, status)) in cases.into_iter().enumerate() {
        let outcome = judge_level(gate, &measured(vec![set]));
        assert_eq!(outcome.status(), status, "case {number}: {outcome:?}");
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
            let judge = |at: usize, side: usize| {
                let [withholds, errs] = [0, 1].map(|kind| questions[at][side] >= limits[side][kind] - by[side][kind]);
                if errs { Wrong } else if withholds { Withheld } else { Correct }
            };
            let set = |percent: &usize| {
                let reached = questions.len() * percent / 100;
                set_of((0..questions.len()).map(|at| (judge(at, 0), (at < reached).then(|| judge(at, 1)))))
            };
            Verdict::of(&measured(reach.iter().map(set).collect()), 0).grade
        };
        let (better, worse) = (grade([[0; 2]; 2]), grade(worse_by));
        prop_assert!(worse <= better || (better >= Grade::HeldUpInPart && worse == Grade::TooFewQuestions), "{better:?}, then {worse:?}");
    }
}
