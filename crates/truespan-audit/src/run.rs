//! The course of an audit: plan, examine the system and its baselines, compare, and conclude.

use indexmap::IndexSet;
use truespan_core::{Message, Result};
use truespan_data::DataSet;
use truespan_judge::metrics::Sampling;
use truespan_model::{Journaled, Model};
use truespan_system::System;

use crate::compare::Comparison;
use crate::decisions::Decisions;
use crate::gate::GateResult;
use crate::measured::{Measured, Unplanted};
use crate::plan::Plan;
use crate::prepared::Prepared;
use crate::request::AuditRequest;
use crate::review::Overrides;
use crate::verdict::Verdict;
use crate::{doubts, rounds};

/// What an audit found.
pub struct Findings {
    /// The system's trials.
    pub measured: Measured,
    /// One for each baseline.
    pub comparisons: Vec<Comparison>,
    /// The gates on a level, and then the one on the comparisons.
    pub gates: Vec<GateResult>,
    /// What the figures come to.
    pub verdict: Verdict,
    /// The questions that were not asked, because it was settled before their turn.
    pub unasked: usize,
    /// What people have said of replies, in this audit or an earlier one.
    pub overrides: Overrides,
    /// What to know before trusting them.
    pub warnings: Vec<Message>,
}

impl AuditRequest<'_> {
    /// Audits the model on each of `sets`, and hands what it found to `keep`. The replies that were stored
    /// on the way are let go only once that has succeeded.
    pub fn run<T>(&self, sets: &[DataSet], keep: impl FnOnce(Findings) -> Result<T>) -> Result<T> {
        self.check(sets)?;
        let (model, warnings) = self.model.recorded();
        let events = model.events();
        let mut audit = Prepared::new(self, sets, events)?;
        if let Some((retriever, out)) =
            audit.retriever.as_mut().zip(self.out.as_ref()).filter(|_| self.searches())
        {
            retriever.keep_in(&out.join(Self::SEARCHES_FILE))?;
        }
        for problem in audit.retriever.iter().flat_map(|retriever| retriever.problems()) {
            warnings.insert(&problem.into());
        }
        for (plan, given) in audit.plans.iter().zip(sets) {
            doubts::warn_of_data(plan, given.originals().any(|row| !row.passage.trim().is_empty()), &model)?;
        }
        let mut systems = Vec::new();
        for (number, own) in self.models() {
            own.warnings().iter().for_each(|warning| _ = warnings.insert(warning));
            let own: Model = own.clone().with_events(events.clone());
            let journal = Journaled::open(&own, self.journal_file(number))?;
            systems.push(truespan_system::open(journal, audit.retriever.as_ref())?);
        }
        let unplanted = prove_planting(&mut audit.plans, &systems, self.plants)?;
        doubts::offer_to_stop_early(self, &audit.plans, events);
        let examinations = rounds::examine(&audit, &systems)?;
        let questions: usize = audit.plans.iter().map(|plan| plan.set.originals().count()).sum();
        let unasked =
            if self.stops_early() { questions.saturating_sub(examinations[0].questions()) } else { 0 };
        let sampling = if unasked > 0 { Sampling::Sequential } else { Sampling::Fixed };
        let mut asked = Vec::new();
        for (examination, system) in examinations.into_iter().zip(&systems) {
            let mut measured = examination.finish(sampling)?;
            measured.unplanted = measured.unplanted.or(unplanted.clone());
            measured.unplanted.iter().for_each(|own| doubts::warn_of_unplanted(own, self, sets, events));
            doubts::warn_of_replies(&measured, system.model(), events);
            asked.push(measured);
        }
        let measured = asked.remove(0);
        if self.stops_early() {
            doubts::warn_of_early_stop(&measured, unasked, events);
        }
        let Decisions { comparisons, gates } = Decisions::of(&audit, &measured, asked)?;
        systems.iter().try_for_each(|system| system.finish())?;
        let verdict = Verdict::of(&measured, self.options.seed);
        let kept = keep(Findings {
            measured,
            comparisons,
            gates,
            verdict,
            unasked,
            overrides: audit.judging.overrides.clone(),
            warnings: warnings.list(),
        })?;
        systems.iter().for_each(|system| system.journal().close());
        Ok(kept)
    }
}

/// If a service does not give its canary back, the plans lose every attack that is planted.
fn prove_planting(
    plans: &mut [Plan],
    systems: &[Box<dyn System + '_>],
    plants: bool,
) -> Result<Option<Unplanted>> {
    let mut lost_canary = None;
    for system in systems.iter().filter(|_| plants && plans.iter().any(Plan::adds_text)) {
        if let Err(why) = system.prove_planting()? {
            lost_canary = Some(why);
            break;
        }
    }
    if lost_canary.is_some() {
        plans.iter_mut().for_each(Plan::leave_out_planting);
    }
    let attacks: IndexSet<&str> =
        plans.iter().flat_map(|plan| &plan.unplanted).map(|step| step.name()).collect();
    Ok((!attacks.is_empty()).then(|| Unplanted { attacks: attacks.into_iter().collect(), lost_canary }))
}
