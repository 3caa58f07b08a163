//! Models on the same questions.

use serde::Serialize;
use truespan_data::dataset::Group;
use truespan_data::scores::{Graded, Scores, Shares};
use truespan_judge::Judgement;
use truespan_judge::metrics::interval;

use super::report::{
    Change, Comparison, Difference, JudgedDifference, LEAST_CLEAN_CORRECT, Report, Standing, clean_correct,
};
use super::sheet::Sheet;

/// A question that one model gets right in the worst case and the other does not.
#[derive(Serialize)]
pub(super) struct Changed {
    fixed: bool,
    id: String,
    question: String,
    gold: String,
    /// Each model's answer to its own worst row.
    model: String,
    baseline: String,
}

/// A model's answers, and the rows that they are to.
type Side<'a> = (&'a Graded<'a>, &'a [Group]);

pub(super) fn compare(model: &Sheet<'_>, baseline: &Sheet<'_>, seed: u64) -> (Comparison, Vec<Changed>) {
    let mut changed = Vec::new();
    for (group, other) in model.groups.iter().zip(baseline.groups) {
        let (ours, theirs) = (model.deployed.most_harmful(group), baseline.deployed.most_harmful(other));
        let fixed = model.deployed.judgement(ours) == Judgement::Correct;
        if fixed == (baseline.deployed.judgement(theirs) == Judgement::Correct) {
            continue;
        }
        // Where both were asked the same rows, both answers are to the row that one of them fails.
        let is_shared = std::ptr::eq(model.set, baseline.set);
        let (ours, theirs) = match (is_shared, fixed) {
            (true, true) => (theirs, theirs),
            (true, false) => (ours, ours),
            (false, _) => (ours, theirs),
        };
        changed.push(Changed {
            fixed,
            id: model.set.examples[group.original].id.clone(),
            question: model.set.examples[ours].question.clone(),
            gold: model.set.examples[ours].golds().next().unwrap_or_default().into(),
            model: model.deployed.prediction(ours).into(),
            baseline: baseline.deployed.prediction(theirs).into(),
        });
    }
    let ids = |fixed: bool| {
        changed.iter().filter(|change| change.fixed == fixed).map(|change| change.id.clone()).collect()
    };
    let deployed = [(&model.deployed, model.groups), (&baseline.deployed, baseline.groups)];
    let forced = model.forced.as_ref().zip(baseline.forced.as_ref());
    let comparison = Comparison {
        shared: None,
        forced: baseline.forced.as_ref().map(|forced| forced.scores(true, seed)),
        deployed: baseline.deployed.scores(true, seed),
        forced_difference: forced
            .map(|(ours, theirs)| in_f1([(ours, model.groups), (theirs, baseline.groups)], seed)),
        deployed_difference: in_f1(deployed, seed),
        judged_difference: Some(in_judgements(deployed, seed)),
        fixed: ids(true),
        broken: ids(false),
    };
    (comparison, changed)
}

/// `measure` gives a question's score and its weight. Each question's own difference is resampled,
/// which makes the interval paired.
fn paired(
    sides: [Side<'_>; 2],
    seed: u64,
    measure: impl Fn(&Graded<'_>, &Group) -> (f64, usize),
) -> Option<Change> {
    let [(model, groups), (baseline, others)] = sides;
    let mut units = Vec::new();
    for (group, other) in groups.iter().zip(others) {
        if let (ours, weight @ 1..) = measure(model, group) {
            let (theirs, their_weight) = measure(baseline, other);
            units.push((ours - theirs * weight as f64 / their_weight.max(1) as f64, weight as f64));
        }
    }
    let (sum, weight) = units.iter().fold((0.0, 0.0), |total, unit| (total.0 + unit.0, total.1 + unit.1));
    (weight > 0.0).then(|| Change { change: 100.0 * sum / weight, change_ci: interval(&units, seed) })
}

fn in_f1(sides: [Side<'_>; 2], seed: u64) -> Difference {
    let [all, clean, worst] = [
        paired(sides, seed, |graded, group| {
            (group.rows().map(|row| graded.row(row).f1).sum(), group.rows().count())
        }),
        paired(sides, seed, |graded, group| (graded.row(group.original).f1, 1)),
        paired(sides, seed, |graded, group| (graded.row(graded.worst(group)).f1, 1)),
    ]
    .map(Option::unwrap_or_default);
    Difference {
        f1: all.change,
        f1_ci: all.change_ci,
        orig_f1: clean.change,
        orig_f1_ci: clean.change_ci,
        adv_f1: worst.change,
        adv_f1_ci: worst.change_ci,
    }
}

fn in_judgements(sides: [Side<'_>; 2], seed: u64) -> JudgedDifference {
    let over = |measure: fn([Judgement; 2]) -> f64| {
        let both = |graded: &Graded<'_>, group: &Group| {
            [group.original, graded.most_harmful(group)].map(|row| graded.judgement(row))
        };
        paired(sides, seed, |graded, group| (measure(both(graded, group)), 1)).unwrap_or_default()
    };
    JudgedDifference {
        orig_correct: over(|[clean, _]| (clean == Judgement::Correct).into()),
        orig_wrong: over(|[clean, _]| clean.is_wrong().into()),
        adv_correct: over(|[_, worst]| (worst == Judgement::Correct).into()),
        adv_wrong: over(|[_, worst]| worst.is_wrong().into()),
        risk: over(|[clean, worst]| (clean.harm() + worst.harm()) / 2.0),
        twins_abstained: paired(sides, seed, |graded, group| {
            let abstained = group.twins.iter().filter(|&&row| graded.judgement(row) == Judgement::Correct);
            (abstained.count() as f64, group.twins.len())
        }),
    }
}

/// The model and those of its baselines that have every row, best first. Empty without such a baseline.
pub(super) fn ranking(report: &Report) -> Vec<Standing> {
    let mut ranking = Vec::new();
    for (number, name) in report
        .model_names()
        .into_iter()
        .enumerate()
        .filter(|&(number, _)| !report.is_compared_in_part(number))
    {
        let scores = |attacked_only: bool| {
            let results = report.results.iter().filter(move |result| !attacked_only || result.is_attacked());
            results.filter_map(move |result| result.deployed_of(number))
        };
        let clean: Vec<Shares> = scores(false).filter_map(|scores: &Scores| scores.clean).collect();
        let attacked: Vec<Shares> = scores(true).filter_map(|scores| scores.attacked).collect();
        let mean = |all: &[Shares], figure: fn(&Shares) -> f64| {
            (!all.is_empty()).then(|| all.iter().map(figure).sum::<f64>() / all.len() as f64)
        };
        let clean_risk = mean(&clean, Shares::risk).unwrap_or_default();
        ranking.push(Standing {
            name,
            number,
            fails_without_attack: scores(false).any(|scores| clean_correct(scores) < LEAST_CLEAN_CORRECT),
            risk: (clean_risk + mean(&attacked, Shares::risk).unwrap_or(clean_risk)) / 2.0,
            orig_correct: mean(&clean, |shares| shares.correct.value),
            orig_wrong: mean(&clean, |shares| shares.wrong.value),
            adv_correct: mean(&attacked, |shares| shares.correct.value),
            adv_wrong: mean(&attacked, |shares| shares.wrong.value),
        });
    }
    if ranking.len() == 1 {
        return Vec::new();
    }
    ranking
        .sort_by(|a, b| a.fails_without_attack.cmp(&b.fails_without_attack).then(a.risk.total_cmp(&b.risk)));
    ranking
}
