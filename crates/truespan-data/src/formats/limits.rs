//! How much input is accepted.

use serde::Deserialize;

use crate::error::{DataError, Limit};

/// How much input is accepted.
#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::Args, Deserialize)]
#[command(next_help_heading = "Input", about = None, long_about = None)]
#[serde(default)]
pub struct Limits {
    /// The largest file, after decompression
    #[arg(long, value_name = "MIB", default_value_t = Self::DEFAULT.max_data_mib)]
    pub max_data_mib: u64,
    /// The most rows of one data set
    #[arg(long, value_name = "N", default_value_t = Self::DEFAULT.max_rows)]
    pub max_rows: u64,
    /// The deepest nesting of JSON, up to 500
    #[arg(long, value_name = "N", default_value_t = Self::DEFAULT.max_nesting)]
    pub max_nesting: u64,
    /// The longest passage
    #[arg(long, value_name = "N", default_value_t = Self::DEFAULT.max_passage_chars)]
    pub max_passage_chars: u64,
    /// The longest question
    #[arg(long, value_name = "N", default_value_t = Self::DEFAULT.max_question_chars)]
    pub max_question_chars: u64,
}

impl Limits {
    /// Well above any published set.
    pub const DEFAULT: Self = Self {
        max_data_mib: 2048,
        max_rows: 1_000_000,
        max_nesting: 64,
        max_passage_chars: 2_000_000,
        max_question_chars: 100_000,
    };
    /// The deepest nesting that a thread's stack is sure to hold.
    pub const NESTING_CEILING: u64 = 500;

    /// Fails if a limit is itself out of bounds.
    pub fn check(&self) -> truespan_core::Result<()> {
        truespan_core::options::within("max_nesting", Some(self.max_nesting), 1..=Self::NESTING_CEILING)
    }

    /// Fails if the passage or the question is too long. `name` names them for the message.
    pub fn admit(
        &self,
        file: &str,
        name: &dyn Fn() -> String,
        question: &str,
        passage: &str,
    ) -> Result<(), DataError> {
        for (text, what, limit) in
            [(question, "question", Limit::Question), (passage, "passage", Limit::Passage)]
        {
            let max = self.max(limit);
            if text.len() as u64 > max && text.chars().count() as u64 > max {
                return Err(self.exceeded(file, format!("the {what}{}", name()), limit));
            }
        }
        Ok(())
    }

    pub(super) fn max(&self, limit: Limit) -> u64 {
        match limit {
            Limit::Size => self.max_data_mib,
            Limit::Rows => self.max_rows,
            Limit::Nesting => self.max_nesting.min(Self::NESTING_CEILING),
            Limit::Passage => self.max_passage_chars,
            Limit::Question => self.max_question_chars,
        }
    }

    pub(super) fn data_bytes(&self) -> u64 {
        self.max_data_mib.saturating_mul(1 << 20)
    }

    /// The most bytes that one text can take in a file: JSON can spend 12 on a character.
    pub(super) fn text_bytes(&self) -> u64 {
        self.max_passage_chars.max(self.max_question_chars).max(1 << 16).saturating_mul(12)
    }

    pub(super) fn exceeded(&self, file: &str, what: impl Into<String>, limit: Limit) -> DataError {
        DataError::TooLarge { file: file.into(), what: what.into(), limit, max: self.max(limit) }
    }
}

impl Default for Limits {
    fn default() -> Self {
        Self::DEFAULT
    }
}
