//! What an audit will do with one set, and what a reader should know of that set.

use std::collections::HashSet;

use truespan_attack::{AttackOptions, Material, Vectors};
use truespan_core::reader::{Query, Reader};
use truespan_core::text::counted;
use truespan_core::{Error, Result, message};
use truespan_data::DataSet;
use truespan_data::selection::Selection;
use truespan_model::{Journaled, Model};

use super::attacked_rows::AttackedRows;
use super::report::NO_ATTACK;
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
    steps: Vec<Step>,
}

impl<'a> Plan<'a> {
    pub fn new(whole: &'a DataSet, selection: Selection, attacks: &[String], model: &Model) -> Result<Self> {
        let set = selection.of(whole)?;
        set.require_labels().and(set.require_questions())?;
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
        let plan = Self { whole, set, steps };
        plan.warn_of_doubts(model)?;
        Ok(plan)
    }

    fn warn_of_doubts(&self, model: &Model) -> Result<()> {
        let (set, name, events) = (&self.set, &self.set.name, model.events());
        let questions = set.originals().count();
        if self.whole.is_sample() {
            events.warn("the built-in sample is a demonstration: it is model-written, and too small to judge a model by. Audit your own data for that");
        } else if questions < FEW_QUESTIONS {
            events.warn(format!(
                "{name}: with only {}, these figures are rough",
                counted(questions, "question")
            ));
        }
        if let count @ 1.. = set.originals().filter(|row| row.answers.is_empty()).count() {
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

    /// The rows of each step. `journals` are the model's and its baselines'.
    pub fn attack(
        &self,
        journals: &[Journaled],
        options: AttackOptions,
        vectors: Option<&Vectors>,
    ) -> Result<Vec<AttackedRows>> {
        let set = &self.set;
        let material = Material::new(self.whole);
        let mut attacked = Vec::new();
        for step in &self.steps {
            attacked.push(match *step {
                Step::Clean => {
                    AttackedRows::given(set.with_examples(set.originals().cloned().collect()), NO_ATTACK)?
                }
                Step::Published => AttackedRows::given(set.clone(), PUBLISHED)?,
                Step::Generated(kind) => {
                    // A search against one model would flatter every other.
                    let targets = if kind.needs_reader() { journals } else { &journals[..1] };
                    let mut made = Vec::new();
                    for Journaled { model, .. } in targets {
                        let mut attack = Attack::of(kind);
                        (attack.options, attack.model, attack.vectors) = (options, Some(model), vectors);
                        attack.events = model.events().clone();
                        made.push(attack.make(set, &material)?);
                    }
                    AttackedRows::generated(made, kind)?
                }
            });
        }
        Ok(attacked)
    }
}
