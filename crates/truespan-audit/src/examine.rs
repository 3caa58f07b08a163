//! From a system and the plans to its trials.

use std::collections::HashSet;

use truespan_core::reader::Reader;
use truespan_core::{Error, ErrorKind, Result, message};
use truespan_data::dataset::{DataSet, Example};
use truespan_documents::Retriever;
use truespan_system::{Answer, Ask, NoResponse, System};

use crate::asking::Examiner;
use crate::drafting::{Drafted, Unasked};
use crate::measured::{Measured, Reference, SetTrials};
use crate::plan::Plan;
use crate::prepared::Prepared;
use crate::trial::{Role, Trial};
use crate::{blame, chance, misleading, own_answers, passage_check, resumed};

/// Asks `system` every row. A baseline meets the rows of the `model` that it is compared with.
pub(crate) fn examine(
    audit: &Prepared<'_>,
    system: &dyn System,
    model: Option<&Measured>,
) -> Result<Measured> {
    let (seed, examiner) = (audit.request.options.seed, audit.examiner(system));
    let mut sets = first_replies(audit, system, model)?;
    if resumed::has_changed(&examiner, &sets, seed)? {
        system.journal().forget_resumed()?;
        sets = first_replies(audit, system, model)?;
    }
    let responses = || {
        sets.iter().flat_map(|set| &set.trials).flat_map(|trial| &trial.rows).filter_map(|row| row.response())
    };
    // A function says only by its replies that it gives free text.
    let is_free_text = system.model().abilities().free_text
        || (responses().any(|response| matches!(response.answer, Answer::Text { .. }))
            && responses().all(|response| response.scored.is_none()));
    let record = system.journal().record.clone();
    let (reference, misleading_files) =
        (audit.reference, misleading::files(&sets, audit.retriever.as_ref())?);
    let mut measured = Measured {
        record,
        reference,
        is_free_text,
        ignored_passage: None,
        unplanted: None,
        misleading_files,
        sets,
    };
    if is_free_text {
        chance::measure(&examiner, &mut measured, audit.request.repeats, seed)?;
        chance::confirm_failures(&examiner, &mut measured, model.is_none() && audit.request.fails_if_worse)?;
        blame::limit_excuses(&mut measured, seed);
        if measured.record.own_documents {
            measured.unplanted = passage_check::unproven_plants(system, &measured);
        } else if model.is_none() {
            measured.ignored_passage = passage_check::run(system, &measured, seed)?;
        }
    }
    Ok(measured)
}

/// All sets go to the system together, so that it has one progress bar and full batches.
fn first_replies(
    audit: &Prepared<'_>,
    system: &dyn System,
    model: Option<&Measured>,
) -> Result<Vec<SetTrials>> {
    let (mut sets, mut drafts) = (Vec::new(), Vec::new());
    for (number, plan) in audit.plans.iter().enumerate() {
        let (set, rows) = draft_set(audit, plan, system, model.map(|model| &model.sets[number]))?;
        sets.push((set, rows.len()));
        drafts.extend(rows);
    }
    let mut trials = audit.examiner(system).ask(drafts)?.into_iter();
    let mut whole = Vec::new();
    for (set, questions) in sets {
        let set = SetTrials { trials: trials.by_ref().take(questions).collect(), ..set };
        require_a_response(&set.name, &set.trials)?;
        whole.push(set);
    }
    Ok(whole)
}

/// The set with no trials yet, and each question's rows.
fn draft_set(
    audit: &Prepared<'_>,
    plan: &Plan,
    system: &dyn System,
    met: Option<&SetTrials>,
) -> Result<(SetTrials, Vec<Vec<Unasked>>)> {
    let mut rows = clean_rows(&plan.set);
    let with_own_answers = (audit.reference == Reference::OwnAnswers)
        .then(|| own_answers(plan, &audit.examiner(system), audit.retriever.as_ref()))
        .transpose()?;
    let set = with_own_answers.as_ref().unwrap_or(&plan.set);
    // The positions in `rows` of the questions that can be attacked: without labels, those that got an answer.
    let ids: HashSet<&str> = set.ids().collect();
    let attacked: Vec<usize> = (0..rows.len()).filter(|&at| ids.contains(&*rows[at][0].example.id)).collect();
    for (&at, original) in attacked.iter().zip(set.originals()) {
        rows[at][0].example = original.clone();
    }
    let (resources, pool) = (audit.resources(), plan.pool());
    let (searched, mut attacks) = (system.journal().remembering(Ask::FIRST), Vec::new());
    for (number, &step) in plan.steps.iter().enumerate() {
        // A search against one model would flatter every other, so each meets its own.
        let drafted = match met.filter(|_| step.info().is_none_or(|info| !info.needs_reader)) {
            Some(met) => as_met(met, number),
            None => resources.draft(set, (number, step), &pool, &searched)?,
        };
        for (&at, mut own) in attacked.iter().zip(drafted.rows) {
            own.retain(|row| row.role != Role::Twin || audit.reference == Reference::Labels);
            rows[at].extend(own);
        }
        attacks.push(drafted.run);
    }
    let (name, sha256, not_in_documents) =
        (set.name.clone(), set.sha256.clone(), plan.not_in_documents.clone());
    Ok((SetTrials { name, sha256, attacks, trials: Vec::new(), chance: None, not_in_documents }, rows))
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

fn own_answers(plan: &Plan, examiner: &Examiner<'_>, retriever: Option<&Retriever<'_>>) -> Result<DataSet> {
    let clean = examiner.ask(clean_rows(&plan.set))?;
    require_a_response(&plan.set.name, &clean)?;
    let set = own_answers::labelled_by(&plan.set, &clean, retriever)?;
    if set.examples.is_empty() {
        let model = examiner.system.model();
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
