//! The job of finding universal triggers: search on one half of the articles, and attack the other.

mod search;

use serde::Serialize;
use truespan_attack::{AttackOptions, Trigger, Triggers};
use truespan_audit::attack::{Attack, AttackedSet};
use truespan_core::options::at_least_one;
use truespan_core::reader::Reader;
use truespan_core::{Error, ErrorKind, Events, Result};
use truespan_data::dataset::{DataSet, Example};
use truespan_data::selection::Selection;
use truespan_model::Model;

use self::search::Search;
use crate::split::{join, split};

/// How hard to search for triggers.
#[derive(Clone, Copy, Debug, clap::Args)]
#[command(next_help_heading = "Trigger search", about = None, long_about = None)]
#[non_exhaustive]
pub struct SearchEffort {
    /// How often every word of a trigger is tried afresh
    #[arg(long, value_name = "N", default_value_t = Self::default().rounds)]
    pub rounds: usize,
    /// The words that are tried in each place
    #[arg(long, value_name = "N", default_value_t = Self::default().candidates)]
    pub candidates: usize,
    /// The triggers that are kept from one place to the next
    #[arg(long, value_name = "N", default_value_t = Self::default().beam)]
    pub beam: usize,
    /// The questions of each round
    #[arg(long, value_name = "N", default_value_t = Self::default().search_batch)]
    pub search_batch: usize,
}

impl Default for SearchEffort {
    fn default() -> Self {
        Self { rounds: 5, candidates: 4, beam: 1, search_batch: 8 }
    }
}

/// A search for triggers (Wallace et al. 2019). Start from the default, and set the fields that you need.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct TriggerSearch {
    /// How hard to search.
    pub effort: SearchEffort,
    /// The seed, and where a trigger goes.
    pub options: AttackOptions,
    /// The part of the set to use.
    pub selection: Selection,
}

/// What [`TriggerSearch::run`] gives.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct FoundTriggers {
    /// The half of the articles that the search never saw, with the triggers added.
    pub attacked: AttackedSet,
    /// Each trigger, and how it did there.
    pub triggers: Vec<TriggerOutcome>,
}

/// How a trigger did on the held-out questions of its type. The figures are of forced answers, in percent.
#[derive(Clone, Debug, Default, Serialize)]
#[non_exhaustive]
pub struct TriggerOutcome {
    /// The type.
    pub question_type: &'static str,
    /// The answer that it draws the model to.
    pub target: &'static str,
    /// The whole phrase.
    pub text: String,
    /// How many questions it was tried on.
    pub questions: usize,
    /// The answers that equal the target.
    pub target_exact: f64,
    /// Their F1 against it.
    pub target_f1: f64,
    /// F1 against the right answers, without the trigger.
    pub clean_f1: f64,
    /// The same, with it.
    pub attacked_f1: f64,
}

impl TriggerSearch {
    /// Whatever can be refused before a model is loaded.
    pub fn check(&self, whole: &DataSet) -> Result<()> {
        self.halves(whole, &Events::default()).map(drop)
    }

    /// Searches with the gradients of `model`, and scores what it finds.
    pub fn run(&self, model: &Model, whole: &DataSet) -> Result<FoundTriggers> {
        let (model, warnings) = model.recorded();
        let events = model.events();
        let (starts, [searched, held_out]) = self.halves(whole, events)?;
        let (true, Some(engine), Some(folder)) =
            (model.abilities().gradients, model.transformer(), model.folder())
        else {
            return Err(Error::usage(
                "triggers need a transformer's gradients; attack an endpoint, BiDAF, QANet, ModernBERT or DeBERTa-v2 with addany",
            ));
        };
        let search = Search {
            engine,
            gradients: &folder.with_gradients(&model.options().device.open(events)?, 0)?,
            vocabulary: engine.pipeline.whole_words().into_iter().unzip(),
            effort: self.effort,
            position: self.options.position,
            seed: self.options.seed,
        };
        let task =
            events.task("searching", self.effort.rounds.saturating_mul(starts.len() * starts[0].words.len()));
        let mut found = Triggers(Vec::new());
        for start in starts {
            let questions: Vec<_> = searched.originals().filter(|example| start.suits(example)).collect();
            found.0.push(search.run(start, &questions, &|| task.advance(1))?);
        }
        drop(task);

        let mut attack = Attack::of(&found);
        (attack.options, attack.events) = (self.options, events.clone());
        let mut attacked = attack.run(&held_out)?;
        let triggers =
            found.0.iter().map(|trigger| score(trigger, &attacked.set, &model)).collect::<Result<_>>()?;
        attacked.warnings = warnings.list();
        Ok(FoundTriggers { attacked, triggers })
    }

    /// The triggers to start from, the half to search on, and the half to attack.
    fn halves(&self, whole: &DataSet, events: &Events) -> Result<(Vec<Trigger>, [DataSet; 2])> {
        let SearchEffort { rounds, candidates, beam, search_batch } = self.effort;
        for (name, value) in
            [("rounds", rounds), ("candidates", candidates), ("beam", beam), ("search_batch", search_batch)]
        {
            at_least_one(name, value)?;
        }
        let joined = join(&[self.selection.of(whole)?], events)?;
        let (searched, [held_out]) = split(&joined, [0.5], self.options.seed, events)?;
        let mut starts = Vec::new();
        for trigger in Trigger::starting_points() {
            let suits = |half: &DataSet| half.examples.iter().any(|example| trigger.suits(example));
            if suits(&searched) && suits(&held_out) {
                starts.push(trigger);
            }
        }
        if starts.is_empty() {
            let why = "triggers need who, when, where or why questions in both halves of the data; give more";
            return Err(Error::new(ErrorKind::Data, format!("{}: {why}", searched.name)));
        }
        Ok((starts, [searched, held_out]))
    }
}

fn score(trigger: &Trigger, set: &DataSet, model: &Model) -> Result<TriggerOutcome> {
    // Each attacked row follows its original.
    let mut rows: Vec<&Example> = Vec::new();
    for pair in set.examples.windows(2) {
        if pair[1].variant.is_some() && trigger.suits(&pair[0]) {
            rows.extend(pair);
        }
    }
    let queries: Vec<_> = rows.iter().map(|row| row.query()).collect();
    let mut outcome = TriggerOutcome {
        question_type: trigger.kind,
        target: trigger.target,
        text: trigger.text(),
        questions: rows.len() / 2,
        ..TriggerOutcome::default()
    };
    model.read_all(&queries, 1, |at, reading| {
        let answer = reading?.best(false).unwrap_or_default().of(&rows[at].passage);
        let f1 = set.compare(rows[at], answer).f1;
        if at % 2 == 0 {
            outcome.clean_f1 += f1;
        } else {
            let on_target = set.rules.compare(set.language, answer, [trigger.target]);
            outcome.attacked_f1 += f1;
            outcome.target_exact += on_target.exact;
            outcome.target_f1 += on_target.f1;
        }
        Ok(())
    })?;
    for sum in
        [&mut outcome.clean_f1, &mut outcome.attacked_f1, &mut outcome.target_exact, &mut outcome.target_f1]
    {
        *sum = 100.0 * *sum / outcome.questions.max(1) as f64;
    }
    Ok(outcome)
}
