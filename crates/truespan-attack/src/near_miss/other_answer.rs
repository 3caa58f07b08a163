//! The answer that a near miss gives: another thing of the right answer's kind.

use rand::RngExt;
use rand::seq::{IndexedRandom, SliceRandom};
use truespan_core::random::Random;
use truespan_core::span::Span;
use truespan_data::dataset::Example;

use super::asked::Asked;
use super::details::{PARTIES, contrasted};
use super::quantities::{is_quantity, other_quantities, other_year, year};
use super::swap::Swap;
use super::{Family, Sources, names, stand_ins};
use crate::edit::Answers;
use crate::english::fake::{Shape, shape};
use crate::english::lexicon::{Form, Swap as Listed, lexicon};
use crate::english::mutate::FRAMING;
use crate::english::parse::{Question, Role};
use crate::english::statement::KIND_NOUNS;
use crate::english::words::{
    CLAUSE_OPENERS, DETERMINERS, PREPOSITIONS, Word, is_function_word, join, stem, words,
};

const MOST_WORDS: usize = 60;
const MOST_SIBLING_WORDS: usize = 3;
const ATTEMPTS: usize = 3;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Sort {
    Quantity,
    Name,
    Noun,
    Adjective,
    /// A clause, or anything else that fits only its own sentence.
    Other,
}

/// The right answer, and how it stands in its passage.
pub(super) struct Gold {
    /// Without any article.
    words: Vec<Word>,
    /// Their place. An unanswerable question has none, and its words are only a model.
    pub span: Option<Span>,
    pub sort: Sort,
    pub article: Option<&'static str>,
    /// The words on either side.
    pub preposition: Option<String>,
    pub next_word: Option<String>,
    /// What its siblings among the data's answers share.
    frame: Option<String>,
}

pub(super) struct OtherAnswer {
    pub words: Vec<Word>,
    /// Whether it is surely not the right answer in other words, so that it can be denied.
    pub is_distinct: bool,
    /// Whether it may not suit the sentence.
    pub is_loose: bool,
    /// Whether it is made for the question's statement, with its own article, and cannot take the right answer's place.
    pub is_stand_in: bool,
}

impl OtherAnswer {
    fn new(words: Vec<Word>, is_distinct: bool, is_loose: bool) -> Self {
        Self { words, is_distinct, is_loose, is_stand_in: false }
    }
}

impl Gold {
    pub fn new(example: &Example, asked: Option<&Asked>) -> Option<Self> {
        let Some(mut span) = example.gold_spans().min_by_key(|span| span.end - span.start) else {
            return Self::model(asked?);
        };
        let passage = &*example.passage;
        span = Span::at(span.start, span.of(passage).trim_end_matches(['.', ',', ';', ':', '!', ' ']))
            .trimmed(passage);
        let article = ["the ", "a ", "an "].into_iter().find(|article| {
            span.of(passage).get(..article.len()).is_some_and(|opening| opening.eq_ignore_ascii_case(article))
        });
        span.start += article.map_or(0, str::len);
        let mut own = words(span.of(passage));
        if own.is_empty() || own.len() > MOST_WORDS {
            return None;
        }
        let before = words(&passage[passage.ceil_char_boundary(span.start.saturating_sub(40))..span.start]);
        let after = &passage[span.end..passage.floor_char_boundary(span.end + 40)];
        let opens = before.last().is_none_or(|last| last.after.contains('.'));
        let lower = own[0].text.to_lowercase();
        if opens
            && own.get(1).is_none_or(|next| !next.is_capitalised())
            && (lexicon().knows(&lower) || is_function_word(&lower))
            && lexicon().swaps(&lower, Listed::Name).is_empty()
        {
            own[0].text = lower;
        }
        let mut before = before
            .iter()
            .rev()
            .take_while(|word| word.after.is_empty())
            .map(|word| word.text.to_lowercase())
            .peekable();
        let article = before
            .next_if(|word| DETERMINERS.contains(&&**word))
            .map(|word| if word == "a" || word == "an" { "a" } else { "the" });
        let next_word =
            after.starts_with(' ').then(|| words(after).into_iter().next().map(|word| word.text)).flatten();
        let mut gold = Self {
            sort: sort(&own),
            words: own,
            span: Some(span),
            article,
            preposition: before.next(),
            next_word,
            frame: None,
        };
        if matches!(gold.sort, Sort::Noun | Sort::Adjective | Sort::Name) {
            gold.frame = gold.frame(&example.question);
        }
        Some(gold)
    }

    /// For a question with no answer: one of the form that it asks for.
    fn model(asked: &Asked) -> Option<Self> {
        let is_past = asked
            .clause
            .words
            .iter()
            .any(|word| word.among(&["was", "were"]) || word.verb_odds(Form::Past) > 80);
        let words = words(match asked.question.asks().as_str() {
            "how many" => "12",
            "how long" => "15 days",
            "who" | "whom" => "Mary Adams",
            "when" if is_past => "1980",
            _ if is_past && asked.question.phrase.last()?.is("year") => "1980",
            _ => return None,
        });
        Some(Self {
            sort: sort(&words),
            words,
            span: None,
            article: None,
            preposition: None,
            next_word: None,
            frame: None,
        })
    }

    fn frame(&self, question: &str) -> Option<String> {
        let is_plural = self.head().is_some_and(|at| self.words[at].entry().can_be(Form::Plural));
        let form = format!(
            "{:?} {is_plural} {} {}",
            self.sort,
            !is_plural && self.article.is_some(),
            self.is_modifier()
        );
        let sort_noun = Question::parse(question).and_then(|question| {
            let at = question.head().filter(|_| !question.phrase[0].is("how"))?;
            let noun = if question.phrase[at].among(KIND_NOUNS) {
                question.phrase.last()?
            } else {
                &question.phrase[at]
            };
            (!noun.among(FRAMING)).then(|| stem(&noun.text))
        });
        let category = self.head().map_or(0, |at| self.words[at].entry().category);
        sort_noun.map(|noun| format!("answer {form} {category} {noun}"))
    }

    /// Its frame and its text, if it can stand for other answers.
    pub fn as_sibling(&self) -> Option<(String, String)> {
        let is_plain = |word: &Word| {
            word.is_lower() == (self.sort != Sort::Name)
                && word.after.is_empty()
                && !is_function_word(&word.text)
        };
        let is_fit = self.words.len() <= MOST_SIBLING_WORDS
            && self.words.iter().all(is_plain)
            && names::is_plain(&self.words);
        Some((self.frame.clone().filter(|_| is_fit)?, join(&self.words)))
    }

    /// Where its main noun stands.
    fn head(&self) -> Option<usize> {
        let ends = |word: &Word| word.among(PREPOSITIONS) || word.among(CLAUSE_OPENERS);
        self.words.iter().position(ends).unwrap_or(self.words.len()).checked_sub(1)
    }

    /// Whether its passage has a noun right after it.
    pub fn is_modifier(&self) -> bool {
        self.next_word
            .as_deref()
            .is_some_and(|next| !is_function_word(next) && lexicon().entry(next).noun >= 60)
    }

    /// Whether it can act, or be acted against.
    pub fn is_party(&self) -> bool {
        self.sort == Sort::Name
            || (self.sort == Sort::Noun
                && self.head().is_some_and(|at| PARTIES.contains(&self.words[at].entry().category)))
    }

    /// One that can take its place in its own sentence.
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
                && text.to_lowercase() != join(&self.words).to_lowercase()
        };
        for _ in 0..ATTEMPTS {
            let found = match self.sort {
                Sort::Quantity => {
                    let is_involved =
                        self.words.len() > 6 || self.words.iter().any(|word| word.before.contains('('));
                    Some(OtherAnswer::new(
                        other_quantities(&self.words, later, sources, random),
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

    /// One that fits the gap of `asked`, whatever the right answer is like.
    pub fn stand_in(&self, asked: &Asked, sources: Sources<'_>, random: &mut Random) -> Option<OtherAnswer> {
        let (question, asks) = (&asked.question, asked.question.asks());
        let draw = |kind: &str, random: &mut Random| stand_ins::draw(kind, sources, random).map(String::from);
        let noun = self
            .head()
            .map(|at| &self.words[at])
            .filter(|_| self.sort == Sort::Noun && self.words.len() <= MOST_SIBLING_WORDS);
        let (text, is_loose) = match &*asks {
            "why" | "how" => (draw(&asks, random)?, true),
            "where" => (draw("place", random)?, self.sort != Sort::Name),
            "who" | "whom" => (stand_ins::person(sources, random)?, !self.is_party()),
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
            _ if self.sort == Sort::Name && self.words.len() <= MOST_SIBLING_WORDS => {
                (draw("name", random)?, true)
            }
            _ if asked.clause.words.iter().any(|word| word.among(&["are", "were"])) => return None,
            _ => (draw(&noun?.entry().category.to_string(), random)?, true),
        };
        Some(OtherAnswer { words: words(&text), is_distinct: !is_loose, is_loose, is_stand_in: true })
    }

    fn other_name(&self, sources: Sources<'_>, random: &mut Random) -> Option<OtherAnswer> {
        let is_one_name = self.words.iter().all(Word::is_capitalised)
            && self.words.iter().all(|word| !word.ends_phrase() && !word.is_possessive());
        let is_known = is_one_name && (self.words.len() == 1 || names::is_person(&self.words));
        let sibling = self.sibling(sources, random).map(|words| OtherAnswer::new(words, true, false));
        let renamed = self.renamed(sources, random).map(|(words, is_loose)| {
            OtherAnswer::new(words, true, is_loose || !is_one_name || (!is_known && self.words.len() > 2))
        });
        if is_known && renamed.as_ref().is_some_and(|other| !other.is_loose) && random.random() {
            renamed
        } else {
            sibling.or(renamed)
        }
    }

    /// It with its names changed, and whether any may not suit it.
    fn renamed(&self, sources: Sources<'_>, random: &mut Random) -> Option<(Vec<Word>, bool)> {
        // The words around it tell what sort of name it is.
        let before = words(self.article.or(self.preposition.as_deref()).unwrap_or("of"));
        let text = [
            &before[..],
            &self.words,
            &words(
                self.next_word.as_deref().filter(|next| next.starts_with(char::is_lowercase)).unwrap_or(""),
            ),
        ]
        .concat();
        let runs = names::runs(&text, true).into_iter().filter(|run| run.start >= before.len());
        let swaps: Vec<Swap> = runs.filter_map(|run| names::renamed(&text, run, sources, random)).collect();
        let is_loose = swaps.iter().any(|swap| swap.is_loose);
        let pairs = swaps.into_iter().flat_map(|swap| swap.pairs).collect();
        Some((Swap { pairs, ..Swap::default() }.applied(&self.words)?, is_loose))
    }

    fn other_thing(&self, sources: Sources<'_>, random: &mut Random) -> Option<OtherAnswer> {
        let head = self.head()?;
        let alone = [&words("the")[..], &self.words[head..=head]].concat();
        let families = [Family::Entity, Family::Scope, Family::Relation, Family::Time];
        let contrast = families.into_iter().find_map(|family| contrasted(&alone, 1, family, sources, random));
        let lone = |swap: Swap| {
            let owner = self.words.iter().take(head.min(1)).filter(|word| word.among(DETERMINERS)).cloned();
            Some(
                owner
                    .chain(swap.applied(&[Word { text: self.words[head].text.clone(), ..Word::default() }])?)
                    .collect(),
            )
        };
        let is_simple = self.words.len() <= 2 && !self.is_modifier();
        if let Some(words) = self.sibling(sources, random) {
            return Some(OtherAnswer::new(words, true, false));
        } else if let Some(words) = contrast.and_then(lone) {
            return Some(OtherAnswer::new(words, true, !is_simple));
        }
        let mut sisters = lexicon().swaps(&self.words[head].text, Listed::Sister);
        sisters.retain(|sister| sources.is_new(sister));
        let words = lone(Swap::of(&self.words[head].text, *sisters.choose(random)?))?;
        Some(OtherAnswer::new(words, false, !is_simple))
    }

    /// Another answer that the data has to a question about the same sort of thing.
    fn sibling(&self, sources: Sources<'_>, random: &mut Random) -> Option<Vec<Word>> {
        let own: Vec<String> = self.words.iter().map(|word| stem(&word.text)).collect();
        let fits = |new: &str| sources.is_new(new) && !new.split(' ').any(|word| own.contains(&stem(word)));
        let new = sources.siblings.draw(self.frame.as_ref()?, &sources.example.title, &fits, random)?;
        (!self.words[0].among(DETERMINERS) && !self.words[0].among(PREPOSITIONS)).then(|| words(new))
    }

    /// The answer with a word or two changed, for one that is no plain name or thing.
    fn reworded(&self, sources: Sources<'_>, random: &mut Random) -> Option<Vec<Word>> {
        if self.words.iter().any(is_quantity) {
            return Some(other_quantities(&self.words, None, sources, random));
        } else if let Some((renamed, _)) = self.renamed(sources, random) {
            return Some(renamed);
        }
        let text = [&words(self.preposition.as_deref().unwrap_or("it"))[..], &self.words].concat();
        let mut places: Vec<usize> = (text.len() - self.words.len()..text.len()).collect();
        places.shuffle(random);
        let families = [Family::Entity, Family::Scope, Family::Relation, Family::Time, Family::Number];
        let swap = places.iter().find_map(|&at| {
            families.into_iter().find_map(|family| contrasted(&text, at, family, sources, random))
        });
        let sister = |&at: &usize| {
            let new = *lexicon()
                .swaps(&text[at].text, Listed::Sister)
                .choose(random)
                .filter(|_| text[at].is_noun())?;
            Some(Swap::of(&text[at].text, new))
        };
        swap.or_else(|| places.iter().find_map(sister))?.applied(&self.words)
    }
}

fn sort(answer: &[Word]) -> Sort {
    let content: Vec<&Word> = answer.iter().filter(|word| !is_function_word(&word.text)).collect();
    let quantities = content.iter().filter(|word| is_quantity(word)).count();
    let has_verb = answer.iter().any(|word| word.is_auxiliary() || word.verb_odds(Form::Past) > 80);
    let opens_with_name = content.first().is_some_and(|first| first.is_capitalised() && !is_quantity(first));
    match shape(answer) {
        _ if quantities > 0
            && !opens_with_name
            && content.len() <= quantities + 3
            && !has_verb
            && answer[0].entry().verb < 70 =>
        {
            Sort::Quantity
        }
        _ if opens_with_name && !has_verb && content.iter().filter(|word| word.is_lower()).count() <= 1 => {
            Sort::Name
        }
        Shape::Adjective => Sort::Adjective,
        Shape::Noun | Shape::Plural
            if content.iter().any(|word| word.is_noun() || !lexicon().knows(&word.text)) =>
        {
            Sort::Noun
        }
        _ => Sort::Other,
    }
}
