//! Hardening: training from a built-in recipe, then an audit of the model before and after.

mod closing_audit;
mod documents;
mod findings;
mod measure;
mod part;
mod written;

use std::collections::HashSet;
use std::path::PathBuf;

use serde::Serialize;
use truespan_core::{Error, ErrorKind, Events, Result, message};
use truespan_data::dataset::Example;
use truespan_data::formats::LoadOptions;
use truespan_data::{DataSet, catalog, fetch};
use truespan_documents::{Documents, Retriever};
use truespan_engine::{Config, ModelKind};
use truespan_english::language::is_foreign;
use truespan_model::{Abstain, Abstention, DEFAULT_MODEL, Writer, records_folder};
use truespan_nn::Guide;
use truespan_report::json::Report;

use crate::card::card;
use crate::folder::{AUDIT, Existing, unfinished_recipe};
use crate::job::train;
use crate::mix::{Mix, use_a_writer};
use crate::recipe::Recipe;
use crate::session::{Training, TrainingOptions, TrainingSummary};
use crate::split;

pub use measure::Measure;

/// The published sets that stand in for the user's, or are mixed in beside them.
const GENERAL_SETS: [&str; 2] = ["squad-train", "squad2-train"];
/// With this many questions, data needs no general ones beside it.
const AMPLE_QUESTIONS: usize = 10_000;
/// With fewer questions than this, none is spared for the model card's score.
const SCARCE_QUESTIONS: usize = 1000;
/// The part of the minutes that goes to the closing audit.
const AUDIT_SHARE: f64 = 0.1;
const EVALUATION_QUESTIONS_A_MINUTE: f64 = 2.0;

/// A way to harden a model.
#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
#[non_exhaustive]
pub enum Method {
    /// Train on generated near misses and other distractors
    Distractors,
    /// Constrain the word embeddings, as Xu et al. do. It has shown no clear gain in our measurements
    Esc,
}

/// A model to harden. Start from [`Harden::new`], and set the fields that you need.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Harden {
    /// One or both. The default is distractors.
    pub methods: Vec<Method>,
    /// The most time for training and the closing audit together. Without it, a run ends by its steps.
    pub minutes: Option<f64>,
    /// The files or published sets whose questions are mixed in. The default is SQuAD's, for little
    /// English data that is not about documents, if they can be had. An empty list is none.
    pub general: Option<Vec<PathBuf>>,
    /// The questions for the closing audit. With them, none of the data is held out for it.
    pub test: Option<DataSet>,
    /// The Hub id or folder of a model to learn from, in place of the original.
    pub teacher: Option<String>,
    /// A chat model, as `openai:NAME`, that writes near misses in the data's language. It is sent the passages.
    pub writer: Option<String>,
    /// The model to start from, and where the new one goes.
    pub options: TrainingOptions,
}

/// What [`Harden::run`] gives.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Hardened {
    /// What training did.
    pub training: TrainingSummary,
    /// Both models' scores, on questions that training never saw.
    pub measures: Vec<Measure>,
    /// Their shares of wrong answers on the same questions, of which less is better.
    pub wrong_answers: Vec<Measure>,
    /// What changed, in a sentence.
    pub headline: String,
    /// What was gained and lost, in sentences.
    pub verdict: Vec<String>,
    /// The audit that they come from, with the original as the baseline.
    pub audit: Report,
}

impl Harden {
    /// A run of the built-in recipe.
    pub fn new(options: TrainingOptions) -> Self {
        Self {
            methods: vec![Method::Distractors],
            minutes: None,
            general: None,
            test: None,
            teacher: None,
            writer: None,
            options,
        }
    }

    /// Trains on `sets`, or on SQuAD if there are none, writes the model, and audits it beside the original.
    pub fn run(&self, sets: &[DataSet]) -> Result<Hardened> {
        self.run_on(sets, None)
    }

    /// The same for questions about `documents`, which need no passages. The model also learns to give no answer
    /// from the other passages that the search finds, and the closing audit runs over the documents.
    pub fn run_over(&self, documents: &Documents, sets: &[DataSet]) -> Result<Hardened> {
        if sets.is_empty() {
            return Err(Error::usage("give a file of questions about the documents, with their answers"));
        }
        self.run_on(sets, Some(documents))
    }

    fn run_on(&self, sets: &[DataSet], documents: Option<&Documents>) -> Result<Hardened> {
        self.options.check()?;
        truespan_core::options::within("minutes", self.minutes, 0.0001..=1e6)?;
        if self.options.from.as_deref().is_some_and(truespan_model::is_remote) {
            return Err(truespan_core::Error::usage(
                "hardening trains a model's weights, and a chat model or a service gives none; change its prompt, and compare two audits",
            ));
        }
        let writer = self.open_writer(sets)?;
        let open = |name: &&str| {
            DataSet::open_with(name.as_ref(), &LoadOptions::default(), &self.options.model.events)
        };
        let published: Vec<_> =
            GENERAL_SETS.iter().filter(|_| sets.is_empty()).map(open).collect::<Result<_>>()?;
        let sets = if sets.is_empty() { &published } else { sets };
        let test = self
            .test
            .as_ref()
            .map(|test| closing_audit::unseen(test, sets, &self.options.model.events))
            .transpose()?;

        let mut training = Training::new(self.recipe(sets, documents.is_some())?, &self.options, sets)?;
        let events = training.options.events.clone();
        if self.methods.contains(&Method::Esc) {
            events.warn(message!(
                "ESC has shown no clear gain at any weight that we measured; distractors have, and "
                [writer] " gives them in any language"
            ));
        }
        if let Some(documents) = documents {
            (training.sets, training.negatives) =
                documents::retrieved(&Retriever::new(documents)?, &training.sets, &events)?;
        }
        training.files.reads(test.iter().flat_map(|test| &test.file))?;
        let tested: HashSet<&str> =
            test.iter().flat_map(|test| &test.examples).map(|row| row.passage.trim()).collect();
        for set in &mut training.general {
            let groups = set
                .groups()?
                .into_iter()
                .filter(|group| !tested.contains(set.examples[group.original].passage.trim()));
            *set = set.of_groups(&groups.collect::<Vec<_>>());
        }
        suit_model(&mut training)?;
        if let Some(writer) = &writer {
            let folder = records_folder(&self.options.out, self.options.records.as_deref())?.join(AUDIT);
            written::add_near_misses(&mut training.sets, writer, &folder, self.options.seed, &events)?;
        } else if let Some(test) = test.as_ref().filter(|test| !test.has_variants() && !is_english(test)) {
            events.warn(message!(
                {test.name} " is not in English, so the closing audit will have no distractors; " (use_a_writer())
            ));
        }
        let options = training.options.clone();
        let trained = train(training)?;
        let seconds = self.minutes.map(|minutes| 60.0 * minutes * AUDIT_SHARE);
        let test = test.unwrap_or_else(|| {
            let held_out = &trained.untouched;
            // The data's own attacked rows can be of any kind, so they serve only where no near miss can be made.
            if writer.is_some() || is_english(held_out) {
                held_out.with_examples(held_out.originals().cloned().collect())
            } else {
                held_out.clone()
            }
        });
        let (report, findings) =
            closing_audit::run(&trained, &test, documents, writer.as_ref(), &options, seconds).map_err(
                |cause| {
                    cause.between(
                        "",
                        message!("; the model is trained, and " [resume] " goes on with its audit"),
                    )
                },
            )?;
        trained.folder.write_card(&card(&trained, &findings.markdown()))?;
        trained.folder.close()?;
        Ok(Hardened {
            training: trained.summary,
            measures: findings.measures,
            wrong_answers: findings.wrong_answers,
            headline: findings.headline,
            verdict: findings.verdict,
            audit: report,
        })
    }

    fn open_writer(&self, sets: &[DataSet]) -> Result<Option<Writer>> {
        let Some(name) = &self.writer else { return Ok(None) };
        if sets.is_empty() {
            return Err(Error::usage(
                message!([writer] " writes for your own questions; give a file of them"),
            ));
        } else if !self.methods.contains(&Method::Distractors) {
            return Err(Error::usage(message!([writer] " goes with " [method] " distractors")));
        } else if self.options.from.is_none() && !sets.iter().all(is_english) {
            return Err(Error::usage(message!(
                "the built-in reader knows only English; give " [model] " one that reads the data's language"
            )));
        }
        Writer::open(name, &self.options.model).map(Some)
    }

    /// The recipe before the model is known.
    fn recipe(&self, sets: &[DataSet], has_documents: bool) -> Result<Recipe> {
        let mut recipe = match self.begun()? {
            Some(begun) => begun,
            None => self.built_in(sets, has_documents)?,
        };
        recipe.model.teacher = self.teacher.clone().or(recipe.model.teacher);
        if let Some(general) = &self.general {
            recipe.data.general.clone_from(general);
        }
        if let Some(minutes) = self.minutes {
            recipe.run.minutes = Some(minutes * (1.0 - AUDIT_SHARE));
            let affordable = (minutes * EVALUATION_QUESTIONS_A_MINUTE).ceil() as usize;
            recipe.run.evaluation_questions = recipe.run.evaluation_questions.min(affordable);
        }
        Ok(recipe)
    }

    /// A resumed run keeps the recipe that it began with, if it is given the same methods.
    fn begun(&self) -> Result<Option<Recipe>> {
        let TrainingOptions { out, records, existing, input, .. } = &self.options;
        let file = unfinished_recipe(out, &records_folder(out, records.as_deref())?)
            .filter(|_| *existing == Existing::Resume);
        let recipe = file
            .map(|file| Recipe::open(&file, input.limits))
            .transpose()?
            .map(|recipe| Recipe { file: None, ..recipe });
        Ok(recipe.filter(|recipe| {
            [(Method::Distractors, recipe.distractors.is_some()), (Method::Esc, recipe.esc.is_some())]
                .iter()
                .all(|(method, is_used)| self.methods.contains(method) == *is_used)
                && (recipe.data.untouched > 0.0 || self.test.is_some())
        }))
    }

    fn built_in(&self, sets: &[DataSet], has_documents: bool) -> Result<Recipe> {
        let mut recipe = built_in_recipe()?;
        recipe.model.from = Some(DEFAULT_MODEL.into());
        if has_documents {
            // A crop would part a passage from its headings, and the negatives bring rows enough with no answer.
            (recipe.data.crop, recipe.data.unanswerable) = (Vec::new(), None);
            recipe
                .near_misses
                .iter_mut()
                .for_each(|table| (table.written, table.unanswerable_twins) = (0.0, 0.0));
        }
        if !self.methods.contains(&Method::Distractors) {
            (recipe.near_misses, recipe.distractors) = (None, None);
        }
        recipe.esc.take_if(|_| !self.methods.contains(&Method::Esc));
        // ESC is about the embeddings.
        recipe.model.frozen_embeddings = recipe.esc.is_none();
        let mut questions = 0;
        for set in sets {
            questions += self.options.selection.of(set)?.examples.len();
        }
        if questions < SCARCE_QUESTIONS {
            (recipe.data.held_out, recipe.run.evaluations) = (0.0, 0);
        }
        if self.test.is_some() {
            recipe.data.untouched = 0.0;
        }
        // The built-in near misses are in English, and so is SQuAD.
        let is_english = sets.iter().all(is_english);
        if !is_english && let Some(table) = &mut recipe.near_misses {
            table.written = 0.0;
        }
        let needs_more = questions < AMPLE_QUESTIONS && !has_documents;
        if self.general.is_none() && needs_more && is_english && recipe.near_misses.is_some() {
            recipe.data.general = self.general_sets();
        }
        Ok(recipe)
    }

    /// SQuAD's training sets, or none with a warning if they cannot be had.
    fn general_sets(&self) -> Vec<PathBuf> {
        let events = &self.options.model.events;
        for entry in GENERAL_SETS.into_iter().filter_map(catalog::find) {
            if let Err(cause) = fetch::fetch_unless_offline(entry, events) {
                events.warn(message!(
                    "hardening goes on without general questions, so it learns less: {cause}. " [general] " names a file of them"
                ));
                return Vec::new();
            }
        }
        GENERAL_SETS.map(PathBuf::from).into()
    }
}

/// Whether most rows are. A set's `language` only chooses the rules of F1, and is `En` for much German or Dutch.
fn is_english(set: &DataSet) -> bool {
    // A question about documents comes with no passage.
    let is_foreign = |Example { question, passage, .. }: &&Example| {
        is_foreign(question, if passage.is_empty() { question } else { passage })
    };
    2 * set.examples.iter().filter(is_foreign).count() < set.examples.len()
}

fn built_in_recipe() -> Result<Recipe> {
    Recipe::parse("the built-in recipe", include_str!("../assets/harden.toml"))
}

/// The rows that hardening makes of the first `count` questions that it draws from `sets`, without the
/// model-written ones. The built-in reader learns from them too.
pub fn harden_rows(sets: &[DataSet], count: usize) -> Result<Vec<(Example, Guide)>> {
    let mut recipe = built_in_recipe()?;
    recipe.near_misses.iter_mut().for_each(|table| table.written = 0.0);
    Mix::new(&split::join(sets, &Events::default())?, None, &recipe, 0).rows(0..count)
}

/// Freezes the model's lowest third, and keeps its way of abstaining, so that before and after compare.
fn suit_model(Training { recipe, source, inherited, options, .. }: &mut Training) -> Result<()> {
    let source = match source {
        Some(source) if source.kind()? == ModelKind::Transformer => source,
        _ => {
            let remedy = "run `truespan train` on this model, with a recipe that has [distractors]";
            return Err(Error::new(
                ErrorKind::Model,
                format!("harden takes a transformer with the usual head; {remedy}"),
            ));
        }
    };
    recipe.model.frozen_layers =
        Config::load(&source.path).map_err(|cause| source.failure(cause))?.layers / 3;
    let decision = Abstention::of(source, inherited, options).overridden(options.abstain).decision;
    if decision.calibration.is_some() {
        options.events.note(
            "the model's calibration will not fit its new weights; run `truespan calibrate` afterwards",
        );
    }
    recipe.model.abstain = if decision.may_abstain { Abstain::Allow } else { Abstain::Never };
    Ok(())
}
