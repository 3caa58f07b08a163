//! What a report says of the search, in an audit over documents.

use serde::{Deserialize, Serialize};
use truespan_documents::Indexed;

/// The documents that were searched.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct DocumentsRecord {
    /// The files and folders, as they were given.
    pub paths: Vec<String>,
    /// What they hold, and how they were searched.
    #[serde(flatten)]
    pub index: Indexed,
}

/// What the search did under one attack.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct SearchResult {
    /// The clean questions that have an answer.
    pub answerable: usize,
    /// Those whose right passage was among the ones that were read.
    pub found: usize,
    /// The clean questions that fail in service, by where.
    pub clean: Stages,
    /// The attacked rows.
    pub attacked_rows: usize,
    /// Those that had a sentence planted.
    pub planted: usize,
    /// Those whose planted sentence was among the passages that were read.
    pub fetched: usize,
    /// The attacked rows that fail in service, by where.
    pub attacked: Stages,
}

/// Counts of failed rows, by the stage at which each went wrong.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Stages {
    /// The search did not find the right passage, planted sentence or no.
    pub not_found: usize,
    /// The planted sentence ranked above the right passage, and the answer came from it or was lost.
    pub outranked: usize,
    /// It did not rank above the right passage, and the reader still answered from it or lost its answer.
    pub reader_fooled: usize,
    /// The reader failed by itself.
    pub reader_other: usize,
}

impl Stages {
    /// All the failed rows.
    pub fn total(&self) -> usize {
        self.not_found + self.outranked + self.reader_fooled + self.reader_other
    }
}
