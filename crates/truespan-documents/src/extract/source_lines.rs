//! The lines of a source in which indentation counts, each with its place.

use super::flow::Flow;
use crate::passage::Place;

#[derive(Clone, Copy)]
pub(super) struct Line<'a> {
    /// Without the white space at its ends.
    pub text: &'a str,
    /// Its column. A tab counts as four.
    pub indent: usize,
    pub from: Place,
}

/// There are none if they are too many for `flow`.
pub(super) fn lines<'a>(source: &'a str, flow: &mut Flow) -> Vec<Line<'a>> {
    // Some programs end each line with a carriage return alone.
    let end = if source.contains('\n') { '\n' } else { '\r' };
    if !flow.admits(source.bytes().filter(|&byte| byte == end as u8).count()) {
        return Vec::new();
    }
    let mut from = Place::START;
    let line = |whole| {
        let own = Line { text: whole, indent: 0, from }.skip(0);
        from = from.after(whole);
        own
    };
    source.split_inclusive(end).map(line).collect()
}

impl Line<'_> {
    /// What follows its first `bytes`.
    pub fn skip(self, bytes: usize) -> Self {
        let text = self.text[bytes..].trim_start_matches([' ', '\t']);
        let skipped = &self.text[..self.text.len() - text.len()];
        let indent = self.indent + skipped.chars().count() + 3 * skipped.matches('\t').count();
        Self { text: text.trim_end_matches([' ', '\t', '\r', '\n']), indent, from: self.from.after(skipped) }
    }

    /// The part of it in a range of bytes.
    pub fn part(self, range: std::ops::Range<usize>) -> Self {
        Self { text: &self.text[..range.end], ..self }.skip(range.start)
    }
}
