//! Hardening: training from a built-in recipe, then an audit of the model before and after.

mod findings;
mod measure;

use serde::Serialize;
use truespan_attack::{AttackOptions, Position};
use truespan_audit::audit::{Audit, Report};
use truespan_core::decision::Decision;
use truespan_core::{Error, ErrorKind, Result, message};
use truespan_data::dataset::{DataSet, Example};
use truespan_engine::{Config, ModelKind};
use truespan_model::{Abstain, Abstention, Model, ModelOptions};

use self::findings::Findings;
use crate::card::card;
use crate::folder::AUDIT;
use crate::recipe::Recipe;
use crate::train::train;
use crate::training::{Trained, Training, TrainingOptions, TrainingSummary};

pub use measure::Measure;

/// The part of the minutes that goes to the closing audit.
const AUDIT_SHARE: f64 = 0.1;
/// The audit's answerable questions are within these bounds, if the data has as many.
const AUDITED_QUESTIONS: [usize; 2] = [30, 2000];
/// A question is read with and without a distractor, by two models. A third as many are unanswerable.
const ROWS_A_QUESTION: f64 = 4.0 * (1.0 + 1.0 / 3.0);
const TIMED_ROWS: usize = 12;
const EVALUATION_QUESTIONS_A_MINUTE: f64 = 4.0;

/// A way to harden a model.
#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
#[non_exhaustive]
pub enum Method {
    /// Train on generated distractors
    Distractors,
    /// Constrain the word embeddings, as Xu et al. do
    Esc,
}

/// A model to harden. Start from [`Harden::new`], and set the fields that you need.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Harden {
    /// One or both. The default is distractors.
    pub methods: Vec<Method>,
    /// The time for training and the closing audit together. Little data needs less.
    pub minutes: f64,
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
    /// The default of `minutes`.
    pub const MINUTES: f64 = 40.0;

    /// A run of the built-in recipe.
    pub fn new(options: TrainingOptions) -> Self {
        Self { methods: vec![Method::Distractors], minutes: Self::MINUTES, options }
    }

    /// Trains on `sets`, writes the model, and audits it beside the original.
    pub fn run(&self, sets: &[DataSet]) -> Result<Hardened> {
        let mut training = Training::new(self.recipe()?, &self.options, sets)?;
        suit_model(&mut training)?;
        let options = training.options.clone();
        let trained = train(training)?;
        let report = audit(&trained, &options, 60.0 * self.minutes * AUDIT_SHARE)?;
        let findings = Findings::new(&report);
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

    /// The recipe before the model is known.
    fn recipe(&self) -> Result<Recipe> {
        let mut recipe = Recipe::parse("the built-in recipe", include_str!("../assets/harden.toml"))?;
        recipe.distractors.take_if(|_| !self.methods.contains(&Method::Distractors));
        recipe.esc.take_if(|_| !self.methods.contains(&Method::Esc));
        // ESC is about the embeddings.
        recipe.model.frozen_embeddings = recipe.esc.is_none();
        recipe.set_minutes(self.minutes)?;
        recipe.run.minutes = Some(self.minutes * (1.0 - AUDIT_SHARE));
        let affordable = (self.minutes * EVALUATION_QUESTIONS_A_MINUTE).ceil() as usize;
        recipe.run.evaluation_questions = recipe.run.evaluation_questions.min(affordable);
        Ok(recipe)
    }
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

/// Compares the two models on as many untouched questions as `seconds` allow.
fn audit(trained: &Trained, options: &ModelOptions, seconds: f64) -> Result<Report> {
    let Trained { untouched, summary, folder, recipe, .. } = trained;
    let before = Model::load(recipe.model.from.as_deref().unwrap_or_default(), options)?;
    let before = before.clone().with_decision(Decision { calibration: None, ..before.decision() });
    let after = Model::load(&summary.out, options)?;
    let timed: Vec<_> = untouched.examples.iter().take(TIMED_ROWS).map(Example::query).collect();
    let affordable = seconds / after.seconds_a_query(&timed) / ROWS_A_QUESTION;
    let questions = (affordable as usize).clamp(AUDITED_QUESTIONS[0], AUDITED_QUESTIONS[1]);

    let part = |(name, answerable, most): (&str, bool, usize)| {
        let examples = untouched.examples.iter().filter(|example| example.answers.is_empty() != answerable);
        let set = untouched.with_examples(examples.take(most).cloned().collect());
        (!set.examples.is_empty()).then(|| DataSet { name: name.into(), ..set })
    };
    let parts = [
        (findings::ANSWERABLE, true, questions),
        (findings::UNANSWERABLE, false, (questions / 3).max(measure::FEW)),
    ];
    let mut sets: Vec<DataSet> = parts.into_iter().filter_map(part).collect();
    let unanswerable = untouched.examples.iter().filter(|example| example.answers.is_empty()).count();
    if summary.abstain == Abstain::Allow && unanswerable < measure::FEW {
        let removed = answers_removed(untouched, (questions / 3).max(measure::FEW));
        sets.extend((!removed.examples.is_empty()).then_some(removed));
    }
    if affordable < questions.min(untouched.examples.len()) as f64 - 1.0 {
        options
            .events
            .note(message!("the audit takes up to {questions} questions, and so runs past "[minutes]));
    }
    options.events.note("auditing the model before and after, on questions that training never saw");
    let attack = AttackOptions { seed: summary.seed, position: Position::Random, ..AttackOptions::default() };
    Audit::new(&after)
        .baseline(&before)
        .attacks(["addonesent"])
        .options(attack)
        .out(folder.records.join(AUDIT))
        .amended_by(findings::take_over)
        .run(&sets)
}

/// For data with few unanswerable questions: each question on its passage without the answer's sentences.
fn answers_removed(set: &DataSet, most: usize) -> DataSet {
    let examples = set.examples.iter().filter_map(truespan_attack::without_answer).take(most).collect();
    DataSet {
        name: findings::ANSWER_REMOVED.into(),
        rules: truespan_core::metrics::Rules::Squad2,
        ..set.with_examples(examples)
    }
}
