//! The main job: attack, answer, score, report.

mod attacked_rows;
mod compare;
mod failures;
mod gate;
mod html;
mod question_type;
mod report;
pub mod verdict;

use std::collections::HashSet;
use std::path::PathBuf;

pub use gate::Gate;
pub use report::{AuditResult, Comparison, Difference, Failures, Report, RunSettings};
use truespan_attack::{AnswerPool, AttackOptions, Vectors};
use truespan_core::output::Files;
use truespan_core::text::counted;
use truespan_core::{Error, Events, Result, Spelling, message};
use truespan_data::DataSet;
use truespan_data::selection::Selection;
use truespan_model::{Journaled, Model};

use self::attacked_rows::AttackedRows;
use crate::attack::Attack;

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
    selection: Selection,
    options: AttackOptions,
    vectors: Option<&'a Vectors>,
}

#[derive(Clone, Copy)]
enum Step {
    Clean,
    Published,
    Generated(&'static dyn truespan_attack::Attack),
}

impl Step {
    fn named(name: &str) -> Result<Self> {
        match name.trim().to_lowercase().as_str() {
            NO_ATTACK => Ok(Self::Clean),
            PUBLISHED => Ok(Self::Published),
            _ => truespan_attack::by_name(name, &[PUBLISHED, NO_ATTACK]).map(Self::Generated),
        }
    }
}

impl<'a> Audit<'a> {
    /// An audit of `model`. A set that has variants is scored on those, and any other on the default attacks.
    pub fn new(model: &'a Model) -> Self {
        let (attacks, selection, options) = Default::default();
        Self { model, baseline: None, attacks, out: None, selection, options, vectors: None }
    }

    /// Fails unless [`Self::attacks`] takes this name.
    pub fn check_attack(name: &str) -> Result<()> {
        Step::named(name).map(drop)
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
    pub fn limit(mut self, questions: usize) -> Self {
        self.selection.limit = Some(questions);
        self
    }

    /// Takes only a part of each set.
    pub fn selection(self, selection: Selection) -> Self {
        Self { selection, ..self }
    }

    /// Fixes the attacks and the intervals. The default is 0.
    pub fn seed(self, seed: u64) -> Self {
        Self { options: AttackOptions { seed, ..self.options }, ..self }
    }

    /// Sets how attacks are made, the seed included.
    pub fn options(self, options: AttackOptions) -> Self {
        Self { options, ..self }
    }

    /// Takes the names in distractors from these vectors' neighbours.
    pub fn vectors(self, vectors: &'a Vectors) -> Self {
        Self { vectors: Some(vectors), ..self }
    }

    /// Writes `report.json` and `report.html` to this folder, and keeps the answers there as they
    /// come, so that an interrupted audit goes on from them.
    pub fn out(self, folder: impl Into<PathBuf>) -> Self {
        Self { out: Some(folder.into()), ..self }
    }

    /// Audits the model on each of `sets`.
    pub fn run(&self, sets: &[DataSet]) -> Result<Report> {
        self.options.check()?;
        let (model, warnings) = self.model.recorded();
        let events = model.events();
        let plans: Vec<_> = sets.iter().map(|set| self.plan(set, events)).collect::<Result<_>>()?;
        let mut files = Files::default();
        files.reads(
            sets.iter().filter_map(|set| set.file.as_ref()).chain(self.vectors.map(|vectors| &vectors.file)),
        )?;
        let mut prepare = |file| self.out.as_ref().map(|folder| files.writes(&folder.join(file))).transpose();
        let (json, page) = (prepare("report.json")?, prepare("report.html")?);
        let open =
            |model: &Model, file| Journaled::open(model, self.out.as_ref().map(|folder| folder.join(file)));
        let journal = open(&model, "answers.jsonl")?;
        let baseline = self
            .baseline
            .map(|model| open(&model.clone().with_events(events.clone()), "baseline-answers.jsonl"))
            .transpose()?;

        let mut trials = Vec::new();
        for (whole, (set, steps)) in sets.iter().zip(plans) {
            trials.extend(self.attack(whole, &set, &steps, &journal.model)?);
        }
        let queries = || trials.iter().flat_map(|trial| &trial.set.examples).map(|example| example.query());
        for journal in [Some(&journal), baseline.as_ref()].into_iter().flatten() {
            journal.fill(queries())?;
        }
        let assess = |trial: &'_ AttackedRows| trial.assess(&journal, baseline.as_ref(), self.options.seed);
        let (results, details): (Vec<_>, Vec<_>) =
            trials.iter().map(assess).collect::<Result<Vec<_>>>()?.into_iter().unzip();
        [Some(&journal), baseline.as_ref()].into_iter().flatten().for_each(Journaled::warn_of_doubts);

        let report = Report {
            schema_version: report::SCHEMA_VERSION,
            truespan_version: env!("CARGO_PKG_VERSION").into(),
            model: journal.record.clone(),
            baseline: baseline.as_ref().map(|journal| journal.record.clone()),
            seed: self.options.seed,
            settings: RunSettings {
                limit: self.selection.limit,
                shard: self.selection.shard.map(|shard| shard.to_string()),
                position: self.options.position.to_string(),
                share: self.options.share,
                query_budget: self.options.query_budget,
                vectors_sha256: self.vectors.map(|vectors| vectors.sha256.clone()),
            },
            warnings: warnings.list().iter().map(|warning| warning.spelled(Spelling::Flags)).collect(),
            results,
        };
        if let (Some(json), Some(page)) = (json, page) {
            page.write(|out| html::write(&report, &details, out))?;
            json.write_json(&report)?;
        }
        [Some(journal), baseline].into_iter().flatten().for_each(Journaled::close);
        Ok(report)
    }

    /// The part of `whole` to audit, and what to do with it.
    fn plan(&self, whole: &DataSet, events: &Events) -> Result<(DataSet, Vec<Step>)> {
        let set = self.selection.of(whole)?;
        set.require_labels().and(set.require_questions())?;
        let names: Vec<&str> = match self.attacks[..] {
            [] if whole.has_variants() => vec![PUBLISHED],
            [] => DEFAULT_SUITE.into(),
            _ => self.attacks.iter().map(String::as_str).collect(),
        };
        let mut seen = HashSet::new();
        let distinct = names.into_iter().filter(|name| seen.insert(name.trim().to_lowercase()));
        let steps: Vec<Step> = distinct.map(Step::named).collect::<Result<_>>()?;
        if !whole.has_variants() && steps.iter().any(|step| matches!(step, Step::Published)) {
            return Err(Error::usage(
                message!({set.name} " has no variants of its own; leave {PUBLISHED} out of " [attacks]),
            ));
        }
        let questions = set.originals().count();
        if whole.is_sample() {
            events.warn("the built-in sample is a demonstration: it is model-written, and too small to judge a model by. Audit your own data for that");
        } else if questions < FEW_QUESTIONS {
            events.warn(format!(
                "{}: with only {}, these figures are rough",
                set.name,
                counted(questions, "question")
            ));
        }
        if let count @ 1.. = set.originals().filter(|row| row.answers.is_empty()).count() {
            events.warn(format!(
                "{}: forced answers score 0 on its {}, so judge the model by its figures in service",
                set.name,
                counted(count, "unanswerable question")
            ));
        }
        set.warn_of_doubts(events);
        Ok((set, steps))
    }

    fn attack(
        &self,
        whole: &DataSet,
        set: &DataSet,
        steps: &[Step],
        model: &Model,
    ) -> Result<Vec<AttackedRows>> {
        let generates = steps.iter().any(|step| matches!(step, Step::Generated(_)));
        let pool = if generates { AnswerPool::new(whole) } else { AnswerPool::default() };
        let mut trials = Vec::new();
        for step in steps {
            trials.push(match *step {
                Step::Clean => {
                    AttackedRows::given(set.with_examples(set.originals().cloned().collect()), NO_ATTACK)?
                }
                Step::Published => AttackedRows::given(set.clone(), PUBLISHED)?,
                Step::Generated(kind) => {
                    let mut attack = Attack::of(kind);
                    (attack.options, attack.model, attack.vectors) =
                        (self.options, Some(model), self.vectors);
                    attack.events = model.events().clone();
                    AttackedRows::generated(attack.make(set, &pool)?, kind)?
                }
            });
        }
        Ok(trials)
    }
}
