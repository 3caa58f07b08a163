//! From a system and the plans to its trials.

use std::collections::HashSet;

use truespan_attack::ReplacementPool;
use truespan_core::reader::Reader;
use truespan_core::{Error, ErrorKind, Result, message};
use truespan_data::dataset::{DataSet, Example};
use truespan_judge::metrics::Sampling;
use truespan_system::{Answer, Ask, NoResponse, System};

use crate::drafting::{Drafted, Unasked};
use crate::gate::Rows;
use crate::measured::{Measured, Reference, SetTrials};
use crate::plan::Plan;
use crate::prepared::Prepared;
use crate::trial::{Role, Trial};
use crate::{blame, chance, misleading, own_answers, passage_check, resumed};

/// One system's trials so far.
pub(crate) struct Examination<'a> {
    audit: &'a Prepared<'a>,
    system: &'a dyn System,
    is_baseline: bool,
    /// One for each plan, from the first round on.
    sets: Vec<SetTrials>,
}

/// Some questions of one set.
pub(crate) struct Part<'a> {
    pub plan: &'a Plan,
    pub pool: &'a ReplacementPool<'a>,
    pub set: DataSet,
}

impl<'a> Examination<'a> {
    pub fn new(audit: &'a Prepared<'a>, system: &'a dyn System, is_baseline: bool) -> Self {
        Self { audit, system, is_baseline, sets: Vec::new() }
    }

    /// The first replies to the rows of `parts`. A baseline meets the rows that the audited system has `met`.
    pub fn ask(&self, parts: &[Part<'_>], met: Option<&[SetTrials]>) -> Result<Vec<SetTrials>> {
        let (mut sets, mut drafts) = (Vec::new(), Vec::new());
        for (number, part) in parts.iter().enumerate() {
            let (set, rows) = self.draft(part, met.map(|met| &met[number]))?;
            sets.push(set);
            drafts.push(rows);
        }
        let examiner = self.audit.examiner(self.system);
        if self.can_spare() {
            for ((set, rows), part) in sets.iter_mut().zip(drafts).zip(parts) {
                set.trials = examiner.ask_sparingly(rows, &part.plan.steps, part.set.language)?;
                set.attacks.iter_mut().for_each(|run| run.is_spared = true);
            }
        } else {
            // All sets go to the system together, so that it has one progress bar and full batches.
            let sizes: Vec<usize> = drafts.iter().map(Vec::len).collect();
            let mut trials = examiner.ask(drafts.into_iter().flatten().collect())?.into_iter();
            for (set, size) in sets.iter_mut().zip(sizes) {
                set.trials = trials.by_ref().take(size).collect();
            }
        }
        if self.sets.is_empty() {
            sets.iter().try_for_each(|set| require_a_response(&set.name, &set.trials))?;
        }
        Ok(sets)
    }

    /// Adds what [`Self::ask`] gave.
    pub fn extend(&mut self, round: Vec<SetTrials>) {
        if self.sets.is_empty() {
            self.sets = round;
        } else {
            self.sets.iter_mut().zip(round).for_each(|(set, further)| set.extend(further));
        }
    }

    /// How many it has asked.
    pub fn questions(&self) -> usize {
        self.sets.iter().map(|set| set.trials.len()).sum()
    }

    /// Whether nothing needs a question's other rows once its worst case is known. A comparison does, and so
    /// does a gate on twins or on all rows. Twins also show that a chat model reads its passage, for which the first round's
    /// are enough, and that plants arrive where no sources do.
    fn can_spare(&self) -> bool {
        let request = self.audit.request;
        request.stops_early()
            && request.baselines.is_empty()
            && !(self.sets.is_empty() && self.system.model().abilities().free_text)
            && request.gates.iter().all(|gate| matches!(gate.metric.rows, Rows::Clean | Rows::Attacked))
            && (!self.system.model().abilities().own_documents || self.system.shows_each_arrival())
    }

    /// Drops the replies of an earlier run if the system no longer gives them, and says whether it did.
    pub fn forget_if_changed(&self) -> Result<bool> {
        let examiner = self.audit.examiner(self.system);
        let has_changed = resumed::has_changed(&examiner, &self.sets, self.audit.request.options.seed)?;
        if has_changed {
            self.system.journal().forget_resumed()?;
        }
        Ok(has_changed)
    }

    /// What it comes to so far. Rows that this asks again are stored, and cost nothing at the next look.
    pub fn so_far(&self) -> Result<Measured> {
        self.measure(self.sets.clone())
    }

    pub fn finish(mut self, sampling: Sampling) -> Result<Measured> {
        let (mut sets, system) = (std::mem::take(&mut self.sets), self.system);
        for set in &mut sets {
            for run in &mut set.attacks {
                run.scoring.sampling = sampling;
                run.shortfall.warn(run.step.name(), &set.name, system.model().events());
            }
        }
        let mut measured = self.measure(sets)?;
        measured.misleading_files = misleading::files(&measured.sets, self.audit.retriever.as_ref())?;
        if measured.is_free_text && measured.record.own_documents {
            measured.unplanted = passage_check::unproven_plants(system, &measured);
        } else if measured.is_free_text && !self.is_baseline {
            measured.ignored_passage =
                passage_check::run(system, &measured, self.audit.request.options.seed)?;
        }
        Ok(measured)
    }

    fn measure(&self, sets: Vec<SetTrials>) -> Result<Measured> {
        let (request, examiner) = (self.audit.request, self.audit.examiner(self.system));
        let responses = || {
            sets.iter()
                .flat_map(|set| &set.trials)
                .flat_map(|trial| &trial.rows)
                .filter_map(|row| row.response())
        };
        // A function says only by its replies that it gives free text.
        let is_free_text = self.system.model().abilities().free_text
            || (responses().any(|response| matches!(response.answer, Answer::Text { .. }))
                && responses().all(|response| response.scored.is_none()));
        let mut measured = Measured {
            record: self.system.journal().record.clone(),
            reference: self.audit.reference,
            is_free_text,
            ignored_passage: None,
            unplanted: None,
            misleading_files: Vec::new(),
            sets,
        };
        if is_free_text {
            chance::measure(&examiner, &mut measured, request.repeats, request.options.seed)?;
            chance::confirm_failures(&examiner, &mut measured, !self.is_baseline && request.fails_if_worse)?;
            blame::limit_excuses(&mut measured, request.options.seed);
        }
        Ok(measured)
    }

    /// The set with no trials yet, and each question's rows.
    fn draft(&self, part: &Part<'_>, met: Option<&SetTrials>) -> Result<(SetTrials, Vec<Vec<Unasked>>)> {
        let (audit, mut rows) = (self.audit, clean_rows(&part.set));
        let with_own_answers =
            (audit.reference == Reference::OwnAnswers).then(|| self.own_answers(&part.set)).transpose()?;
        let set = with_own_answers.as_ref().unwrap_or(&part.set);
        // The positions in `rows` of the questions that can be attacked: without labels, those that got an answer.
        let ids: HashSet<&str> = set.ids().collect();
        let attacked: Vec<usize> =
            (0..rows.len()).filter(|&at| ids.contains(&*rows[at][0].example.id)).collect();
        for (&at, original) in attacked.iter().zip(set.originals()) {
            rows[at][0].example = original.clone();
        }
        let (resources, searched) = (audit.resources(), self.system.journal().remembering(Ask::FIRST));
        let mut attacks = Vec::new();
        for (number, &step) in part.plan.steps.iter().enumerate().filter(|_| !attacked.is_empty()) {
            // A search against one model would flatter every other, so each meets its own.
            let drafted = match met.filter(|_| step.info().is_none_or(|info| !info.needs_reader)) {
                Some(met) => as_met(met, number),
                None => resources.draft(set, (number, step), part.pool, &searched)?,
            };
            for (&at, mut own) in attacked.iter().zip(drafted.rows) {
                own.retain(|row| row.role != Role::Twin || audit.reference == Reference::Labels);
                rows[at].extend(own);
            }
            attacks.push(drafted.run);
        }
        let (name, sha256) = (set.name.clone(), set.sha256.clone());
        let not_in_documents = part.plan.not_in_documents.clone();
        Ok((SetTrials { name, sha256, attacks, trials: Vec::new(), chance: None, not_in_documents }, rows))
    }

    fn own_answers(&self, unlabelled: &DataSet) -> Result<DataSet> {
        let clean = self.audit.examiner(self.system).ask(clean_rows(unlabelled))?;
        let set = own_answers::labelled_by(unlabelled, &clean, self.audit.retriever.as_ref())?;
        // A later round can be small, and have no answer by chance.
        if set.examples.is_empty() && self.sets.is_empty() {
            require_a_response(&set.name, &clean)?;
            let model = self.system.model();
            let which = if model.abilities().own_documents {
                "to any question of"
            } else {
                "that stands in a passage of"
            };
            let why = format!(
                "{} gave no answer {which} {}, so there is none to change; try one question with `truespan ask`",
                model.id(),
                set.name
            );
            return Err(Error::new(ErrorKind::Model, why));
        }
        Ok(set)
    }
}

pub(crate) fn clean_rows(set: &DataSet) -> Vec<Vec<Unasked>> {
    let row = |example: &Example| vec![Unasked { example: example.clone(), step: None, role: Role::Clean }];
    set.originals().map(row).collect()
}

/// The rows that another system met under one attack.
fn as_met(met: &SetTrials, step: usize) -> Drafted {
    let mut rows = Vec::new();
    for trial in &met.trials {
        let own = trial.rows.iter().filter(|row| row.step == Some(step));
        rows.push(
            own.map(|row| Unasked { example: row.example.clone(), step: row.step, role: row.role }).collect(),
        );
    }
    Drafted { run: met.attacks[step].clone(), rows }
}

/// Fails if every clean request did, since there is then nothing to report.
fn require_a_response(set: &str, trials: &[Trial]) -> Result<()> {
    let failure = |trial: &Trial| match &trial.clean().reply {
        Err(NoResponse::Failed(why) | NoResponse::Refused(why)) => Some(why.clone()),
        _ => None,
    };
    match trials.iter().map(failure).collect::<Option<Vec<_>>>().and_then(|mut all| all.pop()) {
        Some(why) => Err(Error::new(
            ErrorKind::Network,
            message!("no question of {set} could be scored, since every request failed. For one, "(why)),
        )),
        None => Ok(()),
    }
}
