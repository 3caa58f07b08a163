//! Hardening: training from a built-in recipe, then an audit of the model before and after.

mod findings;

use std::path::Path;
use std::time::Instant;

pub(crate) use findings::{Findings, Measure};
use truespan_attack::Position;
use truespan_core::dataset::{Dataset, Example};
use truespan_core::formats::LoadOptions;
use truespan_engine::{Config, ModelKind};

use crate::model::{Abstention, CARD_FILE};
use crate::train::card::card;
use crate::train::folder::{CHECKPOINT, Existing, RECIPE};
use crate::train::recipe::{DataTable, Recipe};
use crate::train::{Summary, Trained, Training};
use crate::{Abstain, Audit, DataSet, Error, ErrorKind, Model, ModelOptions, Report, Result};

/// The part of the minutes that goes to the closing audit.
const AUDIT_SHARE: f64 = 0.1;
/// The audit's answerable questions are within these bounds, if the data has as many.
const AUDITED_QUESTIONS: [usize; 2] = [30, 2000];
/// A question is read with and without a distractor, by two models. A third as many are unanswerable.
const ROWS_A_QUESTION: f64 = 4.0 * (1.0 + 1.0 / 3.0);
const TIMED_ROWS: usize = 12;
const EVALUATION_QUESTIONS_A_MINUTE: f64 = 4.0;

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub(crate) enum Method {
    Distractors,
    Esc,
}

pub(crate) struct Hardened {
    pub summary: Summary,
    pub findings: Findings,
    pub report: Report,
}

/// The recipe for a run of `minutes` in all, before the model is known.
pub(crate) fn recipe(methods: &[Method], minutes: f64) -> Result<Recipe> {
    let mut recipe = Recipe::parse("the built-in recipe", include_str!("../assets/harden.toml"))?;
    recipe.distractors.take_if(|_| !methods.contains(&Method::Distractors));
    recipe.esc.take_if(|_| !methods.contains(&Method::Esc));
    // ESC is about the embeddings.
    recipe.model.frozen_embeddings = recipe.esc.is_none();
    let (run, affordable) = (&mut recipe.run, (minutes * EVALUATION_QUESTIONS_A_MINUTE).ceil() as usize);
    (run.minutes, run.evaluation_questions) =
        (Some(minutes * (1.0 - AUDIT_SHARE)), run.evaluation_questions.min(affordable));
    Ok(recipe)
}

pub(crate) fn harden(mut training: Training<'_>, sets: &[Dataset], minutes: f64) -> Result<Hardened> {
    let Training { recipe, source, options, out, existing, .. } = &mut training;
    let source = match source {
        Some(source) if source.kind()? == ModelKind::Transformer => source,
        _ => {
            return Err(Error::new(
                ErrorKind::Model,
                "harden takes a transformer with the usual head; run `truespan train` on this model, with a recipe that has [distractors]",
            ));
        }
    };
    let layers = Config::load(&source.folder).map_err(|cause| source.failure(cause))?.layers;
    recipe.model.frozen_layers = layers / 3;
    // Hardening keeps the model's way of abstaining, so that before and after compare.
    let decision = Abstention::of_folder(&source.folder, options)?.overridden(options.abstain).decision;
    if decision.calibration.is_some() {
        options.status().note(
            "the model's calibration will not fit its new weights; run `truespan calibrate` afterwards",
        );
    }
    recipe.model.abstain = if decision.may_abstain { Abstain::Allow } else { Abstain::Never };
    if *existing == Existing::Resume {
        keep_started_methods(recipe, out)?;
    }
    let options = options.clone();

    let trained = training.run(sets)?;
    let report = audit(&trained, &options, 60.0 * minutes * AUDIT_SHARE)?;
    let findings = Findings::new(&report);
    trained.folder.write(CARD_FILE, card(&trained, &findings.markdown()).as_bytes())?;
    trained.folder.close()?;
    Ok(Hardened { summary: trained.summary, findings, report })
}

/// A run that another release began goes on with that release's mix, loss and averaging.
fn keep_started_methods(recipe: &mut Recipe, out: &Path) -> Result<()> {
    if out.join(CHECKPOINT).exists() && out.join(RECIPE).exists() {
        let started = Recipe::open(&out.join(RECIPE), &LoadOptions::default())?;
        recipe.data = DataTable { files: std::mem::take(&mut recipe.data.files), ..started.data };
        recipe.distractors = recipe.distractors.map(|built_in| started.distractors.unwrap_or(built_in));
        (recipe.distil, recipe.run.keep_original) = (started.distil, started.run.keep_original);
    }
    Ok(())
}

/// Compares the two models on as many untouched questions as `seconds` allow.
fn audit(trained: &Trained, options: &ModelOptions, seconds: f64) -> Result<Report> {
    let Trained { untouched, summary, folder, recipe, .. } = trained;
    let (mut before, after) = (
        Model::load(recipe.model.from.as_deref().unwrap_or_default(), options)?,
        Model::load(&summary.out, options)?,
    );
    before.abstention.decision.calibration = None;
    let timed: Vec<_> = untouched.examples.iter().take(TIMED_ROWS).map(Example::query).collect();
    let started = Instant::now();
    after.raw().read(&timed, 1);
    let affordable = seconds * timed.len() as f64 / started.elapsed().as_secs_f64() / ROWS_A_QUESTION;
    let questions = (affordable as usize).clamp(AUDITED_QUESTIONS[0], AUDITED_QUESTIONS[1]);

    let part = |(name, answerable, most): (&str, bool, usize)| {
        let examples = untouched.examples.iter().filter(|example| example.answers.is_empty() != answerable);
        let set = untouched.with_examples(examples.take(most).cloned().collect());
        (!set.examples.is_empty()).then(|| DataSet(Dataset { name: name.into(), ..set }))
    };
    let parts = [
        (findings::ANSWERABLE, true, questions),
        (findings::UNANSWERABLE, false, (questions / 3).max(findings::FEW)),
    ];
    let mut sets: Vec<DataSet> = parts.into_iter().filter_map(part).collect();
    let unanswerable = untouched.examples.iter().filter(|example| example.answers.is_empty()).count();
    if summary.abstain == Abstain::Allow && unanswerable < findings::FEW {
        let removed = answers_removed(untouched, (questions / 3).max(findings::FEW));
        sets.extend((!removed.examples.is_empty()).then_some(DataSet(removed)));
    }
    if affordable < questions.min(untouched.examples.len()) as f64 - 1.0 {
        options
            .status()
            .note(format!("the audit takes up to {questions} questions, and so runs past --minutes"));
    }
    options.status().note("auditing the model before and after, on questions that training never saw");
    let mut audit = Audit::new(&after)
        .baseline(&before)
        .attacks(["addonesent"])
        .seed(summary.seed)
        .out(folder.path.join("audit"));
    audit.settings.position = Position::Random;
    audit.run(&sets)
}

/// For data with few unanswerable questions: each question on its passage without the answer's sentences.
fn answers_removed(set: &Dataset, most: usize) -> Dataset {
    let examples = set.examples.iter().filter_map(truespan_attack::without_answer).take(most).collect();
    Dataset {
        name: findings::ANSWER_REMOVED.into(),
        rules: truespan_core::metrics::Rules::Squad2,
        ..set.with_examples(examples)
    }
}
