//! The questions that a run sees, in order: clean, unanswerable and freshly attacked.
//!
//! Each follows from the seed and its position alone, so one number says where a run stands.

use std::collections::{HashMap, HashSet};
use std::ops::Range;
use std::sync::Arc;

use rand::RngExt;
use rand::seq::{IndexedRandom, SliceRandom};
use rayon::prelude::*;
use truespan_attack::{
    AttackOptions, Context, Pair, Position, ReplacementPool, garble_passage, garble_question, pair,
    reword_question, without_answer,
};
use truespan_core::random::{Random, stream};
use truespan_core::{Error, ErrorKind, Events, Message, Result, message};
use truespan_data::dataset::{DataSet, Example};
use truespan_nn::Guide;

use crate::built_in_near_misses::BuiltInNearMisses;
use crate::crop::crop;
use crate::recipe::{NearMissTable, Recipe};
use crate::sampler::{EpochSampler, interleaved};

const UNANSWERABLE_ATTACK_WEIGHT: f64 = 0.25;
/// The part of the unanswerable twins that give way to the question, with its near miss and without its answer.
const ANSWER_REMOVED: f64 = 0.25;
/// Training questions on which the distractors are tried first.
const PROBED_QUESTIONS: usize = 200;
/// A rare family is sought among this many questions, and among no more than one in so many of a set,
/// so that the few that a small set has do not come again and again.
const MOST_SOUGHT: usize = 150;
const QUESTIONS_FOR_ONE_SOUGHT: usize = 200;

/// By question: the passages that the search finds for it and that do not answer it, best match first.
pub(crate) type Negatives = HashMap<String, Vec<Arc<str>>>;

pub(super) struct Mix<'a> {
    /// The user's questions, and then any general ones.
    sources: Vec<Source<'a>>,
    recipe: &'a Recipe,
    seed: u64,
    built_in: BuiltInNearMisses,
    negatives: Option<&'a Negatives>,
}

struct Source<'a> {
    set: &'a DataSet,
    sampler: EpochSampler<'a>,
    pool: ReplacementPool<'a>,
}

/// A question as it is trained on.
pub(super) type TrainingRow = (Example, Guide);

/// The way to distractors where the rules make none.
pub(crate) fn use_a_writer() -> Message {
    message!("to have a chat model write them in any language, give " [writer] " openai:NAME to harden or attack")
}

impl<'a> Mix<'a> {
    /// Each set has at least one question.
    pub fn new(own: &'a DataSet, general: Option<&'a DataSet>, recipe: &'a Recipe, seed: u64) -> Self {
        let source = |set| Source {
            set,
            sampler: EpochSampler::new(set, recipe.data.unanswerable),
            pool: ReplacementPool::new(set),
        };
        Self {
            sources: [Some(own), general].into_iter().flatten().map(source).collect(),
            recipe,
            seed,
            built_in: BuiltInNearMisses::new(recipe.near_misses.as_ref(), seed),
            negatives: None,
        }
    }

    pub fn with_negatives(self, negatives: &'a Negatives) -> Self {
        Self { negatives: Some(negatives), ..self }
    }

    fn general_share(&self) -> f64 {
        if self.sources.len() > 1 { self.recipe.data.general_share } else { 0.0 }
    }

    /// The part of the positions that the user's questions have.
    pub fn own_share(&self) -> f64 {
        (1.0 - self.built_in.share) * (1.0 - self.general_share())
    }

    pub fn rows(&mut self, positions: Range<usize>) -> Result<Vec<TrainingRow>> {
        let (mut sampled, mut rows) = (Vec::new(), Vec::new());
        for position in positions {
            match interleaved(position, self.built_in.share) {
                (0, at) => {
                    let (source, at) = interleaved(at, self.general_share());
                    sampled.push((position, source, self.sources[source].sampler.at(at, self.seed)));
                }
                (_, at) => rows.extend(self.built_in.rows(at).into_iter().map(|row| (row, Guide::Label))),
            }
        }
        for &(position, _, example) in sampled.iter().filter(|(_, source, _)| *source == 0) {
            let Some(negative) = self.negative(example, position) else { continue };
            // Negatives push every answer towards silence. So the original guides them too, and each comes with its right passage.
            rows.push((negative, Guide::Both));
            if !example.answers.is_empty() {
                let mut random = stream(self.seed, &["positive", &position.to_string()]);
                rows.push((self.prepared(example, &mut random), Guide::Label));
            }
        }
        let varied = sampled
            .into_par_iter()
            .map(|(position, source, example)| self.vary(&self.sources[source], example, position));
        rows.extend(varied.collect::<Result<Vec<_>>>()?.into_iter().flatten());
        Ok(rows)
    }

    /// The question on another passage that is read for it. The better match is the likelier to mislead.
    fn negative(&self, example: &Example, position: usize) -> Option<Example> {
        let others = self.negatives?.get(&example.question)?;
        let mut random = stream(self.seed, &["negative", &position.to_string()]);
        let passage = others.iter().find(|_| random.random()).or(others.first())?;
        Some(Example {
            question: example.question.clone(),
            passage: Arc::clone(passage),
            ..Example::default()
        })
    }

    /// `set` with one distractor for each question, if the run trains on distractors.
    pub fn attacked(&self, set: DataSet) -> Result<DataSet> {
        match (&self.recipe.near_misses, self.recipe.distractors) {
            (Some(_), _) => self.sources[0].attack("nearmiss", &set, self.seed),
            (None, Some(_)) => self.sources[0].attack("addonesent", &set, self.seed),
            (None, None) => Ok(set),
        }
    }

    /// Training on distractors that cannot be made would pass for hardening.
    pub fn probe(&self, events: &Events) -> Result<()> {
        let (train, Recipe { near_misses, distractors, .. }) = (self.sources[0].set, self.recipe);
        let share = near_misses.as_ref().map(|table| table.share).or(distractors.map(|table| table.share));
        if share.is_none_or(|share| share == 0.0) {
            return Ok(());
        }
        let stride = train.originals().count().div_ceil(PROBED_QUESTIONS).max(1);
        let probed = train.with_examples(train.originals().step_by(stride).cloned().collect());
        let attacked = self.attacked(probed.clone())?;
        // Rows that the set brings, such as a writer's, serve in any language.
        let rows = attacked.examples.iter().chain(&train.examples).filter(|row| !row.is_control());
        let reached: HashSet<&str> = rows.filter_map(|row| Some(row.variant.as_ref()?.of.as_str())).collect();
        if reached.is_empty() {
            return Err(Error::new(
                ErrorKind::Data,
                message!(
                    {train.name} ": no distractor can be made, since truespan's rules need questions in English; "
                    (use_a_writer())
                ),
            ));
        }
        let (covered, count) =
            (probed.ids().filter(|id| reached.contains(id)).count(), probed.examples.len());
        if 2 * covered < count {
            let thin = message!("only about " {100 * covered / count} "% of the questions have a distractor");
            events.warn(if train.has_variants() { thin } else { message!((thin) "; " (use_a_writer())) });
        }
        Ok(())
    }

    fn vary(&self, source: &Source<'_>, example: &Example, position: usize) -> Result<Vec<TrainingRow>> {
        let stream = |name: &str| stream(self.seed, &[name, &position.to_string()]);
        let (mut random, mut noise, mut near) = (stream("question"), stream("garbled"), stream("near miss"));
        let mut clean = self.prepared(example, &mut random);
        if clean.variant.is_some() {
            let guide = if clean.is_control() { Guide::Label } else { Guide::Both };
            return Ok(vec![(clean, guide)]);
        }
        if let Some(table) = self
            .recipe
            .near_misses
            .as_ref()
            .filter(|table| !clean.answers.is_empty() && near.random_bool(table.share))
            && let Some(rows) = self.near_miss(source, &clean, table, &mut near)
        {
            return Ok(rows);
        }
        let mut guide = Guide::Both;
        if noise.random_bool(self.recipe.distil.map_or(0.0, |table| table.garbled)) {
            if noise.random() {
                // With its answer in doubt, the question has no safe distractor.
                return Ok(vec![(garble_question(&clean, &mut noise), Guide::Teacher)]);
            }
            (clean, guide) = (garble_passage(&clean, &mut noise), Guide::Teacher);
        }
        // An unanswerable question is mostly left clean: its own passage is the distractor.
        let weight = if clean.answers.is_empty() { UNANSWERABLE_ATTACK_WEIGHT } else { 1.0 };
        let Some(table) = self.recipe.distractors.filter(|table| random.random_bool(weight * table.share))
        else {
            return Ok(vec![(clean, guide)]);
        };
        let removes_answer = random.random_bool(table.twins) && !clean.answers.is_empty();
        let kind = if removes_answer { "unanswerable" } else { "addonesent" };
        let mut rows = source.attack(kind, &source.set.with_examples(vec![clean]), random.random())?.examples;
        // The last row is one without its answer if there is one, else an attacked row, else the clean one.
        Ok(vec![(rows.swap_remove(rows.len() - 1), guide)])
    }

    /// The question, perhaps reworded, on a part of its passage.
    fn prepared(&self, example: &Example, random: &mut Random) -> Example {
        let mut cropped = match self.recipe.data.crop.choose(random) {
            Some(&chars) => crop(example, chars, random),
            None => example.clone(),
        };
        // Stray spaces could tell one file's questions from another's.
        cropped.question = cropped.question.split_whitespace().collect::<Vec<_>>().join(" ");
        let share = self.recipe.data.reworded;
        if share > 0.0 && !cropped.answers.is_empty() && random.random_bool(share) {
            reword_question(&cropped, random)
        } else {
            cropped
        }
    }

    /// The question with a near miss, and perhaps its twin, so that the model must compare and cannot
    /// learn that an echo is false.
    fn near_miss(
        &self,
        source: &Source<'_>,
        clean: &Example,
        table: &NearMissTable,
        random: &mut Random,
    ) -> Option<Vec<TrainingRow>> {
        let mut families = table.families.clone();
        families.shuffle(random);
        let others = source.sampler.answerable();
        let mut found = pair(clean, &families[..1], &source.pool, random);
        for _ in 0..MOST_SOUGHT.min(others.len() / QUESTIONS_FOR_ONE_SOUGHT) {
            if found.is_none() {
                let other = self.prepared(others.choose(random)?, random);
                found =
                    pair(&other, &families[..1], &source.pool, random).filter(|_| other.variant.is_none());
            }
        }
        let Pair { attacked, twins } = found.or_else(|| pair(clean, &families[1..], &source.pool, random))?;
        let ([with, without], chance) = (twins?, random.random::<f64>());
        let twin = match chance {
            _ if chance < table.twins => Some(with),
            _ if chance >= table.twins + table.unanswerable_twins => None,
            // Or else a near miss would be a sign that there is an answer.
            _ if random.random_bool(ANSWER_REMOVED) => {
                without_answer(&attacked).map(|row| Example { variant: None, ..row })
            }
            _ => Some(without),
        };
        Some([(attacked, Guide::Both)].into_iter().chain(twin.map(|twin| (twin, Guide::Label))).collect())
    }
}

impl Source<'_> {
    fn attack(&self, kind: &str, set: &DataSet, seed: u64) -> Result<DataSet> {
        let options =
            AttackOptions { seed, position: Position::Random, variants: 1, ..AttackOptions::default() };
        let context = Context { options, pool: &self.pool, vectors: None, reader: None };
        Ok(truespan_attack::run(truespan_attack::by_name(kind, &[])?, set, &context, &|| ())?.set)
    }
}
