//! The questions that a run sees, in order: clean, unanswerable and freshly attacked.
//!
//! Each follows from the seed and its position alone, so one number says where a run stands.

use std::ops::Range;

use rand::RngExt;
use rand::seq::{IndexedRandom, SliceRandom};
use rayon::prelude::*;
use truespan_attack::{AnswerPool, AttackOptions, Context, Position, garble_passage, garble_question};
use truespan_core::random::stream;
use truespan_data::dataset::{DataSet, Example};

use crate::crop::crop;
use crate::recipe::{DistractorTable, Recipe};
use truespan_core::Events;
use truespan_core::{Error, ErrorKind, Result, message};

/// An unanswerable question comes at most this many times as often as another.
const MOST_OVERSAMPLING: f64 = 5.0;
const UNANSWERABLE_ATTACK_WEIGHT: f64 = 0.25;
/// Training questions on which the distractors are tried first.
const PROBED_QUESTIONS: usize = 200;

pub(super) struct Mix<'a> {
    set: &'a DataSet,
    /// The answerable questions, and the unanswerable ones.
    decks: [Deck<'a>; 2],
    unanswerable: f64,
    crop: &'a [usize],
    garbled: f64,
    distractors: Option<(DistractorTable, AnswerPool)>,
    seed: u64,
}

/// Questions that are shuffled afresh each time that all have been dealt.
struct Deck<'a> {
    cards: Vec<&'a Example>,
    round: Option<(usize, Vec<&'a Example>)>,
}

impl<'a> Deck<'a> {
    fn deal(&mut self, position: usize, seed: u64) -> &'a Example {
        let (round, at) = (position / self.cards.len(), position % self.cards.len());
        self.round.take_if(|(dealt, _)| *dealt != round);
        let (_, order) = self.round.get_or_insert_with(|| {
            let mut order = self.cards.clone();
            order.shuffle(&mut stream(seed, &["epoch", &round.to_string()]));
            (round, order)
        });
        order[at]
    }
}

impl<'a> Mix<'a> {
    /// `set` has at least one question.
    pub fn new(set: &'a DataSet, recipe: &'a Recipe, seed: u64) -> Self {
        let (without, with): (Vec<_>, Vec<_>) =
            set.examples.iter().partition(|example| example.answers.is_empty());
        let natural = without.len() as f64 / set.examples.len() as f64;
        let most = MOST_OVERSAMPLING * natural / (1.0 + (MOST_OVERSAMPLING - 1.0) * natural);
        let asked = recipe.data.unanswerable.filter(|_| !with.is_empty());
        Self {
            set,
            unanswerable: asked.map_or(natural, |share| share.min(most)),
            decks: [with, without].map(|cards| Deck { cards, round: None }),
            crop: &recipe.data.crop,
            garbled: recipe.distil.map_or(0.0, |table| table.garbled),
            distractors: recipe.distractors.map(|table| (table, AnswerPool::new(set))),
            seed,
        }
    }

    pub fn questions(&mut self, positions: Range<usize>) -> Result<Vec<Example>> {
        let dealt = |position: usize| {
            let [before, after] =
                [position, position + 1].map(|count| (count as f64 * self.unanswerable) as usize);
            let (deck, at) = if after > before { (1, before) } else { (0, position - before) };
            (position, self.decks[deck].deal(at, self.seed))
        };
        let dealt: Vec<_> = positions.map(dealt).collect();
        dealt.into_par_iter().map(|(position, example)| self.vary(example, position)).collect()
    }

    /// `set` with one distractor for each question, if the run trains on distractors.
    pub fn attacked(&self, set: DataSet) -> Result<DataSet> {
        match &self.distractors {
            Some((_, pool)) => attack("addonesent", &set, pool, self.seed),
            None => Ok(set),
        }
    }

    /// Training on distractors that cannot be made would pass for hardening.
    pub fn probe(&self, events: &Events) -> Result<()> {
        let train = self.set;
        let originals = train.examples.iter().filter(|example| example.variant.is_none());
        let probed: Vec<_> =
            originals.step_by(train.examples.len().div_ceil(PROBED_QUESTIONS)).cloned().collect();
        let count = probed.len();
        match self.attacked(train.with_examples(probed))?.examples.len() - count {
            _ if self.distractors.as_ref().is_none_or(|(table, _)| table.share == 0.0) => Ok(()),
            0 => Err(Error::new(
                ErrorKind::Data,
                message!(
                    {train.name} ": no distractor can be made, since they need whole questions in English; "
                    "use ESC in their place (harden's " [method] " esc, or a recipe's [esc])"
                ),
            )),
            covered => {
                if 2 * covered < count {
                    events.warn(format!(
                        "distractors can be made for only about {}% of the questions",
                        100 * covered / count
                    ));
                }
                Ok(())
            }
        }
    }

    fn vary(&self, example: &Example, position: usize) -> Result<Example> {
        let mut random = stream(self.seed, &["question", &position.to_string()]);
        let mut clean = match self.crop.choose(&mut random) {
            Some(&chars) => crop(example, chars, &mut random),
            None => example.clone(),
        };
        let mut noise = stream(self.seed, &["garbled", &position.to_string()]);
        if clean.variant.is_none() && noise.random_bool(self.garbled) {
            if noise.random() {
                // With its answer in doubt, the question has no safe distractor.
                return Ok(garble_question(&clean, &mut noise));
            }
            clean = garble_passage(&clean, &mut noise);
        }
        // An unanswerable question is mostly left clean: its own passage is the distractor.
        let weight = if clean.answers.is_empty() { UNANSWERABLE_ATTACK_WEIGHT } else { 1.0 };
        let attacks = self
            .distractors
            .as_ref()
            .filter(|(table, _)| clean.variant.is_none() && random.random_bool(weight * table.share));
        let Some((table, pool)) = attacks else { return Ok(clean) };
        let twin = random.random_bool(table.twins) && !clean.answers.is_empty();
        let kind = if twin { "unanswerable" } else { "addonesent" };
        let mut rows = attack(kind, &self.set.with_examples(vec![clean]), pool, random.random())?.examples;
        // The last row is a twin if there is one, else an attacked row, else the clean one.
        Ok(rows.swap_remove(rows.len() - 1))
    }
}

fn attack(kind: &str, set: &DataSet, pool: &AnswerPool, seed: u64) -> Result<DataSet> {
    let options = AttackOptions { seed, position: Position::Random, ..AttackOptions::default() };
    let context = Context { options, pool, vectors: None, reader: None };
    Ok(truespan_attack::run(truespan_attack::by_name(kind, &[])?, set, &context, &|| ())?.set)
}
