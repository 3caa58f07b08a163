//! What hardening learns from a user's documents: the passage that answers each question, and the others that
//! the search puts beside it.

use std::sync::Arc;

use truespan_core::{Events, Result};
use truespan_data::DataSet;
use truespan_data::dataset::Example;
use truespan_documents::{Retriever, RightPassage};

use crate::mix::Negatives;

/// `sets` with a passage for each question, and their negatives.
pub(super) fn retrieved(
    retriever: &Retriever<'_>,
    sets: &[DataSet],
    events: &Events,
) -> Result<(Vec<DataSet>, Negatives)> {
    let (mut placed, mut negatives) = (Vec::new(), Negatives::new());
    for set in sets {
        set.require_labels()?;
        let set = retriever.place(set, events)?.set;
        let originals: Vec<Example> = set.originals().cloned().collect();
        for (row, found) in originals.iter().zip(retriever.retrieve_rows(&originals)?) {
            // Any passage with the answer's words may state it too, whatever its sentence.
            let right = RightPassage::holding(row.golds());
            let texts = found.excerpts().iter().map(|(_, excerpt)| excerpt.text());
            let wrong = texts.filter(|&text| text != &*row.passage && !right.is(text));
            negatives.insert(row.question.clone(), wrong.map(Arc::from).collect());
        }
        placed.push(set);
    }
    Ok((placed, negatives))
}
