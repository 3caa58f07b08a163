//! Over documents: whether the documents, the search or the reader is to blame for a failure.

use serde::{Deserialize, Serialize};
use truespan_documents::RightPassage;

use crate::case::Case;
use crate::measured::SetTrials;
use crate::trial::Row;

/// Where a failed row went wrong. [`Stages`] says what each means.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
#[allow(missing_docs, reason = "see Stages")]
pub enum Stage {
    NotInDocuments,
    NotFound,
    Outranked,
    ReaderFooled,
    ReaderOther,
}

/// Counts of failed rows, by the stage at which each went wrong.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Stages {
    /// No passage of the documents holds the right answer in its label's words, so no search could find it.
    #[serde(default)]
    pub not_in_documents: usize,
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
        self.not_in_documents + self.not_found + self.outranked + self.reader_fooled + self.reader_other
    }

    fn count(&mut self, stage: Stage) {
        *match stage {
            Stage::NotInDocuments => &mut self.not_in_documents,
            Stage::NotFound => &mut self.not_found,
            Stage::Outranked => &mut self.outranked,
            Stage::ReaderFooled => &mut self.reader_fooled,
            Stage::ReaderOther => &mut self.reader_other,
        } += 1;
    }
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

/// The rank, from 0, of the first passage that was read for `row` and is the right one for its question.
pub fn right_rank(clean: &Row, row: &Row) -> Option<usize> {
    let (sources, right) = (row.sources()?, RightPassage::of(&clean.example));
    let mut passages = sources.passages.iter();
    passages.position(|source| source.citation.is_some() && right.is(source.span.of(&sources.text)))
}

impl Stage {
    /// That of a row of `clean`'s trial. There is none if it has not failed, or if nothing was searched.
    pub fn of(set: &SetTrials, clean: &Row, row: &Row) -> Option<Self> {
        let (planted, clean) = (row.sources().filter(|_| row.has_failed())?.planted(), row.labelled(clean));
        let is_to_blame = row.is_misled() || clean.is_correct();
        let (right, clean_right) = (right_rank(clean, row), right_rank(clean, clean));
        // A right answer with no right passage means that the label is in other words than the documents.
        let has_right_passage = row.is_answerable() && (clean_right.is_some() || !clean.is_correct());
        // The search for one question finds the same passages, less the one that a planted text pushes out.
        let was_pushed_out =
            planted.is_some() && clean_right.is_some() && row.example.question == clean.example.question;
        Some(match (has_right_passage, right, planted.filter(|_| is_to_blame)) {
            (true, None, _) if was_pushed_out => Self::Outranked,
            (true, None, _) if set.not_in_documents.contains(&clean.example.id) => Self::NotInDocuments,
            (true, None, _) => Self::NotFound,
            (true, Some(right), Some(planted)) if planted < right => Self::Outranked,
            (_, _, Some(_)) => Self::ReaderFooled,
            (_, _, None) => Self::ReaderOther,
        })
    }
}

impl SearchResult {
    /// `None` if nothing was searched.
    #[doc(hidden)]
    pub fn of(set: &SetTrials, cases: &[Case<'_>]) -> Option<Self> {
        cases.iter().find_map(|case| case.clean.sources())?;
        let mut search = Self::default();
        for case in cases.iter().filter(|case| case.clean.judgement.is_some()) {
            let clean = case.clean;
            search.answerable += usize::from(clean.is_answerable());
            // A label need not be in the passage's very words.
            search.found += usize::from(
                clean.is_answerable() && (clean.is_correct() || right_rank(clean, clean).is_some()),
            );
            if let Some(stage) = Stage::of(set, clean, clean) {
                search.clean.count(stage);
            }
            for row in case.attacked() {
                search.attacked_rows += 1;
                search.planted += usize::from(row.example.added().is_some());
                search.fetched +=
                    usize::from(row.sources().is_some_and(|sources| sources.planted().is_some()));
                if let Some(stage) = Stage::of(set, clean, row) {
                    search.attacked.count(stage);
                }
            }
        }
        Some(search)
    }
}
