//! The main job: attack, answer, score, report.

mod compare;
mod failures;
pub(crate) mod gate;
mod html;
pub(crate) mod journal;
mod question_type;
mod report;
mod trial;
pub(crate) mod verdict;

use std::collections::HashSet;
use std::path::PathBuf;

pub use report::{AuditResult, Comparison, Difference, Failures, ModelRecord, Report, RunSettings};
use truespan_attack::{AnswerPool, Attack, Context, Settings, Vectors};
use truespan_core::dataset::{Dataset, Shard};

use self::journal::Journal;
use self::trial::Trial;
use crate::data::{SAMPLE_NAME, doubts, select};
use crate::error::OrError;
use crate::model::Served;
use crate::output::Output;
use crate::status::counted;
use crate::{DataSet, Error, Model, Result};

/// What a set with no variants of its own is attacked with.
const DEFAULT_SUITE: [&str; 4] = ["addsent", "paraphrase", "typo", "case"];
const PUBLISHED: &str = "published";
const NO_ATTACK: &str = "none";
/// With fewer questions than this, a report says that it is rough.
const FEW_QUESTIONS: usize = 100;

/// An audit that is being set up. [`Audit::run`] carries it out.
#[must_use]
pub struct Audit<'a> {
    model: &'a Model,
    baseline: Option<&'a Model>,
    attacks: Vec<String>,
    out: Option<PathBuf>,
    /// Files that must not be written over.
    pub(crate) inputs: Vec<PathBuf>,
    pub(crate) limit: Option<usize>,
    pub(crate) shard: Option<Shard>,
    pub(crate) settings: Settings,
    pub(crate) vectors: Option<(Vectors, String)>,
}

#[derive(Clone, Copy)]
pub(crate) enum Step {
    Clean,
    Published,
    Generated(&'static dyn Attack),
}

impl Step {
    pub fn named(name: &str) -> Result<Self> {
        match name.trim().to_lowercase().as_str() {
            NO_ATTACK => Ok(Self::Clean),
            PUBLISHED => Ok(Self::Published),
            _ => crate::attack::find(name, &[PUBLISHED, NO_ATTACK]).map(Self::Generated),
        }
    }
}

impl<'a> Audit<'a> {
    /// An audit of `model`. A set that has variants is scored on those, and any other on the default attacks.
    pub fn new(model: &'a Model) -> Self {
        let settings = Settings::default();
        Self {
            model,
            baseline: None,
            attacks: Vec::new(),
            out: None,
            inputs: Vec::new(),
            limit: None,
            shard: None,
            settings,
            vectors: None,
        }
    }

    /// Chooses the attacks by name. `published` is the set's own variants, and `none` its clean rows alone.
    pub fn attacks(self, names: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self { attacks: names.into_iter().map(Into::into).collect(), ..self }
    }

    /// Compares the model with another on the very same rows.
    pub fn baseline(self, baseline: &'a Model) -> Self {
        Self { baseline: Some(baseline), ..self }
    }

    /// Takes only the first `questions` original questions of each set.
    pub fn limit(self, questions: usize) -> Self {
        Self { limit: Some(questions), ..self }
    }

    /// Fixes the attacks and the intervals. The default is 0.
    pub fn seed(self, seed: u64) -> Self {
        Self { settings: Settings { seed, ..self.settings }, ..self }
    }

    /// Writes `report.json` and `report.html` to this folder, and keeps the answers there as they
    /// come, so that an interrupted audit goes on from them.
    pub fn out(self, folder: impl Into<PathBuf>) -> Self {
        Self { out: Some(folder.into()), ..self }
    }

    /// Audits the model on each of `sets`.
    pub fn run(&self, sets: &[DataSet]) -> Result<Report> {
        let mut warnings = Vec::new();
        let plans: Vec<_> = sets.iter().map(|set| self.plan(&set.0, &mut warnings)).collect::<Result<_>>()?;
        let inputs: Vec<_> = self.inputs.iter().map(PathBuf::as_path).collect();
        let prepare =
            |file| self.out.as_ref().map(|folder| Output::prepare(&folder.join(file), &inputs)).transpose();
        let (json, page) = (prepare("report.json")?, prepare("report.html")?);
        let open = |model, file| Journal::open(model, self.out.as_ref().map(|folder| folder.join(file)));
        let journal = open(self.model, "answers.jsonl")?;
        let baseline = self.baseline.map(|model| open(model, "baseline-answers.jsonl")).transpose()?;

        let mut trials = Vec::new();
        for (whole, (set, steps)) in sets.iter().zip(plans) {
            trials.extend(self.attack(&whole.0, &set, &steps, &journal, &mut warnings)?);
        }
        warnings.iter().for_each(|warning| self.model.status().warn(warning));
        let queries = || trials.iter().flat_map(|trial| &trial.set.examples).map(|example| example.query());
        for journal in [Some(&journal), baseline.as_ref()].into_iter().flatten() {
            journal.fill(queries())?;
        }
        let assess = |trial: &'_ Trial| trial.assess(&journal, baseline.as_ref(), self.settings.seed);
        let (results, details): (Vec<_>, Vec<_>) =
            trials.iter().map(assess).collect::<Result<Vec<_>>>()?.into_iter().unzip();
        for doubt in [Some(&journal), baseline.as_ref()].into_iter().flatten().flat_map(Journal::doubts) {
            self.model.status().warn(&doubt);
            warnings.push(doubt);
        }

        let report = Report {
            schema_version: report::SCHEMA_VERSION,
            truespan_version: env!("CARGO_PKG_VERSION").into(),
            model: journal.record().clone(),
            baseline: baseline.as_ref().map(|journal| journal.record().clone()),
            seed: self.settings.seed,
            settings: RunSettings {
                limit: self.limit,
                shard: self.shard.map(|shard| shard.to_string()),
                position: self.settings.position.to_string(),
                share: self.settings.share,
                query_budget: self.settings.query_budget,
                vectors_sha256: self.vectors.as_ref().map(|(_, sha256)| sha256.clone()),
            },
            warnings,
            results,
        };
        if let (Some(json), Some(page)) = (json, page) {
            page.write(|out| html::write(&report, &details, out))?;
            json.write_json(&report)?;
        }
        [Some(journal), baseline].into_iter().flatten().for_each(Journal::close);
        Ok(report)
    }

    /// The part of `whole` to audit, and what to do with it.
    fn plan(&self, whole: &Dataset, warnings: &mut Vec<String>) -> Result<(Dataset, Vec<Step>)> {
        let mut set = whole.clone();
        select(&mut set, self.limit, self.shard)?;
        set.require_labels().and(set.require_questions()).or_error()?;
        let names: Vec<&str> = match self.attacks[..] {
            [] if whole.has_variants() => vec![PUBLISHED],
            [] => DEFAULT_SUITE.into(),
            _ => self.attacks.iter().map(String::as_str).collect(),
        };
        let mut seen = HashSet::new();
        let distinct = names.into_iter().filter(|name| seen.insert(name.trim().to_lowercase()));
        let steps: Vec<Step> = distinct.map(Step::named).collect::<Result<_>>()?;
        if !whole.has_variants() && steps.iter().any(|step| matches!(step, Step::Published)) {
            return Err(Error::usage(format!(
                "{} has no variants of its own; leave {PUBLISHED} out of --attacks",
                set.name
            )));
        }
        match set.examples.iter().filter(|example| example.variant.is_none()).count() {
            _ if set.name == SAMPLE_NAME => warnings.push(
                "the built-in sample is a demonstration: it is model-written, and too small to judge a model by. Audit your own data for that".into(),
            ),
            few @ ..FEW_QUESTIONS => warnings.push(format!("{}: with only {}, these figures are rough", set.name, counted(few, "question"))),
            _ => {}
        }
        let unanswerable = set.examples.iter().filter(|row| row.variant.is_none() && row.answers.is_empty());
        if let count @ 1.. = unanswerable.count() {
            warnings.push(format!(
                "{}: forced answers score 0 on its {}, so judge the model by its figures in service",
                set.name,
                counted(count, "unanswerable question")
            ));
        }
        warnings.extend(doubts(&set));
        Ok((set, steps))
    }

    fn attack(
        &self,
        whole: &Dataset,
        set: &Dataset,
        steps: &[Step],
        journal: &Journal<'_>,
        warnings: &mut Vec<String>,
    ) -> Result<Vec<Trial>> {
        let generates = steps.iter().any(|step| matches!(step, Step::Generated(_)));
        let pool = if generates { AnswerPool::new(whole) } else { AnswerPool::default() };
        let reader = Served(self.model, journal);
        let vectors = self.vectors.as_ref().map(|(vectors, _)| vectors);
        let context = Context { settings: self.settings, pool: &pool, vectors, reader: Some(&reader) };
        let mut trials = Vec::new();
        for step in steps {
            trials.push(match *step {
                Step::Clean => {
                    let originals = set.examples.iter().filter(|example| example.variant.is_none());
                    Trial::given(set.with_examples(originals.cloned().collect()), NO_ATTACK)?
                }
                Step::Published => Trial::given(set.clone(), PUBLISHED)?,
                Step::Generated(attack) => {
                    let mut run =
                        crate::attack::run(attack, set, &context, Some(self.model), self.model.status())?;
                    if attack.needs_reader() && self.baseline.is_some() {
                        run.warnings.push(format!(
                            "{} searches against the model and not the baseline, so it favours the baseline",
                            attack.name()
                        ));
                    }
                    run.warnings.retain(|warning| !warnings.contains(warning));
                    warnings.append(&mut run.warnings);
                    Trial::generated(run, attack)?
                }
            });
        }
        Ok(trials)
    }
}
