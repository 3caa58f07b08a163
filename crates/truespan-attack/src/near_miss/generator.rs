//! Makes the near misses of one question by rules: it changes one detail, and gives another answer.

use rand::RngExt;
use rand::seq::SliceRandom;
use truespan_core::random::Random;
use truespan_data::dataset::Example;
use truespan_english::answer::{OtherAnswer, Sort};
use truespan_english::clause::{Clause, Filler, GAP};
use truespan_english::family::Family;
use truespan_english::passage::Passage;
use truespan_english::quantities::year;
use truespan_english::question_statement::{QuestionStatement, is_yes_or_no};
use truespan_english::swap::Swap;
use truespan_english::verb_rewrite::VerbRewrite;
use truespan_english::words::{Word, join, words};
use truespan_english::{answer_sentence, reversal};

use super::atrocity::{ABOUT_AN_ATROCITY, mentions_atrocity};
use super::details;
use super::other_answer::AnswerReplacer;
use super::sentence::NearMiss;
use super::siblings::{Siblings, gold_answer};
use super::sources::Sources;
use crate::Vectors;
use crate::edit::Answers;
use crate::real_siblings::{RealSiblings, SiblingFact};

/// Longer text is not a plain question.
const MOST_QUESTION_WORDS: usize = 40;
/// The chance that the answer's sentence is tried before the question as a statement.
const ANSWER_SENTENCE_FIRST: f64 = 0.25;
const SWAPS_TRIED: usize = 4;
/// Writes the near misses of one question.
pub(crate) struct NearMissGenerator<'a> {
    sources: Sources<'a>,
    question: Vec<Word>,
    answers: Answers,
    replacer: AnswerReplacer,
    statement: Option<QuestionStatement>,
    /// The answer's sentence, cut to its clause and then whole.
    answer_clauses: Vec<Clause>,
}

impl<'a> NearMissGenerator<'a> {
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
        } else if is_yes_or_no(&question) {
            return Err("the question asks for yes or no");
        }
        let statement = QuestionStatement::new(&example.question, passage);
        let gold = match example.gold_spans().next() {
            Some(_) => gold_answer(example),
            None => statement.as_ref().and_then(QuestionStatement::placeholder_answer),
        };
        let gold = gold.ok_or(if example.answers.is_empty() {
            "the question has no answer, and does not ask who, when, how many or how long"
        } else {
            "the answer is too long"
        })?;
        let answer_clauses =
            gold.span.map(|span| answer_sentence::clauses(passage, span)).unwrap_or_default();
        if statement.is_none() && answer_clauses.is_empty() {
            return Err(
                "the question cannot become a statement, and its answer stands in no short, plain sentence",
            );
        }
        if question
            .iter()
            .chain(answer_clauses.iter().flat_map(|clause| &clause.words))
            .any(|word| mentions_atrocity(&word.text))
        {
            return Err(ABOUT_AN_ATROCITY);
        }
        let sources = Sources { example, passage, siblings, vectors };
        let replacer = AnswerReplacer::new(gold, &example.question);
        Ok(Self { sources, question, answers: Answers::of(example), replacer, statement, answer_clauses })
    }

    /// The reason why no family gave a sentence.
    pub fn why_none(&self, random: &mut Random) -> &'static str {
        let fills = |statement, random: &mut Random| self.filler(statement, None, random).is_some();
        if (self.statement.is_some() && fills(self.statement.as_ref(), random))
            || (!self.answer_clauses.is_empty() && fills(None, random))
        {
            "every sentence that could be made might read badly, or would also answer the question"
        } else {
            "no other answer of the same kind was found"
        }
    }

    /// The question's statement with a real sibling's name and value. It is true, and the documents say it in other words.
    pub fn about_real_sibling(&self, group: &RealSiblings) -> Option<NearMiss> {
        let (old, statement) = (group.own.name.as_ref()?, self.statement.as_ref()?);
        let about = |fact: &SiblingFact| {
            let swap = Swap::of(old, fact.name.as_ref()?);
            let (swapped, other) =
                (statement.swapped(&swap)?, OtherAnswer::new(words(&fact.value), true, false));
            let is_a_year = words(old).iter().any(|word| year(word).is_some());
            let (family, filler) = (
                if is_a_year { Family::Time } else { Family::Entity },
                swapped.filler(&self.replacer.gold, &other)?,
            );
            self.near_miss(
                family,
                &swapped.clause,
                filler,
                swap.applied(&self.question).map(|twin| join(&twin)),
            )
        };
        let is_whole_answer = self.sources.example.golds().any(|gold| gold.trim() == group.own.value);
        let differing = group.others.iter().filter(|fact| is_whole_answer && fact.key != group.own.key);
        differing.filter_map(about).find(|found| !found.may_be_ungrammatical)
    }

    /// A near miss of this family. One that may be ungrammatical is given only if no other is found.
    pub fn write(&self, family: Family, random: &mut Random) -> Option<NearMiss> {
        let mut swaps = details::swaps(&self.question, family, self.sources, random);
        swaps.shuffle(random);
        swaps.truncate(SWAPS_TRIED);
        let can_rewrite = matches!(family, Family::Negation | Family::Modality | Family::Time | Family::Role);
        let (sentence_first, mut doubtful) = (random.random_bool(ANSWER_SENTENCE_FIRST), None);
        for from_sentence in [sentence_first, !sentence_first] {
            for swap in swaps.iter().map(Some).chain(can_rewrite.then_some(None)) {
                let found = match swap {
                    Some(swap) => self.swapped(family, swap, from_sentence, random),
                    None => self.rewritten(family, from_sentence, random),
                };
                match found {
                    Some(found) if !found.may_be_ungrammatical => return Some(found),
                    _ => doubtful = doubtful.or(found),
                }
            }
        }
        doubtful
    }

    /// Another answer for the question's statement, or else for the answer's sentence.
    fn filler(
        &self,
        statement: Option<&QuestionStatement>,
        later: Option<bool>,
        random: &mut Random,
    ) -> Option<(OtherAnswer, Filler)> {
        let fill = |other: OtherAnswer| {
            let filler = statement.map_or_else(
                || Some(Filler::bare(&other)),
                |statement| statement.filler(&self.replacer.gold, &other),
            )?;
            Some((other, filler))
        };
        let like_the_gold = self.replacer.other(self.sources, &self.answers, later, random).and_then(fill);
        if like_the_gold.as_ref().is_some_and(|(_, filler)| !filler.may_be_ungrammatical) {
            return like_the_gold;
        }
        let stand_in = statement
            .and_then(|statement| self.replacer.stand_in(statement, self.sources, random))
            .and_then(fill);
        if stand_in.as_ref().is_some_and(|(_, filler)| !filler.may_be_ungrammatical)
            && self.replacer.gold.sort != Sort::Quantity
        {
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
        let (clause, statement) = if from_sentence {
            (self.answer_clauses.iter().find_map(|clause| clause.swapped(swap))?, None)
        } else {
            let statement = self.statement.as_ref()?.swapped(swap)?;
            (statement.clause.clone(), Some(statement))
        };
        let (_, filler) = self.filler(statement.as_ref(), swap.later, random)?;
        self.near_miss(family, &clause, filler, swap.applied(&self.question).map(|twin| join(&twin)))
    }

    /// A change to the verb, or to who stands on which side of it.
    fn rewritten(&self, family: Family, from_sentence: bool, random: &mut Random) -> Option<NearMiss> {
        let statement = self.statement.as_ref().filter(|_| !from_sentence);
        let clause = if from_sentence { self.answer_clauses.first()? } else { &statement?.clause };
        if family == Family::Role {
            let reversed =
                reversal::reversed(clause, self.sources.passage).filter(|_| self.replacer.gold.is_party())?;
            return self.near_miss(
                family,
                &reversed,
                self.filler(statement, None, random)?.1,
                statement?.question_for(&reversed),
            );
        }
        let (other, filler) = self.filler(statement, None, random)?;
        let rewrite = VerbRewrite::draw(family, clause, &filler, &other, &self.question, random)
            .filter(|rewrite| rewrite.applied(clause).is_some());
        let rewrite = rewrite.or_else(|| {
            VerbRewrite::report(clause, &other, &self.question, random).filter(|_| family == Family::Modality)
        })?;
        let twin = self
            .statement
            .as_ref()
            .filter(|_| !rewrite.is_report())
            .and_then(|statement| statement.question_for(&rewrite.applied(&statement.clause)?));
        self.near_miss(
            family,
            &rewrite.applied(clause)?,
            filler,
            twin.or_else(|| rewrite.framed_question(&self.question)),
        )
    }

    fn near_miss(
        &self,
        family: Family,
        clause: &Clause,
        filler: Filler,
        twin: Option<String>,
    ) -> Option<NearMiss> {
        let may_be_ungrammatical = clause.may_be_ungrammatical || filler.may_be_ungrammatical;
        let (sentence, answer) = clause.sentence(filler)?;
        (!self.answers.appear_in(&sentence)).then_some(NearMiss {
            family,
            sentence,
            answer,
            twin,
            may_be_ungrammatical,
        })
    }
}
