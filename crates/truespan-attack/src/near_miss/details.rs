//! The details of a question that can change, and what each can change to.

use std::ops::Range;

use rand::seq::IndexedRandom;
use truespan_core::random::Random;

use super::contrasts::{self, Class, Contrast};
use super::siblings::modifier_frame;
use super::swap::{Swap, can_be_verb};
use super::{Family, Sources, names, quantities};
use crate::english::lexicon::{Form, Swap as Listed, lexicon};
use crate::english::mutate::FRAMING;
use crate::english::verbs::Verb;
use crate::english::words::{DETERMINERS, PREPOSITIONS, PRONOUNS, Word, is_function_word};

/// Phrases that have no counterpart with one word changed.
const FIXED: &[&str] = &[
    "high school", "civil war", "civil rights", "cold war", "social media", "natural selection", "at least",
    "at most", "at first", "in front", "hard drive", "most of", "more than", "less than", "as early",
    "as late", "named after", "look like", "the following", "of course", "in common", "common name",
    "so long", "no longer", "most likely", "take place", "took place", "paid for", "other hand", "able to",
    "public domain", "to lead", "third party", "first name", "made of", "once a", "second to",
];
/// After these, one verb seldom fits in another's place.
const COMPLEMENTS: &[&str] =
    &["to", "as", "of", "up", "out", "off", "down", "for", "with", "that", "into", "from", "about"];
const BOUNDS: &[&str] =
    &["under", "over", "after", "before", "above", "below", "than", "least", "within", "first", "per"];
/// WordNet's categories for groups and people.
pub(super) const PARTIES: [u8; 2] = [14, 18];

/// The swaps of one family that make `question` another question.
pub(super) fn swaps(
    question: &[Word],
    family: Family,
    sources: Sources<'_>,
    random: &mut Random,
) -> Vec<Swap> {
    let open: Vec<usize> = (0..question.len()).filter(|&at| can_change(question, at)).collect();
    let mut swaps = Vec::new();
    if family == Family::Entity {
        let runs = names::runs(question, false).into_iter().filter(|run| open.contains(&run.start));
        swaps.extend(runs.filter_map(|run| names::renamed(question, run, sources, random)));
    } else if family == Family::Role {
        swaps.extend(exchanged(question));
    }
    // A name is surer to matter than a common noun.
    if family == Family::Entity && !swaps.is_empty() {
        return swaps;
    }
    for at in open {
        let word = &question[at];
        if quantities::is_quantity(word)
            && (quantities::is_date(word) || word.text.ends_with("th") && is_century(question, at))
                == (family == Family::Time)
            && matches!(family, Family::Time | Family::Number)
        {
            let old =
                quantities::year(word).map(|old| (old, quantities::other_year(old, None, sources, random)));
            let new = old
                .map_or_else(|| quantities::other_quantity(question, at, random), |(_, new)| new.to_string());
            // What holds under 13 holds under 18 too.
            let is_bound = at > 0 && question[at - 1].among(BOUNDS);
            let later = old.map(|(old, new)| new > old);
            swaps.extend(
                (word.text != "1" && !is_bound && sources.is_new(&new))
                    .then(|| Swap { later, ..Swap::of(&word.text, new) }),
            );
        } else if let Some(swap) = contrasted(question, at, family, sources, random) {
            swaps.push(swap);
        } else if family == Family::Scope {
            swaps.extend(other_modifier(question, at, sources, random));
        } else if family == Family::Entity && is_lone_noun(question, at) && !word.among(FRAMING) {
            let mut sisters = lexicon().swaps(&word.text, Listed::Sister);
            sisters.retain(|sister| sources.is_new(sister));
            swaps.extend(sisters.choose(random).map(|&new| Swap::of(&word.text, new).loose(true)));
        }
    }
    swaps
}

fn is_century(question: &[Word], at: usize) -> bool {
    question.get(at + 1).is_some_and(|next| next.is("century"))
}

/// What names the sort of answer stays, and so does an aside, which can change and leave the question standing.
fn can_change(question: &[Word], at: usize) -> bool {
    let before = &question[..at];
    let is_aside = before.iter().rev().take_while(|word| !word.ends_phrase()).take(6).any(|word| {
        ["according", "besides", "aside", "along", "addition", "other", "unlike", "like", "despite"]
            .iter()
            .any(|aside| word.is(aside))
    });
    let opener =
        before.iter().rev().find(|word| is_function_word(&word.text.to_lowercase()) && !word.is("of"));
    let in_phrase =
        opener.is_some_and(|word| ["what", "which", "many", "much", "how"].iter().any(|asks| word.is(asks)));
    let names_the_sort = in_phrase
        && (before[at - 1].is("how")
            || (question[at].entry().noun >= 30 && !question.get(at + 1).is_some_and(Word::is_noun)));
    let is_fixed = |pair: &[Word]| FIXED.contains(&&*names::phrase(pair).to_lowercase());
    !is_aside
        && !names_the_sort
        && !question[at.saturating_sub(1)..question.len().min(at + 2)].windows(2).any(is_fixed)
}

/// A noun that is no part of a compound.
fn is_lone_noun(text: &[Word], at: usize) -> bool {
    let joined = |a: usize| {
        text[a].after.is_empty()
            && text[a].entry().noun >= 40
            && text.get(a + 1).is_some_and(|next| next.entry().noun >= 40)
    };
    text[at].is_noun() && !joined(at) && (at == 0 || !joined(at - 1))
}

pub(super) fn contrasted(
    text: &[Word],
    at: usize,
    family: Family,
    sources: Sources<'_>,
    random: &mut Random,
) -> Option<Swap> {
    let (word, next) = (&text[at], text.get(at + 1).filter(|_| text[at].after.is_empty()));
    let lower = if at == 0 { word.text.to_lowercase() } else { word.text.clone() };
    let after_subject =
        at > 0 && (text[at - 1].is("to") || PRONOUNS.iter().any(|pronoun| text[at - 1].is(pronoun)));
    let is_verb = at > 0
        && can_be_verb(text, at)
        && (after_subject || !word.is("leave"))
        && (word.entry().verb >= 50 || (after_subject && word.entry().verb > 0));
    let verb = Verb::of(&lower).filter(|_| is_verb);
    let fits = |contrast: &&Contrast| {
        contrast.family == family
            && match contrast.class {
                Class::Verb => verb.is_some() && !next.is_some_and(|next| next.among(COMPLEMENTS)),
                Class::Noun => !is_verb && lexicon().entry(&lower).noun >= 25,
                Class::Word => !is_verb && suits_word(text, at),
            }
    };
    let options: Vec<_> = contrasts::of(verb.map_or(&lower, |verb| verb.base)).iter().filter(fits).collect();
    options.sample(random, options.len()).find_map(|contrast| {
        let (later, [_, new]) = (contrast.later, &contrast.forms[0]);
        if let Some(old) = verb {
            let new = Verb::named(new)?;
            let is_new = new.forms().iter().all(|form| sources.is_new(form));
            let is_loose =
                text[at - 1].is("to") || text.len() > 13 || word.entry().verb < 80 || word.text == old.gerund;
            return is_new.then(|| Swap { verbs: Some([old, new]), later, is_loose, ..Swap::default() });
        } else if is_function_word(new) {
            // Most passages have such a word somewhere, so it changes with the one after it.
            let [old, new] = [&lower, new].map(|word| next.map(|next| format!("{word} {}", next.text)));
            return new.zip(old).filter(|(new, _)| sources.is_new(new)).map(|(new, old)| Swap::of(old, new));
        }
        // A noun that cannot be counted has no plural to take.
        let is_plural = contrast.forms.get(1).is_some_and(|[old, _]| *old == lower);
        let is_sound = !is_plural || lexicon().knows(&contrast.forms[1][1]);
        let is_new = contrast.forms.iter().all(|[_, new]| sources.is_new(new));
        let is_loose = contrast.class == Class::Noun && !is_lone_noun(text, at);
        (is_new && is_sound).then(|| Swap {
            pairs: contrast.forms.clone(),
            later,
            is_loose,
            ..Swap::default()
        })
    })
}

/// Whether an uninflected word is used as its set means it.
fn suits_word(text: &[Word], at: usize) -> bool {
    let (word, next) = (&text[at], text.get(at + 1));
    let after_determiner =
        at > 0 && (DETERMINERS.iter().any(|word| text[at - 1].is(word)) || text[at - 1].is_possessive());
    match word.text.as_str() {
        "with" => next.is_some_and(|next| next.among(&["a", "an"])),
        "first" | "second" | "third" | "fourth" => after_determiner,
        "before" | "after" => next.is_some_and(|next| !next.among(PREPOSITIONS)),
        "standard" | "single" | "major" | "more" | "less" => false,
        "north" | "south" | "east" | "west" | "minimum" | "maximum" => true,
        "most" | "least" => {
            next.is_some_and(|next| next.entry().adjective > 50)
                || (after_determiner && text[at - 1].is("the"))
        }
        _ => word.entry().noun < 70 || next.is_some_and(Word::is_noun),
    }
}

/// "The meal allowance" becomes another allowance that the data has.
fn other_modifier(question: &[Word], at: usize, sources: Sources<'_>, random: &mut Random) -> Option<Swap> {
    let frame = modifier_frame(question, at)?;
    let new = sources.siblings.draw(&frame, &sources.example.title, &|new| sources.is_new(new), random)?;
    let (old, head) = (&question[at].text, &question[at + 1].text);
    let pair = |head: &str| [old, new].map(|word| format!("{word} {head}"));
    let heads = [head, &contrasts::plural(head), head.trim_end_matches('s')];
    // In a large set, what only another article has is often far-fetched.
    let is_loose = !sources.siblings.has(&frame, &sources.example.title, new) && sources.siblings.is_large();
    Some(Swap { pairs: heads.map(pair).into(), is_loose, ..Swap::default() })
}

/// Two parties change places, as in "from Oak to Ash" or "the landlord pays the tenant".
fn exchanged(question: &[Word]) -> Option<Swap> {
    let is_party = |&at: &usize| {
        PARTIES.contains(&question[at].entry().category)
            && is_lone_noun(question, at)
            && can_change(question, at)
    };
    let nouns: Vec<Range<usize>> = (0..question.len()).filter(is_party).map(|at| at..at + 1).collect();
    let is_directed = |pair: &&[Range<usize>]| {
        let (first, second) = (&pair[0], &pair[1]);
        let has_article =
            |run: &Range<usize>| run.start > 0 && question[run.start - 1].among(&["the", "a", "an"]);
        let stands_alone = |run: &Range<usize>| {
            !question[run.end - 1].is_possessive()
                && !question.get(run.end).is_some_and(|next| next.is("of") || next.entry().noun >= 80)
        };
        let is_plural = |run: &Range<usize>| question[run.start].entry().can_be(Form::Plural);
        let lead = first.start.checked_sub(1 + usize::from(has_article(first))).map(|at| &question[at]);
        let between = &question[first.end..(second.start - usize::from(has_article(second))).max(first.end)];
        let has_verb = |is_wanted: &dyn Fn(Verb) -> bool| {
            between.iter().any(|word| word.entry().verb >= 50 && Verb::of(&word.text).is_some_and(is_wanted))
        };
        let points = match between {
            [to] if to.is("to") => lead.is_some_and(|lead| lead.is("from")),
            [_] => has_verb(&|verb| contrasts::is_reversible(verb.base)),
            [_, by] if by.is("by") => has_verb(&|verb| contrasts::is_reversible(verb.base)),
            [_, .., last] if between.len() <= 4 && last.among(&["to", "from"]) => has_verb(&|verb| {
                [
                    "give", "sell", "send", "pay", "lend", "lose", "cede", "owe", "buy", "take", "receive",
                    "borrow", "export", "import", "write", "offer",
                ]
                .contains(&verb.base)
            }),
            _ => false,
        };
        points
            && has_article(first) == has_article(second)
            && is_plural(first) == is_plural(second)
            && pair.iter().all(stands_alone)
    };
    let names = names::runs(question, false);
    let pair = names.windows(2).chain(nouns.windows(2)).find(is_directed)?;
    let [first, second] = [0, 1].map(|at| names::phrase(&question[pair[at].clone()]));
    let pairs = vec![[first.clone(), second.clone()], [second, first]];
    (pairs[0] != pairs[1]).then(|| Swap { pairs, needs_all: true, ..Swap::default() })
}
