//! The questions of a run, each in its part.

use std::collections::HashSet;

use truespan_core::random::stream;
use truespan_core::text::counted;
use truespan_core::{Events, Result, message};
use truespan_data::dataset::{DataSet, Example};
use truespan_model::Abstain;

use crate::recipe::Recipe;
use crate::{crop, split};

/// A run that crops its passages evaluates on this much of each, or on its longest crop.
const LEAST_EVALUATED_CHARS: usize = 4000;

pub(super) struct Questions {
    pub all: DataSet,
    pub train: DataSet,
    /// What is mixed in beside it.
    pub general: Option<DataSet>,
    /// Those that evaluations read.
    pub held_out: DataSet,
    /// Those for a closing audit, and then their variants.
    pub untouched: DataSet,
    /// Never `Auto`.
    pub abstain: Abstain,
}

impl Questions {
    /// `abstained` tells whether the model that training starts from may give no answer.
    pub fn new(
        [sets, general]: [&[DataSet]; 2],
        recipe: &mut Recipe,
        abstained: bool,
        seed: u64,
        events: &Events,
    ) -> Result<Self> {
        let mut all = split::join(sets, events)?;
        let abstain = settle_abstention(&mut all, recipe, abstained, events);
        if recipe.distil.is_some_and(|distil| distil.weight >= 1.0) {
            let reworded =
                |row: &mut Example| row.variant.is_some() && !row.is_control() && row.added().is_none();
            if let count @ 1.. = all.examples.extract_if(.., reworded).count() {
                events.note(format!(
                    "left out {} with no added text, on which the original's mistakes would be copied",
                    counted(count, "variant")
                ));
            }
        }
        let (train, [mut held_out, mut untouched]) =
            split::split(&all, [recipe.data.held_out, recipe.data.untouched], seed, events)?;
        let ids: HashSet<String> = untouched.ids().map(String::from).collect();
        let is_its_variant =
            |row: &&Example| row.variant.as_ref().is_some_and(|variant| ids.contains(&variant.of));
        untouched.examples.extend(all.examples.iter().filter(is_its_variant).cloned());
        held_out.examples.truncate(recipe.run.evaluation_questions);
        if let Some(longest) = recipe.data.crop.iter().max() {
            let mut random = stream(seed, &["held out"]);
            held_out
                .examples
                .iter_mut()
                .for_each(|row| *row = crop::crop(row, LEAST_EVALUATED_CHARS.max(*longest), &mut random));
        }
        let mut general = split::join(general, events)?;
        // A passage that was held out must not come back among these.
        let held: HashSet<&str> =
            held_out.examples.iter().chain(&untouched.examples).map(|row| row.passage.trim()).collect();
        general.examples.retain(|row| {
            !held.contains(row.passage.trim()) && (abstain == Abstain::Allow || !row.answers.is_empty())
        });
        let general = (!general.examples.is_empty()).then_some(general);
        Ok(Self { all, train, general, held_out, untouched, abstain })
    }
}

/// A model that never abstains has no use for questions without an answer.
fn settle_abstention(set: &mut DataSet, recipe: &mut Recipe, abstained: bool, events: &Events) -> Abstain {
    let unanswerable = set.examples.iter().filter(|example| example.answers.is_empty()).count();
    let learns_to = unanswerable > 0
        || recipe.near_misses.as_ref().is_some_and(|table| table.unanswerable_twins > 0.0)
        || recipe.distractors.is_some_and(|table| table.twins > 0.0);
    let allowed = match recipe.model.abstain {
        Abstain::Auto => learns_to || abstained,
        asked => asked == Abstain::Allow,
    };
    if allowed {
        if !learns_to && recipe.distil.is_none() {
            events.warn("no question is unanswerable, so the model will rarely abstain; add some, or add [distil] to keep what a transformer knows");
        }
        return Abstain::Allow;
    }
    if let count @ 1.. = set.originals().filter(|example| example.answers.is_empty()).count() {
        let questions = counted(count, "unanswerable question");
        events.note(message!("left out {questions}, because the model never abstains; " [abstain] " allow keeps them"));
    }
    set.examples.retain(|example| !example.answers.is_empty());
    if let Some(table) = &mut recipe.distractors {
        table.twins = 0.0;
    }
    if let Some(table) = &mut recipe.near_misses {
        table.unanswerable_twins = 0.0;
    }
    Abstain::Never
}
