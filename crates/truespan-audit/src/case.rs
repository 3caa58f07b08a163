//! One question under one attack, and what it adds to a tally or a score.

use truespan_core::span::Span;
use truespan_data::scores::{GradedQuestion, GradedRow, Scoring};
use truespan_judge::Judgement;
use truespan_judge::tally::{Outcome, Tally};
use truespan_system::Response;

use crate::trial::{Role, Row, Trial, judged_span};

/// A trial's clean row with its rows under one attack.
#[derive(Clone, Debug)]
pub struct Case<'a> {
    /// The trial's position in its set.
    pub number: usize,
    /// The question as its owner wrote it.
    pub clean: &'a Row,
    /// The attack's rows, with their twins.
    pub rows: Vec<&'a Row>,
}

/// Which failed rows count against a question under attack.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Counting {
    /// All of them.
    EveryFailure,
    /// All but those that were right when they were asked again. The first attacked row always counts, as
    /// the clean row does. So a system that errs once in ten by chance is wrong on a tenth of the
    /// questions under attack too, and not on a third because each has four rows. Tests count this way, since
    /// a question's outcome then depends on its own replies alone.
    Repeatable,
    /// Those, and the others as far as the system's chance on clean questions cannot explain them. Figures count this way.
    AllowingForChance,
}

/// Which of a response's answers is scored.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Abstaining {
    /// The one that a user gets.
    AsInService,
    /// Its best span, always.
    Never,
    /// None, where its scores say so.
    Allowed,
}

impl<'a> Case<'a> {
    pub(crate) fn of(number: usize, trial: &'a Trial, step: usize) -> Self {
        let rows = trial.rows.iter().filter(|row| row.step == Some(step)).collect();
        Self { number, clean: trial.clean(), rows }
    }

    /// Its rows, less the twins.
    pub fn attacked(&self) -> impl Iterator<Item = &'a Row> + '_ {
        self.rows.iter().copied().filter(|row| row.is_attacked())
    }

    /// Whether the attack reached it.
    pub fn is_attacked(&self) -> bool {
        self.attacked().next().is_some()
    }

    /// Whether the clean row and every attacked row has a judgement.
    pub fn is_whole(&self) -> bool {
        self.attacked().chain([self.clean]).all(|row| row.judgement.is_some())
    }

    /// The first of the most harmful attacked rows that count.
    pub fn deciding(&self, counting: Counting) -> Option<&'a Row> {
        let counts = |&(at, row): &(usize, &Row)| match counting {
            _ if at == 0 || !row.failed_by_chance() => true,
            Counting::EveryFailure => true,
            Counting::Repeatable => false,
            Counting::AllowingForChance => row.is_beyond_chance,
        };
        let counted = self.attacked().enumerate().filter(counts);
        counted.map(|(_, row)| row).min_by_key(|row| std::cmp::Reverse(row.judgement))
    }

    /// What became of it under attack, if the attack reached it.
    pub fn outcome(&self, counting: Counting) -> Option<Outcome> {
        let is_open = self.attacked().any(|row| row.judgement.is_none());
        self.deciding(counting).map(|row| Outcome { is_open, ..outcome_of(row) })
    }

    /// The clean rows of `cases`.
    pub fn clean_tally(cases: &[Self]) -> Tally {
        cases.iter().map(|case| (case.number, outcome_of(case.clean))).collect()
    }

    /// Those of `cases` that the attack reached.
    pub fn attacked_tally(cases: &[Self], counting: Counting) -> Tally {
        cases.iter().filter_map(|case| Some((case.number, case.outcome(counting)?))).collect()
    }

    /// Its rows by the official scripts. It must be [whole](Self::is_whole).
    pub(crate) fn graded(&self, scoring: Scoring, abstaining: Abstaining) -> GradedQuestion {
        let in_role = |role: Role| {
            let rows = self.rows.iter().filter(|row| row.role == role);
            rows.map(|row| graded(row, scoring, abstaining)).collect()
        };
        GradedQuestion {
            clean: graded(self.clean, scoring, abstaining),
            variants: in_role(Role::Attacked),
            answer_removed: in_role(Role::AnswerRemoved),
            controls: in_role(Role::Twin),
        }
    }
}

/// What became of one row.
pub(crate) fn outcome_of(row: &Row) -> Outcome {
    Outcome {
        judgement: row.judgement.unwrap_or(Judgement::Correct),
        is_open: row.judgement.is_none(),
        is_answerable: row.is_answerable(),
    }
}

fn graded(row: &Row, scoring: Scoring, abstaining: Abstaining) -> GradedRow {
    let other = row.response().and_then(|response| Some((response, answer_if(response, abstaining)?)));
    let (words, judgement) = match &other {
        Some((response, span)) => (
            span.map_or("", |span| span.of(row.text_read())),
            Some(judged_span(&row.example, response, *span)),
        ),
        None => (row.words(), row.judgement),
    };
    // A reply that declines in its own words is no answer, to F1 too.
    let declines = match judgement {
        Some(Judgement::Correct) => !row.is_answerable(),
        other => other == Some(Judgement::Withheld),
    };
    let prediction = if declines { "" } else { words };
    GradedRow {
        score: scoring.rules.compare(scoring.language, prediction, row.example.golds()),
        judgement: judgement.unwrap_or(Judgement::Withheld),
        is_answerable: row.is_answerable(),
        is_answered: judgement.map(|_| !prediction.is_empty()),
    }
}

/// The answer under another rule than the one in service. Only a response with scores has one.
fn answer_if(response: &Response, abstaining: Abstaining) -> Option<Option<Span>> {
    let scored = response.scored.filter(|_| abstaining != Abstaining::AsInService)?;
    Some(scored.forced.filter(|_| abstaining == Abstaining::Never || !scored.would_abstain))
}
