//! Changes what a question is about, so that a sentence that answers it does not answer the original.

use rand::RngExt;
use rand::seq::IndexedRandom;
use truespan_core::random::Random;
use truespan_core::span::{Span, whole_word_matches};
use truespan_data::dataset::Example;

use super::lexicon::{Form, Swap, contrasts, lexicon};
use super::numbers::{another, is_number};
use super::parse::Question;
use super::vectors::Vectors;
use super::words::{DETERMINERS, PREPOSITIONS, Word, capitalised, is_function_word};

use crate::Passage;

/// Words that frame a question. With one of them changed it still asks the same.
pub(crate) const FRAMING: &[&str] = &[
    "name", "names", "term", "terms", "word", "type", "types", "kind", "kinds", "sort", "form", "example",
    "examples", "part", "thing", "things", "way", "ways", "reason", "result", "number", "amount",
    "percentage", "percent", "year", "years", "time", "date", "day", "place", "people", "person", "order",
    "addition", "use", "purpose", "role", "title", "area", "group", "total", "called", "known", "used",
    "named", "considered", "located", "given", "made", "said", "general", "specific", "particular",
    "certain", "different", "actual", "actually", "approximately", "come", "came", "go", "went", "take",
    "took", "give", "gave", "make", "makes", "get", "got", "find", "found", "keep", "stand", "mean",
    "happen", "happened", "factor", "event", "point", "due", "able", "stands", "means", "takes", "gives",
    "comes", "goes", "finds", "keeps", "gets", "happens",
];

/// Words whose swaps do not fit the same sentence, as in "made down of".
const FIXED: &[&str] = &["up", "down", "out", "off", "little", "leave", "leaves", "leaving", "left", "today"];

/// A word that can be swapped.
struct Site {
    /// Its place in the phrase, the words before the gap and the words after it, end to end.
    at: usize,
    /// `None` for a number.
    swaps: Option<Vec<String>>,
    /// Whether this change alone is sure to make it another question.
    decisive: bool,
}

pub(crate) struct Mutator<'a> {
    question: &'a Question,
    sites: Vec<Site>,
}

impl<'a> Mutator<'a> {
    pub fn new(
        question: &'a Question,
        example: &Example,
        passage: &Passage<'_>,
        vectors: Option<&Vectors>,
    ) -> Self {
        let all: Vec<&Word> =
            question.phrase.iter().chain(&question.before_gap).chain(&question.after_gap).collect();
        let asked = Passage::new(&example.question);
        // A preamble such as "According to Oak," can change and leave the question standing.
        let preamble = question.before_gap.iter().position(Word::ends_phrase).map_or(0, |last| last + 1);
        let mut sites = Vec::new();
        for (at, word) in all.iter().enumerate().skip(1) {
            let lower = word.text.to_lowercase();
            let aside = at < question.phrase.len() + preamble
                || all[at.saturating_sub(3)..at].iter().any(|w| w.is("according"));
            let next = all.get(at + 1).filter(|_| {
                word.after.is_empty() && at + 1 != question.phrase.len() + question.before_gap.len()
            });
            let (mut swaps, decisive) = if Some(at) == question.head() || (at == 1 && all[0].is("how")) {
                continue;
            } else if is_number(&word.text) {
                sites.push(Site { at, swaps: None, decisive: !aside });
                continue;
            } else if opens_as_common_word(word, example) {
                continue;
            } else if word.is_capitalised() && word.text.len() > 1 && !is_function_word(&lower)
                || word.is("US") && !word.is_lower()
            {
                // A new first name alone could pass for the same person, so it changes with the last.
                let mut names = names_like(word, vectors);
                names.retain(|name| !passage.holds(name));
                (names, !next.is_some_and(|next| next.is_capitalised() || is_number(&next.text)))
            } else if word.is_lower() && !word.among(FRAMING) && !word.among(FIXED) {
                let (mut swaps, is_opposite) = common_swaps(word, all[at - 1], next.copied());
                swaps.retain(|swap| is_opposite || !passage.holds(swap));
                (swaps.into_iter().map(String::from).collect(), is_opposite)
            } else {
                continue;
            };
            swaps.retain(|swap| !asked.holds(swap));
            if !swaps.is_empty() {
                sites.push(Site { at, swaps: Some(swaps), decisive: decisive && !aside });
            }
        }
        Self { question, sites }
    }

    /// A changed question and its new words. Successive attempts lead with different words.
    pub fn mutate(&self, attempt: usize, random: &mut Random) -> Option<(Question, Vec<String>)> {
        let decisive: Vec<usize> =
            self.sites.iter().filter(|site| site.decisive).map(|site| site.at).collect();
        let lead = decisive.get(attempt % decisive.len().max(1)).copied();
        // With no decisive word, two nouns change.
        let count = if lead.is_some() { 0 } else { 2 };
        let pair: Vec<usize> = self.sites.sample(random, count).map(|site| site.at).collect();
        let mut changed = self.question.clone();
        let phrase_length = changed.phrase.len();
        let mut all: Vec<&mut Word> =
            changed.phrase.iter_mut().chain(&mut changed.before_gap).chain(&mut changed.after_gap).collect();
        let mut swapped = Vec::new();
        for site in &self.sites {
            let same_name =
                |lead: usize| site.at < lead && (site.at..lead).all(|at| all[at].is_capitalised());
            let chosen = pair.contains(&site.at)
                || lead.is_some_and(|lead| {
                    site.at == lead
                        || (same_name(lead) && random.random_bool(0.7))
                        || (site.decisive
                            && all[site.at].text.starts_with(|c: char| !c.is_lowercase())
                            && random.random_bool(0.15))
                });
            if chosen {
                let text = match &site.swaps {
                    Some(swaps) => swaps.choose(random)?.clone(),
                    None => another(&all[site.at].text, random),
                };
                if std::mem::replace(&mut all[site.at].text, text) == all[site.at].text {
                    return None;
                }
                swapped.push(site.at);
            }
        }
        let new_words: Vec<String> = swapped.iter().map(|&at| all[at].text.clone()).collect();
        changed.phrase_changed = swapped.iter().any(|&at| at < phrase_length);
        (!swapped.is_empty()).then_some((changed, new_words))
    }
}

/// Whether a word has its capital only because it opens the question, as in "Avoiding what is wise?"
fn opens_as_common_word(word: &Word, example: &Example) -> bool {
    let stands_inside =
        |span: Span| example.passage[..span.start].trim_end().ends_with(char::is_alphanumeric);
    example.question.trim_start().starts_with(&word.text)
        && lexicon().knows(&word.text.to_lowercase())
        && !whole_word_matches(&example.passage, &word.text).any(stands_inside)
}

/// Other things of the same kind and number, among words that read as nouns wherever they stand.
fn kin(noun: &str) -> Vec<&'static str> {
    let mut kin = lexicon().swaps(noun, Swap::Kin);
    let is_plural = |word| lexicon().entry(word).can_be(Form::Plural);
    kin.retain(|other| lexicon().entry(other).noun >= 70 && is_plural(*other) == is_plural(noun));
    kin
}

/// Other names that could stand where this one does.
pub(crate) fn names_like(word: &Word, vectors: Option<&Vectors>) -> Vec<String> {
    let lower = word.text.to_lowercase();
    if let Some(own) = vectors.and_then(|vectors| vectors.neighbours(&lower)).filter(|own| !own.is_empty()) {
        return own;
    }
    let listed = [
        lexicon().swaps(&lower, Swap::Name),
        contrasts(&lower),
        lexicon().swaps(&lower, Swap::OppositeAdjective),
        kin(&lower),
    ];
    if let Some(found) = listed.into_iter().find(|found| !found.is_empty()) {
        return found.into_iter().map(capitalised).collect();
    }
    // An unknown name always gets the same few stand-ins, but not those of other names.
    let mut random = truespan_core::random::stream(0, &[&lower]);
    if word.text.chars().all(|c| !c.is_lowercase()) {
        let acronym = |_| {
            word.text
                .chars()
                .map(|c| if c.is_alphabetic() { random.random_range('A'..='W') } else { c })
                .collect()
        };
        return (0..6).map(acronym).collect();
    }
    lexicon().pool("last name").sample(&mut random, 6).map(|&name| name.into()).collect()
}

/// Swaps for a lower-case word in its likeliest class, and whether they are opposites.
fn common_swaps(word: &Word, previous: &Word, next: Option<&Word>) -> (Vec<&'static str>, bool) {
    let contrasting = contrasts(&word.text);
    if !(contrasting.is_empty() || (previous.is("to") && word.is("last"))) {
        return (contrasting, true);
    }
    let entry = word.entry();
    let in_noun_phrase = previous.among(DETERMINERS)
        || previous.is_possessive()
        || (previous.among(PREPOSITIONS) && !previous.is("to"));
    let before_noun = next.is_some_and(|next| !is_function_word(&next.text));
    let classes = [
        (entry.noun, Swap::OppositeNoun),
        (if in_noun_phrase { 0 } else { entry.verb }, Swap::OppositeVerb),
        (if before_noun || !in_noun_phrase { entry.adjective } else { 0 }, Swap::OppositeAdjective),
        (entry.adverb, Swap::OppositeAdverb),
    ];
    let Some((1.., class)) = classes.into_iter().max_by_key(|&(share, _)| share) else {
        return (Vec::new(), false);
    };
    // "Began to mix" has no "ended to mix", nor "next to it" a "previous to it".
    if (class == Swap::OppositeVerb || word.is("next")) && next.is_some_and(|next| next.is("to")) {
        return (Vec::new(), false);
    }
    let opposites = lexicon().swaps(&word.text, class);
    if opposites.is_empty() && class == Swap::OppositeNoun && !entry.can_be(Form::Gerund) {
        return (if previous.is("to") && entry.verb > 0 { Vec::new() } else { kin(&word.text) }, false);
    }
    (opposites, true)
}
