//! AddSent+ and AddOneSent+: a variant loses every sentence that holds an answer and keeps its
//! distractor, so the right response is to abstain.

use rand::seq::SliceRandom;
use truespan_core::random::{Random, stream};
use truespan_core::reader::ReadError;
use truespan_core::sentences::sentences;
use truespan_core::span::{Span, whole_word_matches};
use truespan_data::dataset::Example;

use super::addsent::{AddSent, MOST_DISTRACTORS};
use super::control::rows_for_share;
use crate::edit::{Answers, blank_variant};
use crate::hashing::hash;
use crate::info::VariantLimit;
use crate::{Attack, AttackInfo, AttackOptions, Context, Target};

pub(super) struct Unanswerable;

const INFO: AttackInfo = AttackInfo {
    removes_answers: true,
    // Each distractor can come with the answer and without it.
    variants: VariantLimit::Fixed(2 * MOST_DISTRACTORS),
    ..AttackInfo::new(
        "unanswerable",
        2,
        "a sentence that resembles the question is added, and on some rows the answer is removed",
    )
};

impl Attack for Unanswerable {
    fn info(&self) -> &AttackInfo {
        &INFO
    }

    fn needs_english(&self, target: &Target<'_>) -> bool {
        !target.set_has_variants
    }

    fn variants(
        &self,
        target: &Target<'_>,
        context: &Context<'_, '_>,
        random: &mut Random,
    ) -> Result<Vec<Example>, ReadError> {
        let mut rows =
            if target.set_has_variants { Vec::new() } else { AddSent.variants(target, context, random)? };
        let answerless: Vec<_> =
            target.given.iter().copied().chain(&rows).filter_map(variant_without_answer).collect();
        rows.extend(answerless);
        Ok(rows)
    }

    fn covers(&self, original: &Example, row: &Example) -> bool {
        row.answers.is_empty() && !original.answers.is_empty()
    }

    /// Keeps enough new answerless rows for the share, spread over as many questions as possible.
    fn thin(&self, rows: &mut [Vec<Example>], originals: &[&Example], options: &AttackOptions) {
        let (mut candidates, mut staying) = (Vec::new(), originals.to_vec());
        for (original, rows) in originals.iter().zip(rows.iter()) {
            let mut own = Vec::new();
            for (at, row) in rows.iter().enumerate() {
                if row.id.is_empty() && self.covers(original, row) {
                    own.push(at);
                } else {
                    staying.push(row);
                }
            }
            candidates.push(own);
        }
        // Only the rows that a set brought have ids yet.
        let set_has_variants = rows.iter().flatten().any(|row| !row.id.is_empty());
        let mut ranked = if set_has_variants {
            shuffled(candidates, options.seed)
        } else {
            ordered_by_hash(candidates, rows, options.seed)
        };
        ranked.sort_by_key(|candidate| candidate.round);
        let mut dropped = ranked.split_off(rows_for_share(staying, options.share).min(ranked.len()));
        dropped.sort_by_key(|candidate| std::cmp::Reverse(candidate.row));
        for Candidate { question, row, .. } in dropped {
            rows[question].remove(row);
        }
    }
}

/// An answerless row that can be kept or dropped.
struct Candidate {
    /// Its rank among its question's. Every question's first is kept before any question's second.
    round: usize,
    question: usize,
    row: usize,
}

/// The order for a set that brings its variants. It fixes the rows of AddSent+, so neither the steps nor the
/// stream's name can change. `candidates` has the places of each question's answerless rows.
fn shuffled(candidates: Vec<Vec<usize>>, seed: u64) -> Vec<Candidate> {
    let (mut all, mut random) = (Vec::new(), stream(seed, &["twins"]));
    for (question, mut own) in candidates.into_iter().enumerate() {
        own.shuffle(&mut random);
        all.extend(own.into_iter().enumerate().map(|(round, row)| Candidate { round, question, row }));
    }
    all.shuffle(&mut random);
    all
}

/// The order for any other set. It follows from each row's text, so an edit to the file moves only the cut-off.
fn ordered_by_hash(candidates: Vec<Vec<usize>>, rows: &[Vec<Example>], seed: u64) -> Vec<Candidate> {
    let seed = seed.to_string();
    let key = |purpose: &str, row: &Example| hash(&[purpose, &seed, &row.question, &row.passage]);
    let mut all = Vec::new();
    for (question, mut own) in candidates.into_iter().enumerate() {
        own.sort_by_cached_key(|&row| key("within a question", &rows[question][row]));
        all.extend(own.into_iter().enumerate().map(|(round, row)| Candidate { round, question, row }));
    }
    all.sort_by_cached_key(|candidate| key("among questions", &rows[candidate.question][candidate.row]));
    all
}

/// The sentences within `part` of the passage that neither hold nor mention an answer.
fn answerless_sentences(example: &Example, part: Span) -> Vec<&str> {
    let passage = &*example.passage;
    let mentions = example.answers.iter().flat_map(|gold| whole_word_matches(passage, gold.text.trim()));
    let golds: Vec<Span> = example.gold_spans().chain(mentions).collect();
    let spans = sentences(part.of(passage)).into_iter().map(|sentence| sentence.shifted(part.start));
    spans
        .filter(|sentence| golds.iter().all(|gold| gold.overlap(*sentence) == 0))
        .map(|span| span.of(passage))
        .collect()
}

/// A clean question made unanswerable, with no distractor. `None` if an answer or no text would survive.
pub fn without_answer(example: &Example) -> Option<Example> {
    let text = answerless_sentences(example, Span::at(0, &example.passage)).join(" ");
    let sound = !example.answers.is_empty() && !text.is_empty() && !Answers::of(example).appear_in(&text);
    sound.then(|| Example { passage: text.into(), answers: Vec::new(), ..example.clone() })
}

/// `None` if an answer would survive, or nothing but the distractor would.
fn variant_without_answer(variant: &Example) -> Option<Example> {
    let (passage, added) = (&*variant.passage, variant.added()?);
    let kept = |part| answerless_sentences(variant, part);
    let (before, after) = (kept(Span::new(0, added.start)), kept(Span::new(added.end, passage.len())));
    let start = before.iter().map(|sentence| sentence.len() + 1).sum();
    let text = [&before[..], &[added.of(passage)], &after[..]].concat().join(" ");
    if variant.gold_spans().next().is_none()
        || before.len() + after.len() == 0
        || Answers::of(variant).appear_in(&text)
    {
        return None;
    }
    Some(Example {
        passage: text.into(),
        answers: Vec::new(),
        ..blank_variant(variant, Some(Span::at(start, added.of(passage))))
    })
}
