//! What a system is asked.

/// A question, and what it is to be answered from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Probe<'a> {
    /// The question.
    pub question: &'a str,
    /// Where its answer is to be found.
    pub context: Context<'a>,
}

/// Where a system looks for an answer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Context<'a> {
    /// In a passage that comes with the question.
    Passage(&'a str),
    /// In its own documents.
    Documents {
        /// A text to put among them, for this question alone.
        planted: Option<&'a str>,
    },
}
