//! Whether two lists of terms give the same answer.

use std::collections::HashMap;

use unicode_segmentation::UnicodeSegmentation;

use crate::terms::{Role, Term, is_framing, terms};

/// How far the overlap of two spans can be from the count of their shared terms, by repeats.
const MOST_REPEATS: usize = 32;

/// Words after which the order of the others matters.
const DIRECTIONS: [&str; 4] = ["from", "to", "by", "than"];
/// An answer that leaves one of these out means something else: "at least 5 days", "North Korea".
const QUALIFIERS: [&str; 18] = [
    "least", "most", "more", "less", "fewer", "over", "under", "above", "below", "before", "after", "until",
    "north", "south", "east", "west", "upper", "lower",
];
/// In words, as in "no more than".
const LONGEST_BOUND: usize = 3;
const JOINTS: [&str; 3] = ["or", "to", "and"];

/// Whether `said` is `wanted` with other bounds, and nothing that decides its meaning differs.
pub(crate) fn agrees(said: &[Term], wanted: &[Term], least_f1: f64) -> bool {
    let shared = shared_count(said, wanted);
    let f1 = 2.0 * shared as f64 / (said.len() + wanted.len()) as f64;
    if shared == 0 || f1 < least_f1 {
        return false;
    }
    // "25 mg a day" and "25 g a day" share most of their terms, and neither is the other, cut elsewhere.
    let (shorter, longer) = if said.len() < wanted.len() { (said, wanted) } else { (wanted, said) };
    let has_direction = shorter.iter().any(|term| DIRECTIONS.contains(&&*term.text));
    let is_nested = shared == shorter.len() && (!has_direction || is_in_order(shorter, longer));
    let mut lengths = shared.saturating_sub(MOST_REPEATS).max(2)..=shared;
    let is_shifted = lengths.any(|n| said.ends_with(&wanted[..n]) || wanted.ends_with(&said[..n]));

    (is_nested || is_shifted)
        && is_in_order(in_role(wanted, Role::Value), said)
        && (keeps_qualifiers(said, wanted) || is_time_before_event(said, wanted))
        && joined_values(said) <= joined_values(wanted)
        && in_role(wanted, Role::Modifier).eq(in_role(said, Role::Modifier))
}

fn keeps_qualifiers(said: &[Term], wanted: &[Term]) -> bool {
    wanted.iter().all(|term| !QUALIFIERS.contains(&&*term.text) || said.contains(term))
}

/// "15 minutes" is the whole amount in "15 minutes before their first departure". What follows only says from when it counts.
fn is_time_before_event(said: &[Term], wanted: &[Term]) -> bool {
    let has_amount =
        matches!(said, [.., value, unit] if value.role == Role::Value && unit.role == Role::Word);
    has_amount
        && matches!(wanted.strip_prefix(said), Some([link, _, ..]) if ["before", "after"].contains(&&*link.text))
}

/// `answer` without an opening bound that the passage itself puts before `gold`. Where the passage has "No more than
/// four passengers" and the label is "four passengers", "No more than four" is the label's own number.
pub(crate) fn without_own_bound<'a>(answer: &'a str, gold: &str, passage: &str) -> &'a str {
    let starts = answer.unicode_word_indices().skip(1).take(LONGEST_BOUND).map(|(start, _)| start);
    for (bound, rest) in starts.map(|start| answer.split_at(start)).filter(|(_, rest)| gold.starts_with(rest))
    {
        let own = terms(bound);
        let is_bound = own.iter().any(|term| QUALIFIERS.contains(&&*term.text))
            && own.iter().all(|term| term.role != Role::Value);
        // A label that also stands without the bound can mean that other place.
        if is_bound
            && passage.contains(gold)
            && passage.match_indices(gold).all(|(at, _)| passage[..at].ends_with(bound))
        {
            return rest;
        }
    }
    answer
}

/// Whether `answer` has some word of the name in `gold`, if there is one. "The plan" is not "the Team plan".
pub(crate) fn keeps_name(answer: &str, gold: &str) -> bool {
    // A first word can owe its capital to the sentence.
    let mut names =
        gold.unicode_words().skip(1).filter(|word| word.starts_with(char::is_uppercase)).peekable();
    let (answer, first) = (answer.to_lowercase(), gold.unicode_words().next().unwrap_or(""));
    let is_first_kept = first.starts_with(char::is_uppercase)
        && !is_framing(&first.to_lowercase())
        && answer.contains(&first.to_lowercase());
    names.peek().is_none()
        || is_first_kept
        || gold.contains(char::is_numeric)
        || names.any(|name| answer.contains(&name.to_lowercase()))
}

/// The terms with no space between two words, so that "e-mail" is "email".
pub(crate) fn closed_up(terms: &[Term]) -> String {
    let mut text = String::new();
    for term in terms {
        let gap = if term.role == Role::Word { "" } else { " " };
        text.extend([gap, &term.text, gap]);
    }
    text
}

pub(crate) fn is_in_order<'a>(part: impl IntoIterator<Item = &'a Term>, whole: &[Term]) -> bool {
    let mut rest = whole.iter();
    part.into_iter().all(|term| rest.any(|other| other == term))
}

/// How many values are joined to the next, as in "10-20" and "5 or 25". A day is not joined to its year.
fn joined_values(terms: &[Term]) -> usize {
    let is_joined = |at: usize| match &terms[at..] {
        [day, year, ..] if day.text.len() <= 2 && year.text.len() == 4 && year.role == Role::Value => false,
        [_, next, ..] if next.role == Role::Value => true,
        [_, joint, next, ..] => JOINTS.contains(&&*joint.text) && next.role == Role::Value,
        _ => false,
    };
    (0..terms.len()).filter(|&at| terms[at].role == Role::Value && is_joined(at)).count()
}

fn in_role(terms: &[Term], role: Role) -> impl Iterator<Item = &Term> {
    terms.iter().filter(move |term| term.role == role)
}

fn shared_count(said: &[Term], wanted: &[Term]) -> usize {
    let mut unmatched: HashMap<&str, usize> = HashMap::new();
    for term in wanted {
        *unmatched.entry(&term.text).or_default() += 1;
    }
    let mut shared = 0;
    for term in said {
        if let Some(count @ 1..) = unmatched.get_mut(&*term.text) {
            *count -= 1;
            shared += 1;
        }
    }
    shared
}
