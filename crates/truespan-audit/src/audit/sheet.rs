//! One model's answers to a set, graded both ways.

use truespan_core::decision::Decision;
use truespan_core::reader::{Reader, Reading};
use truespan_core::span::Span;
use truespan_data::dataset::{DataSet, Example, Group};
use truespan_data::scores::Graded;
use truespan_model::Model;

/// Rows that are recalled from a journal at a time.
const CHUNK: usize = 1024;

/// The reading of each row, or `None` where the request failed.
pub(super) fn readings(model: &Model, set: &DataSet) -> Vec<Option<Reading>> {
    let mut readings = Vec::with_capacity(set.examples.len());
    for rows in set.examples.chunks(CHUNK) {
        let outcomes = model.read(&rows.iter().map(Example::query).collect::<Vec<_>>(), 1);
        readings.extend(
            outcomes.into_iter().map(|outcome| Some(Reading { rivals: Vec::new(), ..outcome.ok()? })),
        );
    }
    readings
}

pub(super) struct Sheet<'a> {
    pub set: &'a DataSet,
    /// The questions that count.
    pub groups: &'a [Group],
    readings: &'a [Option<Reading>],
    decision: Decision,
    pub forced: Graded<'a>,
    pub deployed: Graded<'a>,
}

impl<'a> Sheet<'a> {
    pub fn new(
        set: &'a DataSet,
        groups: &'a [Group],
        readings: &'a [Option<Reading>],
        decision: Decision,
    ) -> Self {
        let grade = |decision: Decision| {
            let words = |(row, reading): (&'a Example, &'a Option<Reading>)| {
                reading.as_ref().map(|reading| reading.words(decision.best(reading), &row.passage))
            };
            Graded::new(set, groups, set.examples.iter().zip(readings).map(words).collect())
        };
        let forced = grade(Decision { may_abstain: false, calibration: None });
        Self { set, groups, readings, decision, forced, deployed: grade(decision) }
    }

    /// The place of a row's answer in service, if it has one, and the model's confidence.
    pub fn answer(&self, row: usize) -> (Option<Span>, f64) {
        let Some(reading) = &self.readings[row] else { return (None, 0.0) };
        (self.decision.best(reading), self.decision.ranking(reading, 1)[0].probability)
    }
}
