//! Sets a model of the BERT family up for training, and writes it as a Hugging Face folder.

use std::fs;
use std::path::Path;

use serde_json::{Value, json};
use truespan_engine::{ModelKind, Pipeline, Tracer, tokenizer_files};
use truespan_nn::bert::{Bert, Original, SpanObjective};
use truespan_nn::{Answering, Trainer};

use crate::recipe::Recipe;
use crate::session::{Student, Trained, Training};
use crate::teacher::Teacher;
use truespan_core::text::counted;
use truespan_core::{Error, ErrorKind, Result};
use truespan_model::{Device, ModelFolder};

pub(super) fn train(mut training: Training, source: &ModelFolder) -> Result<Trained> {
    let (options, seed) = (training.options.clone(), training.given.seed);
    let (device, precision) = training.device(true)?;
    let Answering(mut model, mut weights) = source.with_gradients(&device, seed)?;
    let pipeline = Pipeline::load(&source.path, options.windows(), options.thread_count());
    let pipeline = pipeline.map_err(|cause| source.failure(cause))?;
    if let Some(settings) = training.recipe.decoder {
        if let Some(own) =
            model.decoder.filter(|own| (own.width, own.pool) != (settings.width, settings.pool))
        {
            return Err(Error::usage(format!(
                "model {} has a trained decoder; give [decoder] its sizes, width = {} and pool = {}",
                source.id, own.width, own.pool
            )));
        }
        model.use_decoder(settings, &mut weights, seed)?;
    }
    let questions = training.questions(model.had_head)?;
    let recipe = &training.recipe;
    check(recipe, &model, source)?;

    let teacher = training
        .teacher
        .as_ref()
        .map(|folder| Teacher::load(folder, &pipeline, &options, precision))
        .transpose()?;
    let mut objective = SpanObjective::new(&model, recipe.model.dropout as f32);
    if let Some(settings) = recipe.distil {
        let original = match options.device {
            Device::Cpu => {
                let tracer = Tracer::load(source.checkpoint(), options.thread_count(), precision);
                Original::Traced(tracer.map_err(|cause| source.failure(cause))?.into())
            }
            _ => Original::Weights(weights.clone()),
        };
        source.unchanged()?;
        objective = objective.distilling(original, settings);
    }
    if let Some(settings) = recipe.esc {
        objective = objective.with_esc(
            settings,
            recipe.model.frozen_layers..model.config.layers,
            pipeline.text_tokens(),
        );
    }
    let trainer = Trainer::new(
        &device,
        weights,
        model.unfrozen(recipe.model.frozen_layers, recipe.model.frozen_embeddings),
    );
    let kind = if model.decoder.is_some() { ModelKind::WithDecoder } else { ModelKind::Transformer };
    let student = Student {
        pipeline: &pipeline,
        model: &model,
        objective,
        trainer,
        kind,
        revision: source.revision()?,
        prepare: &|rows| teacher.as_ref().map_or(Ok(()), |teacher| teacher.mark(rows)),
    };
    training.teach(questions, student, |folder, weights, stored| {
        let names = tokenizer_files().filter(|name| source.path.join(name).exists());
        let files: Result<Vec<_>> = names.map(|name| Ok((name, read(&source.path.join(name))?))).collect();
        folder.write_model(&config(&source.path, &model, kind)?, &files?, &model.save(weights)?, stored)
    })
}

fn check(recipe: &Recipe, model: &Bert, source: &ModelFolder) -> Result<()> {
    let (frozen, layers) = (recipe.model.frozen_layers, model.config.layers);
    let keeps_answers = recipe.distil.is_some() || recipe.run.keep_original > 0.0;
    if frozen >= layers {
        let layers = counted(layers, "layer");
        Err(Error::usage(format!(
            "model.frozen_layers is {frozen}, and the model has {layers}; leave at least one to learn"
        )))
    } else if model.decoder.is_some() && keeps_answers {
        Err(Error::usage(
            "[distil] and run.keep_original are not for the dynamic decoder; leave them out of the recipe",
        ))
    } else if !model.had_head && keeps_answers {
        let why = "is a bare encoder, with no answers to keep; first run `truespan train` on it, with no [distil] or run.keep_original";
        Err(Error::new(ErrorKind::Model, format!("model {} {why}", source.id)))
    } else {
        Ok(())
    }
}

/// The source's `config.json`, for the trained model.
fn config(source: &Path, model: &Bert, kind: ModelKind) -> Result<Value> {
    let path = source.join("config.json");
    let text = read(&path)?;
    let mut config: Value = serde_json::from_slice(text.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&text))
        .map_err(|cause| unreadable(&path, cause))?;
    let class = model.config.architecture.class;
    // Under a dynamic decoder, transformers can use only the encoder.
    let task = if kind == ModelKind::Transformer { "ForQuestionAnswering" } else { "Model" };
    if let Some(config) = config.as_object_mut() {
        config.retain(|key, _| {
            !["_name_or_path", "id2label", "label2id", "num_labels", "dtype"].contains(&key.as_str())
        });
        config.insert("architectures".into(), json!([format!("{class}{task}")]));
        config.insert("torch_dtype".into(), json!("float32"));
        config.extend(kind.entries(json!(model.decoder)));
    }
    Ok(config)
}

fn read(path: &Path) -> Result<Vec<u8>> {
    fs::read(path).map_err(|cause| unreadable(path, cause))
}

fn unreadable(path: &Path, cause: impl std::error::Error + Send + Sync + 'static) -> Error {
    Error::new(ErrorKind::Model, format!("cannot read {}: {cause}", path.display())).because(cause)
}
