//! A stretch of a document's text that remembers where it came from, and under which headings.

use serde::{Deserialize, Serialize};
use truespan_core::span::{CharSpan, Span};

/// A plain text is held in runs of about this size, so that a place in it is quickly counted.
const RUN_BYTES: usize = 2048;
/// A part repeats the outermost heading above it, this many of the nearest, and this much of each.
const REPEATED_HEADINGS: usize = 3;
const HEADING_BYTES: usize = 120;

/// A whole document, or a part of one. It is stored in the index.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Passage {
    /// What the model reads.
    pub text: String,
    /// What [`Place::line`] counts.
    pub unit: Unit,
    /// In order. What lies between them was put in to join them, and is no part of the document.
    pub runs: Vec<Run>,
    /// In order. An empty one ends the sections before it.
    pub headings: Vec<Heading>,
    /// What is not plain prose. Only a whole document has them, and the index does not keep them.
    #[serde(skip)]
    pub blocks: Vec<Block>,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Block {
    pub span: Span,
    pub kind: BlockKind,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum BlockKind {
    Code,
    /// A short item of a list, which is read as a part of one sentence.
    Item,
    /// A table's row of column names.
    Header,
    /// A row of a table's body: the name of any group of rows that it is in, and each cell's name and value.
    Row {
        group: Span,
        cells: Vec<[Span; 2]>,
    },
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, strum::IntoStaticStr)]
#[strum(serialize_all = "lowercase")]
pub(crate) enum Unit {
    #[default]
    Line,
    Page,
    Paragraph,
}

/// Text that follows its document character by character.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Run {
    pub span: Span,
    pub from: Place,
    /// How many more code points it takes in the document, as `&amp;` does.
    #[serde(default, skip_serializing_if = "is_default")]
    pub wider: usize,
    /// Whether it is repeated from elsewhere, as a heading or a column's name is.
    #[serde(default, skip_serializing_if = "is_default")]
    pub is_repeated: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Place {
    /// The code points before it in the document, or in a PDF's page.
    pub offset: usize,
    /// Its line, page or paragraph, from 1.
    pub line: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Heading {
    pub span: Span,
    /// A greater level lies under a lesser.
    pub level: u8,
}

fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

impl Unit {
    /// `number` as a line, a page and a paragraph, of which it is one.
    pub fn numbered(self, number: Option<usize>) -> [Option<usize>; 3] {
        [Self::Line, Self::Page, Self::Paragraph].map(|unit| number.filter(|_| unit == self))
    }
}

impl Place {
    pub const START: Self = Self { offset: 0, line: 1 };

    pub fn after(self, text: &str) -> Self {
        Self { offset: self.offset + text.chars().count(), line: self.line + text.matches('\n').count() }
    }
}

impl Passage {
    pub fn plain(text: String) -> Self {
        let (mut runs, mut start, mut from) = (Vec::new(), 0, Place::START);
        while start < text.len() {
            let span = Span::new(start, text.floor_char_boundary(start + RUN_BYTES));
            runs.push(Run { span, from, wider: 0, is_repeated: false });
            (start, from) = (span.end, from.after(span.of(&text)));
        }
        Self { text, runs, ..Self::default() }
    }

    /// A plain text file. Its title often says alone which product or year it is about, so it must reach
    /// every passage. The title is an opening paragraph of one or two short lines that are no sentences.
    pub fn titled(text: String) -> Self {
        let (mut headings, mut start) = (Vec::new(), 0);
        for line in text.split_inclusive('\n') {
            let span = Span::at(start, line).trimmed(&text);
            start += line.len();
            // An empty line ends the paragraph, and so does a row of `=`.
            if !line.contains(char::is_alphanumeric) {
                if headings.is_empty() {
                    continue;
                }
                return Self { headings, ..Self::plain(text) };
            }
            let is_sentence = span.of(&text).ends_with(['.', '!', '?', ',', ':', ';', '。']);
            if is_sentence || span.of(&text).len() > HEADING_BYTES || headings.len() == 2 {
                break;
            }
            headings.push(Heading { span, level: headings.len() as u8 + 1 });
        }
        Self::plain(text)
    }

    pub fn whole(&self) -> Span {
        Span::at(0, &self.text)
    }

    /// The runs that `span` touches, cut to it.
    pub fn runs_in(&self, span: Span) -> impl Iterator<Item = Run> + '_ {
        let first = self.runs.partition_point(|run| run.span.end <= span.start);
        let touched = self.runs[first..].iter().take_while(move |run| run.span.overlap(span) > 0);
        touched.map(move |run| {
            let inside = Span::new(run.span.start.max(span.start), run.span.end.min(span.end));
            Run { span: inside, from: run.from.after(&self.text[run.span.start..inside.start]), ..*run }
        })
    }

    /// Adds a part of `other` at the end.
    pub fn append(&mut self, other: &Self, span: Span, is_repeated: bool) {
        let start = self.text.len();
        self.runs.extend(other.runs_in(span).map(|run| Run {
            span: Span::new(run.span.start - span.start, run.span.end - span.start).shifted(start),
            is_repeated: is_repeated || run.is_repeated,
            ..run
        }));
        self.text.push_str(span.of(&other.text));
    }

    /// Takes off the text from byte `at` on. The headings in it are forgotten.
    pub fn split_off(&mut self, at: usize) -> Self {
        let mut tail = Self::default();
        tail.append(self, Span::new(at, self.text.len()), false);
        self.text.truncate(at);
        self.runs.truncate(self.runs.partition_point(|run| run.span.start < at));
        if let Some(last) = self.runs.last_mut() {
            last.span.end = last.span.end.min(at);
        }
        self.headings.truncate(self.headings.partition_point(|heading| heading.span.end <= at));
        while self.blocks.pop_if(|block| block.span.end > at).is_some() {}
        tail
    }

    /// The parts that `spans` cover, each under the headings above it. They must start in order.
    pub fn parts(&self, spans: &[Span]) -> Vec<Self> {
        let (mut parts, mut above, mut next) = (Vec::new(), Vec::new(), 0);
        for &span in spans {
            while let Some(heading) = self.headings.get(next).filter(|next| next.span.start < span.start) {
                enter(&mut above, *heading);
                next += 1;
            }
            let own = self.headings[next..].iter().take_while(|heading| heading.span.start < span.end);
            let opening = own.clone().next().filter(|heading| heading.span.start == span.start);
            let kept = above.partition_point(|above| opening.is_none_or(|own| above.level < own.level));
            let mut part = Self { unit: self.unit, ..Self::default() };
            let nearest = kept.saturating_sub(REPEATED_HEADINGS);
            for heading in above[..nearest.min(1)].iter().chain(&above[nearest..kept]) {
                let (start, short) = (part.text.len(), self.shortened(heading.span, HEADING_BYTES));
                part.append(self, short, true);
                part.headings.push(Heading { span: Span::new(start, part.text.len()), ..*heading });
                part.text.push_str("\n\n");
            }
            part.headings.extend(own.map(|heading| {
                let inside =
                    Span::new(heading.span.start - span.start, heading.span.end.min(span.end) - span.start);
                Heading { span: inside.shifted(part.text.len()), ..*heading }
            }));
            part.append(self, span, false);
            parts.push(part);
        }
        parts
    }

    /// `span` for a person to read: without the headings that it starts with, or the words that make a table's row a sentence.
    pub fn as_written(&self, span: Span) -> String {
        let mut body = 0;
        for heading in &self.headings {
            if !self.text[body..heading.span.start.max(body)].trim().is_empty() {
                break;
            }
            body = heading.span.end.max(body);
        }
        let (mut text, mut done) = (String::new(), body.clamp(span.start, span.end));
        let runs = self.runs_in(Span::new(done, span.end)).map(|run| run.span);
        for run in runs.chain([Span::new(span.end, span.end)]) {
            text.push_str(match &self.text[done..run.start] {
                glue if !glue.contains(char::is_alphabetic) => glue,
                _ if done == 0 => "",
                glue if glue.contains('\n') => "\n\n",
                glue if glue.contains(',') => " · ",
                _ => ": ",
            });
            text.push_str(run.of(&self.text));
            done = run.end;
        }
        text
    }

    /// The start of `span`, within `bytes`.
    pub fn shortened(&self, span: Span, bytes: usize) -> Span {
        Span::new(span.start, self.text.floor_char_boundary(span.end.min(span.start + bytes)))
    }

    /// The headings above a byte, the outermost first.
    pub fn headings_at(&self, byte: usize) -> impl Iterator<Item = &str> {
        let mut above = Vec::new();
        for heading in self.headings.iter().take_while(|heading| heading.span.start <= byte) {
            enter(&mut above, *heading);
        }
        above.into_iter().map(|heading| self.short_heading(&heading))
    }

    pub fn short_heading(&self, heading: &Heading) -> &str {
        self.shortened(heading.span, HEADING_BYTES).of(&self.text)
    }

    /// The part of `span` that an answer can be: one stretch of the document. What was repeated or
    /// put in is taken off its ends, unless that is all there is.
    pub fn narrowed(&self, span: Span) -> Option<Span> {
        let runs: Vec<Run> = self.runs_in(span).collect();
        let has_own = runs.iter().any(|run| !run.is_repeated);
        let mut kept = runs.iter().filter(|run| run.is_repeated != has_own);
        let (first, mut last) = kept.next().map(|first| (first, first))?;
        for run in kept {
            let is_on_another_page = self.unit == Unit::Page && run.from.line != last.from.line;
            if run.from.offset < last.from.offset || is_on_another_page {
                break;
            }
            last = run;
        }
        Some(Span::new(first.span.start, last.span.end).trimmed(&self.text)).filter(|span| !span.is_empty())
    }

    /// Where `span` stands in the document, and its line, page or paragraph.
    pub fn locate(&self, span: Span) -> Option<(CharSpan, usize)> {
        let span = self.narrowed(span)?;
        let (first, last) = (self.runs_in(span).next()?, self.runs_in(span).last()?);
        let end = last.from.after(last.span.of(&self.text)).offset + last.wider;
        Some((CharSpan { start: first.from.offset, end }, first.from.line))
    }
}

pub(crate) fn enter(above: &mut Vec<Heading>, heading: Heading) {
    above.retain(|outer| outer.level < heading.level);
    above.extend(Some(heading).filter(|heading| !heading.span.is_empty()));
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_plain_texts_title_is_an_opening_paragraph_that_is_no_sentence() {
        for (text, expected) in [
            ("Agent 4.0\n\nIt restarts.", &["Agent 4.0"][..]),
            ("\r\nACME\r\nTerms of sale\r\n=====\r\nIt is due.", &["ACME", "Terms of sale"]),
            ("It is due.\n\nPay it.", &[]),
            ("Dear all,\n\nPay it.", &[]),
            ("One\nTwo\nThree\n\nFour", &[]),
            ("Only a line", &[]),
        ] {
            let passage = Passage::titled(text.into());
            assert_eq!(passage.headings_at(text.len()).collect::<Vec<_>>(), expected);
            assert_eq!(passage.text, text);
        }
    }
}
