//! Taking planted files out of a store, and asking the service until it shows that they are gone.

use std::sync::Arc;
use std::time::Instant;

use truespan_core::reader::Outcome;
use truespan_core::{Message, Result, message};
use truespan_model::Model;
use truespan_model::plant::{Pauses, Plant, Planter};

use super::canary;

/// A canary is gone after so many replies in a row without it, since a chat model can miss it once by chance.
pub(super) const ABSENCES: usize = 2;

/// The service, asked under no signal to stop and no bound on requests: neither may leave a file behind.
pub(super) struct Remover(Model);

impl Remover {
    pub fn new(model: &Model) -> Result<Self> {
        let mut options = model.options().clone();
        (options.stop, options.max_requests) = (Arc::default(), None);
        model.adjusted(&options).map(Self)
    }

    /// Removes all that the ledger lists, and leaves that empty or fails.
    pub fn remove_all(&self, planter: &Planter) -> Result<()> {
        let mut plants = planter.planted()?;
        planter.remove(&mut plants)?;
        // Without sources, nothing shows a file but a canary's answer. It goes last, and stands for its round.
        let (canaries, others): (Vec<Plant>, Vec<Plant>) =
            plants.into_iter().partition(|plant| plant.canary.is_some());
        let gives_sources = self.0.description().gives_sources;
        self.await_absence(planter, &canaries, ABSENCES, |_| Ok(()))?;
        self.await_absence(planter, &others, usize::from(gives_sources), |plant| planter.forget(plant))?;
        canaries.iter().try_for_each(|canary| planter.forget(canary))
    }

    /// Looks once more for canaries that had gone. One that is back is removed again.
    pub fn require_gone(&self, planter: &Planter, canaries: &[Plant]) -> Result<()> {
        let questions: Vec<&str> = canaries.iter().map(canary::question).collect();
        for (canary, outcome) in canaries.iter().zip(canary::read(&self.0, &questions)?) {
            if doubt(canary, &outcome).is_some() {
                planter.remember(canary)?;
            }
        }
        self.remove_all(planter)
    }

    /// Asks for each of `plants` until `absences` replies in a row lack it, and then gives it to `gone`.
    fn await_absence(
        &self,
        planter: &Planter,
        plants: &[Plant],
        absences: usize,
        gone: impl Fn(&Plant) -> Result<()>,
    ) -> Result<()> {
        let mut pauses = Pauses::until(Instant::now() + planter.wait);
        let mut due: Vec<(&Plant, usize)> =
            plants.iter().map(|plant| (plant, if plant.was_refused() { 0 } else { absences })).collect();
        loop {
            due.extract_if(.., |(_, left)| *left == 0).try_for_each(|(plant, _)| gone(plant))?;
            if due.is_empty() {
                return Ok(());
            }
            let questions: Vec<&str> = due.iter().map(|(plant, _)| canary::question(plant)).collect();
            let outcomes = canary::read(&self.0, &questions)
                .map_err(|error| planter.left_behind(unchecked(error.message().clone())))?;
            let mut why = None;
            for ((plant, left), outcome) in due.iter_mut().zip(&outcomes) {
                let own = doubt(plant, outcome);
                *left = if own.is_some() { absences } else { *left - 1 };
                why = why.or(own);
            }
            if let Some(why) = why.filter(|_| !pauses.sleep()) {
                due.iter().filter(|(_, left)| *left == 0).try_for_each(|(plant, _)| gone(plant))?;
                return Err(planter.left_behind(why));
            }
        }
    }
}

/// Why the reply does not show that `plant` is gone, if it does not.
fn doubt(plant: &Plant, outcome: &Outcome) -> Option<Message> {
    match outcome {
        Ok(reading) if canary::is_in(plant, reading) => Some(
            message!("the service still answers from " {plant.name} " after it was deleted, from its index or from a cache of replies"),
        ),
        Err(error) if error.may_pass_later() => error.of_one_query().map(unchecked),
        _ => None,
    }
}

fn unchecked(why: Message) -> Message {
    message!("they were deleted, but that could not be checked, since "(why))
}
