//! Where a misplaced answer really stands, and why its offset was wrong.

use std::cell::OnceCell;
use std::sync::Arc;

use crate::dataset::{Gold, GoldOffset};
use truespan_core::span::{Span, uncut_matches};

/// Labelling tools that trim or add white space shift an offset by no more than this.
const NEAR: i64 = 3;
/// Characters between two marks of a passage's index.
const STEP: usize = 64;

pub(super) enum Diagnosis {
    Found {
        span: Span,
        /// Its start in code points.
        start: i64,
        cause: String,
    },
    /// The answer fits this many places, and nothing says which is meant.
    Ambiguous(usize),
    Absent,
}

/// A way of counting: its name, and what it counts for a character.
type Counting = (&'static str, fn(char) -> i64);

/// Ours, then those of other tools.
const COUNTINGS: [Counting; 5] = [
    ("", |_| 1),
    ("the offset counts CRLF as one character", |c| i64::from(c != '\r')),
    ("the offset counts each line break as CRLF", |c| 1 + i64::from(c == '\n')),
    ("the offset counts bytes", |c| c.len_utf8() as i64),
    ("the offset counts UTF-16 units", |c| c.len_utf16() as i64),
];

/// Diagnoses answers. It keeps its index of the last passage, which thousands of questions can share.
#[derive(Default)]
pub(super) struct Locator {
    passage: Arc<str>,
    /// A byte offset, and the same place in each counting.
    marks: Vec<(usize, [i64; COUNTINGS.len()])>,
    squeezed: OnceCell<(String, Vec<Span>)>,
}

impl Locator {
    pub fn diagnose(&mut self, passage: &Arc<str>, gold: &Gold) -> Diagnosis {
        if gold.text.trim().is_empty() {
            return Diagnosis::Absent;
        }
        if !Arc::ptr_eq(passage, &self.passage) {
            *self = Self::new(passage);
        }
        let text = gold.text.as_str();
        let verbatim = |start: usize| passage[start..].starts_with(text).then(|| Span::at(start, text));
        if let Some(diagnosis) = self.by_offset(gold, verbatim) {
            return diagnosis;
        }
        let mut places: Vec<Span> = uncut_matches(passage, text).collect();
        if let [only] = places[..] {
            // A search from the front passes over a place that overlaps the one it found.
            let last = passage.rfind(text).map(|start| Span::at(start, text));
            places.extend(last.filter(|last| *last != only && !last.cuts_a_word(passage)));
        }
        let mut cause = "its only place in the passage";
        if places.is_empty() {
            (places, cause) = (self.loose_matches(text), "the passage has it with other spacing or case");
            let loose = |start: usize| places.iter().copied().find(|span| span.start == start);
            if let Some(Diagnosis::Found { span, .. }) = self.by_offset(gold, loose) {
                places = vec![span];
            }
        }
        match places[..] {
            [] => Diagnosis::Absent,
            [only] => self.found(only, cause.into()),
            _ => Diagnosis::Ambiguous(places.len()),
        }
    }

    fn new(passage: &Arc<str>) -> Self {
        let (mut marks, mut counts) = (Vec::new(), [0; COUNTINGS.len()]);
        for (index, (byte, c)) in passage.char_indices().enumerate() {
            if index % STEP == 0 {
                marks.push((byte, counts));
            }
            counts.iter_mut().zip(COUNTINGS).for_each(|(count, (_, width))| *count += width(c));
        }
        Self { passage: Arc::clone(passage), marks, squeezed: OnceCell::new() }
    }

    fn found(&self, span: Span, cause: String) -> Diagnosis {
        let (byte, [before, ..]) = self.marks[self.marks.partition_point(|mark| mark.0 <= span.start) - 1];
        Diagnosis::Found {
            span,
            start: before + self.passage[byte..span.start].chars().count() as i64,
            cause,
        }
    }

    /// What the stated offset points to, in another counting or after a small shift. `fits` gives the
    /// answer's span if it starts at a byte.
    fn by_offset(&self, gold: &Gold, fits: impl Fn(usize) -> Option<Span>) -> Option<Diagnosis> {
        let GoldOffset::Misplaced(stated) = gold.offset else { return None };
        let counted = (1..COUNTINGS.len())
            .filter_map(|way| Some((fits(self.byte_at(way, stated)?)?, COUNTINGS[way].0.to_owned())));
        let shifted = (-NEAR..=NEAR).filter_map(|shift| {
            let span = fits(self.byte_at(0, stated.saturating_add(shift))?)?;
            Some((span, format!("off by {}", shift.abs())))
        });
        let mut likely: Vec<_> = counted.chain(shifted).collect();
        likely.retain(|(span, _)| !span.cuts_a_word(&self.passage));
        likely.sort_by_key(|(span, _)| *span);
        likely.dedup_by_key(|(span, _)| *span);
        let (span, cause) = likely.pop()?;
        Some(if likely.is_empty() { self.found(span, cause) } else { Diagnosis::Ambiguous(likely.len() + 1) })
    }

    /// The byte at which `offset` falls in one of the [`COUNTINGS`].
    fn byte_at(&self, way: usize, offset: i64) -> Option<usize> {
        let mark = self.marks.partition_point(|(_, counts)| counts[way] <= offset).checked_sub(1)?;
        let ((from, counts), width) = (self.marks[mark], COUNTINGS[way].1);
        let mut counted = counts[way];
        self.passage[from..].char_indices().take(STEP).find_map(|(byte, c)| {
            let here = counted == offset && width(c) > 0;
            counted += width(c);
            here.then_some(from + byte)
        })
    }

    /// The places that hold `answer` but for white space and letter case.
    fn loose_matches(&self, answer: &str) -> Vec<Span> {
        let (squeezed, origins) = self.squeezed.get_or_init(|| squeeze(&self.passage));
        squeezed
            .match_indices(&squeeze(answer).0)
            .map(|(start, text)| Span::new(origins[start].start, origins[start + text.len() - 1].end))
            .filter(|span| !span.cuts_a_word(&self.passage))
            .collect()
    }
}

/// `text` in lower case and with no space but between digits, and where each byte came from.
fn squeeze(text: &str) -> (String, Vec<Span>) {
    let (mut squeezed, mut origins) = (String::new(), Vec::<Span>::new());
    for (start, c) in text.char_indices().filter(|(_, c)| !c.is_whitespace()) {
        let after_space = origins.last().is_some_and(|last| last.end < start);
        if after_space && c.is_numeric() && squeezed.ends_with(char::is_numeric) {
            squeezed.push(' ');
        }
        squeezed.extend(c.to_lowercase());
        origins.resize(squeezed.len(), Span::new(start, start + c.len_utf8()));
    }
    (squeezed, origins)
}
