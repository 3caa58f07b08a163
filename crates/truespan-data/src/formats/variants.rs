//! Ties attacked rows to their originals in sets that do not state the tie.

use std::collections::{HashMap, HashSet};

use crate::dataset::{Example, Variant};
use truespan_core::span::Span;
use truespan_core::text::counted;
use truespan_core::{Message, message};

/// How Jia and Liang's scripts tag a row of AddSent and AddOneSent. No user's own id has that by chance.
const PUBLISHED_TAG: &str = "high-conf-turk";
/// Bounds the work on an id that is nearly all hyphens.
const MOST_HYPHENS: usize = 16;

type Rows<'a> = HashMap<&'a str, &'a Example>;

/// Fills in each variant's original, if the set names none, and its added text. Gives a note if some
/// rows look like variants and are not taken as such.
pub(super) fn link(examples: &mut [Example]) -> Option<Message> {
    let is_stated = examples.iter().any(|example| example.variant.is_some());
    if !is_stated && !examples.iter().any(|example| example.id.contains('-')) {
        return None;
    }
    let rows: Rows<'_> = examples.iter().map(|example| (example.id.as_str(), example)).collect();
    let mut links = Vec::new();
    for (row, example) in examples.iter().enumerate() {
        let variant = if is_stated { completed(example, &rows) } else { by_id(example, &rows) };
        links.extend(variant.map(|variant| (row, variant)));
    }
    if !is_stated && !links.is_empty() && !is_attacked_set(examples, &rows, &links) {
        let (count, id) = (counted(links.len(), "row"), &examples[links[0].0].id);
        return Some(message!(
            "{count} with an id like another row's, such as {id:?}, will not be taken for an attack on it; variant_of would make it one"
        ));
    }
    for (row, variant) in links {
        examples[row].variant = Some(Box::new(variant));
    }
    None
}

/// What a stated tie leaves out: a control's original, or a variant's added text.
fn completed(example: &Example, rows: &Rows<'_>) -> Option<Variant> {
    let stated = example.variant.as_deref()?;
    let named = rows.get(stated.of.as_str())?;
    if stated.control_of.is_some() {
        return Some(Variant { of: named.variant.as_ref()?.of.clone(), ..stated.clone() });
    }
    stated.added.is_none().then(|| variant_of(named, example))
}

/// `X-tag` can be a variant of `X` if it has the published tag, or `X`'s answer and its question or passage.
fn by_id(example: &Example, rows: &Rows<'_>) -> Option<Variant> {
    for (hyphen, _) in example.id.match_indices('-').take(MOST_HYPHENS) {
        let Some(original) = rows.get(&example.id[..hyphen]) else { continue };
        let tag = &example.id[hyphen + 1..];
        let has_same_answer =
            !example.answers.is_empty() && example.golds().next() == original.golds().next();
        let is_related =
            example.question == original.question || example.passage.contains(&*original.passage);
        // `1` and `1-2` on one passage are how people number their questions.
        let is_numbered = !tag.contains(char::is_alphabetic) && example.passage == original.passage;
        if tag.starts_with(PUBLISHED_TAG) || (has_same_answer && is_related && !is_numbered) {
            return Some(variant_of(original, example));
        }
    }
    None
}

/// One pair of rows cannot tell, since `refund` and `refund-eu` are just as related as an attack and its
/// original. But an attack is run over a whole set: it asks most questions again, of a changed passage.
/// To take a plain set for an attacked one would turn the default attacks off.
fn is_attacked_set(examples: &[Example], rows: &Rows<'_>, links: &[(usize, Variant)]) -> bool {
    let mut attacked = HashSet::new();
    for (row, variant) in links {
        let (example, original) = (&examples[*row], rows[variant.of.as_str()]);
        if example.id.contains(PUBLISHED_TAG) {
            return true;
        } else if example.question == original.question && example.passage != original.passage {
            attacked.insert(&variant.of);
        }
    }
    2 * attacked.len() >= examples.len() - links.len()
}

fn variant_of(original: &Example, attacked: &Example) -> Variant {
    Variant {
        of: original.id.clone(),
        added: inserted(&original.passage, &attacked.passage),
        control_of: None,
    }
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
