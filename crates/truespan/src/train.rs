//! Trains a model from a recipe, into a model folder.

pub(crate) mod card;
pub(crate) mod crop;
pub(crate) mod folder;
mod log;
mod mix;
mod questions;
pub(crate) mod recipe;
mod run;
pub(crate) mod split;
mod transformer;
mod words;

use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Once};

use serde::Serialize;
use serde_json::{Value, json};
use signal_hook::consts::{SIGINT, SIGTERM};
use truespan_core::dataset::{Dataset, Example};
use truespan_core::formats::LoadOptions;
use truespan_core::random::digest;
use truespan_engine::{Forward, ModelKind, Pipeline, Tokenise};
use truespan_train::{Answering, Network, Objective, Parameters, Row, Trainer};

use self::folder::{Existing, Folder};
use self::mix::Mix;
use self::questions::Questions;
use self::recipe::Recipe;
use self::run::Run;
use crate::error::OrError;
use crate::model::{Checkpoint, is_url};
use crate::status::{Status, counted};
use crate::{Abstain, Error, ErrorKind, ModelOptions, Result};

/// A run that is set up.
pub(crate) struct Training<'a> {
    pub recipe: Recipe,
    /// The model to start from. BiDAF and QANet can start from none.
    pub source: Option<Checkpoint>,
    pub options: ModelOptions,
    /// How the word vectors are read.
    pub input: LoadOptions,
    pub out: &'a Path,
    pub existing: Existing,
    pub seed: u64,
}

/// A run whose model is written. Its folder is still open.
pub(crate) struct Trained {
    pub folder: Folder,
    pub source: Option<Checkpoint>,
    /// That of the source, or else the hash of the word vectors.
    pub revision: String,
    pub kind: ModelKind,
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

/// A model with all that the loop needs to teach it.
struct Student<'a, T, N, O> {
    pipeline: &'a Pipeline<T>,
    model: &'a N,
    objective: O,
    trainer: Trainer,
    kind: ModelKind,
    revision: String,
}

impl<'a> Training<'a> {
    /// Finds the recipe's model. The `flags` that were given win over the recipe.
    pub fn new(
        mut recipe: Recipe,
        flags: &ModelOptions,
        input: LoadOptions,
        out: &'a Path,
        existing: Existing,
        seed: u64,
    ) -> Result<Self> {
        let options = recipe.merge(flags)?;
        let find = |name: &String| match is_url(name) {
            true => Err(Error::usage("an endpoint cannot be trained; give a model folder or a Hub id")),
            false => Checkpoint::find(name, options.status()),
        };
        let source = recipe.model.from.as_ref().map(find).transpose()?;
        Ok(Self { recipe, source, options, input, out, existing, seed })
    }

    pub fn run(self, sets: &[Dataset]) -> Result<Trained> {
        match self.source.clone() {
            Some(source) if source.kind()? != ModelKind::Words => transformer::train(self, &source, sets),
            _ => words::train(self, sets),
        }
    }

    /// Runs the loop, and has `write` put the weights that it keeps into the folder.
    fn teach<T: Tokenise, N: Network<Token = T::Token>, O: Objective<Row = Row<T::Token>>>(
        self,
        questions: Questions,
        student: Student<'_, T, N, O>,
        write: impl FnOnce(&Folder, &Parameters, Abstain) -> Result<()>,
    ) -> Result<Trained> {
        let Self { recipe, source, options, out, existing, seed, .. } = self;
        let Student { pipeline, model, objective, mut trainer, kind, revision } = student;
        let Questions { all, train, held_out, untouched, abstain } = questions;
        let (status, mut mix) = (options.status(), Mix::new(&train, &recipe, seed));
        mix.probe(status)?;
        let held_out = mix.attacked(held_out)?;

        let folder = Folder::open(out, existing, source.as_ref().map(|source| &*source.folder))?;
        let epochs =
            (recipe.run.epochs * train.examples.len() as f64 / recipe.run.batch_size as f64).ceil() as usize;
        let steps = epochs.min(recipe.run.steps.unwrap_or(usize::MAX));
        let interrupted = catch_interrupts()?;
        let run = Run { recipe: &recipe, steps, folder: &folder, seed, interrupted: &interrupted, status };
        let mut state = run.start(&mut trainer, identity(&recipe, &revision, &all, seed))?;
        folder.write(folder::RECIPE, recipe.stored()?.as_bytes())?;
        let limit = recipe.run.minutes.map(|minutes| format!(" or {minutes:.1} minutes")).unwrap_or_default();
        status.note(format!(
            "training on {} for up to {}{limit}; {} held out",
            counted(train.examples.len(), "question"),
            counted(steps, "step"),
            all.examples.len() - train.examples.len()
        ));
        let cut = Once::new();
        let trained = run.train(
            (&mut trainer, &mut state),
            &objective,
            |positions| {
                let questions = mix.questions(positions)?;
                let rows: Result<Vec<_>> =
                    questions.iter().map(|example| rows(pipeline, example, &cut, status)).collect();
                Ok(rows?.into_iter().flatten().collect())
            },
            |weights| f1(pipeline, &Answering(model.clone(), weights), &held_out, abstain == Abstain::Allow),
        );
        // From here on, a signal ends the program as usual.
        interrupted.store(true, Ordering::Relaxed);
        trained?;

        write(&folder, &trainer.best_weights(recipe.run.keep_original as f32), abstain)?;
        let summary = Summary {
            out: out.display().to_string(),
            seed,
            steps: trainer.steps(),
            questions: state.questions,
            seconds: state.seconds,
            kept_step: state.best.map_or(trainer.steps(), |(step, _)| step),
            held_out_f1: state.best.map(|(_, f1)| f1),
            abstain,
        };
        Ok(Trained { folder, source, revision, kind, recipe, summary, untouched })
    }
}

/// A row for each window of a question, labelled with its first answer. `cut` keeps the warning
/// of long questions to one a run.
fn rows<T: Tokenise>(
    pipeline: &Pipeline<T>,
    example: &Example,
    cut: &Once,
    status: Status,
) -> Result<Vec<Row<T::Token>>> {
    let windows = pipeline.windows(example.query()).or_error()?;
    if windows.iter().any(|window| window.question_cut) {
        let (id, most) = (&example.id, pipeline.settings().max_question_len);
        cut.call_once(|| {
            status.warn(format!(
                "long questions, such as {id:?}, are cut to the first {most} tokens; raise --max-question-len to keep more"
            ));
        });
    }
    let rows = Row::label(windows, example.gold_spans().next(), example.added());
    if rows.is_empty() {
        status.warn(format!(
            "skipped question {:?}: no window holds its whole answer, or the tokenizer drops it; for long answers, raise --doc-stride",
            example.id
        ));
    }
    Ok(rows)
}

/// The mean F1 over the rows of `set`, as the model would answer in service.
fn f1<T: Tokenise>(
    pipeline: &Pipeline<T>,
    model: &dyn Forward<T::Token>,
    set: &Dataset,
    may_abstain: bool,
) -> Result<f64> {
    let queries: Vec<_> = set.examples.iter().map(Example::query).collect();
    let mut sum = 0.0;
    for (example, outcome) in set.examples.iter().zip(pipeline.read(model, &queries, 1)) {
        let answer = outcome.or_error()?.best(may_abstain).unwrap_or_default().of(&example.passage);
        sum += set.rules.compare(answer, example.answers.iter().map(|gold| gold.text.as_str())).f1;
    }
    Ok(100.0 * sum / queries.len() as f64)
}

/// What a resumed run must share with its checkpoint. The optimiser's settings and the budget can change.
fn identity(recipe: &Recipe, revision: &str, data: &Dataset, seed: u64) -> Value {
    let mut identity = json!({
        "seed": seed, "questions": data.examples.len(), "model": recipe.model, "data": recipe.data, "distractors": recipe.distractors,
        "distil": recipe.distil, "esc": recipe.esc, "run": {"batch_size": recipe.run.batch_size},
        "bidaf": recipe.bidaf, "qanet": recipe.qanet, "decoder": recipe.decoder, "words": recipe.words.as_ref().map(recipe::WordTable::settings),
        "optimiser": {"kind": recipe.optimiser.kind},
    });
    (identity["model"]["from"], identity["data"]["files"]) = (revision.into(), data.sha256.as_str().into());
    // The same files give other rows under another --shard or --columns.
    let rows: Vec<_> = data.examples.iter().flat_map(|row| [row.question.as_str(), &row.passage]).collect();
    identity["hash of the questions"] = hex::encode(digest(&rows)).into();
    let labels: Vec<_> =
        data.examples.iter().map(|row| row.answers.first().map_or("", |gold| gold.text.as_str())).collect();
    identity["hash of the answers"] = hex::encode(digest(&labels)).into();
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
