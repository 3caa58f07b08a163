//! A result beside a baseline's.

use std::collections::HashSet;

use truespan_audit::compare::{self, CasePair, Paired};
use truespan_audit::{Abstaining, AttackResult, Case, Findings, Measured, scores};
use truespan_data::scores::{GradedQuestion, Scoring};
use truespan_judge::Judgement;
use truespan_judge::tally::Measure;

use crate::json::{Change, Comparison, Difference, JudgedDifference, Standing};
use crate::names::Names;
use crate::words::not_compared;

pub(super) fn comparison(
    comparison: &compare::Comparison,
    (position, result): (usize, &AttackResult<'_>),
    measured: &Measured,
) -> Comparison {
    let (pairs, scoring, past) = (comparison.cases(result), result.run.scoring, &comparison.past);
    let theirs: Vec<Case<'_>> = pairs.iter().map(|[_, then]| then.clone()).collect();
    let (clean, attacked) = (&comparison.clean[result.set_number], &comparison.attacked[position]);
    let ids =
        |numbers: Vec<usize>| numbers.iter().map(|&at| result.cases[at].clean.example.id.clone()).collect();
    // A question that the attack did not reach goes by its clean row.
    let reached: HashSet<usize> =
        pairs.iter().filter(|[now, _]| now.is_attacked()).map(|[now, _]| now.number).collect();
    let worst_case = |list: fn(&Paired) -> Vec<usize>| {
        let mut numbers = list(attacked);
        numbers.extend(list(clean).into_iter().filter(|number| !reached.contains(number)));
        numbers.sort_unstable();
        ids(numbers)
    };
    Comparison {
        shared: Some(pairs.len()).filter(|&shared| shared < result.cases.len()),
        not_compared: past.sets[result.set_number].not_compared[result.step].as_ref().map(not_compared),
        forced: past.has_scores.then(|| scores::if_abstaining(&theirs, scoring, Abstaining::Never)),
        deployed: scores::in_service(&theirs, scoring, comparison.counting),
        forced_difference: (past.has_scores && !measured.is_free_text)
            .then(|| in_f1(&pairs, scoring, Abstaining::Never)),
        deployed_difference: in_f1(&pairs, scoring, Abstaining::AsInService),
        judged_difference: Some(in_judgements(
            &pairs,
            clean,
            if attacked.is_empty() { clean } else { attacked },
            scoring,
        )),
        fixed: worst_case(Paired::fixed),
        broken: worst_case(Paired::broken),
        orig_fixed: ids(clean.fixed()),
        orig_broken: ids(clean.broken()),
    }
}

fn as_json(change: Option<compare::Change>) -> Change {
    change
        .map_or_else(Change::default, |change| Change { change: change.points(), change_ci: change.interval })
}

fn in_f1(pairs: &[CasePair<'_>], scoring: Scoring, abstaining: Abstaining) -> Difference {
    let over = |score: fn(&GradedQuestion) -> (f64, usize)| {
        as_json(compare::Change::in_score(pairs, scoring, abstaining, score))
    };
    let all = over(|question| (question.rows().map(|row| row.score.f1).sum(), question.rows().count()));
    let clean = over(|question| (question.clean.score.f1, 1));
    let worst = over(|question| (question.worst().score.f1, 1));
    Difference {
        f1: all.change,
        f1_ci: all.change_ci,
        orig_f1: clean.change,
        orig_f1_ci: clean.change_ci,
        adv_f1: worst.change,
        adv_f1_ci: worst.change_ci,
    }
}

fn in_judgements(
    pairs: &[CasePair<'_>],
    clean: &Paired,
    attacked: &Paired,
    scoring: Scoring,
) -> JudgedDifference {
    let change = |paired: &Paired, measure| as_json(paired.change(measure, scoring.seed));
    let abstained = |question: &GradedQuestion| {
        let right = question.answer_removed.iter().filter(|row| row.judgement == Judgement::Correct);
        (right.count() as f64, question.answer_removed.len())
    };
    let abstained = compare::Change::in_score(pairs, scoring, Abstaining::AsInService, abstained);
    JudgedDifference {
        orig_correct: change(clean, Measure::Correct),
        orig_wrong: change(clean, Measure::Wrong),
        adv_correct: change(attacked, Measure::Correct),
        adv_wrong: change(attacked, Measure::Wrong),
        risk: as_json(clean.change_in_risk_with(attacked, scoring.seed)),
        twins_abstained: abstained.is_some().then(|| as_json(abstained)),
    }
}

/// The models, best first.
pub(crate) fn standings(findings: &Findings, names: &Names) -> Vec<Standing> {
    let standing = |own: compare::Standing| Standing {
        name: names.models[own.number].clone(),
        number: own.number,
        fails_without_attack: own.fails_without_attack,
        risk: own.risk,
        orig_correct: own.clean[0],
        orig_wrong: own.clean[1],
        adv_correct: own.attacked[0],
        adv_wrong: own.attacked[1],
    };
    compare::ranking(&findings.measured, &findings.comparisons).into_iter().map(standing).collect()
}
