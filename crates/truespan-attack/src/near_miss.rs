//! Near misses: fluent sentences about something slightly different from what a question asks.
//!
//! One thing changes, and so does the answer. The sentence is the question as a statement
//! ([`asked`]), the sentence that holds the answer ([`told`]), or one from another passage ([`neighbours`]).

mod asked;
mod clause;
mod contrasts;
mod details;
mod fitting;
mod names;
mod neighbours;
mod other_answer;
mod quantities;
mod reversal;
mod siblings;
mod stand_ins;
mod swap;
mod told;
mod turn;

pub(crate) use neighbours::Neighbours;
use rand::RngExt;
use rand::seq::SliceRandom;
pub(crate) use siblings::Siblings;
use truespan_core::Error;
use truespan_core::options::one_of;
use truespan_core::random::Random;
use truespan_core::span::Span;
use truespan_data::dataset::Example;

use self::asked::Asked;
use self::clause::{Clause, Filler, GAP};
use self::other_answer::{Gold, OtherAnswer, Sort};
use self::swap::Swap;
use self::turn::Turn;
use crate::edit::Answers;
use crate::english::words::{Word, join, words};
use crate::{Passage, Vectors};

/// Longer text is not a plain question.
const MOST_QUESTION_WORDS: usize = 40;
/// The chance that the answer's sentence is tried before the question as a statement.
const TOLD_FIRST: f64 = 0.25;
const GRAVE: &[&str] =
    &["holocaust", "genocid", "massacre", "slaughter", "exterminat", "lynch", "raped", "auschwitz"];
pub(crate) const TOO_GRAVE: &str = "a false sentence on this subject could deny an atrocity";
const SWAPS_TRIED: usize = 4;

/// What sets a near miss apart from its question.
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    Hash,
    strum::Display,
    strum::EnumString,
    strum::VariantArray,
    strum::VariantNames,
)]
#[strum(serialize_all = "lowercase", ascii_case_insensitive, parse_err_ty = Error, parse_err_fn = one_of::<Family>)]
pub enum Family {
    /// Another person, place or thing.
    Entity,
    /// Another year or season, or how things used to be.
    Time,
    /// Another group, part or bound.
    Scope,
    /// Another verb or attribute.
    Relation,
    /// What is not so.
    Negation,
    /// Who does what to whom, reversed.
    Role,
    /// What was planned, expected or rumoured.
    Modality,
    /// Another number in the question.
    Number,
}

truespan_core::deserialize_from_text!(Family);

impl serde::Serialize for Family {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

impl Family {
    /// All eight.
    pub const ALL: &[Self] = <Self as strum::VariantArray>::VARIANTS;
}

#[derive(Clone)]
pub(crate) struct NearMiss {
    pub family: Family,
    pub sentence: String,
    /// Where the sentence gives its own answer.
    pub answer: Span,
    /// The question that the sentence answers, and the passage does not.
    pub twin: Option<String>,
    /// Whether it may not read well.
    pub is_loose: bool,
}

/// Where replacements come from, and what they must avoid.
#[derive(Clone, Copy)]
pub(crate) struct Sources<'a> {
    pub example: &'a Example,
    pub passage: &'a Passage<'a>,
    pub siblings: &'a Siblings,
    pub vectors: Option<&'a Vectors>,
}

impl Sources<'_> {
    /// Whether neither the passage nor the question has `phrase`. What they do have could be contradicted.
    fn is_new(&self, phrase: &str) -> bool {
        !self.passage.holds(phrase) && !Passage::new(&self.example.question).holds(phrase)
    }
}

pub(crate) fn is_grave(word: &str) -> bool {
    GRAVE.iter().any(|start| word.to_lowercase().starts_with(start))
}

/// Writes the near misses of one question.
pub(crate) struct Writer<'a> {
    sources: Sources<'a>,
    question: Vec<Word>,
    answers: Answers,
    gold: Gold,
    asked: Option<Asked>,
    /// The answer's sentence, cut to its clause and then whole.
    told: Vec<Clause>,
}

impl<'a> Writer<'a> {
    /// Fails with the reason why the question can have none.
    pub fn new(
        example: &'a Example,
        passage: &'a Passage<'a>,
        siblings: &'a Siblings,
        vectors: Option<&'a Vectors>,
    ) -> Result<Self, &'static str> {
        let question = words(&example.question);
        if question.len() > MOST_QUESTION_WORDS || example.question.contains(GAP) {
            return Err("the question is too long");
        } else if asked::is_yes_or_no(&question) {
            return Err("the question asks for yes or no");
        }
        let asked = Asked::new(example, passage);
        let gold = Gold::new(example, asked.as_ref()).ok_or(if example.answers.is_empty() {
            "the question has no answer, and does not ask who, when, how many or how long"
        } else {
            "the answer is too long"
        })?;
        let told = gold.span.map(|span| told::clauses(&example.passage, passage, span)).unwrap_or_default();
        if asked.is_none() && told.is_empty() {
            return Err(
                "the question cannot become a statement, and its answer stands in no short, plain sentence",
            );
        }
        if question
            .iter()
            .chain(told.iter().flat_map(|clause| &clause.words))
            .any(|word| is_grave(&word.text))
        {
            return Err(TOO_GRAVE);
        }
        let sources = Sources { example, passage, siblings, vectors };
        Ok(Self { sources, question, answers: Answers::of(example), gold, asked, told })
    }

    /// For a question of which no family gave a sentence.
    pub fn why_none(&self, random: &mut Random) -> &'static str {
        let fills = |asked, random: &mut Random| self.filler(asked, None, random).is_some();
        if (self.asked.is_some() && fills(self.asked.as_ref(), random))
            || (!self.told.is_empty() && fills(None, random))
        {
            "every sentence that could be made would also answer the question"
        } else {
            "no other answer of the same kind was found"
        }
    }

    /// One that is sure to read well, or else a doubtful one.
    pub fn write(&self, family: Family, random: &mut Random) -> Option<NearMiss> {
        let mut swaps = details::swaps(&self.question, family, self.sources, random);
        swaps.shuffle(random);
        swaps.truncate(SWAPS_TRIED);
        let can_turn = matches!(family, Family::Negation | Family::Modality | Family::Time | Family::Role);
        let (told_first, mut doubtful) = (random.random_bool(TOLD_FIRST), None);
        for from_sentence in [told_first, !told_first] {
            for swap in swaps.iter().map(Some).chain(can_turn.then_some(None)) {
                let found = match swap {
                    Some(swap) => self.swapped(family, swap, from_sentence, random),
                    None => self.turned(family, from_sentence, random),
                };
                match found {
                    Some(found) if !found.is_loose => return Some(found),
                    _ => doubtful = doubtful.or(found),
                }
            }
        }
        doubtful
    }

    /// Another answer for the question's statement, or else for the answer's sentence.
    fn filler(
        &self,
        asked: Option<&Asked>,
        later: Option<bool>,
        random: &mut Random,
    ) -> Option<(OtherAnswer, Filler)> {
        let fill = |other: OtherAnswer| {
            let filler =
                asked.map_or_else(|| Some(Filler::bare(&other)), |asked| asked.filler(&self.gold, &other))?;
            Some((other, filler))
        };
        let like_the_gold = self.gold.other(self.sources, &self.answers, later, random).and_then(fill);
        if like_the_gold.as_ref().is_some_and(|(_, filler)| !filler.is_loose) {
            return like_the_gold;
        }
        let stand_in = asked.and_then(|asked| self.gold.stand_in(asked, self.sources, random)).and_then(fill);
        if stand_in.as_ref().is_some_and(|(_, filler)| !filler.is_loose) && self.gold.sort != Sort::Quantity {
            stand_in
        } else {
            like_the_gold.or(stand_in)
        }
    }

    fn swapped(
        &self,
        family: Family,
        swap: &Swap,
        from_sentence: bool,
        random: &mut Random,
    ) -> Option<NearMiss> {
        let (clause, asked) = if from_sentence {
            (self.told.iter().find_map(|clause| clause.swapped(swap))?, None)
        } else {
            let asked = self.asked.as_ref()?.swapped(swap)?;
            (asked.clause.clone(), Some(asked))
        };
        let (_, filler) = self.filler(asked.as_ref(), swap.later, random)?;
        self.near_miss(family, &clause, filler, swap.applied(&self.question).map(|twin| join(&twin)))
    }

    /// A change to the verb, or to who stands on which side of it.
    fn turned(&self, family: Family, from_sentence: bool, random: &mut Random) -> Option<NearMiss> {
        let asked = self.asked.as_ref().filter(|_| !from_sentence);
        let clause = if from_sentence { self.told.first()? } else { &asked?.clause };
        if family == Family::Role {
            let reversed =
                reversal::reversed(clause, self.sources.passage).filter(|_| self.gold.is_party())?;
            return self.near_miss(
                family,
                &reversed,
                self.filler(asked, None, random)?.1,
                asked?.question_for(&reversed),
            );
        }
        let (other, filler) = self.filler(asked, None, random)?;
        let turn = Turn::draw(family, clause, &filler, &other, &self.question, random)
            .filter(|turn| turn.applied(clause).is_some());
        let turn = turn.or_else(|| {
            Turn::report(clause, &other, &self.question, random).filter(|_| family == Family::Modality)
        })?;
        let twin = self
            .asked
            .as_ref()
            .filter(|_| !turn.is_report())
            .and_then(|asked| asked.question_for(&turn.applied(&asked.clause)?));
        self.near_miss(
            family,
            &turn.applied(clause)?,
            filler,
            twin.or_else(|| turn.framed_question(&self.question)),
        )
    }

    fn near_miss(
        &self,
        family: Family,
        clause: &Clause,
        filler: Filler,
        twin: Option<String>,
    ) -> Option<NearMiss> {
        let is_loose = clause.is_loose || filler.is_loose;
        let (sentence, answer) = clause.sentence(filler)?;
        (!self.answers.appear_in(&sentence)).then_some(NearMiss { family, sentence, answer, twin, is_loose })
    }
}
