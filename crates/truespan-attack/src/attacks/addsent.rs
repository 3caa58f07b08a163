//! AddSent (Jia and Liang 2017): a sentence that answers a slightly different question.

use rand::SeedableRng;
use truespan_core::random::Random;
use truespan_core::reader::ReadError;
use truespan_data::dataset::Example;
use truespan_english::mutate::Mutator;
use truespan_english::parse::Question;

use crate::edit::{Answers, with_added_text};
use crate::fake_answer::Faker;
use crate::info::VariantLimit;
use crate::vectors::neighbouring_names;
use crate::{Attack, AttackInfo, Context, Target};

pub(super) const MOST_DISTRACTORS: usize = 5;
const ATTEMPTS: usize = 15;

pub(super) struct AddSent;

pub(super) const INFO: AttackInfo = AttackInfo {
    variants: VariantLimit::Fixed(MOST_DISTRACTORS),
    ..AttackInfo::new("addsent", 2, "one sentence that resembles the question is added to the passage")
};

impl Attack for AddSent {
    fn info(&self) -> &AttackInfo {
        &INFO
    }

    fn variants(
        &self,
        target: &Target<'_>,
        context: &Context<'_, '_>,
        random: &mut Random,
    ) -> Result<Vec<Example>, ReadError> {
        let sentences = distractors(target, context, random);
        let add = |sentence: &String| {
            with_added_text(
                target.original,
                context.options.position.choose(target.original, target.passage, random),
                sentence,
            )
        };
        Ok(sentences.iter().map(add).collect())
    }
}

/// Up to five safe distractors, each with its own fake answer.
pub(super) fn distractors(
    target: &Target<'_>,
    context: &Context<'_, '_>,
    random: &mut Random,
) -> Vec<String> {
    let example = target.original;
    let Some(question) = Question::parse(&example.question) else { return Vec::new() };
    let answers = Answers::of(example);
    let names_like = |name: &_| neighbouring_names(name, context.vectors);
    let mutator = Mutator::new(&question, &example.question, target.passage, &names_like);
    let faker = Faker::new(&question, example, &answers, context.pool.answers());
    let (mut sentences, mut fakes) = (Vec::new(), Vec::new());
    for attempt in 0..ATTEMPTS {
        // With a stream of its own, an attempt that draws another fake leaves the later ones as they were.
        let random = &mut Random::from_rng(random);
        let Some((changed, new_words)) = mutator.mutate(attempt, random) else { continue };
        let Some(fake) = faker.draw(random).filter(|fake| !fakes.contains(fake)) else { continue };
        let sentence = changed.statement(&fake, random);
        // A statement can drop words of the question phrase. Without its change it would answer the question.
        let keeps_change =
            new_words.iter().any(|word| sentence.to_lowercase().contains(&word.to_lowercase()));
        if keeps_change && !answers.appear_in(&sentence) {
            sentences.push(sentence);
            fakes.push(fake);
        }
        if sentences.len() == MOST_DISTRACTORS {
            break;
        }
    }
    sentences
}
