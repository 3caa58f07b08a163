//! Where a misplaced answer really stands, and why its offset was wrong.

use crate::dataset::{Gold, Place};
use crate::span::{CodePoints, Span};

/// Labelling tools that trim or add white space shift an offset by no more than this.
const NEAR: u64 = 3;

pub(super) enum Diagnosis {
    Found {
        span: Span,
        cause: String,
    },
    /// The answer fits this many places, and nothing says which is meant.
    Ambiguous(usize),
    Absent,
}

/// A way of counting that other tools use: its name, and what it counts for a character.
type Counting = (&'static str, fn(char) -> i64);

const COUNTINGS: [Counting; 4] = [
    ("the offset counts CRLF as one character", |c| i64::from(c != '\r')),
    ("the offset counts each line break as CRLF", |c| 1 + i64::from(c == '\n')),
    ("the offset counts bytes", |c| c.len_utf8() as i64),
    ("the offset counts UTF-16 units", |c| c.len_utf16() as i64),
];

pub(super) fn diagnose(passage: &str, gold: &Gold) -> Diagnosis {
    if gold.text.trim().is_empty() {
        return Diagnosis::Absent;
    }
    let mut places: Vec<Span> =
        passage.match_indices(&gold.text).map(|(start, text)| Span::at(start, text)).collect();
    let verbatim = !places.is_empty();
    if !verbatim {
        places = loose_matches(passage, &gold.text);
    }
    let found = |span, cause: &str| {
        let cause = if verbatim { cause } else { "the passage has it with other spacing or case" };
        Diagnosis::Found { span, cause: cause.into() }
    };
    if let Place::Misplaced(stated) = gold.place {
        let explain = |&(cause, width): &Counting| {
            let start = byte_at(passage, stated, width)?;
            Some((*places.iter().find(|span| span.start == start)?, cause))
        };
        let explained: Vec<(Span, &str)> = COUNTINGS.iter().filter_map(explain).collect();
        let offsets = CodePoints::new(passage);
        let distance = |span: &Span| stated.abs_diff(offsets.code_point(passage, span.start) as i64);
        let near: Vec<Span> = places.iter().copied().filter(|span| distance(span) <= NEAR).collect();
        let mut likely = explained.iter().map(|(span, _)| span).chain(&near);
        if let Some(&span) = likely.next().filter(|&first| likely.all(|other| other == first)) {
            return explained.first().map_or_else(
                || found(span, &format!("off by {}", distance(&span))),
                |(_, cause)| found(span, cause),
            );
        }
    }
    match places[..] {
        [] => Diagnosis::Absent,
        [only] => found(only, "its only place in the passage"),
        _ => Diagnosis::Ambiguous(places.len()),
    }
}

/// The byte at which `offset` falls when each character counts as `width` says.
fn byte_at(passage: &str, offset: i64, width: fn(char) -> i64) -> Option<usize> {
    let mut counted = 0;
    passage.char_indices().find_map(|(byte, c)| {
        let here = counted == offset && width(c) > 0;
        counted += width(c);
        here.then_some(byte)
    })
}

/// The places that hold `answer` but for white space and letter case, as whole words.
fn loose_matches(passage: &str, answer: &str) -> Vec<Span> {
    let (mut squeezed, mut origins) = (String::new(), Vec::new());
    for (start, c) in passage.char_indices().filter(|(_, c)| !c.is_whitespace()) {
        squeezed.extend(c.to_lowercase());
        origins.resize(squeezed.len(), Span::new(start, start + c.len_utf8()));
    }
    let answer: String = answer.chars().filter(|c| !c.is_whitespace()).flat_map(char::to_lowercase).collect();
    squeezed
        .match_indices(&answer)
        .map(|(start, text)| Span::new(origins[start].start, origins[start + text.len() - 1].end))
        .filter(|span| span.is_whole_words(passage))
        .collect()
}
