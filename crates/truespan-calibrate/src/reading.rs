//! The model's reading of each row, from its passage or from documents.

use std::sync::Arc;

use truespan_core::Result;
use truespan_core::reader::{Reader, Reading};
use truespan_core::span::Span;
use truespan_data::dataset::{DataSet, Example};
use truespan_documents::{Retrieved, Retriever};
use truespan_model::{Ask, Journaled};

/// No answer and the best span are the two choices that a calibration weighs.
const TOP_K: usize = 2;

/// A reading, with the text that its spans count in.
pub(crate) struct ReadRow {
    pub reading: Reading,
    pub passage: Arc<str>,
    /// The part of that text which an attack added.
    pub added: Option<Span>,
}

pub(crate) fn read(
    set: &DataSet,
    journal: &Journaled,
    retriever: Option<&Retriever<'_>>,
) -> Result<Vec<ReadRow>> {
    let mut rows = Vec::with_capacity(set.examples.len());
    let Some(retriever) = retriever else {
        let model = journal.fill(&set.examples.iter().map(Example::query).collect::<Vec<_>>(), Ask::FIRST)?;
        for example in &set.examples {
            let reading = model.read(&[example.query()], TOP_K).swap_remove(0)?;
            rows.push(ReadRow { reading, passage: Arc::clone(&example.passage), added: example.added() });
        }
        return Ok(rows);
    };
    let retrieved = retriever.retrieve_rows(&set.examples)?;
    let asked = || set.examples.iter().zip(&retrieved);
    let queries: Vec<_> = asked().map(|(row, found)| found.queries(&journal.model, &row.question)).collect();
    let model = journal.fill(&queries.concat(), Ask::FIRST)?;
    for (found, queries) in retrieved.iter().zip(&queries) {
        let reading = found.reading(&model, model.read(queries, Retrieved::depth(TOP_K)))?;
        let planted = found.excerpts().iter().find(|(_, excerpt)| !excerpt.is_from_a_file());
        rows.push(ReadRow {
            reading,
            passage: Arc::clone(found.text()),
            added: planted.map(|(span, _)| *span),
        });
    }
    Ok(rows)
}
