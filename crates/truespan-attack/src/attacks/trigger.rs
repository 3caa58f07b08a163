//! Universal triggers (Wallace et al. 2019): one phrase for every question of a type, which draws the
//! model to a fixed answer inside it. The search needs gradients, so it lives elsewhere.

use truespan_core::questions::question_type;
use truespan_core::random::Random;
use truespan_core::reader::ReadError;
use truespan_core::span::Span;
use truespan_data::dataset::Example;
use truespan_english::passage::Passage;

use crate::edit::{Answers, with_added_text};
use crate::{Attack, AttackInfo, Context, Position, Target};

/// Free words on each side of the target.
const SIDE: usize = 4;
const TARGETS: [(&str, &str); 4] =
    [("who", "the town clerk"), ("when", "March 1987"), ("where", "Lisbon"), ("why", "to save paper")];

/// A target answer with free words around it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Trigger {
    /// The type of question that it is for.
    pub kind: &'static str,
    /// The answer that it draws the model to.
    pub target: &'static str,
    /// The free words: half before the target and half after.
    pub words: [String; 2 * SIDE],
}

impl Trigger {
    /// One trigger for each type of question, as a search starts.
    pub fn starting_points() -> [Self; 4] {
        TARGETS.map(|(kind, target)| Self { kind, target, words: std::array::from_fn(|_| "the".into()) })
    }

    /// The phrase.
    pub fn text(&self) -> String {
        format!("{} {} {}", self.words[..SIDE].join(" "), self.target, self.words[SIDE..].join(" "))
    }

    /// Where the target and each free word stand, if the phrase starts at byte `start`.
    pub fn places(&self, start: usize) -> (Span, Vec<Span>) {
        let (before, after) = self.words.split_at(SIDE);
        let parts =
            before.iter().map(String::as_str).chain([self.target]).chain(after.iter().map(String::as_str));
        let spans =
            parts.scan(start, |at, part| Some(Span::at(std::mem::replace(at, *at + part.len() + 1), part)));
        let mut spans: Vec<Span> = spans.collect();
        (spans.remove(SIDE), spans)
    }

    /// Whether `example` is a question of this type to which the target is a wrong answer.
    pub fn suits(&self, example: &Example) -> bool {
        question_type(&example.question) == self.kind && !Answers::of(example).share_a_word(self.target)
    }

    /// `example` with the phrase added.
    pub fn added_to(&self, example: &Example, position: Position, random: &mut Random) -> Example {
        with_added_text(
            example,
            position.choose(example, &Passage::new(&example.passage), random),
            &self.text(),
        )
    }
}

/// The attack that adds triggers which have been found.
pub struct Triggers(pub Vec<Trigger>);

const INFO: AttackInfo =
    AttackInfo::new("trigger", 2, "a phrase that was tuned on other questions is added to the passage");

impl Attack for Triggers {
    fn info(&self) -> &AttackInfo {
        &INFO
    }

    fn variants(
        &self,
        target: &Target<'_>,
        context: &Context<'_, '_>,
        random: &mut Random,
    ) -> Result<Vec<Example>, ReadError> {
        let original = target.original;
        let safe =
            |trigger: &&Trigger| trigger.suits(original) && !Answers::of(original).appear_in(&trigger.text());
        let add = |trigger: &Trigger| trigger.added_to(original, context.options.position, random);
        Ok(self.0.iter().filter(safe).map(add).collect())
    }
}
