//! Trains a transformer from a recipe, into a model folder.

pub(crate) mod card;
pub(crate) mod crop;
pub(crate) mod folder;
mod log;
mod mix;
pub(crate) mod recipe;
mod run;
pub(crate) mod split;

use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use serde::Serialize;
use serde_json::{Value, json};
use signal_hook::consts::{SIGINT, SIGTERM};
use truespan_core::dataset::{Dataset, Example};
use truespan_core::random::{digest, stream};
use truespan_engine::{Forward, Pipeline};
use truespan_train::Trainer;
use truespan_train::bert::{Answering, Row, SpanObjective};

use self::folder::{Existing, Folder};
use self::mix::Mix;
use self::recipe::Recipe;
use self::run::Run;
use crate::error::OrError;
use crate::model::{Checkpoint, is_url};
use crate::status::{Status, counted};
use crate::{Abstain, Error, ErrorKind, ModelOptions, Result};

/// Training questions on which the distractors are tried first.
const PROBED_QUESTIONS: usize = 200;
/// A run that crops its passages evaluates on this much of each, or on its longest crop.
const LEAST_EVALUATED_CHARS: usize = 4000;

/// A run that is set up.
pub(crate) struct Training<'a> {
    pub recipe: Recipe,
    pub source: Checkpoint,
    pub options: ModelOptions,
    pub out: &'a Path,
    pub existing: Existing,
    pub seed: u64,
}

/// A run whose model is written. Its folder is still open.
pub(crate) struct Trained {
    pub folder: Folder,
    pub source: Checkpoint,
    pub revision: String,
    pub recipe: Recipe,
    pub summary: Summary,
    /// The questions that neither training nor its evaluations saw.
    pub untouched: Dataset,
}

/// What `--json` prints.
#[derive(Serialize)]
pub(crate) struct Summary {
    pub out: String,
    pub seed: u64,
    pub steps: usize,
    pub questions: usize,
    pub seconds: f64,
    pub kept_step: usize,
    pub held_out_f1: Option<f64>,
    pub abstain: Abstain,
}

impl<'a> Training<'a> {
    /// Finds the recipe's model. The `flags` that were given win over the recipe.
    pub fn new(
        mut recipe: Recipe,
        flags: &ModelOptions,
        out: &'a Path,
        existing: Existing,
        seed: u64,
    ) -> Result<Self> {
        if is_url(&recipe.model.from) {
            return Err(Error::usage("an endpoint cannot be trained; give a model folder or a Hub id"));
        }
        let options = recipe.merge(flags);
        let source = Checkpoint::find(&recipe.model.from, options.status())?;
        Ok(Self { recipe, source, options, out, existing, seed })
    }

    pub fn run(mut self, sets: &[Dataset]) -> Result<Trained> {
        let (status, seed) = (self.options.status(), self.seed);
        let device = self.options.device.open(status)?;
        let Answering(model, weights) = self.source.with_gradients(&device, seed)?;
        let pipeline =
            Pipeline::load(&self.source.folder, self.options.windows(), self.options.thread_count());
        let pipeline = pipeline.map_err(|cause| self.source.failure(cause))?;
        let mut all = split::join(sets, status)?;
        let abstain = self.settle_abstention(&mut all, model.had_head)?;
        let Self { recipe, source, options, .. } = self;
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
        let mut mix = Mix::new(&train, &recipe, seed);
        probe_distractors(&mix, &train, &recipe, status)?;
        let held_out = mix.attacked(held_out)?;

        let learning = recipe.model.frozen_layers..model.config.layers;
        if learning.is_empty() {
            let (frozen, layers) = (learning.start, counted(learning.end, "layer"));
            return Err(Error::usage(format!(
                "model.frozen_layers is {frozen}, and the model has {layers}; leave at least one to learn"
            )));
        } else if !model.had_head && (recipe.distil.is_some() || recipe.run.keep_original > 0.0) {
            let why = "is a bare encoder, with no answers to keep; first run `truespan train` on it, with no [distil] or run.keep_original";
            return Err(Error::new(ErrorKind::Model, format!("model {} {why}", source.id)));
        }
        let teacher = recipe.distil.map(|_| options.device.engine(&source, &options)).transpose()?;
        let mut objective = SpanObjective::new(&model, recipe.model.dropout as f32);
        if let Some((teacher, settings)) = teacher.as_ref().zip(recipe.distil) {
            objective = objective.distilling(&*teacher.model, settings);
        }
        if let Some(settings) = recipe.esc {
            objective = objective.with_esc(settings, learning, pipeline.text_tokens());
        }
        let mut trainer = Trainer::new(
            &device,
            weights,
            model.unfrozen(recipe.model.frozen_layers, recipe.model.frozen_embeddings),
        );

        let (folder, revision) = (Folder::open(self.out, self.existing, &source.folder)?, source.revision()?);
        let epochs =
            (recipe.run.epochs * train.examples.len() as f64 / recipe.run.batch_size as f64).ceil() as usize;
        let steps = epochs.min(recipe.run.steps.unwrap_or(usize::MAX));
        let interrupted = catch_interrupts()?;
        let run = Run { recipe: &recipe, steps, folder: &folder, seed, interrupted: &interrupted, status };
        let mut state = run.start(&mut trainer, identity(&recipe, &revision, &all, seed))?;
        folder.write("training/recipe.toml", recipe.stored()?.as_bytes())?;
        let limit = recipe.run.minutes.map(|minutes| format!(" or {minutes:.1} minutes")).unwrap_or_default();
        status.note(format!(
            "training on {} for up to {}{limit}; {} held out",
            counted(train.examples.len(), "question"),
            counted(steps, "step"),
            all.examples.len() - train.examples.len()
        ));
        let trained = run.train(
            (&mut trainer, &mut state),
            &objective,
            |positions| {
                Ok(mix
                    .questions(positions)?
                    .iter()
                    .map(|example| rows(&pipeline, example, status))
                    .collect::<Result<Vec<_>>>()?
                    .concat())
            },
            |weights| f1(&pipeline, &Answering(model.clone(), weights), &held_out, abstain == Abstain::Allow),
        );
        // From here on, a signal ends the program as usual.
        interrupted.store(true, Ordering::Relaxed);
        trained?;

        let bytes = model.save(&trainer.best_weights(recipe.run.keep_original as f32)).or_error()?;
        folder.write_model(&source.folder, model.config.family, &bytes, abstain)?;
        let summary = Summary {
            out: self.out.display().to_string(),
            seed,
            steps: trainer.steps(),
            questions: state.questions,
            seconds: state.seconds,
            kept_step: state.best.map_or(trainer.steps(), |(step, _)| step),
            held_out_f1: state.best.map(|(_, f1)| f1),
            abstain,
        };
        Ok(Trained { folder, source, revision, recipe, summary, untouched })
    }

    /// A model that never abstains has no use for questions without an answer.
    fn settle_abstention(&mut self, set: &mut Dataset, had_head: bool) -> Result<Abstain> {
        let unanswerable = set.examples.iter().filter(|example| example.answers.is_empty()).count();
        let learns_to = unanswerable > 0 || self.recipe.distractors.is_some_and(|table| table.twins > 0.0);
        let allowed = match self.recipe.model.abstain {
            Abstain::Auto => {
                learns_to || (had_head && Abstain::Auto.for_folder(&self.source.folder)?.allowed)
            }
            asked => asked == Abstain::Allow,
        };
        if allowed {
            if !learns_to && self.recipe.distil.is_none() {
                self.options.status().warn("no question is unanswerable, so the model will rarely abstain; add [distil] to keep what it knows");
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

/// Training on distractors that cannot be made would pass for hardening.
fn probe_distractors(mix: &Mix<'_>, train: &Dataset, recipe: &Recipe, status: Status) -> Result<()> {
    let originals = train.examples.iter().filter(|example| example.variant.is_none());
    let probed: Vec<_> =
        originals.step_by(train.examples.len().div_ceil(PROBED_QUESTIONS)).cloned().collect();
    let count = probed.len();
    match mix.attacked(train.with_examples(probed))?.examples.len() - count {
        _ if recipe.distractors.is_none_or(|table| table.share == 0.0) => Ok(()),
        0 => Err(Error::new(
            ErrorKind::Data,
            format!(
                "{}: no distractor can be made, since they need whole questions in English; use ESC in their place (harden's --method esc, or a recipe's [esc])",
                train.name
            ),
        )),
        covered => {
            if 2 * covered < count {
                status.warn(format!(
                    "distractors can be made for only about {}% of the questions",
                    100 * covered / count
                ));
            }
            Ok(())
        }
    }
}

/// A row for each window of a question, labelled with its first answer.
fn rows(pipeline: &Pipeline, example: &Example, status: Status) -> Result<Vec<Row>> {
    let windows = pipeline.windows(example.query()).or_error()?;
    let rows = Row::label(windows, example.gold_spans().next(), example.added());
    if rows.is_empty() {
        status.warn(format!(
            "skipped question {:?}: the tokenizer drops all of its answer or passage",
            example.id
        ));
    }
    Ok(rows)
}

/// The mean F1 over the rows of `set`, as the model would answer in service.
fn f1(pipeline: &Pipeline, model: &dyn Forward, set: &Dataset, may_abstain: bool) -> Result<f64> {
    let queries: Vec<_> = set.examples.iter().map(Example::query).collect();
    let mut sum = 0.0;
    for (example, outcome) in set.examples.iter().zip(pipeline.read(model, &queries, 1)) {
        let answer = outcome.or_error()?.best(may_abstain).unwrap_or_default().of(&example.passage);
        sum += set.rules.compare(answer, example.answers.iter().map(|gold| gold.text.as_str())).f1;
    }
    Ok(100.0 * sum / queries.len() as f64)
}

/// What a resumed run must share with its checkpoint. The optimiser and the budget can change.
fn identity(recipe: &Recipe, revision: &str, data: &Dataset, seed: u64) -> Value {
    let mut identity = json!({
        "seed": seed, "questions": data.examples.len(), "model": recipe.model, "data": recipe.data, "distractors": recipe.distractors,
        "distil": recipe.distil, "esc": recipe.esc, "run": {"batch_size": recipe.run.batch_size},
    });
    (identity["model"]["from"], identity["data"]["files"]) = (revision.into(), data.sha256.as_str().into());
    // The same files give other rows under another --shard or --columns.
    let rows: Vec<_> = data.examples.iter().flat_map(|row| [row.question.as_str(), &row.passage]).collect();
    identity["hash of the questions"] = hex::encode(digest(&rows)).into();
    identity
}

/// Sets a flag at the first Ctrl-C or request to end, and obeys the second at once.
fn catch_interrupts() -> Result<Arc<AtomicBool>> {
    let flag = Arc::new(AtomicBool::new(false));
    for signal in [SIGINT, SIGTERM] {
        signal_hook::flag::register_conditional_default(signal, Arc::clone(&flag))
            .and_then(|_| signal_hook::flag::register(signal, Arc::clone(&flag)))
            .map_err(|cause| Error::new(ErrorKind::System, format!("cannot listen for Ctrl-C: {cause}")))?;
    }
    Ok(flag)
}
