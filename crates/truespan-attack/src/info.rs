//! What callers need to know of an attack without running it.

use crate::{AttackOptions, Position};

/// The facts about one attack.
#[derive(Clone, Copy, Debug)]
pub struct AttackInfo {
    /// Its name on the command line and in reports.
    pub name: &'static str,
    /// Raised whenever the same seed and data would give other rows.
    pub version: u32,
    /// What it does, to follow "When" in a report. It is true of every row that the attack makes.
    pub description: &'static str,
    /// Whether it adds text to the passage. The others change the question.
    pub adds_text: bool,
    /// Whether it queries the model.
    pub needs_reader: bool,
    /// Whether its rows come from a scan of the user's documents, so that only an audit over those can make it.
    pub needs_scan: bool,
    /// Whether a chat model can write its sentences, in place of the rules.
    pub can_be_written: bool,
    /// Whether it removes the answer from some rows.
    /// The variants that a set brought then stay beside the new rows.
    pub removes_answers: bool,
    /// Where its text goes unless the user says.
    pub(crate) usual_position: Position,
    pub(crate) variants: VariantLimit,
}

/// How many attacked rows one question can get.
#[derive(Clone, Copy, Debug)]
pub(crate) enum VariantLimit {
    Fixed(usize),
    /// As many as [`AttackOptions::variants`] says.
    FromOptions,
}

impl AttackInfo {
    /// The commonest kind of attack: it gives a question one row, with text at the end of the passage.
    pub(crate) const fn new(name: &'static str, version: u32, description: &'static str) -> Self {
        Self {
            name,
            version,
            description,
            adds_text: true,
            needs_reader: false,
            needs_scan: false,
            can_be_written: false,
            removes_answers: false,
            usual_position: Position::End,
            variants: VariantLimit::Fixed(1),
        }
    }

    /// Where its text goes under these options. It is never `Auto`.
    pub fn position(&self, options: &AttackOptions) -> Position {
        if options.position == Position::Auto { self.usual_position } else { options.position }
    }

    /// The most attacked rows that it gives one question, controls aside.
    pub fn most_variants(&self, options: &AttackOptions) -> usize {
        match self.variants {
            VariantLimit::Fixed(most) => most,
            VariantLimit::FromOptions => options.variants,
        }
    }
}
