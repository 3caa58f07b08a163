//! One set under one attack, with labels or without.

use std::collections::BTreeMap;

use truespan_audit::breakdown::{self, FAMILY, Parts};
use truespan_audit::citations::Citations;
use truespan_audit::stage::SearchResult;
use truespan_audit::{Abstaining, AttackResult, AuditRequest, Case, Counting, Findings, Role, Row, scores};
use truespan_judge::Judgement;
use truespan_judge::metrics::Sampling;
use truespan_judge::tally::{Measure, Tally};

use super::comparison::comparison;
use crate::json::{
    AuditResult, Breakdown, Changes, ChangesBy, Failures, Noise, OtherRule, Part, UnlabelledResult,
};
use crate::words::description;

/// `position` is the result's in the audit. `is_blamed` says whether its attack did more than chance would.
pub(crate) fn labelled(
    (position, result): (usize, &AttackResult<'_>),
    is_blamed: bool,
    findings: &Findings,
    request: &AuditRequest<'_>,
) -> AuditResult {
    let (run, cases, gaps) = (result.run, &result.cases, result.gaps());
    let whole = || cases.iter().filter(|case| case.is_whole());
    let removes_answers = run.step.info().is_some_and(|info| info.removes_answers);
    let is_covered =
        |case: &&Case<'_>| case.attacked().any(|row| !removes_answers || row.role == Role::AnswerRemoved);
    let mut comparisons =
        findings.comparisons.iter().map(|own| comparison(own, (position, result), &findings.measured));
    let baselines_failed: usize =
        findings.comparisons.iter().map(|own| own.past.sets[result.set_number].failed).sum();
    let abstaining = |rule: Abstaining| scores::if_abstaining(cases, run.scoring, rule);
    AuditResult {
        set: result.set.name.clone(),
        sha256: result.set.sha256.clone(),
        attack: run.step.name().into(),
        attack_version: run.step.info().map(|info| info.version),
        description: description(result).into(),
        questions: whole().count(),
        coverage: cases.iter().filter(is_covered).count() as f64 / cases.len() as f64,
        attacked: Some(result.attacked.known()),
        not_english: run.shortfall.not_english,
        unreached: run.unreached.clone(),
        failed: gaps.failed + gaps.refused + baselines_failed,
        filtered: gaps.filtered,
        cut: gaps.cut,
        unsure: gaps.unsure,
        ranges: ranges(result),
        written: run.written.clone(),
        forced: (!findings.measured.is_free_text).then(|| abstaining(Abstaining::Never)),
        deployed: result.scores(cases),
        reached: (1..cases.len()).contains(&result.reach()).then(|| result.scores(&result.reached())),
        other_rule: other_rule(result, request)
            .map(|(name, rule)| OtherRule { abstain: name.into(), deployed: abstaining(rule) }),
        families: breakdown::by_family(result).map(|parts| breakdown(result, FAMILY, parts)),
        by: request
            .columns
            .iter()
            .map(|column| breakdown(result, column, breakdown::by_column(cases, column)))
            .collect(),
        noise: noise(result, is_blamed),
        search: SearchResult::of(result.set, cases),
        citations: Citations::of(result),
        failures: failures(result),
        baseline: comparisons.next(),
        further_baselines: comparisons.collect(),
    }
}

fn ranges(result: &AttackResult<'_>) -> BTreeMap<String, [f64; 2]> {
    let mut ranges = BTreeMap::new();
    for (rows, tally) in
        [("orig", &result.clean), ("adv", &result.attacked)].into_iter().filter(|(_, tally)| tally.open() > 0)
    {
        for (name, measure) in
            [("correct", Measure::Correct), ("wrong", Measure::Wrong), ("withheld", Measure::Withheld)]
        {
            ranges.insert(format!("{rows}_{name}"), tally.figure(measure).range());
        }
    }
    ranges
}

/// Where nobody has said whether the model may abstain, and the questions can tell, the rule that it does not follow.
fn other_rule(result: &AttackResult<'_>, request: &AuditRequest<'_>) -> Option<(&'static str, Abstaining)> {
    let abstention = request.model.abstention();
    let other = if abstention.decision.may_abstain {
        ("never", Abstaining::Never)
    } else {
        ("allow", Abstaining::Allowed)
    };
    (result.clean.has_unanswerable() && abstention.basis.is_guess()).then_some(other)
}

pub(crate) fn breakdown(result: &AttackResult<'_>, column: &str, parts: Parts<'_>) -> Breakdown {
    let part = |(value, cases): (String, Vec<Case<'_>>)| Part {
        value,
        questions: cases.len(),
        attacked: cases.iter().filter(|case| case.is_attacked()).count(),
        deployed: result.scores(&cases),
    };
    Breakdown { column: column.into(), parts: parts.into_iter().map(part).collect() }
}

fn failures(result: &AttackResult<'_>) -> Failures {
    let rows: Vec<&Row> = match result.reach() {
        0 => result.cases.iter().map(|case| case.clean).collect(),
        _ => result.cases.iter().flat_map(Case::attacked).collect(),
    };
    let count = |judgement| rows.iter().filter(|row| row.judgement == Some(judgement)).count();
    Failures {
        fooled: count(Judgement::Fooled),
        abstained: count(Judgement::Withheld),
        invented: count(Judgement::Invented),
        hedged: count(Judgement::Hedged),
        other: count(Judgement::Wrong),
    }
}

fn noise(result: &AttackResult<'_>, is_blamed: bool) -> Option<Noise> {
    let (chance, reached) = (result.set.chance?, result.reached());
    let correct = |tally: &Tally| tally.figure(Measure::Correct).value().unwrap_or_default();
    let clean = correct(&Case::clean_tally(&reached));
    let [loss, counted] = [Counting::EveryFailure, Counting::AllowingForChance]
        .map(|counting| clean - correct(&Case::attacked_tally(&reached, counting)));
    Some(Noise {
        questions: chance.questions,
        differed: chance.differed.value,
        differed_ci: chance.differed.interval,
        loss,
        loss_by_chance: if is_blamed { (loss - counted + chance.differed.value).min(loss) } else { loss }
            .max(0.0),
    })
}

pub(crate) fn unlabelled(
    result: &AttackResult<'_>,
    is_blamed: bool,
    request: &AuditRequest<'_>,
) -> UnlabelledResult {
    let (run, gaps) = (result.run, result.gaps());
    let mut tables = Vec::from_iter(breakdown::by_family(result).map(|parts| (FAMILY, parts)));
    tables.extend(
        request.columns.iter().map(|column| (&**column, breakdown::by_column(&result.cases, column))),
    );
    let mut by = Vec::new();
    for (column, parts) in tables {
        for (value, cases) in parts {
            let changes =
                changes(&Case::attacked_tally(&cases, Counting::AllowingForChance), run.scoring.sampling);
            by.push(ChangesBy { column: column.into(), value, changes });
        }
    }
    let answered: Vec<_> = result.cases.iter().filter(|case| case.clean.is_correct()).cloned().collect();
    UnlabelledResult {
        set: result.set.name.clone(),
        sha256: result.set.sha256.clone(),
        attack: run.step.name().into(),
        attack_version: run.step.info().map(|info| info.version),
        description: description(result).into(),
        questions: result.cases.len(),
        answered: result.clean.figure(Measure::Correct).behind.len(),
        changes: changes(&result.attacked, run.scoring.sampling),
        unreached: run.unreached.clone(),
        failed: gaps.failed + gaps.refused,
        written: run.written.clone(),
        noise: noise(result, is_blamed),
        search: SearchResult::of(result.set, &answered),
        citations: Citations::of(result),
        by,
    }
}

fn changes(attacked: &Tally, sampling: Sampling) -> Changes {
    let changed = attacked.figure(Measure::NotCorrect).share(sampling);
    Changes {
        attacked: attacked.known(),
        changed: changed.map(|share| share.value),
        changed_ci: changed.map(|share| share.interval),
        to_another: attacked.figure(Measure::Wrong).value(),
        to_none: attacked.figure(Measure::Withheld).value(),
    }
}
