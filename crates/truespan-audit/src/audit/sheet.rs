//! One model's answers to a set, graded both ways.

use truespan_core::reader::{Reader, Reading};
use truespan_core::span::Span;
use truespan_data::dataset::{DataSet, Example, Group};
use truespan_data::scores::Graded;
use truespan_documents::Fetch;
use truespan_judge::decision::Decision;
use truespan_judge::{Judge, Judgement};
use truespan_model::Model;
use truespan_model::replies::{Line, key};

use super::attacked_rows::Rows;
use super::report::NO_ATTACK;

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
    /// Only a model that scores its spans can be forced to answer.
    pub forced: Option<Graded<'a>>,
    pub deployed: Graded<'a>,
    /// What the search did for each row. It is empty without documents.
    pub fetches: &'a [Fetch],
}

impl<'a> Sheet<'a> {
    pub fn new(
        Rows { set, fetches, .. }: &'a Rows,
        groups: &'a [Group],
        readings: &'a [Option<Reading>],
        decision: Decision,
        can_be_forced: bool,
    ) -> Self {
        let grade = |decision: Decision| {
            let words = |(row, reading): (&'a Example, &'a Option<Reading>)| {
                reading.as_ref().map(|reading| {
                    truespan_judge::decision::words_of(reading, decision.best(reading), &row.passage).0
                })
            };
            let mut graded = Graded::new(set, groups, set.examples.iter().zip(readings).map(words).collect());
            for (row, reading) in readings.iter().enumerate() {
                if let Some(Reading { text: Some(reply), .. }) = reading {
                    graded.take_as_prose(row, reply);
                }
            }
            graded
        };
        let forced = can_be_forced.then(|| grade(Decision { may_abstain: false, calibration: None }));
        Self { set, groups, readings, decision, forced, deployed: grade(decision), fetches }
    }

    /// A row's reply, if it is free text.
    pub fn prose(&self, row: usize) -> Option<&'a str> {
        self.readings[row].as_ref()?.text.as_deref()
    }

    /// What the judge makes of a row's answer in service, knowing its place.
    pub fn judgement(&self, row: usize) -> Judgement {
        match self.prose(row) {
            Some(_) => self.deployed.judgement(row),
            None => self.set.examples[row].judged(
                Judge::default(),
                self.deployed.prediction(row),
                self.answer(row).0,
            ),
        }
    }

    /// Each row that counts, for `replies.jsonl`.
    pub fn replies(&self, attack: &str) -> impl Iterator<Item = Line> {
        self.groups.iter().flat_map(Group::all_rows).map(move |row| {
            let (example, prose) = (&self.set.examples[row], self.prose(row));
            Line {
                set: self.set.name.clone(),
                attack: if example.variant.is_some() { attack } else { NO_ATTACK }.into(),
                id: example.id.clone(),
                reply: prose.unwrap_or(self.deployed.prediction(row)).into(),
                judgement: self.judgement(row),
                span: self.answer(row).0.filter(|_| prose.is_none()),
                query: key(example.query()),
            }
        })
    }

    /// The place of a row's answer in service, if it has one, and the model's confidence.
    pub fn answer(&self, row: usize) -> (Option<Span>, f64) {
        let Some(reading) = &self.readings[row] else { return (None, 0.0) };
        (self.decision.best(reading), self.decision.ranking(reading, 1)[0].probability)
    }
}
