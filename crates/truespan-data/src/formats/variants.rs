//! Ties attacked rows to their originals in sets that do not state the tie.

use std::collections::HashMap;

use crate::dataset::{Example, Variant};
use truespan_core::span::Span;

/// The tags that Jia and Liang's scripts give.
const PUBLISHED_TAGS: [&str; 2] = ["high-conf", "adversarial"];
/// Bounds the work on an id that is nearly all hyphens.
const MOST_HYPHENS: usize = 16;

/// Fills in each variant's original, if the set names none, and its added text.
pub(super) fn link(examples: &mut [Example]) {
    let stated = examples.iter().any(|example| example.variant.is_some());
    if !stated && !examples.iter().any(|example| example.id.contains('-')) {
        return;
    }
    let rows: HashMap<&str, &Example> =
        examples.iter().map(|example| (example.id.as_str(), example)).collect();
    let link = |example: &Example| {
        let original = match &example.variant {
            Some(variant) if variant.control_of.is_some() => {
                let controlled = rows.get(variant.of.as_str())?.variant.as_ref()?;
                return Some(Variant { of: controlled.of.clone(), ..Variant::clone(variant) });
            }
            Some(variant) if variant.added.is_none() => *rows.get(variant.of.as_str())?,
            None if !stated => original_by_id(example, &rows)?,
            _ => return None,
        };
        let added = inserted(&original.passage, &example.passage);
        Some(Variant { of: original.id.clone(), added, control_of: None })
    };
    let links: Vec<_> =
        examples.iter().enumerate().filter_map(|(row, example)| Some((row, link(example)?))).collect();
    for (row, variant) in links {
        examples[row].variant = Some(Box::new(variant));
    }
}

/// `X-tag` is a variant of `X` only if it looks like one, since users' own ids hold hyphens too.
fn original_by_id<'a>(example: &Example, rows: &HashMap<&str, &'a Example>) -> Option<&'a Example> {
    example.id.match_indices('-').take(MOST_HYPHENS).find_map(|(hyphen, _)| {
        let original = *rows.get(&example.id[..hyphen])?;
        let tag = &example.id[hyphen + 1..];
        let published = PUBLISHED_TAGS.iter().any(|known| tag.starts_with(known));
        let same_answer =
            example.answers.first().zip(original.answers.first()).is_some_and(|(a, b)| a.text == b.text);
        let related = example.question == original.question || example.passage.contains(&*original.passage);
        // `1` and `1-2` on one passage are how people number their questions.
        let numbered = !tag.contains(char::is_alphabetic) && example.passage == original.passage;
        (published || (same_answer && related && !numbered)).then_some(original)
    })
}

/// The text that `attacked` has and `original` lacks, if that is their only difference.
fn inserted(original: &str, attacked: &str) -> Option<Span> {
    let extra = attacked.len().checked_sub(original.len())?;
    let shared = original.bytes().zip(attacked.bytes()).take_while(|(a, b)| a == b).count();
    let latest = if attacked.ends_with(original) { 0 } else { original.floor_char_boundary(shared) };
    // An inserted sentence can open with the same words as the one after it, so prefer a sentence's start.
    let sentence_starts =
        truespan_core::sentences::sentences(original).into_iter().map(|sentence| sentence.start);
    let earlier = sentence_starts.rev().find(|&start| start <= latest).filter(|_| latest < original.len());
    let start = earlier
        .into_iter()
        .chain([latest])
        .find(|&at| attacked.get(at + extra..) == Some(&original[at..]))?;
    Some(Span::new(start, start + extra).trimmed(attacked)).filter(|span| !span.is_empty())
}
