//! Garbled questions and passages, on which a model under hardening learns to match its original.
//!
//! The original is sure of itself on its own training data. Garbled text shows where it hesitates, and keeps
//! the new model from learning that any odd sentence is a distractor.

use rand::RngExt;
use rand::seq::IndexedRandom;
use truespan_core::random::Random;
use truespan_core::span::Span;
use truespan_data::dataset::{Example, Gold, GoldOffset};
use truespan_english::lexicon::{SwapKind, contrasts, lexicon};
use truespan_english::numbers::{another, is_number};
use truespan_english::similar_names::names_like;
use truespan_english::spelling::slip;
use truespan_english::words::{Word, join, words};

/// The chance that a word of a garbled passage is touched.
const WORD_CHANCE: f64 = 0.12;
const LOWER_CASE_CHANCE: f64 = 0.3;

/// `example` with one edit to its question, after which its label may be wrong.
pub fn garble_question(example: &Example, random: &mut Random) -> Example {
    let (mut asked, passage) = (words(&example.question), words(&example.passage));
    let Some(borrowed) = passage.choose(random).filter(|_| asked.len() > 2) else { return example.clone() };
    let (at, other) = (random.random_range(1..asked.len()), random.random_range(1..asked.len()));
    let borrowed = Word { text: borrowed.text.clone(), ..Word::default() };
    let swaps: Vec<_> = (1..asked.len()).filter_map(|at| Some((at, swap(&asked[at], random)?))).collect();
    match (random.random_range(0..9), swaps.choose(random), asked.iter().position(Word::is_auxiliary)) {
        (0..=2, Some((at, swap)), _) => asked[*at].text.clone_from(swap),
        (3, _, Some(verb)) => asked.insert(verb + 1, Word { text: "not".into(), ..Word::default() }),
        (4, ..) => drop(asked.drain(at.min(other)..(at.min(other) + 3).min(at.max(other) + 1))),
        (5, ..) => asked.swap(at, other),
        (6, ..) => asked.rotate_left(at),
        (7, ..) => asked.insert(at, borrowed),
        _ => asked[at].text = borrowed.text,
    }
    Example { question: join(&asked), ..example.clone() }
}

/// An opposite, or another thing of the same kind.
fn swap(word: &Word, random: &mut Random) -> Option<String> {
    if is_number(&word.text) {
        return Some(another(&word.text, random));
    } else if word.is_capitalised() {
        return names_like(word).choose(random).cloned();
    }
    let kinds = [
        SwapKind::OppositeNoun,
        SwapKind::OppositeVerb,
        SwapKind::OppositeAdjective,
        SwapKind::OppositeAdverb,
        SwapKind::Kin,
    ];
    let swaps =
        kinds.into_iter().flat_map(|kind| lexicon().swaps(&word.text, kind)).chain(contrasts(&word.text));
    swaps.collect::<Vec<_>>().choose(random).map(|&swap| swap.into())
}

/// `example` with a passage that is carelessly typed around its first answer, which stays in place.
pub fn garble_passage(example: &Example, random: &mut Random) -> Example {
    let (passage, answer) = (&*example.passage, example.gold_spans().next());
    let (span, is_lower) = (answer.unwrap_or(Span::new(0, 0)), random.random_bool(LOWER_CASE_CHANCE));
    let [before, after] = [&passage[..span.start], &passage[span.end..]].map(|text| careless(text, random));
    let [before, middle, after] = [before, span.of(passage).into(), after]
        .map(|text| if is_lower { text.to_lowercase() } else { text });
    let placed = answer
        .map(|_| Gold { text: middle.clone(), offset: GoldOffset::At(Span::at(before.len(), &middle)) });
    // The other answers keep their text, so that no distractor can hold it.
    let others =
        example.answers.iter().map(|gold| Gold { text: gold.text.clone(), offset: GoldOffset::Absent });
    Example {
        answers: placed.into_iter().chain(others).collect(),
        passage: [before, middle, after].concat().into(),
        ..example.clone()
    }
}

/// Drops, swaps, mistypes and capitalises some words. The first and the last stay, since either can be joined
/// to the answer, as "$" is to "40".
fn careless(text: &str, random: &mut Random) -> String {
    let mut runs: Vec<String> = text.split(' ').map(String::from).collect();
    for at in (1..runs.len() - 1).rev() {
        match random.random_bool(WORD_CHANCE).then(|| random.random_range(0..5)) {
            Some(0) => drop(runs.remove(at)),
            Some(1) if at > 1 => runs.swap(at - 1, at),
            Some(2) if runs[at].chars().count() >= 4 => runs[at] = slip(&runs[at], random),
            Some(3) => runs[at].push_str(["...", "!", ",", ".", " -"][random.random_range(0..5)]),
            Some(4) => runs[at] = runs[at].to_uppercase(),
            _ => {}
        }
    }
    runs.join(" ")
}
