//! The one loader for data sets, with one file a format, and the other files that users bring.

mod builder;
mod columns;
mod delimited;
mod fields;
mod haystack;
mod json;
mod mrqa;
mod parquet;
mod predictions;
mod rows;
mod source;
mod squad;
mod table;
mod variants;
mod vectors;
mod workbook;
mod write;

pub use columns::Columns;
pub use predictions::{load_null_odds, load_predictions};
pub use source::{Encoding, Source, catching_panics, file_sha256, is_catching_panics};
pub use vectors::each_vector;
pub use write::write_squad;

use self::builder::Builder;
use self::source::Container;
use crate::dataset::Dataset;
use crate::{DataError, Limit};

/// How much input is accepted.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Limits {
    /// The size of a file after decompression, in MiB.
    pub data_mib: u64,
    /// The depth of JSON's arrays and objects.
    pub nesting: u64,
    /// The length of a passage, in code points.
    pub passage_chars: u64,
    /// The length of a question, in code points.
    pub question_chars: u64,
}

impl Limits {
    /// Well above any published set.
    pub const DEFAULT: Self =
        Self { data_mib: 2048, nesting: 64, passage_chars: 2_000_000, question_chars: 100_000 };
    /// The deepest nesting that a thread's stack is sure to hold.
    pub const NESTING_CEILING: u64 = 500;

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

    fn max(&self, limit: Limit) -> u64 {
        match limit {
            Limit::Size => self.data_mib,
            Limit::Nesting => self.nesting.min(Self::NESTING_CEILING),
            Limit::Passage => self.passage_chars,
            Limit::Question => self.question_chars,
        }
    }

    fn data_bytes(&self) -> u64 {
        self.data_mib.saturating_mul(1 << 20)
    }

    /// The most bytes that one text can take in a file: JSON can spend 12 on a character.
    fn text_bytes(&self) -> u64 {
        self.passage_chars.max(self.question_chars).max(1 << 16).saturating_mul(12)
    }

    fn exceeded(&self, file: &str, what: impl Into<String>, limit: Limit) -> DataError {
        DataError::TooLarge { file: file.into(), what: what.into(), limit, max: self.max(limit) }
    }
}

impl Default for Limits {
    fn default() -> Self {
        Self::DEFAULT
    }
}

/// What a user can say about a file that does not say it itself.
#[derive(Clone, Debug, Default)]
pub struct LoadOptions {
    /// Which columns hold what.
    pub columns: Columns,
    /// The encoding of a text file with no byte order mark. The default is UTF-8.
    pub encoding: Encoding,
    /// How much is accepted.
    pub limits: Limits,
}

/// Reads a data set. Its content decides the format, so its name does not matter.
pub fn load(source: &Source, options: &LoadOptions) -> Result<Dataset, DataError> {
    let mut builder = Builder::new(source.name(), options);
    match source.container() {
        Container::Parquet => parquet::read(source, &mut builder)?,
        Container::Zip => workbook::read(source, &mut builder)?,
        Container::Text | Container::Gzip => {
            source.verify_encoding(options)?;
            let read = if source.starts_like_json(options)? { json::read } else { delimited::read };
            read(source, &mut builder)?;
        }
    }
    builder.finish(source.sha256()?)
}
