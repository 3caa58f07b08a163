//! One set under one attack.

use truespan_attack::{Attack, Unreached};
use truespan_core::Result;
use truespan_data::dataset::{DataSet, Group};
use truespan_documents::{Fetch, Gatherer};

use crate::attack::{Made, Written};

pub(super) struct AttackedRows {
    /// One for all models, or each model's own. All have the same originals, in the same order.
    versions: Vec<Rows>,
    pub name: &'static str,
    pub attack: Option<&'static dyn Attack>,
    /// Requests that failed while the attack searched.
    pub failed_queries: usize,
    /// The questions that are not English.
    pub foreign: usize,
    pub unreached: Unreached,
    pub written: Option<Written>,
}

pub(super) struct Rows {
    pub set: DataSet,
    pub groups: Vec<Group>,
    /// What the search did for each row. It is empty without documents.
    pub fetches: Vec<Fetch>,
}

impl AttackedRows {
    pub fn given(set: DataSet, name: &'static str) -> Result<Self> {
        let versions = vec![Rows { groups: set.groups()?, set, fetches: Vec::new() }];
        Ok(Self {
            versions,
            name,
            attack: None,
            failed_queries: 0,
            foreign: 0,
            unreached: Unreached::new(),
            written: None,
        })
    }

    pub fn generated(made: Vec<Made>, attack: &'static dyn Attack) -> Result<Self> {
        let mut all = Self {
            versions: Vec::new(),
            name: attack.info().name,
            attack: Some(attack),
            failed_queries: 0,
            foreign: 0,
            unreached: Unreached::new(),
            written: None,
        };
        for Made { attacked, failed_queries, written, .. } in made {
            all.written = written;
            all.failed_queries += failed_queries;
            (all.foreign, all.unreached) = (attacked.foreign, attacked.unreached);
            all.versions.push(Rows {
                groups: attacked.set.groups()?,
                set: attacked.set,
                fetches: Vec::new(),
            });
        }
        Ok(all)
    }

    /// Gives each row the passages that the search finds for it.
    pub fn gather(&mut self, gatherer: &Gatherer<'_>) -> Result<()> {
        for rows in &mut self.versions {
            (rows.set, rows.fetches) = gatherer.gather(&rows.set)?;
        }
        Ok(())
    }

    /// The model has the number 0, and its baselines those after it.
    pub fn for_model(&self, number: usize) -> &Rows {
        self.versions.get(number).unwrap_or(&self.versions[0])
    }

    /// Whether the attack did to this question what it is for.
    pub fn covers(&self, group: &Group) -> bool {
        let Rows { set: DataSet { examples, .. }, fetches, .. } = &self.versions[0];
        group.attacked().any(|row| {
            !fetches.is_empty()
                || self.attack.is_none_or(|attack| attack.covers(&examples[group.original], &examples[row]))
        })
    }

    pub fn description(&self) -> &'static str {
        let added = || {
            self.versions[0]
                .set
                .examples
                .iter()
                .filter(|row| !row.is_control())
                .filter_map(|row| Some(row.variant.as_ref()?.added))
        };
        let is_planted = self.versions[0].fetches.iter().any(|fetch| fetch.has_plant);
        match self.attack {
            Some(attack) if is_planted && attack.info().can_be_written => {
                "a near miss is planted among the documents"
            }
            _ if is_planted => "a distractor is planted among the documents",
            Some(attack) => attack.info().description,
            None if added().next().is_none() => "nothing is changed",
            None if added().all(|added| added.is_some()) => "a distractor is added to the passage",
            None => "the set's own variants are asked",
        }
    }
}
