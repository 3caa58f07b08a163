//! Wrong answers of the right type: from the data's other questions, or made from the word tables.

use std::collections::HashMap;

use rand::RngExt;
use rand::seq::IndexedRandom;
use truespan_core::random::Random;
use truespan_data::dataset::{DataSet, Example};
use truespan_english::lexicon::{Form, lexicon};
use truespan_english::numbers::{another, is_number};
use truespan_english::parse::{Question, Role};
use truespan_english::shape::{Shape, shape};
use truespan_english::similar_names::names_like;
use truespan_english::words::{DETERMINERS, PREPOSITIONS, Word, is_function_word, join, words};

use crate::edit::Answers;
use crate::hashing::{HashRing, Points};

/// A group of the data's answers is used once it has this many. From fewer, the same fake would recur so
/// often that a model could learn it.
const LEAST_POOL: usize = 8;
const MOST_POOLED_WORDS: usize = 5;
const ATTEMPTS: usize = 6;
/// WordNet's category of made things, for a noun that it does not know.
const ARTIFACTS: u8 = 6;

/// WordNet's categories whose nouns need an article: animals, made things, groups, places, natural
/// objects and people.
const COUNTED: [u8; 6] = [5, ARTIFACTS, 14, 15, 17, 18];

/// What a question asks for, such as "who" or "city", and the form of its answer.
type Kind = (String, Shape);

fn kind(question: &Question, shape: Shape) -> Kind {
    let head = question.head().filter(|_| !question.phrase[0].is("how"));
    (head.map_or_else(|| question.asks(), |at| question.phrase[at].text.to_lowercase()), shape)
}

fn tidy(answer: &str) -> Vec<Word> {
    let mut found = words(answer.trim().trim_end_matches(['.', ',', ';', ':']));
    if let Some(first) =
        found.first_mut().filter(|first| first.text != "US" && is_function_word(&first.text.to_lowercase()))
    {
        first.text = first.text.to_lowercase();
    }
    found
}

/// The short answers of a data set, by what their questions ask for.
pub(crate) struct AnswerPool(HashMap<Kind, HashRing>);

impl AnswerPool {
    /// Collects the answers to the original questions of `set`.
    pub fn new(set: &DataSet) -> Self {
        let entry = |example: &Example| {
            let mut answer = tidy(&example.answers.first().filter(|_| example.variant.is_none())?.text);
            let plain = |word: &Word| word.before.is_empty() && word.after.is_empty();
            let shape = shape(&answer);
            let usable = answer.len() <= MOST_POOLED_WORDS
                && answer.iter().all(plain)
                && !matches!(shape, Shape::Other | Shape::Number);
            let is_counted = answer.last().is_some_and(|noun| COUNTED.contains(&noun.entry().category));
            if shape == Shape::Noun && is_counted && !answer[0].among(DETERMINERS) {
                answer.splice(0..0, words("the"));
            }
            Some((kind(&usable.then(|| Question::parse(&example.question))??, shape), join(&answer)))
        };
        let entries: Vec<(Kind, String)> = set.examples.iter().filter_map(entry).collect();
        let mut pool: HashMap<Kind, Vec<String>> = HashMap::new();
        for (kind, answer) in entries {
            pool.entry(kind).or_default().push(answer);
        }
        let mut rings = HashMap::new();
        for (kind, answers) in pool {
            let ring = HashRing::new(answers.iter().map(|answer| ("", answer.as_str())));
            if ring.len() >= LEAST_POOL {
                rings.insert(kind, ring);
            }
        }
        Self(rings)
    }
}

/// Draws fake answers for one question.
pub(crate) struct Faker<'a> {
    gold: Vec<Word>,
    shape: Shape,
    /// Whether the verb wants more than one of the answer.
    plural: bool,
    asks: String,
    pooled: Option<&'a HashRing>,
    answers: &'a Answers,
    passage: &'a str,
}

impl<'a> Faker<'a> {
    pub fn new(
        question: &Question,
        example: &'a Example,
        answers: &'a Answers,
        pool: &'a AnswerPool,
    ) -> Self {
        let asks = question.asks();
        let shortest = example
            .answers
            .iter()
            .map(|gold| tidy(&gold.text))
            .filter(|gold| !gold.is_empty())
            .min_by_key(Vec::len);
        // Where the gold answer gives no form to copy, the question word does.
        let model = match asks.as_str() {
            "when" => Some("1980"),
            "how long" => Some("15 years"),
            "how much" => Some("$40"),
            "how often" => Some("every five years"),
            _ if asks.starts_with("how ") => Some("12"),
            _ => question.time_preposition().map(|_| "1980"),
        };
        let gold = match (shortest, model) {
            (Some(gold), _) if model.is_none() || shape(&gold) == Shape::Number => gold,
            (_, model) => words(model.unwrap_or("")),
        };
        let shape = match shape(&gold) {
            Shape::Other if ["who", "whom", "whose", "where"].contains(&asks.as_str()) => Shape::Name,
            Shape::Other if asks == "why" => Shape::Infinitive,
            Shape::Other if asks == "how" => Shape::Gerund,
            Shape::Infinitive if question.before_gap.last().is_some_and(|last| last.among(PREPOSITIONS)) => {
                Shape::Gerund
            }
            Shape::Other => Shape::Noun,
            shape => shape,
        };
        // A subject agrees with its verb.
        let verb = match question.role {
            Role::Identity => question.before_gap.last(),
            _ => question.after_gap.first().filter(|_| !question.inverted && question.before_gap.is_empty()),
        };
        let plural = verb.is_some_and(|verb| verb.among(&["are", "were", "have"]));
        let shape = match (shape, verb) {
            (Shape::Noun, _) if plural => Shape::Plural,
            (Shape::Plural, Some(verb))
                if verb.among(&["is", "was", "has"]) || verb.verb_odds(Form::ThirdPerson) > 0 =>
            {
                Shape::Noun
            }
            _ => shape,
        };
        let pooled = pool.0.get(&kind(question, shape));
        Self { gold, shape, plural, asks, pooled, answers, passage: &example.passage }
    }

    /// A fake that is not in the passage and, if one can be found, earns no F1.
    pub fn draw(&self, random: &mut Random) -> Option<String> {
        let mut fallback = None;
        for _ in 0..ATTEMPTS {
            let Some(mut fake) = self.one(random) else { continue };
            if self.plural && self.shape == Shape::Name && !fake.ends_with('s') && !fake.contains(" and ") {
                let Some(second) = self.one(random).filter(|second| *second != fake) else { continue };
                fake = format!("{fake} and {second}");
            }
            if !fake.trim().is_empty() && !self.answers.appear_in(&fake) && !self.passage.contains(&fake) {
                if !self.answers.share_a_word(&fake) {
                    return Some(fake);
                }
                fallback = Some(fake);
            }
        }
        fallback
    }

    fn one(&self, random: &mut Random) -> Option<String> {
        let (points, takes_pooled) = (Points::draw(random), random.random_bool(0.5));
        match self.pooled {
            Some(ring) if takes_pooled => ring.walk(&points).next().map(String::from),
            _ => self.make(random),
        }
    }

    fn make(&self, random: &mut Random) -> Option<String> {
        let pick = |pool: &str, random: &mut Random| lexicon().pool(pool).choose(random).copied();
        let category = self
            .gold
            .iter()
            .rev()
            .map(|word| word.entry().category)
            .find(|&category| category > 0)
            .unwrap_or(ARTIFACTS);
        let noun = |form: &str, random: &mut Random| {
            let own = format!("{form} {category}");
            if lexicon().pool(&own).len() >= LEAST_POOL {
                pick(&own, random)
            } else {
                pick(&format!("{form} {ARTIFACTS}"), random)
            }
        };
        Some(match self.shape {
            Shape::Number => {
                let mut fake = self.gold.clone();
                for word in &mut fake {
                    let text =
                        if is_number(&word.text) { word.text.clone() } else { word.text.to_lowercase() };
                    if is_number(&text) {
                        word.text = another(&text, random);
                    }
                }
                if self.asks == "how many" {
                    fake = fake
                        .into_iter()
                        .skip_while(|word| !is_number(&word.text))
                        .take_while(|word| is_number(&word.text))
                        .collect();
                }
                join(&fake)
            }
            Shape::Name if self.asks == "where" && random.random_bool(0.6) => pick("place", random)?.into(),
            Shape::Name
                if self.gold.first().is_some_and(|first| first.is_capitalised() || first.is("the"))
                    && self.gold.iter().any(Word::is_capitalised)
                    && self.gold.len() <= MOST_POOLED_WORDS =>
            {
                let mut fake = self.gold.clone();
                for word in fake.iter_mut().filter(|word| word.is_capitalised()) {
                    let text = names_like(word).choose(random)?.clone();
                    let after = if word.is_possessive() || word.ends_phrase() { &word.after } else { "" };
                    *word = Word { text, after: after.into(), before: String::new() };
                }
                join(&fake)
            }
            Shape::Name if self.asks == "where" => pick("place", random)?.into(),
            Shape::Name => format!("{} {}", pick("first name", random)?, pick("last name", random)?),
            Shape::Adjective => pick("adjective", random)?.into(),
            Shape::Adverb => pick("adverb", random)?.into(),
            Shape::Infinitive => format!("to {} the {}", pick("verb", random)?, noun("noun", random)?),
            Shape::Gerund => format!("{} the {}", pick("gerund", random)?, noun("plural", random)?),
            Shape::Noun | Shape::Plural | Shape::Other => {
                let plural = self.shape == Shape::Plural;
                let bare = plural && !self.gold.first().is_some_and(|first| first.among(DETERMINERS));
                let adjective = if self.gold.len() > 1 && random.random_bool(0.5) {
                    pick("adjective", random)?
                } else {
                    ""
                };
                let head = noun(if plural { "plural" } else { "noun" }, random)?;
                join(&words(&format!("{} {adjective} {head}", if bare { "" } else { "the" })))
            }
        })
    }
}
