//! A training session: it finds the model and the data, runs the loop, and saves the weights that it keeps.

use std::path::PathBuf;
use std::sync::atomic::Ordering;
use std::sync::{Arc, Once};

use serde::Serialize;
use serde_json::{Value, json};
use truespan_core::events::Warnings;
use truespan_core::hash::digest;
use truespan_core::output::Files;
use truespan_core::reader::ReadError;
use truespan_core::text::counted;
use truespan_core::{Error, Events, Result, Spelling, message};
use truespan_data::DataSet;
use truespan_data::dataset::Example;
use truespan_data::formats::LoadOptions;
use truespan_data::selection::Selection;
use truespan_engine::{Forward, ModelKind, Pipeline, Precision, Tokenise};
use truespan_model::stored::{StoredOptions, StoredSettings};
use truespan_model::{Abstain, Device, Dtype, ModelFolder, ModelOptions, model_files, records_folder};
use truespan_nn::{Answering, Network, Objective, Parameters, Row, Trainer};

use crate::folder::{Existing, RECIPE, RunFolders};
use crate::mix::{Mix, Negatives};
use crate::questions::Questions;
use crate::recipe::{Recipe, WordTable};
use crate::training_loop::TrainingLoop;

/// What training and hardening share. Start from [`TrainingOptions::new`], and set the fields that you need.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct TrainingOptions {
    /// The folder for the model.
    pub out: PathBuf,
    /// The folder for the recipe as it ran, the checkpoint and whatever else names the data. The default
    /// stands beside `out`, with `-run` after its name.
    pub records: Option<PathBuf>,
    /// What to do if `out` is not empty.
    pub existing: Existing,
    /// The Hub id or folder to start from, in place of the recipe's or the default model.
    pub from: Option<String>,
    /// How the model reads. What is set here wins over the recipe.
    pub model: ModelOptions,
    /// The part of each set to train on.
    pub selection: Selection,
    /// How the files that a recipe names besides its data are read: general questions, and word vectors.
    pub input: LoadOptions,
    /// Fixes every random choice.
    pub seed: u64,
    /// Whether Ctrl-C and SIGTERM are caught, to save a checkpoint first. Setting `model.stop` does that too.
    pub catches_signals: bool,
}

impl TrainingOptions {
    /// A run into a new folder.
    pub fn new(out: impl Into<PathBuf>) -> Self {
        let (model, selection, input) = Default::default();
        Self {
            out: out.into(),
            records: None,
            existing: Existing::Refuse,
            from: None,
            model,
            selection,
            input,
            seed: 0,
            catches_signals: false,
        }
    }

    /// Whatever can be refused before any data is read.
    pub fn check(&self) -> Result<()> {
        if self.model.dtype == Dtype::Int8 {
            return Err(Error::usage(
                message!("training is in f32 or bf16; give " [dtype] " int8 when the model answers"),
            ));
        } else if self.model.dtype == Dtype::Bf16 && self.model.device != Device::Cpu {
            return Err(Error::usage(message!([dtype] " bf16 is for the CPU; use f32 here")));
        }
        RunFolders::check(&self.out, &records_folder(&self.out, self.records.as_deref())?, self.existing)
    }
}

/// A run that is set up.
pub(crate) struct Training {
    pub recipe: Recipe,
    /// The model to start from. BiDAF and QANet can start from none.
    pub source: Option<ModelFolder>,
    /// What that model's folder stores.
    pub inherited: StoredSettings,
    pub teacher: Option<ModelFolder>,
    /// How the model reads, from the caller, the recipe and that folder, in that order.
    pub options: ModelOptions,
    pub given: TrainingOptions,
    pub sets: Vec<DataSet>,
    /// Questions that are mixed in, and never held out.
    pub general: Vec<DataSet>,
    /// For questions about documents: the other passages that are read for each.
    pub negatives: Negatives,
    pub files: Files,
    warnings: Warnings,
}

/// A run whose model is written. Its folder is still open.
pub(crate) struct Trained {
    pub folder: RunFolders,
    pub source: Option<ModelFolder>,
    /// That of the source, or else the hash of the word vectors.
    pub revision: String,
    pub kind: ModelKind,
    pub recipe: Recipe,
    pub summary: TrainingSummary,
    /// The questions that neither training nor its evaluations saw, with any attacked rows that the data has of them.
    pub untouched: DataSet,
}

/// What a run did.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct TrainingSummary {
    /// The model's folder.
    pub out: String,
    /// The folder of its records.
    pub records: String,
    /// The seed.
    pub seed: u64,
    /// The steps taken.
    pub steps: usize,
    /// The questions seen, repeats included.
    pub questions: usize,
    /// The time that they took.
    pub seconds: f64,
    /// The step whose weights were kept.
    pub kept_step: usize,
    /// Their F1 on held-out questions, if the run evaluated.
    pub held_out_f1: Option<f64>,
    /// Whether the model may give no answer.
    pub abstain: Abstain,
    /// What to know before trusting it.
    pub warnings: Vec<String>,
}

/// A model with all that the loop needs to teach it.
pub(crate) struct Student<'a, T: Tokenise, N, O> {
    pub pipeline: &'a Pipeline<T>,
    pub model: &'a N,
    pub objective: O,
    pub trainer: Trainer,
    pub kind: ModelKind,
    pub revision: String,
    /// Completes a batch before its step.
    pub prepare: Prepare<'a, T::Token>,
}

type Prepare<'a, Token> = &'a dyn Fn(&mut [Row<Token>]) -> Result<()>;

impl Training {
    /// Finds the recipe's model. Whatever can be refused is refused before a download.
    pub fn new(mut recipe: Recipe, given: &TrainingOptions, sets: &[DataSet]) -> Result<Self> {
        given.check()?;
        let sets: Vec<DataSet> = sets.iter().map(|set| given.selection.of(set)).collect::<Result<_>>()?;
        if sets.is_empty() {
            return Err(Error::usage("there is no data to train on; give at least one set"));
        }
        recipe.data.files = sets.iter().map(|set| set.name.clone().into()).collect();
        recipe.model.from = given.from.clone().or(recipe.model.from);
        let mut options = recipe.merge(&given.model.checked()?)?;
        let warnings;
        (options.events, warnings) = options.events.recorded();
        let find = |name: &String| match name.contains("://") {
            true => {
                Err(Error::usage("an endpoint cannot be trained, or teach; give a model folder or a Hub id"))
            }
            false => ModelFolder::find(name, &options.events),
        };
        let source = recipe.model.from.as_ref().map(find).transpose()?;
        let teacher = recipe.model.teacher.as_ref().map(find).transpose()?;
        // A general file can have the user's own columns, or the usual ones.
        let usual = LoadOptions { limits: given.input.limits, ..LoadOptions::default() };
        let open = |path, input| DataSet::open_with(path, input, &options.events);
        let general = recipe.data.general.iter().map(|path| match open(path, &given.input) {
            Err(error) if !given.input.columns.is_empty() => open(path, &usual).or(Err(error)),
            opened => opened,
        });
        let general: Vec<DataSet> = general.collect::<Result<_>>()?;
        let inherited = source.as_ref().map(StoredSettings::read).transpose()?.unwrap_or_default();
        let mut options = inherited.defaults.under(&options);
        options.dtype = Dtype::F32;

        let mut files = Files::default();
        files.reads(sets.iter().chain(&general).filter_map(|set| set.file.as_ref()).chain(&recipe.file))?;
        files.reads(recipe.words.iter().flat_map(|table| &table.vectors))?;
        files.reads(source.iter().chain(&teacher).flat_map(|source| model_files(&source.path)))?;
        Ok(Self {
            recipe,
            source,
            inherited,
            teacher,
            options,
            given: given.clone(),
            sets,
            general,
            negatives: Negatives::new(),
            files,
            warnings,
        })
    }

    /// Where it computes, and what its linear layers multiply in. Left to itself, a transformer takes bf16 where the CPU has it.
    pub fn device(&self, is_transformer: bool) -> Result<(truespan_nn::Device, Precision)> {
        let ModelOptions { device, events, .. } = &self.options;
        let gains = is_transformer && *device == Device::Cpu && Precision::Bf16.is_native();
        match self.given.model.dtype.or(if gains { Dtype::Bf16 } else { Dtype::F32 }) {
            Dtype::Bf16 => {
                events.note(
                    message!("training in mixed precision, with products in bf16; " [dtype] " f32 is exact"),
                );
                Ok((truespan_nn::Device::mixed_cpu(), Dtype::Bf16.precision(events)))
            }
            _ => Ok((device.open(events)?, Precision::F32)),
        }
    }

    /// Its questions, each in its part. `had_head` tells whether the model already answers questions.
    pub fn questions(&mut self, had_head: bool) -> Result<Questions> {
        let abstains = || match self.source.as_ref().filter(|_| had_head) {
            Some(source) => {
                truespan_model::Abstention::of(source, &self.inherited, &self.options).decision.may_abstain
            }
            None => false,
        };
        let abstained = self.recipe.model.abstain == Abstain::Auto && abstains();
        Questions::new(
            [&self.sets, &self.general],
            &mut self.recipe,
            abstained,
            self.given.seed,
            &self.options.events,
        )
    }

    /// Runs the loop, and has `write` put the weights that it keeps into the folder.
    pub fn teach<T: Tokenise, N: Network<Token = T::Token>, O: Objective<Row = Row<T::Token>>>(
        self,
        questions: Questions,
        student: Student<'_, T, N, O>,
        write: impl FnOnce(&RunFolders, &Parameters, &StoredSettings) -> Result<()>,
    ) -> Result<Trained> {
        let Self { recipe, source, inherited, options, given, negatives, files, warnings, .. } = self;
        let Student { pipeline, model, objective, mut trainer, kind, revision, prepare } = student;
        let Questions { all, train, general, held_out, untouched, abstain } = questions;
        let (events, seed) = (&options.events, given.seed);
        let mut mix = Mix::new(&train, general.as_ref(), &recipe, seed).with_negatives(&negatives);
        mix.probe(events)?;
        let mut held_out = mix.attacked(held_out)?;
        held_out.examples.retain(|row| !row.is_control());

        let records = records_folder(&given.out, given.records.as_deref())?;
        let folder = RunFolders::open(
            &given.out,
            records,
            given.existing,
            source.as_ref().map(|source| &*source.path),
            files,
        )?;
        let own_a_step = recipe.run.batch_size as f64 * mix.own_share();
        let epochs = (recipe.run.epochs * train.examples.len() as f64 / own_a_step).ceil() as usize;
        let steps = epochs.min(recipe.run.steps.unwrap_or(usize::MAX));
        let signalled = Arc::default();
        if given.catches_signals {
            truespan_core::interrupts::catch(&signalled)?;
        }
        let run = TrainingLoop {
            recipe: &recipe,
            steps,
            folder: &folder,
            seed,
            stops: [&signalled, &options.stop],
            events,
        };
        let mut identity = identity(&recipe, &revision, &all, general.as_ref(), seed);
        identity["passages that answer no question"] = negatives.values().map(Vec::len).sum::<usize>().into();
        let mut state = run.start(&mut trainer, identity)?;
        let text = recipe.stored()?;
        folder.record(RECIPE)?.write(|out| out.write_all(text.as_bytes()))?;
        let limit = recipe.run.minutes.map(|minutes| format!(" or {minutes:.1} minutes")).unwrap_or_default();
        let trained_on = train.originals().count();
        events.note(format!(
            "training on {}{}{} for up to {}{limit}; {} held out",
            counted(trained_on, "question"),
            if train.has_variants() { " with their attacked rows" } else { "" },
            general
                .as_ref()
                .map(|set| format!(" and {} general ones", set.examples.len()))
                .unwrap_or_default(),
            counted(steps, "step"),
            all.originals().count() - trained_on
        ));
        let cut = Once::new();
        let trained = run.train(
            (&mut trainer, &mut state),
            &objective,
            |positions| {
                let mut batch = Vec::new();
                for (example, guide) in mix.rows(positions)? {
                    batch.extend(
                        rows(pipeline, &example, &cut, events)?.into_iter().map(|row| Row { guide, ..row }),
                    );
                }
                prepare(&mut batch).map(|()| batch)
            },
            |weights| f1(pipeline, &Answering(model.clone(), weights), &held_out, abstain == Abstain::Allow),
        );
        // From here on, a signal ends the program as usual.
        signalled.store(true, Ordering::Relaxed);
        trained?;

        let windows = pipeline.settings();
        let stored = StoredSettings {
            abstain,
            defaults: StoredOptions {
                windows: Some(windows),
                align_to_words: options.align_to_words,
                guard: options.guard,
                dtype: Dtype::Auto,
                decoder_iterations: options.decoder_iterations,
                ..inherited.defaults
            },
            trained_seq_len: Some(windows.max_seq_len.max(if source.is_some() {
                inherited.trained_seq_len()
            } else {
                0
            })),
            calibration: None,
        };
        write(&folder, &trainer.best_weights(recipe.run.keep_original as f32), &stored)?;
        let summary = TrainingSummary {
            out: given.out.display().to_string(),
            records: folder.records.display().to_string(),
            seed,
            steps: trainer.steps(),
            questions: state.questions,
            seconds: state.seconds,
            kept_step: state.best.map_or(trainer.steps(), |(step, _)| step),
            held_out_f1: state.best.map(|(_, f1)| f1),
            abstain,
            warnings: warnings.list().iter().map(|warning| warning.spelled(Spelling::Flags)).collect(),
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
    events: &Events,
) -> Result<Vec<Row<T::Token>>> {
    let windows = pipeline.windows(example.query())?;
    if windows.iter().any(|window| window.question_cut) {
        let (id, most) = (&example.id, pipeline.settings().max_question_len);
        cut.call_once(|| {
            events.warn(message!(
 "long questions, such as {id:?}, are cut to the first {most} tokens; raise " [max_question_len] " to keep more"
            ));
        });
    }
    let rows = Row::label(windows, example.gold_spans().next(), example.added());
    if rows.is_empty() {
        events.warn(message!(
            "skipped question " {format!("{:?}", example.id)} ": no window holds its whole answer, or the tokenizer drops it; "
            "for long answers, raise " [doc_stride]
        ));
    }
    Ok(rows)
}

/// The mean F1 over the rows of `set`, as the model would answer in service.
fn f1<T: Tokenise>(
    pipeline: &Pipeline<T>,
    model: &dyn Forward<T::Token>,
    set: &DataSet,
    may_abstain: bool,
) -> Result<f64, ReadError> {
    let queries: Vec<_> = set.examples.iter().map(Example::query).collect();
    let mut sum = 0.0;
    for (example, outcome) in set.examples.iter().zip(pipeline.read(model, &queries, 1)) {
        let answer = outcome?.best(may_abstain).unwrap_or_default().of(&example.passage);
        sum += set.compare(example, answer).f1;
    }
    Ok(100.0 * sum / queries.len() as f64)
}

/// What a resumed run must share with its checkpoint. The optimiser's settings and the budget can change.
fn identity(recipe: &Recipe, revision: &str, data: &DataSet, general: Option<&DataSet>, seed: u64) -> Value {
    let mut identity = json!({
        "seed": seed, "questions": data.examples.len(), "model": recipe.model, "data": recipe.data, "distractors": recipe.distractors,
        "near_misses": recipe.near_misses, "distil": recipe.distil, "esc": recipe.esc, "run": {"batch_size": recipe.run.batch_size},
        "bidaf": recipe.bidaf, "qanet": recipe.qanet, "decoder": recipe.decoder, "words": recipe.words.as_ref().map(WordTable::settings),
        "optimiser": {"kind": recipe.optimiser.kind},
    });
    (identity["model"]["from"], identity["data"]["files"]) = (revision.into(), data.sha256.as_str().into());
    identity["data"]["general"] = json!(general.map(|set| &set.sha256));
    // The same files give other rows under another --shard or --columns.
    let rows: Vec<_> = data.examples.iter().flat_map(|row| [row.question.as_str(), &row.passage]).collect();
    identity["hash of the questions"] = hex::encode(digest(&rows)).into();
    let labels: Vec<_> =
        data.examples.iter().map(|row| row.answers.first().map_or("", |gold| gold.text.as_str())).collect();
    identity["hash of the answers"] = hex::encode(digest(&labels)).into();
    identity
}
