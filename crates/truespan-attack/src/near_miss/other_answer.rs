//! The answer that a near miss gives: another thing of the right answer's kind.

use rand::RngExt;
use rand::seq::{IndexedRandom, SliceRandom};
use truespan_core::random::Random;
use truespan_english::answer::{GoldAnswer, OtherAnswer, Sort};
use truespan_english::family::Family;
use truespan_english::lexicon::{SwapKind, lexicon};
use truespan_english::names;
use truespan_english::parse::Role;
use truespan_english::quantities::{is_quantity, year};
use truespan_english::question_statement::QuestionStatement;
use truespan_english::swap::Swap;
use truespan_english::words::{DETERMINERS, PREPOSITIONS, Word, join, stem, words};

use super::details::contrasted;
use super::other_quantity::{other_quantities, other_year};
use super::siblings::{MOST_SIBLING_WORDS, answer_frame};
use super::sources::Sources;
use super::{other_name, stand_ins};
use crate::edit::Answers;

const ATTEMPTS: usize = 3;

/// Finds other answers for one question.
pub(super) struct AnswerReplacer {
    pub gold: GoldAnswer,
    /// The key under which the data's answers of the same kind are filed.
    frame: Option<String>,
}

impl AnswerReplacer {
    pub fn new(gold: GoldAnswer, question: &str) -> Self {
        // A placeholder is no answer of the data's, so it has no siblings there.
        let frame = gold.span.and_then(|_| answer_frame(&gold, question));
        Self { gold, frame }
    }

    /// An answer that can take the right one's place in its own sentence, such as "1861" for "1874".
    pub fn other(
        &self,
        sources: Sources<'_>,
        answers: &Answers,
        later: Option<bool>,
        random: &mut Random,
    ) -> Option<OtherAnswer> {
        let is_fair = |other: &OtherAnswer| {
            let text = join(&other.words);
            !answers.appear_in(&text)
                && sources.is_new(&text)
                && text.to_lowercase() != join(&self.gold.words).to_lowercase()
        };
        for _ in 0..ATTEMPTS {
            let found = match self.gold.sort {
                Sort::Quantity => {
                    let is_involved = self.gold.words.len() > 6
                        || self.gold.words.iter().any(|word| word.before.contains('('));
                    Some(OtherAnswer::new(
                        other_quantities(&self.gold.words, later, sources, random),
                        true,
                        is_involved,
                    ))
                }
                Sort::Name => self.other_name(sources, random),
                Sort::Noun | Sort::Adjective => self.other_thing(sources, random),
                Sort::Other => None,
            };
            if let found @ Some(_) = found.filter(is_fair) {
                return found;
            }
        }
        (0..ATTEMPTS).find_map(|_| {
            self.reworded(sources, random).map(|words| OtherAnswer::new(words, false, true)).filter(is_fair)
        })
    }

    /// A built-in answer that fits the gap of `statement`, whatever the right answer is like: "Lisbon" for
    /// "where".
    pub fn stand_in(
        &self,
        statement: &QuestionStatement,
        sources: Sources<'_>,
        random: &mut Random,
    ) -> Option<OtherAnswer> {
        let (question, asks) = (&statement.question, statement.question.asks());
        let draw = |kind: &str, random: &mut Random| stand_ins::draw(kind, sources, random).map(String::from);
        let noun = self
            .gold
            .head()
            .map(|at| &self.gold.words[at])
            .filter(|_| self.gold.sort == Sort::Noun && self.gold.words.len() <= MOST_SIBLING_WORDS);
        let (text, may_be_ungrammatical) = match &*asks {
            "why" | "how" => (draw(&asks, random)?, true),
            "where" => (draw("place", random)?, self.gold.sort != Sort::Name),
            "who" | "whom" => (stand_ins::person(sources, random)?, !self.gold.is_party()),
            _ if question.role == Role::Adjunct => {
                let year =
                    words(&sources.example.passage[..sources.example.passage.floor_char_boundary(2000)])
                        .iter()
                        .find_map(year)?;
                (
                    other_year(year, None, sources, random).to_string(),
                    asks != "when" && !question.phrase.last()?.is("year"),
                )
            }
            _ if self.gold.sort == Sort::Name && self.gold.words.len() <= MOST_SIBLING_WORDS => {
                (draw("name", random)?, true)
            }
            _ if statement.clause.words.iter().any(|word| word.among(&["are", "were"])) => return None,
            _ => (draw(&noun?.entry().category.to_string(), random)?, true),
        };
        Some(OtherAnswer {
            words: words(&text),
            is_distinct: !may_be_ungrammatical,
            may_be_ungrammatical,
            is_stand_in: true,
        })
    }

    fn other_name(&self, sources: Sources<'_>, random: &mut Random) -> Option<OtherAnswer> {
        let is_one_name = self.gold.words.iter().all(Word::is_capitalised)
            && self.gold.words.iter().all(|word| !word.ends_phrase() && !word.is_possessive());
        let is_known = is_one_name && (self.gold.words.len() == 1 || names::is_person(&self.gold.words));
        let sibling = self.sibling(sources, random).map(|words| OtherAnswer::new(words, true, false));
        let renamed = self.renamed(sources, random).map(|(words, may_be_ungrammatical)| {
            OtherAnswer::new(
                words,
                true,
                may_be_ungrammatical || !is_one_name || (!is_known && self.gold.words.len() > 2),
            )
        });
        if is_known && renamed.as_ref().is_some_and(|other| !other.may_be_ungrammatical) && random.random() {
            renamed
        } else {
            sibling.or(renamed)
        }
    }

    /// The right answer with its names changed, and whether any may not suit it.
    fn renamed(&self, sources: Sources<'_>, random: &mut Random) -> Option<(Vec<Word>, bool)> {
        // The words around it tell what sort of name it is.
        let before = words(self.gold.article.or(self.gold.preposition.as_deref()).unwrap_or("of"));
        let text = [
            &before[..],
            &self.gold.words,
            &words(
                self.gold
                    .next_word
                    .as_deref()
                    .filter(|next| next.starts_with(char::is_lowercase))
                    .unwrap_or(""),
            ),
        ]
        .concat();
        let runs = names::runs(&text, true).into_iter().filter(|run| run.start >= before.len());
        let swaps: Vec<Swap> =
            runs.filter_map(|run| other_name::renamed(&text, run, sources, random)).collect();
        let may_be_ungrammatical = swaps.iter().any(|swap| swap.may_be_ungrammatical);
        let pairs = swaps.into_iter().flat_map(|swap| swap.pairs).collect();
        Some((Swap { pairs, ..Swap::default() }.applied(&self.gold.words)?, may_be_ungrammatical))
    }

    fn other_thing(&self, sources: Sources<'_>, random: &mut Random) -> Option<OtherAnswer> {
        let head = self.gold.head()?;
        let alone = [&words("the")[..], &self.gold.words[head..=head]].concat();
        let families = [Family::Entity, Family::Scope, Family::Relation, Family::Time];
        let contrast = families.into_iter().find_map(|family| contrasted(&alone, 1, family, sources, random));
        let lone =
            |swap: Swap| {
                let owner =
                    self.gold.words.iter().take(head.min(1)).filter(|word| word.among(DETERMINERS)).cloned();
                Some(
                    owner
                        .chain(swap.applied(&[Word {
                            text: self.gold.words[head].text.clone(),
                            ..Word::default()
                        }])?)
                        .collect(),
                )
            };
        let is_simple = self.gold.words.len() <= 2 && !self.gold.is_modifier();
        if let Some(words) = self.sibling(sources, random) {
            return Some(OtherAnswer::new(words, true, false));
        } else if let Some(words) = contrast.and_then(lone) {
            return Some(OtherAnswer::new(words, true, !is_simple));
        }
        let mut sisters = lexicon().swaps(&self.gold.words[head].text, SwapKind::Sister);
        sisters.retain(|sister| sources.is_new(sister));
        let words = lone(Swap::of(&self.gold.words[head].text, *sisters.choose(random)?))?;
        Some(OtherAnswer::new(words, false, !is_simple))
    }

    /// Another answer that the data has to a question about the same sort of thing.
    fn sibling(&self, sources: Sources<'_>, random: &mut Random) -> Option<Vec<Word>> {
        let own: Vec<String> = self.gold.words.iter().map(|word| stem(&word.text)).collect();
        let fits = |new: &str| sources.is_new(new) && !new.split(' ').any(|word| own.contains(&stem(word)));
        let new = sources.siblings.draw(self.frame.as_ref()?, &sources.example.title, &fits, random)?;
        (!self.gold.words[0].among(DETERMINERS) && !self.gold.words[0].among(PREPOSITIONS))
            .then(|| words(new))
    }

    /// The answer with a word or two changed, for one that is no plain name or thing.
    fn reworded(&self, sources: Sources<'_>, random: &mut Random) -> Option<Vec<Word>> {
        if self.gold.words.iter().any(is_quantity) {
            return Some(other_quantities(&self.gold.words, None, sources, random));
        } else if let Some((renamed, _)) = self.renamed(sources, random) {
            return Some(renamed);
        }
        let text = [&words(self.gold.preposition.as_deref().unwrap_or("it"))[..], &self.gold.words].concat();
        let mut places: Vec<usize> = (text.len() - self.gold.words.len()..text.len()).collect();
        places.shuffle(random);
        let families = [Family::Entity, Family::Scope, Family::Relation, Family::Time, Family::Number];
        let swap = places.iter().find_map(|&at| {
            families.into_iter().find_map(|family| contrasted(&text, at, family, sources, random))
        });
        let sister = |&at: &usize| {
            let new = *lexicon()
                .swaps(&text[at].text, SwapKind::Sister)
                .choose(random)
                .filter(|_| text[at].is_noun())?;
            Some(Swap::of(&text[at].text, new))
        };
        swap.or_else(|| places.iter().find_map(sister))?.applied(&self.gold.words)
    }
}
