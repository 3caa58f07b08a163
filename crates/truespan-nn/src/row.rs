//! What a model trains on.

use std::ops::Range;

use truespan_core::span::Span;
use truespan_engine::{Logits, Sequence, Window};

/// One window with its label. Positions count from the sequence's first token.
#[derive(Clone, Debug)]
pub struct Row<Token = u32> {
    /// The tokens.
    pub sequence: Sequence<Token>,
    /// The answer's first and last token. `[0, 0]` is no answer.
    pub answer: [usize; 2],
    /// The tokens that an attack added.
    pub added: Range<usize>,
    /// Whom it learns from, if the run has a teacher.
    pub guide: Guide,
    /// A teacher's logits without the added tokens, if that teacher is not the original model.
    pub taught: Option<Logits>,
}

/// Whom a row learns from.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Guide {
    /// The teacher and the label, each by its weight.
    #[default]
    Both,
    /// The label alone, since the added text holds the answer or the teacher is not to be trusted.
    Label,
    /// The teacher alone, since the label may be wrong.
    Teacher,
}

impl Row {
    /// The sequence as it was before the attack.
    pub fn without_added(&self) -> Sequence {
        let mut clean = self.sequence.clone();
        clean.ids.drain(self.added.clone());
        clean.passage.end -= self.added.len();
        if (clean.passage.start + 1..usize::MAX).contains(&clean.second_segment) {
            clean.second_segment -= self.added.len();
        }
        clean
    }
}

impl<Token> Row<Token> {
    /// Labels the windows of one question. One that lacks any token of the answer has no answer.
    /// There are no rows if the tokenizer drops the whole answer, or no window holds it.
    pub fn label(windows: Vec<Window<Token>>, answer: Option<Span>, added: Option<Span>) -> Vec<Self> {
        let tokens = |window: &Window<Token>, span: Span| {
            let inside = |token: &Span| token.overlap(span) > 0;
            Some([window.spans.iter().position(inside)?, window.spans.iter().rposition(inside)?])
        };
        let reach = |window: &Window<Token>| {
            let [first, last] = tokens(window, answer?)?;
            Some(Span::new(window.spans[first].start, window.spans[last].end))
        };
        let whole =
            windows.iter().filter_map(reach).reduce(|a, b| Span::new(a.start.min(b.start), a.end.max(b.end)));
        if answer.is_some() && !windows.iter().filter_map(reach).any(|held| Some(held) == whole) {
            return Vec::new();
        }
        let row = |window: Window<Token>| {
            let placed = |span| Some(tokens(&window, span)?.map(|at| window.sequence.passage.start + at));
            let answer = answer.filter(|_| reach(&window) == whole).and_then(placed).unwrap_or([0, 0]);
            let added = added.and_then(placed).map_or(0..0, |[first, last]| first..last + 1);
            Self { sequence: window.sequence, answer, added, guide: Guide::Both, taught: None }
        };
        windows.into_iter().map(row).collect()
    }
}
