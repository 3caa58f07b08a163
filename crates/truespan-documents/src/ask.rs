//! The jobs of answering from documents: one question, or every question of a set.

use std::collections::HashMap;
use std::sync::Arc;

use truespan_core::Result;
use truespan_core::reader::Query;
use truespan_core::span::CharSpan;
use truespan_data::DataSet;
use truespan_data::selection::Selection;
use truespan_model::{Divisions, Model, Predict, Predictions};

use crate::documents::Documents;
use crate::excerpt::Excerpt;
use crate::gathered::{Found, Gathered};
use crate::sets::Gatherer;

/// The best `top_k` distinct answers across `excerpts`.
pub fn ask(model: &Model, question: &str, excerpts: &[Excerpt], top_k: usize) -> Result<Vec<Found>> {
    let (gathered, divisions) = (Arc::new(Gathered::new(excerpts)), Arc::<Divisions>::default());
    divisions.insert(Query { question, passage: gathered.text() }, Arc::clone(&gathered) as _);
    let answers = model.clone().divided_by(&divisions).ask_top_k(question, gathered.text(), top_k)?;
    Ok(answers.into_iter().map(|answer| gathered.found(answer)).collect())
}

/// As [`Predict::run`], with each question answered from `documents`. `nbest` then holds at least the best answer, with its place.
pub fn predict(job: &Predict<'_>, documents: &Documents, whole: &DataSet) -> Result<Predictions> {
    let gatherer = Gatherer::new(documents)?;
    let (set, fetches) = gatherer.gather(&job.selection.of(whole)?)?;
    let (model, mut own) = (gatherer.model(job.model), job.clone());
    (own.model, own.selection, own.nbest) = (&model, Selection::default(), job.nbest.or(Some(1)));
    let mut predictions = own.run(&set)?;
    let rows: HashMap<&str, usize> = set.ids().zip(0..).collect();
    for (id, ranked) in &mut predictions.nbest {
        for answer in ranked {
            let place =
                fetches[rows[&**id]].gathered.locate(CharSpan { start: answer.start, end: answer.end });
            (CharSpan { start: answer.start, end: answer.end }, answer.citation) = place.unwrap_or_default();
        }
    }
    Ok(predictions)
}
