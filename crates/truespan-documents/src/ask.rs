//! The jobs of answering from documents: one question, or every question of a set.

use truespan_core::Result;
use truespan_core::reader::{Outcome, Reader};
use truespan_core::span::CharSpan;
use truespan_data::DataSet;
use truespan_model::{Model, Predict, Predictions, check_request};

use crate::documents::Documents;
use crate::excerpt::Excerpt;
use crate::retrieved::{Found, Retrieved};
use crate::retriever::Retriever;

/// The best `top_k` distinct answers across `excerpts`.
pub fn ask(model: &Model, question: &str, excerpts: &[Excerpt], top_k: usize) -> Result<Vec<Found>> {
    check_request(question, top_k)?;
    model.require_to_read()?;
    let retrieved = Retrieved::new(excerpts);
    let outcomes = model.read(&retrieved.queries(model, question), Retrieved::depth(top_k));
    let answers = model.answers_to_one(retrieved.reading(model, outcomes), retrieved.text(), top_k)?;
    Ok(answers.into_iter().map(|answer| retrieved.found(answer)).collect())
}

/// As [`Predict::run`], with each question answered from `documents`. `nbest` then holds at least the best answer, with its place.
pub fn predict(job: &Predict<'_>, documents: &Documents, whole: &DataSet) -> Result<Predictions> {
    job.model.require_to_read()?;
    let set = job.selection.of(whole)?;
    set.require_questions()?;
    let retrieved = Retriever::new(documents)?.retrieve_rows(&set.examples)?;
    job.model.warn_if_calibrated_otherwise(true);
    let mut job = job.clone();
    job.nbest = job.nbest.or(Some(1));
    let asked: Vec<_> =
        set.examples.iter().zip(&retrieved).map(|(row, found)| (&*row.question, &**found)).collect();
    let mut predictions = job.run_with(&set, |model, top_k, record| {
        read_each(model, &asked, top_k, |row, outcome| record(row, retrieved[row].text(), outcome))
    })?;
    let mut placed = std::collections::HashSet::new();
    for (id, retrieved) in set.ids().zip(&retrieved).filter(|(id, _)| placed.insert(*id)) {
        for answer in predictions.nbest.get_mut(id).into_iter().flatten() {
            let place = retrieved.locate(CharSpan { start: answer.start, end: answer.end });
            (CharSpan { start: answer.start, end: answer.end }, answer.citation) = place.unwrap_or_default();
        }
    }
    Ok(predictions)
}

/// Reads what was retrieved for each question, with progress, and gives each outcome to `each` in order.
pub fn read_each(
    model: &Model,
    asked: &[(&str, &Retrieved)],
    top_k: usize,
    mut each: impl FnMut(usize, Outcome) -> Result<()>,
) -> Result<()> {
    let queries: Vec<_> =
        asked.iter().map(|(question, retrieved)| retrieved.queries(model, question)).collect();
    let (mut row, mut outcomes) = (0, Vec::new());
    // A question for which nothing was found has no query, and is complete as soon as it is next.
    let mut pass_on = |mut arrived: Option<Outcome>| {
        while row < asked.len() {
            if outcomes.len() == queries[row].len() {
                each(row, asked[row].1.reading(model, outcomes.drain(..)))?;
                row += 1;
            } else if let Some(outcome) = arrived.take() {
                outcomes.push(outcome);
            } else {
                break;
            }
        }
        Ok(())
    };
    model.read_all(&queries.concat(), Retrieved::depth(top_k), |_, outcome| pass_on(Some(outcome)))?;
    pass_on(None)
}
