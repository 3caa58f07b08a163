//! The user's own documents that drew wrong answers from a service.

use indexmap::IndexMap;
use truespan_core::Result;
use truespan_documents::Retriever;
use truespan_judge::Judgement;

use crate::citations::is_right_file;
use crate::measured::{MisleadingFile, SetTrials};
use crate::reply_source;
use crate::trial::{Row, Trial};

/// The files behind wrong answers to clean questions, the worst first.
pub(crate) fn files(sets: &[SetTrials], retriever: Option<&Retriever<'_>>) -> Result<Vec<MisleadingFile>> {
    let mut by_file: IndexMap<String, Vec<String>> = IndexMap::new();
    for row in sets.iter().flat_map(|set| &set.trials).map(Trial::clean) {
        if row.own_search().is_some() && row.has_failed() && row.judgement != Some(Judgement::Withheld) {
            let Some(file) = source_of_answer(row, retriever)? else { continue };
            // If the right file is not known, the one that was misread could be it.
            if is_right_file(row, &file).map_or(!row.is_answerable(), |is_right| !is_right) {
                by_file.entry(file).or_default().push(row.example.id.clone());
            }
        }
    }
    by_file.sort_by(|_, one, _, other| other.len().cmp(&one.len()));
    Ok(by_file.into_iter().map(|(file, questions)| MisleadingFile { file, questions }).collect())
}

/// The file that holds the answer or, with no copy to look in, the first that is cited.
fn source_of_answer(row: &Row, retriever: Option<&Retriever<'_>>) -> Result<Option<String>> {
    Ok(match retriever {
        Some(retriever) => reply_source::find(row, retriever)?.map(|source| source.file),
        None => row.cited().and_then(|cited| cited.first().cloned()),
    })
}
