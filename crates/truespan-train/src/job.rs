//! The job of training a model from a recipe.

use truespan_core::Result;
use truespan_data::DataSet;
use truespan_engine::ModelKind;

use crate::card::card;
use crate::recipe::Recipe;
use crate::session::{Trained, Training, TrainingOptions, TrainingSummary};
use crate::{transformer, words};

/// A model to train.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Train {
    /// Every choice of the run.
    pub recipe: Recipe,
    /// Where it goes, and what wins over the recipe.
    pub options: TrainingOptions,
}

impl Train {
    /// A run of `recipe`.
    pub fn new(recipe: Recipe, options: TrainingOptions) -> Self {
        Self { recipe, options }
    }

    /// Trains on `sets`, which take the place of the recipe's [files](Recipe::files), and writes the model.
    pub fn run(&self, sets: &[DataSet]) -> Result<TrainingSummary> {
        let trained = train(Training::new(self.recipe.clone(), &self.options, sets)?)?;
        trained.folder.write_card(&card(&trained, ""))?;
        trained.folder.close()?;
        Ok(trained.summary)
    }
}

pub(crate) fn train(training: Training) -> Result<Trained> {
    match training.source.clone() {
        Some(source) if source.kind()? != ModelKind::Words => transformer::train(training, &source),
        _ => words::train(training),
    }
}
