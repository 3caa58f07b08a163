//! How much of an inconsistent system's failure under attack is the attack's doing.

use truespan_judge::Judgement;
use truespan_judge::evidence::{chance_of_changes, chance_of_few_clean_failures};

use crate::case::{Case, Counting};
use crate::measured::{AttackResult, Measured, Reference};
use crate::question::shuffled;
use crate::trial::Row;

/// How often a verdict blames an attack for the system's own chance, in all results together.
const FALSE_BLAME: f64 = 0.01;
/// How often a figure counts more chance failures than it should, in one result. It is the larger, since a
/// figure that is too kind could pass a gate.
const FALSE_DOUBT: f64 = 0.05;
/// An attack that draws its own answer from this share of the questions is to blame, whatever else is chance.
const OFTEN_MISLED: f64 = 0.03;

/// For each result, whether its attack did harm that the system's own chance cannot explain. In a system
/// that is not inconsistent, all harm is the attack's.
pub fn is_blamed(measured: &Measured, results: &[AttackResult<'_>], seed: u64) -> Vec<bool> {
    if !measured.is_inconsistent() {
        return vec![true; results.len()];
    }
    let mut losses = Vec::new();
    for result in results {
        let first = measured.first_number(result.set_number);
        let loss = |case: &Case<'_>| {
            let attacked = case.deciding(Counting::Repeatable)?.judgement?;
            Some((first + case.number, attacked.harm() - without_attack(case, measured.reference)?.harm()))
        };
        losses.push(result.cases.iter().filter_map(loss).collect());
    }
    let blamed = |(result, [chance, _]): (&AttackResult<'_>, [f64; 2])| {
        let is_misled = |case: &&Case<'_>| case.clean.is_correct() && case.attacked().any(Row::is_misled);
        let misled = result.cases.iter().filter(is_misled).count();
        chance <= FALSE_BLAME
            || chance_of_failed_rows(result, measured.reference) * results.len() as f64 <= FALSE_BLAME
            || misled as f64 >= OFTEN_MISLED * result.reach().max(1) as f64
    };
    results.iter().zip(chance_of_changes(&losses, seed)).map(blamed).collect()
}

/// A weakness can show only part of the time, and each such failure then looks like chance. So where attacked
/// rows fail clearly more often than clean ones, only as many questions are excused as chance would cost.
pub(crate) fn limit_excuses(measured: &mut Measured, seed: u64) {
    let mut beyond_chance = Vec::new();
    for result in measured.results() {
        let mut excused: Vec<&Case<'_>> =
            result.cases.iter().filter(|case| is_excused(case, Counting::Repeatable)).collect();
        if excused.is_empty() || chance_of_failed_rows(&result, measured.reference) > FALSE_DOUBT {
            continue;
        }
        // Those that came right soonest are the likeliest to be chance.
        let asks = |case: &Case<'_>| case.attacked().map(|row| row.again.len()).sum::<usize>();
        excused.sort_by_cached_key(|case| (asks(case), shuffled(&case.clean.example, seed)));
        let counted = excused.iter().skip(lost_by_chance(&result).round() as usize);
        beyond_chance.extend(counted.map(|case| [result.set_number, case.number, result.step]));
    }
    for [set, trial, step] in beyond_chance {
        for row in &mut measured.sets[set].trials[trial].rows {
            row.is_beyond_chance |= row.step == Some(step);
        }
    }
}

/// The excused questions past what chance would cost. They can be chance's own spread or a weakness that is too
/// small to be sure of, so no figure counts them, and a gate must still allow for them.
pub(crate) fn unexplained(result: &AttackResult<'_>) -> usize {
    let excused = result.cases.iter().filter(|case| is_excused(case, Counting::AllowingForChance));
    // Chance seldom strikes one row twice, and a weakness does. So the two kinds are explained apart.
    let has_failed_twice = |row: &Row| row.failed_by_chance() && row.again[0] != Some(Judgement::Correct);
    let (twice, once): (Vec<_>, Vec<_>) = excused.partition(|case| case.attacked().any(has_failed_twice));
    let (lost, rate) = (lost_by_chance(result), rate_of_chance(result));
    let surplus = |cases: usize, share: f64| cases.saturating_sub((lost * share).round() as usize);
    surplus(twice.len(), rate) + surplus(once.len(), 1.0 - rate)
}

/// Whether the question comes out better by `counting` than if every failure counted.
fn is_excused(case: &Case<'_>, counting: Counting) -> bool {
    let harm = |counting| Some(case.deciding(counting)?.judgement?.harm());
    harm(counting) < harm(Counting::EveryFailure)
}

/// How many questions would fail on a row after their first, if rows failed only at the clean rate of chance.
fn lost_by_chance(result: &AttackResult<'_>) -> f64 {
    let rate = rate_of_chance(result);
    let sound =
        result.cases.iter().filter(|case| case.deciding(Counting::Repeatable).is_some_and(Row::is_correct));
    let lost = sound.map(|case| 1.0 - (1.0 - rate).powi(case.attacked().count() as i32 - 1));
    lost.sum()
}

fn rate_of_chance(result: &AttackResult<'_>) -> f64 {
    result.set.chance.map_or(0.0, |chance| chance.rate)
}

/// How often chance alone would make attacked rows fail so much more often than clean ones.
fn chance_of_failed_rows(result: &AttackResult<'_>, reference: Reference) -> f64 {
    let mut questions = Vec::new();
    for case in result.cases.iter().filter(|case| case.is_attacked()) {
        let Some(clean) = without_attack(case, reference) else { continue };
        let all: Vec<Judgement> = case.attacked().filter_map(|row| row.judgement).chain([clean]).collect();
        let failed = all.iter().filter(|&&judgement| judgement != Judgement::Correct).count();
        questions.push((clean != Judgement::Correct, failed as f64 / all.len() as f64));
    }
    chance_of_few_clean_failures(&questions)
}

/// Without labels the first clean reply is right by definition, so only the second can show chance.
fn without_attack(case: &Case<'_>, reference: Reference) -> Option<Judgement> {
    match reference {
        Reference::Labels => case.clean.judgement,
        Reference::OwnAnswers => *case.clean.again.first()?,
    }
}
