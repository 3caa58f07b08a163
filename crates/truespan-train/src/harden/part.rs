//! The sets of the closing audit.

/// What one of its sets holds.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Part {
    Answerable,
    Unanswerable,
    /// Answerable questions, on their passages without the answer's sentences.
    AnswerRemoved,
}

impl Part {
    /// What the report calls it.
    pub fn name(self) -> &'static str {
        match self {
            Self::Answerable => "held-out questions",
            Self::Unanswerable => "held-out unanswerable questions",
            Self::AnswerRemoved => "held-out questions with the answer removed",
        }
    }
}
