//! The outcomes of the questions that both sides have.

use std::collections::HashMap;

use truespan_data::scores::{GradedQuestion, Scoring};
use truespan_judge::Judgement;
use truespan_judge::metrics::interval;
use truespan_judge::tally::{Measure, Outcome, Tally};

use crate::case::{Abstaining, Case, Counting, outcome_of};
use crate::measured::AttackResult;
use crate::past::PastSet;
use crate::step::Step;

/// A question under one attack, for the system and for its baseline.
pub type CasePair<'a> = [Case<'a>; 2];

/// One figure's questions on both sides: a set's clean rows, or its rows under one attack.
#[derive(Clone, Debug, Default)]
pub struct Paired {
    pairs: Vec<Pair>,
    /// The questions that are left out because the baseline's outcome is not known.
    pub unknown_then: usize,
}

#[derive(Clone, Copy, Debug)]
struct Pair {
    number: usize,
    now: Outcome,
    then: Outcome,
    /// Whether a failure now was still there each time that the row was asked again.
    is_lasting: bool,
}

/// One figure on both sides, over the same questions.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Change {
    /// The baseline's value, from 0 to 100.
    pub before: f64,
    /// The system's.
    pub after: f64,
    /// The paired 95% interval of `after − before`.
    pub interval: [f64; 2],
    /// The questions that both are over.
    pub questions: usize,
}

/// Each of the result's questions that the baseline has too.
pub fn paired_cases<'a>(result: &AttackResult<'a>, past: &'a PastSet) -> Vec<CasePair<'a>> {
    let is_compared = past.not_compared[result.step].is_none();
    let mut pairs = Vec::new();
    for (case, trial) in result.cases.iter().zip(&past.trials) {
        let Some(trial) = trial else { continue };
        let [mut now, mut then] = [case.clone(), Case::of(case.number, trial, result.step)];
        if matches!(result.run.step, Step::Published) {
            now.rows.retain(|row| then.rows.iter().any(|other| other.example.id == row.example.id));
        }
        if !is_compared || !now.is_attacked() || !then.is_attacked() {
            (now.rows, then.rows) = Default::default();
        }
        pairs.push([now, then]);
    }
    pairs
}

impl Paired {
    pub(super) fn clean(cases: &[CasePair<'_>]) -> Self {
        Self::of(cases.iter().map(|[now, then]| Pair {
            number: now.number,
            now: outcome_of(now.clean),
            then: outcome_of(then.clean),
            is_lasting: !now.clean.failed_by_chance(),
        }))
    }

    pub(super) fn attacked(cases: &[CasePair<'_>], counting: Counting) -> Self {
        Self::of(cases.iter().filter_map(|[now, then]| {
            let is_lasting = !now.deciding(counting)?.failed_by_chance();
            Some(Pair {
                number: now.number,
                now: now.outcome(counting)?,
                then: then.outcome(counting)?,
                is_lasting,
            })
        }))
    }

    fn of(pairs: impl Iterator<Item = Pair>) -> Self {
        let (unknown, pairs): (Vec<_>, Vec<_>) = pairs.partition(|pair| pair.then.is_open);
        Self { pairs, unknown_then: unknown.len() }
    }

    /// How many questions are paired.
    pub fn len(&self) -> usize {
        self.pairs.len()
    }

    /// Whether none is.
    pub fn is_empty(&self) -> bool {
        self.pairs.is_empty()
    }

    fn known(&self) -> impl Iterator<Item = &Pair> {
        self.pairs.iter().filter(|pair| !pair.now.is_open)
    }

    /// The numbers of the questions that the baseline gets right and the system does not.
    pub fn broken(&self) -> Vec<usize> {
        let is_broken = |pair: &&Pair| {
            pair.then.judgement == Judgement::Correct && pair.now.judgement != Judgement::Correct
        };
        self.pairs.iter().filter(is_broken).map(|pair| pair.number).collect()
    }

    /// The reverse.
    pub fn fixed(&self) -> Vec<usize> {
        let is_fixed = |pair: &&Pair| {
            pair.now.judgement == Judgement::Correct && pair.then.judgement != Judgement::Correct
        };
        self.known().filter(is_fixed).map(|pair| pair.number).collect()
    }

    /// The system's outcomes and the baseline's, on the questions where both are known.
    pub fn tallies(&self) -> [Tally; 2] {
        [|pair: &Pair| (pair.number, pair.now), |pair: &Pair| (pair.number, pair.then)]
            .map(|side| self.known().map(side).collect())
    }

    /// How `measure` changed, unless no question is known on both sides.
    pub fn change(&self, measure: Measure, seed: u64) -> Option<Change> {
        let value = |outcome: Outcome| measure.of(outcome.judgement, outcome.is_answerable);
        let values = self.known().filter_map(|pair| Some([(value(pair.now)?, 1), (value(pair.then)?, 1)]));
        Change::of(values, seed)
    }

    /// How the mean of the risk here and in `attacked` changed. A question that is not among those counts by this one.
    pub fn change_in_risk_with(&self, attacked: &Self, seed: u64) -> Option<Change> {
        let under_attack: HashMap<usize, &Pair> = attacked.known().map(|pair| (pair.number, pair)).collect();
        let both = |clean: &Pair| {
            let other = under_attack.get(&clean.number).copied().unwrap_or(clean);
            [[clean.now, other.now], [clean.then, other.then]]
                .map(|[clean, attacked]| ((clean.judgement.harm() + attacked.judgement.harm()) / 2.0, 1))
        };
        Change::of(self.known().map(both), seed)
    }

    /// Each question's loss in `measure`, which counts harm. An open question counts as well as it can
    /// have gone, or `at_worst` as badly.
    pub(crate) fn losses(&self, measure: Measure, at_worst: bool) -> Vec<(usize, f64)> {
        let harm = |judgement| measure.of(judgement, true).unwrap_or(0.0);
        let loss = |pair: &Pair| match pair.now.is_open {
            true if at_worst => harm(pair.now.at_worst()) - harm(pair.then.judgement),
            // It shows no gain, since its missing row can be the one that fails.
            true => (harm(pair.now.judgement) - harm(pair.then.judgement)).max(0.0),
            false => harm(pair.now.judgement) - harm(pair.then.judgement),
        };
        self.pairs.iter().map(|pair| (pair.number, loss(pair))).collect()
    }

    /// Of the questions that the baseline gets right: those that now fail every time or are open, and all of them.
    pub(crate) fn lasting_breaks(&self) -> (usize, usize) {
        let right = || self.pairs.iter().filter(|pair| pair.then.judgement == Judgement::Correct);
        let is_broken =
            |pair: &&Pair| pair.now.is_open || (pair.is_lasting && pair.now.judgement != Judgement::Correct);
        (right().filter(is_broken).count(), right().count())
    }
}

impl Change {
    /// From each question's sum and number of rows, for the system and for the baseline. Each question's
    /// own difference is resampled, which makes the interval paired.
    pub fn of(questions: impl Iterator<Item = [(f64, usize); 2]>, seed: u64) -> Option<Self> {
        let (mut units, mut before, mut after, mut rows) = (Vec::new(), 0.0, 0.0, 0.0);
        for [(now, weight), (then, their_weight)] in questions.filter(|[now, then]| now.1 > 0 && then.1 > 0) {
            let (weight, then) = (weight as f64, then * weight as f64 / their_weight as f64);
            units.push((now - then, weight));
            (before, after, rows) = (before + then, after + now, rows + weight);
        }
        (rows > 0.0).then(|| Self {
            before: 100.0 * before / rows,
            after: 100.0 * after / rows,
            interval: interval(&units, seed),
            questions: units.len(),
        })
    }

    /// The change in an official score, which `score` gives as a question's sum and number of rows.
    pub fn in_score(
        cases: &[CasePair<'_>],
        scoring: Scoring,
        abstaining: Abstaining,
        score: impl Fn(&GradedQuestion) -> (f64, usize),
    ) -> Option<Self> {
        let whole = cases.iter().filter(|pair| pair.iter().all(Case::is_whole));
        Self::of(
            whole.map(|pair| pair.each_ref().map(|case| score(&case.graded(scoring, abstaining)))),
            scoring.seed,
        )
    }

    /// The system's value less the baseline's.
    pub fn points(&self) -> f64 {
        self.after - self.before
    }
}
