//! A stretch of a document's text that remembers where it came from.

use serde::{Deserialize, Serialize};
use truespan_core::span::{CharSpan, CodePoints, Span};
use truespan_model::Answer;

/// A whole document, a page, or a part of either. It is stored in the index.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Passage {
    /// What the model reads.
    pub text: String,
    /// A PDF's page, from 1.
    pub page: Option<usize>,
    /// In order, the first at byte 0. From each on, the text follows its document character by character.
    pub marks: Vec<Mark>,
    /// For Markdown: the file's own text, from the first mark on.
    pub markup: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Mark {
    /// A byte of the passage's text.
    pub at: usize,
    /// The code points before it in the document.
    pub offset: usize,
    /// Its line in the file, from 1.
    pub line: usize,
    /// How many more code points than one its character takes in the document, as `&amp;` does.
    #[serde(default)]
    pub wider: usize,
}

impl Mark {
    pub const START: Self = Self { at: 0, offset: 0, line: 1, wider: 0 };

    /// The mark of a later byte of `text`.
    pub fn advanced(self, text: &str, at: usize) -> Self {
        let between = &text[self.at..at];
        if between.is_empty() {
            return self;
        }
        Self {
            at,
            offset: self.offset + self.wider + between.chars().count(),
            line: self.line + between.matches('\n').count(),
            wider: 0,
        }
    }
}

impl Passage {
    pub fn plain(text: String) -> Self {
        Self { text, marks: vec![Mark::START], ..Self::default() }
    }

    pub fn locate(&self, byte: usize) -> Mark {
        self.mark_before(byte + 1).advanced(&self.text, byte)
    }

    fn mark_before(&self, byte: usize) -> Mark {
        let after = self.marks.partition_point(|mark| mark.at < byte);
        self.marks[..after].last().copied().unwrap_or(Mark::START)
    }

    /// The parts that `spans` cover. They must start in order.
    pub fn parts(&self, spans: &[Span]) -> Vec<Self> {
        let markup = self.markup.as_deref().map(|markup| (markup, CodePoints::new(markup)));
        let mut first = Mark::START;
        let part = |span: &Span| {
            // Counting on from the last part keeps a long plain text linear.
            let stored = self.mark_before(span.start + 1);
            first = if stored.at >= first.at { stored } else { first }.advanced(&self.text, span.start);
            let inner = self.marks[self.marks.partition_point(|mark| mark.at <= span.start)..].iter();
            let marks = [&first].into_iter().chain(inner.take_while(|mark| mark.at < span.end));
            let marks = marks.map(|mark| Mark { at: mark.at - span.start, ..*mark }).collect();
            let mut part = Self { text: span.of(&self.text).into(), page: self.page, marks, markup: None };
            part.markup = markup.as_ref().map(|(markup, offsets)| {
                let whole = part.offsets(Span::at(0, &part.text));
                offsets.to_bytes(markup, whole).unwrap_or_default().of(markup).into()
            });
            part
        };
        spans.iter().map(part).collect()
    }

    /// Where `span` stands in the document.
    pub fn offsets(&self, span: Span) -> CharSpan {
        let end = self.mark_before(span.end).advanced(&self.text, span.end).offset;
        CharSpan { start: self.locate(span.start).offset, end }
    }

    pub fn span_of(&self, answer: &Answer) -> Span {
        let characters = CharSpan { start: answer.start, end: answer.end };
        CodePoints::new(&self.text).to_bytes(&self.text, characters).unwrap_or_default()
    }

    /// `answer`, which stands at `span` here, with its document's offsets and characters.
    pub fn in_document(&self, span: Span, mut answer: Answer) -> Answer {
        let CharSpan { start, end } = self.offsets(span);
        let own = |markup: &String| {
            let skipped = start.saturating_sub(self.mark_before(1).offset);
            markup.chars().skip(skipped).take(end.saturating_sub(start)).collect()
        };
        answer.answer = self.markup.as_ref().map_or(answer.answer, own);
        (answer.start, answer.end) = (start, end);
        answer
    }
}
