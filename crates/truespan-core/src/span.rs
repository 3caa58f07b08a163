//! Stretches of text. Inside truespan they are byte ranges; code points are for JSON alone.

use std::ops::Range;

use serde::{Deserialize, Serialize};

/// A half-open byte range on character boundaries.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Span {
    /// The first byte.
    pub start: usize,
    /// One past the last byte.
    pub end: usize,
}

impl Span {
    /// The bytes `start..end`.
    pub fn new(start: usize, end: usize) -> Self {
        Self { start, end }
    }

    /// The span that `text` takes when it stands at byte `start`.
    pub fn at(start: usize, text: &str) -> Self {
        Self::new(start, start + text.len())
    }

    /// This span as a range.
    pub fn range(self) -> Range<usize> {
        self.start..self.end
    }

    /// The part of `text` that this span covers.
    pub fn of(self, text: &str) -> &str {
        &text[self.range()]
    }

    /// Whether the span covers nothing.
    pub fn is_empty(self) -> bool {
        self.start >= self.end
    }

    /// How many bytes the two spans share.
    pub fn overlap(self, other: Span) -> usize {
        self.end.min(other.end).saturating_sub(self.start.max(other.start))
    }

    /// The same stretch after `bytes` were inserted before it.
    pub fn shifted(self, bytes: usize) -> Self {
        Self::new(self.start + bytes, self.end + bytes)
    }

    /// Whether this span of `text` neither starts nor ends inside a word.
    pub fn is_whole_words(self, text: &str) -> bool {
        [self.start, self.end].iter().all(|&edge| {
            !(text[..edge].ends_with(char::is_alphanumeric)
                && text[edge..].starts_with(char::is_alphanumeric))
        })
    }

    /// Whether this span of `text` starts or ends inside a number, or inside a word of a script that
    /// has capitals. Other scripts join their words, or join particles to them. Three words or more
    /// do not match by chance, so their first or last may be cut: that is a labeller's slip.
    pub fn cuts_a_word(self, text: &str) -> bool {
        let is_short = self.of(text).split_whitespace().nth(2).is_none();
        let cased = |c: char| is_short && (c.is_lowercase() || c.is_uppercase());
        [self.start, self.end].iter().any(|&edge| {
            let (before, after) = text.split_at(edge);
            let in_number = |before: &str, after: &str| {
                before.ends_with(|c: char| c.is_ascii_digit())
                    && after.starts_with(|c: char| c.is_ascii_digit())
            };
            (before.ends_with(cased) && after.starts_with(cased))
                || in_number(before.trim_suffix(['.', ',']), after)
                || after.strip_prefix(['.', ',']).is_some_and(|after| in_number(before, after))
        })
    }

    /// This span of `text` without white space at either end.
    pub fn trimmed(self, text: &str) -> Self {
        let rest = self.of(text).trim_start();
        Self::at(self.end - rest.len(), rest.trim_end())
    }
}

/// A half-open range of Unicode code points, as Python indexes a string.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct CharSpan {
    /// The first code point.
    pub start: usize,
    /// One past the last code point.
    pub end: usize,
}

/// Converts between the byte and code point offsets of one text, in near-constant time.
#[derive(Clone, Debug, Default)]
pub struct CodePoints {
    /// The byte offset of every `STEP`th code point.
    marks: Vec<usize>,
}

impl CodePoints {
    const STEP: usize = 64;

    /// Indexes `text`. Every other method must be given the same text.
    pub fn new(text: &str) -> Self {
        if text.is_ascii() {
            return Self { marks: (0..=text.len()).step_by(Self::STEP).collect() };
        }
        Self { marks: boundaries(text).step_by(Self::STEP).collect() }
    }

    /// The byte offset of a code point, or `None` past the end.
    pub fn byte(&self, text: &str, code_point: usize) -> Option<usize> {
        let mark = *self.marks.get(code_point / Self::STEP)?;
        boundaries(&text[mark..]).nth(code_point % Self::STEP).map(|offset| mark + offset)
    }

    /// The number of code points before a byte offset.
    pub fn code_point(&self, text: &str, byte: usize) -> usize {
        let block = self.marks.partition_point(|&mark| mark <= byte) - 1;
        block * Self::STEP + text[self.marks[block]..byte].chars().count()
    }

    /// `span` in code points.
    pub fn to_chars(&self, text: &str, span: Span) -> CharSpan {
        CharSpan { start: self.code_point(text, span.start), end: self.code_point(text, span.end) }
    }

    /// `span` in bytes, or `None` if it is reversed or runs past the end.
    pub fn to_bytes(&self, text: &str, span: CharSpan) -> Option<Span> {
        let bytes = Span::new(self.byte(text, span.start)?, self.byte(text, span.end)?);
        (bytes.start <= bytes.end).then_some(bytes)
    }
}

fn boundaries(text: &str) -> impl Iterator<Item = usize> + '_ {
    text.char_indices().map(|(offset, _)| offset).chain([text.len()])
}

/// Every place where `needle` stands in `text` without starting or ending inside a word.
pub fn whole_word_matches<'a>(text: &'a str, needle: &'a str) -> impl Iterator<Item = Span> + 'a {
    text.match_indices(needle)
        .map(|(start, found)| Span::at(start, found))
        .filter(|span| span.is_whole_words(text))
}

/// Every place where `needle` stands in `text` and [cuts no word](Span::cuts_a_word).
pub fn uncut_matches<'a>(text: &'a str, needle: &'a str) -> impl Iterator<Item = Span> + 'a {
    text.match_indices(needle)
        .map(|(start, found)| Span::at(start, found))
        .filter(|span| !span.cuts_a_word(text))
}
