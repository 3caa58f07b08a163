//! What an audit will do with one set, and what a reader should know of that set.

use std::collections::HashSet;

use truespan_attack::{AttackOptions, ReplacementPool, Vectors};
use truespan_core::reader::{Query, Reader};
use truespan_core::text::counted;
use truespan_core::{Error, Result, message};
use truespan_data::DataSet;
use truespan_data::selection::Selection;
use truespan_documents::Gatherer;
use truespan_model::{Journaled, Model, Store, Writer};

use super::attacked_rows::AttackedRows;
use super::report::NO_ATTACK;
use super::search;
use super::unlabelled::{References, references};
use crate::attack::Attack;

/// What a set with no variants of its own is attacked with.
const DEFAULT_SUITE: [&str; 5] = ["nearmiss", "addsent", "paraphrase", "typo", "case"];
const PUBLISHED: &str = "published";
/// With fewer questions than this, a report says that it is rough.
const FEW_QUESTIONS: usize = 100;

#[derive(Clone, Copy)]
pub(super) enum Step {
    Clean,
    Published,
    Generated(&'static dyn truespan_attack::Attack),
}

impl Step {
    pub fn named(name: &str) -> Result<Self> {
        match name.trim().to_lowercase().as_str() {
            NO_ATTACK => Ok(Self::Clean),
            PUBLISHED => Ok(Self::Published),
            _ => truespan_attack::by_name(name, &[PUBLISHED, NO_ATTACK]).map(Self::Generated),
        }
    }
}

pub(super) fn describe_attacks() -> String {
    let (names, suite) = (truespan_attack::names(&[PUBLISHED, NO_ATTACK]), DEFAULT_SUITE.join(","));
    format!("Any of {names} [default: {PUBLISHED} if the set has variants, else {suite}]")
}

pub(super) struct Plan<'a> {
    whole: &'a DataSet,
    /// The part of it to audit.
    pub set: DataSet,
    pub steps: Vec<Step>,
    /// Its original questions, even if `set` comes to hold fewer.
    pub questions: usize,
    /// Whether its labels are, or will be, the model's own answers.
    pub is_unlabelled: bool,
    /// The requests for those that failed.
    failed: usize,
}

/// What attacks are made with.
#[derive(Clone, Default)]
pub(super) struct Means<'a> {
    pub options: AttackOptions,
    pub vectors: Option<&'a Vectors>,
    pub writer: Option<&'a Writer>,
    pub store: Store,
    pub gatherer: Option<&'a Gatherer<'a>>,
}

impl<'a> Plan<'a> {
    pub fn new(whole: &'a DataSet, selection: Selection, attacks: &[String], model: &Model) -> Result<Self> {
        let set = selection.of(whole)?;
        let is_unlabelled = whole.is_unlabelled();
        if !is_unlabelled {
            set.require_labels()?;
        }
        set.require_questions()?;
        let names: Vec<&str> = match attacks {
            [] if whole.is_sample() => vec![DEFAULT_SUITE[0], PUBLISHED],
            [] if whole.has_variants() => vec![PUBLISHED],
            [] => DEFAULT_SUITE.into(),
            _ => attacks.iter().map(String::as_str).collect(),
        };
        let mut seen = HashSet::new();
        let distinct = names.into_iter().filter(|name| seen.insert(name.trim().to_lowercase()));
        let steps: Vec<Step> = distinct.map(Step::named).collect::<Result<_>>()?;
        if !whole.has_variants() && steps.iter().any(|step| matches!(step, Step::Published)) {
            return Err(Error::usage(
                message!({set.name} " has no variants of its own; leave {PUBLISHED} out of " [attacks]),
            ));
        }
        if is_unlabelled
            && steps.iter().any(|step| matches!(step, Step::Generated(kind) if kind.info().removes_answers))
        {
            return Err(Error::usage(
                message!({set.name} " has no labels, so no answer can be removed; leave unanswerable out of " [attacks]),
            ));
        }
        let plan = Self { whole, questions: set.originals().count(), set, steps, is_unlabelled, failed: 0 };
        plan.warn_of_doubts(model)?;
        Ok(plan)
    }

    fn warn_of_doubts(&self, model: &Model) -> Result<()> {
        let (set, name, events) = (&self.set, &self.set.name, model.events());
        let questions = self.questions;
        if self.whole.is_sample() {
            events.warn("the built-in sample is a demonstration: it is model-written, and too small to judge a model by. Audit your own data for that");
        } else if questions < FEW_QUESTIONS {
            events.warn(format!(
                "{name}: with only {}, these figures are rough",
                counted(questions, "question")
            ));
        }
        if self.is_unlabelled {
            events.warn(message!("{name} has no answers, so the model's own are the reference; if a column holds them, name it with " [columns] " answer=NAME"));
            return Ok(());
        } else if let count @ 1.. = set.originals().filter(|row| row.answers.is_empty()).count()
            && !model.abilities().free_text
        {
            let unanswerable = counted(count, "unanswerable question");
            events.warn(format!("{name}: forced answers score 0 on its {unanswerable}, so judge the model by its figures in service"));
        }
        set.warn_of_doubts(events);
        self.warn_of_long_answers(model)
    }

    fn warn_of_long_answers(&self, model: &Model) -> Result<()> {
        let Some(windows) = model.description().windows.filter(|_| model.abilities().token_cost) else {
            return Ok(());
        };
        let cost = |passage| model.cost(Query { question: "?", passage });
        // "a" is one token, and the rest frames it.
        let (frame, most) = (cost("a")? - 1, windows.max_answer_len);
        let mut lengths = Vec::new();
        for example in self.set.originals() {
            // No text has more tokens than bytes.
            if let Some(shortest) =
                example.golds().min_by_key(|gold| gold.len()).filter(|gold| gold.len() > most)
            {
                lengths.push(cost(shortest)?.saturating_sub(frame));
            }
        }
        lengths.retain(|&length| length > most);
        if let Some(longest) = lengths.iter().max() {
            model.events().warn(message!(
                {self.set.name} ": the right answer to " {counted(lengths.len(), "question")} " is longer than the {most} tokens that "
                "the model may give; " [max_answer_len] " {longest} reaches them all"
            ));
        }
        Ok(())
    }

    /// Fails unless each step can be carried out over documents.
    pub fn require_plantable(&self) -> Result<()> {
        for step in &self.steps {
            match step {
                Step::Generated(kind) if kind.info().needs_reader || kind.info().removes_answers => {
                    return Err(Error::usage(
                        message!({kind.info().name} " works on one given passage; with " [documents] ", leave it out of " [attacks]),
                    ));
                }
                Step::Published => search::require_plantable(&self.set)?,
                _ => {}
            }
        }
        Ok(())
    }

    /// The original questions, as the model meets them.
    pub fn clean(&self, gatherer: Option<&Gatherer<'_>>) -> Result<DataSet> {
        let clean = self.set.with_examples(self.set.originals().cloned().collect());
        gatherer
            .map_or(Ok(None), |gatherer| gatherer.gather(&clean).map(Some))
            .map(|found| found.map_or(clean, |(set, _)| set))
    }

    /// If the set has no labels, takes the model's answers for them.
    pub fn label_by(&mut self, journal: &Journaled, gatherer: Option<&Gatherer<'_>>) -> Result<()> {
        if self.is_unlabelled {
            let References { set, failed } = references(&self.set, &self.clean(gatherer)?, journal)?;
            (self.set, self.failed) = (set, failed);
        }
        Ok(())
    }

    /// Where attacks take their words from.
    pub fn material(&self) -> ReplacementPool<'_> {
        ReplacementPool::new(if self.is_unlabelled { &self.set } else { self.whole })
    }

    /// The rows of one step. `models` are the model and its baselines.
    pub fn attack(
        &self,
        step: Step,
        material: &ReplacementPool<'_>,
        models: &[&Model],
        means: &Means<'_>,
    ) -> Result<AttackedRows> {
        let set = &self.set;
        let mut rows = match step {
            Step::Clean => {
                AttackedRows::given(set.with_examples(set.originals().cloned().collect()), NO_ATTACK)?
            }
            Step::Published => AttackedRows::given(set.clone(), PUBLISHED)?,
            Step::Generated(kind) => {
                // A search against one model would flatter every other.
                let targets = if kind.info().needs_reader { models } else { &models[..1] };
                let mut made = Vec::new();
                for &model in targets {
                    let mut attack = Attack::of(kind);
                    (attack.options, attack.model, attack.vectors) =
                        (means.options, Some(model), means.vectors);
                    (attack.writer, attack.store, attack.events) =
                        (means.writer, means.store.clone(), model.events().clone());
                    let mut own = attack.make(set, material)?;
                    // A control has a label that no model gave.
                    own.attacked.set.examples.retain(|row| !(self.is_unlabelled && row.is_control()));
                    made.push(own);
                }
                AttackedRows::generated(made, kind)?
            }
        };
        rows.failed_queries += self.failed;
        means.gatherer.map_or(Ok(()), |gatherer| rows.gather(gatherer))?;
        Ok(rows)
    }

    /// Whether one of its steps is a generated attack that passes `test`.
    pub fn has_attack(&self, test: fn(&dyn truespan_attack::Attack) -> bool) -> bool {
        self.steps.iter().any(|step| matches!(step, Step::Generated(kind) if test(*kind)))
    }
}
