//! The questions of a run, each in its part.

use truespan_core::dataset::{Dataset, Example};
use truespan_core::random::stream;

use super::{Training, crop, split};
use crate::model::Abstention;
use crate::status::counted;
use crate::{Abstain, Result};

/// A run that crops its passages evaluates on this much of each, or on its longest crop.
const LEAST_EVALUATED_CHARS: usize = 4000;

pub(super) struct Questions {
    pub all: Dataset,
    pub train: Dataset,
    /// Those that evaluations read.
    pub held_out: Dataset,
    pub untouched: Dataset,
    /// Never `Auto`.
    pub abstain: Abstain,
}

impl Training<'_> {
    /// `had_head` tells whether the model already answers questions.
    pub(super) fn questions(&mut self, sets: &[Dataset], had_head: bool) -> Result<Questions> {
        let (status, seed) = (self.options.status(), self.seed);
        let mut all = split::join(sets, status)?;
        let abstain = self.settle_abstention(&mut all, had_head)?;
        let recipe = &self.recipe;
        if recipe.distil.is_some_and(|distil| distil.weight >= 1.0) {
            let reworded = |row: &mut Example| row.variant.is_some() && row.added().is_none();
            if let count @ 1.. = all.examples.extract_if(.., reworded).count() {
                status.note(format!(
                    "left out {} with no added text, on which the original's mistakes would be copied",
                    counted(count, "variant")
                ));
            }
        }
        let (train, [mut held_out, untouched]) =
            split::split(&all, [recipe.data.held_out, recipe.data.untouched], seed, status)?;
        held_out.examples.truncate(recipe.run.evaluation_questions);
        if let Some(longest) = recipe.data.crop.iter().max() {
            let mut random = stream(seed, &["held out"]);
            held_out
                .examples
                .iter_mut()
                .for_each(|row| *row = crop::crop(row, LEAST_EVALUATED_CHARS.max(*longest), &mut random));
        }
        Ok(Questions { all, train, held_out, untouched, abstain })
    }

    /// A model that never abstains has no use for questions without an answer.
    fn settle_abstention(&mut self, set: &mut Dataset, had_head: bool) -> Result<Abstain> {
        let unanswerable = set.examples.iter().filter(|example| example.answers.is_empty()).count();
        let learns_to = unanswerable > 0 || self.recipe.distractors.is_some_and(|table| table.twins > 0.0);
        let allowed = match self.recipe.model.abstain {
            Abstain::Auto => {
                let source = self.source.as_ref().filter(|_| had_head);
                let inherited = source
                    .map(|source| Abstention::of_folder(&source.folder, &Default::default()))
                    .transpose()?;
                learns_to || inherited.is_some_and(|rule| rule.decision.may_abstain)
            }
            asked => asked == Abstain::Allow,
        };
        if allowed {
            if !learns_to && self.recipe.distil.is_none() {
                self.options.status().warn("no question is unanswerable, so the model will rarely abstain; add some, or add [distil] to keep what a transformer knows");
            }
            return Ok(Abstain::Allow);
        }
        if unanswerable > 0 {
            let questions = counted(unanswerable, "unanswerable question");
            self.options.status().note(format!(
                "left out {questions}, because the model never abstains; --abstain allow keeps them"
            ));
        }
        set.examples.retain(|example| !example.answers.is_empty());
        self.recipe.distractors.iter_mut().for_each(|table| table.twins = 0.0);
        Ok(Abstain::Never)
    }
}
