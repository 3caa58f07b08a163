//! Adds a fluent sentence about something slightly different.
//!
//! Each sentence comes with two controls, which ask the question that it does answer. A model that merely
//! distrusts whatever resembles the question fails those.

use std::collections::HashSet;

use rand::seq::{IndexedRandom, SliceRandom};
use rand::{RngExt, SeedableRng};
use truespan_core::random::{Random, stream};
use truespan_core::reader::ReadError;
use truespan_core::span::Span;
use truespan_data::dataset::{ADDED_ANSWER, Example, Gold, GoldOffset, Variant};
use truespan_english::family::Family;
use truespan_english::passage::Passage;
use truespan_judge::metrics::normalize;

use crate::edit::with_added_text;
use crate::info::VariantLimit;
use crate::near_miss::{NearMiss, NearMissGenerator};
use crate::{Attack, AttackInfo, AttackOptions, Context, Position, ReplacementPool, Target};

/// The families in which a question often has more than one near miss.
const REPEATED: &[Family] = &[Family::Entity, Family::Number, Family::Time, Family::Modality, Family::Entity];
/// A sentence that opens with one of these speaks of the one before it, so nothing may come between them.
const BACK_REFERENCES: &[&str] =
    &["He", "She", "It", "They", "This", "These", "That", "Those", "His", "Her", "Its", "Their"];
const PLACES_TRIED: usize = 8;

pub(super) struct NearMisses;

/// A near miss in its passage, and the question that it answers.
pub struct Pair {
    /// The question, with the sentence in its passage.
    pub attacked: Example,
    /// The twin question with the sentence, which answers it, and without, where it has no answer.
    pub twins: Option<[Example; 2]>,
}

const INFO: AttackInfo = AttackInfo {
    can_be_written: true,
    usual_position: Position::Random,
    variants: VariantLimit::FromOptions,
    ..AttackInfo::new(
        "nearmiss",
        3,
        "one sentence about something slightly different is added to the passage",
    )
};

impl Attack for NearMisses {
    fn info(&self) -> &AttackInfo {
        &INFO
    }

    fn variants(
        &self,
        target: &Target<'_>,
        context: &Context<'_, '_>,
        random: &mut Random,
    ) -> Result<Vec<Example>, ReadError> {
        let (example, passage) = (target.original, target.passage);
        let mut found: Vec<NearMiss> = Vec::new();
        if let Ok(generator) =
            NearMissGenerator::new(example, passage, context.pool.siblings(), context.vectors)
        {
            found.extend(
                context.pool.real_siblings(example).and_then(|group| generator.about_real_sibling(group)),
            );
            let mut families = Family::ALL.to_vec();
            families.shuffle(random);
            // Each family comes once before any comes again.
            for &family in families.iter().chain(REPEATED) {
                // With a stream of its own, a family that draws another name leaves the others as they were.
                let near_miss = generator.write(family, &mut Random::from_rng(random));
                // A sentence that reads badly would fail a good system unfairly.
                let is_new = |new: &NearMiss| {
                    !new.may_be_ungrammatical && found.iter().all(|own| own.twin != new.twin)
                };
                found.extend(near_miss.filter(is_new));
            }
        }
        found.extend(context.pool.neighbours().near_miss(example, passage));
        found.truncate(context.options.variants);
        Ok(rows(found, target, self.info().position(&context.options), random))
    }

    /// Drops a near miss whose twin the data itself asks and answers on this passage. If the data says that
    /// the maximum order is 90, then "The maximum order is 9" contradicts the passage.
    fn thin(&self, rows: &mut [Vec<Example>], originals: &[&Example], _: &AttackOptions) {
        let key = |passage: &str, question: &str| (passage.as_ptr(), normalize(question));
        let answered = originals.iter().filter(|row| !row.answers.is_empty());
        let answered: HashSet<_> = answered.map(|row| key(&row.passage, &row.question)).collect();
        for (rows, original) in rows.iter_mut().zip(originals) {
            let is_fair = |near_miss: &&[Example]| {
                near_miss
                    .get(1)
                    .is_none_or(|twin| !answered.contains(&key(&original.passage, &twin.question)))
            };
            *rows = rows.chunk_by(|_, next| next.is_control()).filter(is_fair).flatten().cloned().collect();
        }
    }

    fn why_unreached(&self, target: &Target<'_>, context: &Context<'_, '_>) -> Option<&'static str> {
        let generator =
            NearMissGenerator::new(target.original, target.passage, context.pool.siblings(), context.vectors);
        Some(generator.map_or_else(
            |reason| reason,
            |generator| generator.why_none(&mut stream(context.options.seed, &[])),
        ))
    }
}

/// One near miss of `example` at a random place, from the first of `families` that gives one with a twin.
pub fn pair(
    example: &Example,
    families: &[Family],
    pool: &ReplacementPool<'_>,
    random: &mut Random,
) -> Option<Pair> {
    let passage = Passage::new(&example.passage);
    let generator = NearMissGenerator::new(example, &passage, pool.siblings(), None).ok()?;
    let near_miss = families
        .iter()
        .find_map(|&family| generator.write(family, random).filter(|found| found.twin.is_some()))?;
    Some(placed(near_miss, example, &passage, Position::Random, random))
}

/// Each near miss in the passage, and then its twins.
pub(super) fn rows(
    found: Vec<NearMiss>,
    target: &Target<'_>,
    position: Position,
    random: &mut Random,
) -> Vec<Example> {
    let (mut rows, seed) = (Vec::new(), random.random());
    for near_miss in found {
        // A sentence keeps its place whichever others the question has.
        let random = &mut stream(seed, &[&near_miss.sentence]);
        let Pair { attacked, twins } = placed(near_miss, target.original, target.passage, position, random);
        rows.push(attacked);
        rows.extend(twins.into_iter().flatten());
    }
    rows
}

fn placed(
    near_miss: NearMiss,
    example: &Example,
    passage: &Passage<'_>,
    position: Position,
    random: &mut Random,
) -> Pair {
    let refers_back = |at: usize| {
        let opening = example.passage[at..].split(|c: char| !c.is_alphabetic()).next().unwrap_or("");
        position == Position::Random && at > 0 && BACK_REFERENCES.contains(&opening)
    };
    let places: Vec<usize> = (0..PLACES_TRIED)
        .map(|_| position.choose(example, passage, random))
        .filter(|&at| !refers_back(at))
        .collect();
    let at = places.choose(random).copied().unwrap_or(example.passage.len());
    let mut attacked = with_added_text(example, at, &near_miss.sentence);
    attacked.extra = example.extra.with("family", &near_miss.family.to_string());
    let twins = near_miss.twin.map(|question| {
        let span = near_miss.answer.shifted(attacked.added().unwrap_or_default().start);
        let answer = Gold { text: span.of(&attacked.passage).into(), offset: GoldOffset::At(span) };
        let control = |added: Option<Span>| {
            Some(Box::new(Variant { added, control_of: Some(String::new()), ..Variant::default() }))
        };
        let with = Example {
            question,
            answers: vec![answer],
            variant: control(attacked.added()),
            place_is_guessed: false,
            ..attacked.clone()
        };
        let without = Example {
            passage: example.passage.clone(),
            answers: Vec::new(),
            variant: control(None),
            ..with.clone()
        };
        [with, without]
    });
    attacked.extra = attacked.extra.with(ADDED_ANSWER, near_miss.answer.of(&near_miss.sentence));
    Pair { attacked, twins }
}
