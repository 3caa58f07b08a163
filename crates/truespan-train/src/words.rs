//! Sets BiDAF or QANet up for training: from word vectors, or from a folder that it wrote.

use std::path::Path;

use truespan_data::dataset::DataSet;
use truespan_data::formats::{LoadOptions, Source, each_vector};
use truespan_engine::{ModelKind, Pipeline, Tokenise, WordTokenizer};
use truespan_nn::words::{VECTORS, VOCABULARY_FILE, Vectors, WordModel, WordObjective};
use truespan_nn::{Answering, Trainer};

use crate::recipe::Recipe;
use crate::session::{Student, Trained, Training};
use truespan_core::Events;
use truespan_core::{Error, Result, message};

/// Questions whose words are looked up before training.
const PROBED_QUESTIONS: usize = 500;
/// With fewer of those words known, the vectors are likely for another language.
const LEAST_KNOWN: f64 = 0.7;

pub(super) fn train(mut training: Training) -> Result<Trained> {
    let Training { recipe, source, options, given, .. } = &training;
    refuse_transformer_settings(recipe)?;
    let (device, _) = training.device(false)?;
    let pipeline = Pipeline::of_words(options.windows(), options.thread_count())?;
    let vectors = recipe.words.as_ref().and_then(|table| table.vectors.as_ref());
    let (Answering(model, weights), revision) = match (source, recipe.design().zip(vectors)) {
        (Some(_), _) if recipe.decoder.is_some() => {
            return Err(Error::usage(
                "a trained BiDAF or QANet keeps its head; leave [decoder] out of the recipe",
            ));
        }
        (Some(source), _) => (
            WordModel::load(&source.path, &device).map_err(|cause| source.burn_failure(cause))?,
            source.revision()?,
        ),
        (None, Some((design, path))) => {
            let (vectors, hash) =
                read_vectors(path, &LoadOptions { limits: given.input.limits, ..LoadOptions::default() })?;
            (WordModel::new(design, vectors, &device, given.seed)?, format!("sha256:{hash}"))
        }
        (None, None) => {
            return Err(Error::usage(
                message!("BiDAF and QANet need word vectors; give " [vectors] " a GloVe text file, or set words.vectors"),
            ));
        }
    };
    let objective = WordObjective { model: &model, dropout: recipe.model.dropout as f32 };
    let trainer = Trainer::new(&device, weights, |name| name != VECTORS);
    let questions = training.questions(training.source.is_some())?;
    warn_of_unknown_words(&model, &questions.train, &training.options.events)?;

    let student = Student {
        pipeline: &pipeline,
        model: &model,
        objective,
        trainer,
        kind: ModelKind::Words,
        revision,
        prepare: &|_| Ok(()),
    };
    training.teach(questions, student, |folder, weights, stored| {
        let files = [(VOCABULARY_FILE, model.word_list().into_bytes())];
        folder.write_model(&model.config(), &files, &model.save(weights)?, stored)
    })
}

fn refuse_transformer_settings(recipe: &Recipe) -> Result<()> {
    let settings = [
        ("[esc]", recipe.esc.is_some()),
        ("[distil]", recipe.distil.is_some()),
        ("model.frozen_layers", recipe.model.frozen_layers > 0),
        ("run.keep_original", recipe.run.keep_original > 0.0 && recipe.design().is_some()),
    ];
    match settings.into_iter().find(|&(_, is_set)| is_set) {
        Some((name, _)) => {
            Err(Error::usage(format!("{name} is not for BiDAF or QANet; leave it out of the recipe")))
        }
        None => Ok(()),
    }
}

/// The vectors and their file's hash.
fn read_vectors(path: &Path, options: &LoadOptions) -> Result<(Vectors, String)> {
    let (source, mut vectors) = (Source::open(path, &options.limits)?, Vectors::default());
    let take = |word: &str, vector: &[f32]| {
        vectors.push(word, vector);
        let is_finite = vector.iter().all(|value| value.is_finite());
        is_finite.then_some(()).ok_or("a number is not finite; correct or remove the line".into())
    };
    each_vector(&source, options, take)?;
    Ok((vectors, source.sha256()?))
}

fn warn_of_unknown_words(model: &WordModel, set: &DataSet, events: &Events) -> Result<()> {
    let mut words = Vec::new();
    for example in set.examples.iter().step_by(set.examples.len().div_ceil(PROBED_QUESTIONS)) {
        words.extend(WordTokenizer.encode(&example.question)?.0);
    }
    let known = words.iter().filter(|word| model.knows(word)).count() as f64 / words.len() as f64;
    if known < LEAST_KNOWN {
        events.warn(format!(
            "only {:.0}% of the questions' words have a vector; check that the vectors are for the data's language",
            100.0 * known
        ));
    }
    Ok(())
}
