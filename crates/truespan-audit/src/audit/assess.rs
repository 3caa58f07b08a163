//! From the models' answers under one attack to its result.

use std::collections::{HashMap, HashSet};

use indexmap::IndexMap;
use truespan_core::reader::Reading;
use truespan_core::{Error, ErrorKind, Result};
use truespan_data::dataset::Group;
use truespan_judge::decision::Decision;
use truespan_model::Journaled;
use truespan_model::replies::Line;

use super::attacked_rows::AttackedRows;
use super::compare::{self, Changed};
use super::failures::{self, Failure};
use super::report::{AuditResult, Breakdown, Comparison, NO_ATTACK, OtherRule};
use super::sheet::{self, Sheet};
use super::{breakdown, noise, search};

const SHOWN_UNREACHED: usize = 20;

/// What the page shows beyond `report.json`.
#[derive(Default)]
pub(super) struct Details<'a> {
    /// For each result, its questions by type.
    pub types: Vec<Breakdown>,
    /// For each result and reason, the first of the questions that its attack left alone.
    pub unreached: Vec<IndexMap<&'a str, Vec<&'a str>>>,
    /// For each result and baseline, the questions on which the two models differ.
    pub changed: Vec<Vec<Vec<Changed>>>,
    /// Those of every result, the most telling first.
    pub failures: Vec<Failure<'a>>,
    /// The model's reply to every row. A clean row comes once.
    pub replies: Vec<Line>,
}

pub(super) struct Assessor<'a, 'j> {
    /// The model's and its baselines'. They must already hold every row.
    journals: &'j [Journaled],
    /// The model's second answers to some clean rows.
    repeats: Option<&'j noise::Repeats>,
    columns: &'j [String],
    seed: u64,
    details: Details<'a>,
    /// The clean rows that are listed as failures, by set and id. Each is listed once.
    listed: HashSet<(&'a str, &'a str)>,
    /// Likewise for the replies.
    replied: HashSet<(&'a str, String)>,
}

impl<'a, 'j> Assessor<'a, 'j> {
    pub fn new(
        journals: &'j [Journaled],
        repeats: Option<&'j noise::Repeats>,
        columns: &'j [String],
        seed: u64,
    ) -> Self {
        Self {
            journals,
            repeats,
            columns,
            seed,
            details: Details::default(),
            listed: HashSet::new(),
            replied: HashSet::new(),
        }
    }

    pub fn assess(&mut self, attacked: &'a AttackedRows) -> Result<AuditResult> {
        let (models, seed) = (0..self.journals.len(), self.seed);
        let set = &attacked.for_model(0).set;
        let readings: Vec<_> = models
            .clone()
            .map(|at| sheet::readings(&self.journals[at].model, &attacked.for_model(at).set))
            .collect();
        // A stored baseline is compared on the rows that it has, and takes no question from the others.
        let is_stored = |at: usize| at > 0 && self.journals[at].model.is_stored_audit();
        let asked = models.clone().filter(|&at| !is_stored(at));
        // Dropping only the failed variant would flatter its question's worst case.
        let is_whole = |question: usize| {
            asked.clone().all(|at| {
                attacked.for_model(at).groups[question].all_rows().all(|row| readings[at][row].is_some())
            })
        };
        let kept: Vec<usize> =
            (0..attacked.for_model(0).groups.len()).filter(|&question| is_whole(question)).collect();
        if kept.is_empty() {
            let why = self.journals.iter().find_map(Journaled::failures).unwrap_or_default();
            return Err(Error::new(
                ErrorKind::Network,
                format!("no question of {} could be scored: {why}", set.name),
            ));
        }
        let groups: Vec<Vec<Group>> = models
            .clone()
            .map(|at| kept.iter().map(|&question| attacked.for_model(at).groups[question].clone()).collect())
            .collect();
        let grade = |at: usize, groups, decision| {
            let journal = &self.journals[at];
            let can_be_forced = !journal.gives_free_text() && !journal.model.is_stored_audit();
            Sheet::new(attacked.for_model(at), groups, &readings[at], decision, can_be_forced)
        };
        let decision = |at: usize| self.journals[at].model.decision();
        let sheet = grade(0, &groups[0], decision(0));

        let shared: Vec<Vec<Group>> =
            models.clone().map(|at| answered_in(&groups[at], &readings[at])).collect();
        let compare = |at: usize| {
            if shared[at] == groups[at] {
                return compare::compare(&sheet, &grade(at, &groups[at], decision(at)), seed);
            }
            let [ours, theirs] = [0, at].map(|model| grade(model, &shared[at], decision(model)));
            let (comparison, changed) = compare::compare(&ours, &theirs, seed);
            (Comparison { shared: Some(shared[at].len()), ..comparison }, changed)
        };
        let (mut comparisons, changed): (Vec<_>, Vec<_>) = models.skip(1).map(compare).unzip();
        let mut failures = failures::list(set, &sheet, attacked.name, self.details.types.len());
        failures.retain(|failure| failure.is_attacked() || self.listed.insert((&set.sha256, failure.id)));
        let reached: Vec<Group> =
            sheet.groups.iter().filter(|group| group.attacked().next().is_some()).cloned().collect();
        let result = AuditResult {
            set: set.name.clone(),
            sha256: set.sha256.clone(),
            attack: attacked.name.into(),
            attack_version: attacked.attack.map(|attack| attack.info().version),
            description: attacked.description().into(),
            questions: kept.len(),
            coverage: sheet.groups.iter().filter(|group| attacked.covers(group)).count() as f64
                / kept.len() as f64,
            attacked: Some(reached.len()),
            not_english: attacked.foreign,
            unreached: attacked.unreached.clone(),
            failed: attacked.failed_queries
                + asked.flat_map(|at| &readings[at]).filter(|reading| reading.is_none()).count(),
            written: attacked.written.clone(),
            forced: sheet.forced.as_ref().map(|forced| forced.scores(true, seed)),
            deployed: sheet.deployed.scores(true, seed),
            reached: (1..kept.len())
                .contains(&reached.len())
                .then(|| sheet.deployed.scores_of(&reached, true, seed)),
            other_rule: self.other_rule(&sheet).map(|decision| OtherRule {
                abstain: if decision.may_abstain { "allow" } else { "never" }.into(),
                deployed: grade(0, &groups[0], decision).deployed.scores(true, seed),
            }),
            noise: self.repeats.and_then(|repeats| repeats.measure(&sheet)),
            search: search::measure(&sheet),
            failures: failures::count(&failures),
            families: breakdown::by_family(&sheet, seed),
            by: self.columns.iter().map(|column| breakdown::by_column(&sheet, column, seed)).collect(),
            baseline: (!comparisons.is_empty()).then(|| comparisons.remove(0)),
            further_baselines: comparisons,
        };
        self.details.types.push(breakdown::by_type(&sheet, seed));
        let asked: HashMap<&str, &str> = set.originals().map(|row| (&*row.id, &*row.question)).collect();
        let first = |ids: &Vec<String>| {
            ids.iter().filter_map(|id| asked.get(&**id).copied()).take(SHOWN_UNREACHED).collect()
        };
        self.details
            .unreached
            .push(attacked.unreached.iter().map(|(reason, ids)| (&**reason, first(ids))).collect());
        let is_new =
            |line: &Line| line.attack != NO_ATTACK || self.replied.insert((&set.sha256, line.query.clone()));
        self.details.replies.extend(sheet.replies(attacked.name).filter(is_new));
        self.details.changed.push(changed);
        self.details.failures.extend(failures);
        Ok(result)
    }

    /// Where nobody has said whether the model may abstain, and the questions can tell, the rule that it does not follow.
    fn other_rule(&self, sheet: &Sheet<'_>) -> Option<Decision> {
        let model = &self.journals[0].model;
        let can_tell = sheet.groups.iter().any(|group| sheet.set.examples[group.original].answers.is_empty());
        let other = Decision { may_abstain: !model.decision().may_abstain, ..model.decision() };
        (can_tell && model.abstention().basis.is_guess()).then_some(other)
    }

    pub fn finish(mut self) -> Details<'a> {
        failures::sort(&mut self.details.failures);
        self.details
    }
}

/// The questions with only the rows that have a reading. One that lacks its clean row goes. If any is
/// left without its attacked rows, so do those that have none, which would hide that loss.
pub(super) fn answered_in(groups: &[Group], readings: &[Option<Reading>]) -> Vec<Group> {
    let answered = |rows: &[usize]| rows.iter().copied().filter(|&row| readings[row].is_some()).collect();
    let mut kept = Vec::new();
    for group in groups.iter().filter(|group| readings[group.original].is_some()) {
        let (variants, twins, controls) =
            (answered(&group.variants), answered(&group.twins), answered(&group.controls));
        let part = Group { original: group.original, variants, twins, controls };
        kept.push(part);
    }
    let attacked = |groups: &[Group]| groups.iter().filter(|group| group.attacked().next().is_some()).count();
    if attacked(&kept) < attacked(groups) {
        kept.retain(|group| group.attacked().next().is_some());
    }
    kept
}
