//! One set under one attack: its rows, and what the models made of them.

use truespan_attack::Attack;
use truespan_core::reader::Reader;
use truespan_core::span::Span;
use truespan_data::dataset::{DataSet, Group};
use truespan_data::scores::Graded;

use super::AuditResult;
use super::compare::{self, Changed};
use super::failures::{self, Failure};
use super::question_type::{self, TypeRow};
use crate::attack::Made;
use truespan_core::{Error, ErrorKind, Result};
use truespan_model::Journaled;

/// Rows that are recalled from a journal at a time.
const CHUNK: usize = 1024;

pub(super) struct AttackedRows {
    pub set: DataSet,
    groups: Vec<Group>,
    name: &'static str,
    attack: Option<&'static dyn Attack>,
    /// Requests that failed while the attack searched.
    failed_queries: usize,
}

/// What the page shows beyond `report.json`.
pub(super) struct Details {
    pub types: Vec<TypeRow>,
    pub failures: Vec<Failure>,
    pub changed: Vec<Changed>,
}

/// A model's answer to a row. `None` within is no answer.
#[derive(Clone, Copy)]
struct Answered {
    forced: Option<Span>,
    deployed: Option<Span>,
}

/// A model's answers, graded both ways.
pub(super) struct Sheet<'a> {
    pub forced: Graded<'a>,
    pub deployed: Graded<'a>,
}

impl AttackedRows {
    pub fn given(set: DataSet, name: &'static str) -> Result<Self> {
        Ok(Self { groups: set.groups()?, set, name, attack: None, failed_queries: 0 })
    }

    pub fn generated(run: Made, attack: &'static dyn Attack) -> Result<Self> {
        let given = Self::given(run.attacked.set, attack.name())?;
        Ok(Self { attack: Some(attack), failed_queries: run.failed_queries, ..given })
    }

    /// The journals must already hold every row.
    pub fn assess(
        &self,
        journal: &Journaled,
        baseline: Option<&Journaled>,
        seed: u64,
    ) -> Result<(AuditResult, Details)> {
        let answers = self.answers(journal);
        let others = baseline.map(|journal| self.answers(journal));
        let failed = |row: usize| {
            answers[row].is_none() || others.as_ref().is_some_and(|others| others[row].is_none())
        };
        // Dropping only the failed variant would flatter its question's worst case.
        let groups: Vec<Group> =
            self.groups.iter().filter(|group| !group.rows().any(failed)).cloned().collect();
        if groups.is_empty() {
            let why = journal.failures().or_else(|| baseline?.failures()).unwrap_or_default();
            return Err(Error::new(
                ErrorKind::Network,
                format!("no question of {} could be scored: {why}", self.set.name),
            ));
        }
        let sheet = self.sheet(&groups, &answers);
        let examples = &self.set.examples;
        let covers = |group: &&Group| {
            group.attacked().any(|row| {
                self.attack.is_none_or(|attack| attack.covers(&examples[group.original], &examples[row]))
            })
        };
        let deployed_span = |row: usize| answers[row].and_then(|answered| answered.deployed);
        let failures = failures::list(&self.set, &groups, &sheet.deployed, deployed_span);
        let compared = others
            .as_ref()
            .map(|others| compare::compare(&self.set, &groups, &sheet, &self.sheet(&groups, others), seed));
        let (comparison, changed) = compared.unzip();
        let result = AuditResult {
            set: self.set.name.clone(),
            sha256: self.set.sha256.clone(),
            attack: self.name.into(),
            attack_version: self.attack.map(|attack| attack.version()),
            description: self.description().into(),
            questions: groups.len(),
            coverage: groups.iter().filter(covers).count() as f64 / groups.len() as f64,
            failed: self.failed_queries + (0..examples.len()).filter(|&row| failed(row)).count(),
            forced: sheet.forced.scores(true, seed),
            deployed: sheet.deployed.scores(true, seed),
            failures: failures::count(&failures),
            baseline: comparison,
        };
        let types = question_type::breakdown(&self.set, &groups, &sheet);
        Ok((result, Details { types, failures, changed: changed.unwrap_or_default() }))
    }

    fn description(&self) -> &'static str {
        let added = || self.set.examples.iter().filter_map(|row| Some(row.variant.as_ref()?.added));
        match self.attack {
            Some(attack) => attack.description(),
            None if added().next().is_none() => "nothing is changed",
            None if added().all(|added| added.is_some()) => "a distractor is added to the passage",
            None => "the set's own variants are asked",
        }
    }

    /// `None` where the request failed.
    fn answers(&self, journal: &Journaled) -> Vec<Option<Answered>> {
        let (reader, decision) = (&journal.model, journal.model.decision());
        let chunks = self
            .set
            .examples
            .chunks(CHUNK)
            .map(|rows| rows.iter().map(|row| row.query()).collect::<Vec<_>>());
        let readings = chunks.flat_map(|queries| reader.read(&queries, 1)).map(Result::ok);
        readings
            .map(|reading| {
                reading.map(|reading| Answered {
                    forced: reading.best(false),
                    deployed: decision.best(&reading),
                })
            })
            .collect()
    }

    fn sheet<'a>(&'a self, groups: &'a [Group], answers: &[Option<Answered>]) -> Sheet<'a> {
        let grade = |span: fn(Answered) -> Option<Span>| {
            let rows = self.set.examples.iter().zip(answers);
            let texts = rows
                .map(|(row, answer)| answer.map(|answer| span(answer).unwrap_or_default().of(&row.passage)));
            Graded::new(&self.set, groups, texts.collect())
        };
        Sheet { forced: grade(|answer| answer.forced), deployed: grade(|answer| answer.deployed) }
    }
}
