//! The job of answering every question of a data set.

use std::collections::HashMap;

use indexmap::IndexMap;
use serde::Serialize;
use truespan_attack::guard::RERANKED;
use truespan_core::reader::{Outcome, Reader, Reading};
use truespan_core::span::CodePoints;
use truespan_core::text::counted;
use truespan_core::{Error, Message, Result, message};
use truespan_data::DataSet;
use truespan_data::selection::Selection;
use truespan_judge::decision::words_of;

use crate::answer::{Answer, Citation};
use crate::model::Model;

/// The null odds of a row that has nothing to read.
const CERTAIN: f32 = 1e4;

/// Questions to answer. Start from [`Predict::new`], and set the fields that you need.
#[derive(Clone)]
#[non_exhaustive]
pub struct Predict<'a> {
    /// What answers them.
    pub model: &'a Model,
    /// The part of the set to answer.
    pub selection: Selection,
    /// Whether to give each question's null odds.
    pub null_odds: bool,
    /// How many of each question's best answers to list.
    pub nbest: Option<usize>,
}

/// What [`Predict::run`] gives. Each map is by id, in file order.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Predictions {
    /// The answers. No answer is the empty text.
    pub answers: IndexMap<String, String>,
    /// The null score less the best span's, if it was asked for.
    pub null_odds: IndexMap<String, f32>,
    /// The best answers, if they were asked for.
    pub nbest: IndexMap<String, Vec<Ranked>>,
    /// Why each request that failed did. Those questions have no entry.
    pub failures: Vec<Error>,
    /// What to know before trusting the answers.
    pub warnings: Vec<Message>,
}

/// An entry of transformers' n-best file, with offsets in code points too.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the fields are transformers'")]
pub struct Ranked {
    pub text: String,
    pub probability: f64,
    pub start_logit: Option<f32>,
    pub end_logit: Option<f32>,
    pub start: usize,
    pub end: usize,
    /// As in [`Answer`].
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub evidence: bool,
    /// For an answer from documents, its place there. The offsets then count in that file.
    #[serde(flatten)]
    pub citation: Citation,
}

impl<'a> Predict<'a> {
    /// The answers alone, to every question.
    pub fn new(model: &'a Model) -> Self {
        Self { model, selection: Selection::default(), null_odds: false, nbest: None }
    }

    /// Answers the questions. A request that fails does not stop the others.
    pub fn run(&self, whole: &DataSet) -> Result<Predictions> {
        let set = self.selection.of(whole)?;
        set.require_questions()?;
        let queries: Vec<_> = set.examples.iter().map(|example| example.query()).collect();
        self.run_with(&set, |model, top_k, record| {
            model.read_all(&queries, top_k, |row, outcome| record(row, queries[row].passage, outcome))
        })
    }

    /// The same for all of `set`. `read` is given the model and how many spans it must give, and passes on
    /// each row's number, the text that was read for it, and its outcome.
    #[doc(hidden)]
    pub fn run_with(
        &self,
        set: &DataSet,
        read: impl FnOnce(&Model, usize, &mut dyn FnMut(usize, &str, Outcome) -> Result<()>) -> Result<()>,
    ) -> Result<Predictions> {
        let (model, warnings) = self.model.recorded();
        // A reader with no null score of its own gives it only as one of its answers.
        let for_odds = if self.null_odds && !model.abilities().null_score { RERANKED } else { 1 };
        let (mut found, mut cut, mut filtered, mut bounded) = (Predictions::default(), 0, 0, 0);
        read(&model, for_odds.max(self.nbest.unwrap_or(1)), &mut |row, passage, outcome| {
            let id = &set.examples[row].id;
            let reading = match outcome {
                Ok(reading) => reading,
                Err(failure) => {
                    found.failures.push(failure.into());
                    return Ok(());
                }
            };
            cut += usize::from(reading.question_cut);
            filtered += usize::from(reading.text_filtered);
            let (answer, _) = words_of(&reading, model.decision().best(&reading), passage);
            found.answers.insert(id.clone(), answer.into());
            if self.null_odds {
                bounded += usize::from(reading.null_odds().is_none() && !passage.trim().is_empty());
                found.null_odds.insert(
                    id.clone(),
                    reading.null_odds().unwrap_or_else(|| bound_on_odds(&reading, answer)),
                );
            }
            if let Some(top_k) = self.nbest {
                found.nbest.insert(id.clone(), ranked(&model, &reading, passage, top_k));
            }
            Ok(())
        })?;
        model.warn_of_cut_questions(cut);
        model.warn_of_filtered_replies(filtered);
        if bounded > 0 {
            model.events().warn(message!(
                "for " {counted(bounded, "row")} ", " {model.id()} " did not score both a span and no answer, so the null odds "
                "are the bound that its scores leave; " [abstain] " allow asks it for both"
            ));
        }
        if let repeats @ 1.. = set.examples.len() - found.answers.len() - found.failures.len() {
            let rows = counted(repeats, "row");
            model
                .events()
                .note(format!("{rows} with the id and question of an earlier one gave no further entry"));
        }
        Ok(Predictions { warnings: warnings.list(), ..found })
    }
}

impl Predictions {
    /// These predictions, unless a request failed.
    pub fn complete(mut self) -> Result<Self> {
        if self.failures.is_empty() { Ok(self) } else { Err(self.failures.swap_remove(0)) }
    }
}

impl Model {
    /// The answer to each question of `data`, by id. No answer is the empty text.
    pub fn predict(&self, data: &DataSet) -> Result<HashMap<String, String>> {
        Ok(Predict::new(self).run(data)?.complete()?.answers.into_iter().collect())
    }
}

/// For a reading that lists only spans, or only no answer. What is not listed is no likelier than
/// the last that is, or than the chance that is left over.
fn bound_on_odds(reading: &Reading, answer: &str) -> f32 {
    let listed: Vec<f32> =
        reading.candidates.iter().map(|candidate| candidate.logit).chain(reading.null).collect();
    let (Some(best), Some(last)) = (listed.first(), listed.last()) else {
        return if answer.is_empty() { CERTAIN } else { -CERTAIN };
    };
    let left_over = (1.0 - listed.iter().map(|logit| logit.exp()).sum::<f32>()).max(f32::EPSILON).ln();
    let lead = best - last.min(left_over);
    if reading.candidates.is_empty() { lead.max(f32::EPSILON) } else { -lead }
}

fn ranked(model: &Model, reading: &Reading, passage: &str, top_k: usize) -> Vec<Ranked> {
    let (offsets, mut ranked) = (CodePoints::new(passage), Vec::new());
    for choice in model.decision().ranking(reading, top_k) {
        let Answer { answer, score, start, end, evidence, .. } =
            Answer::new(choice, reading, passage, &offsets);
        let ends = match choice.candidate {
            Some(candidate) => candidate.ends,
            // Only the sum of the null logits is kept, and only sums are ever compared.
            None => reading.null.map(|null| [null / 2.0; 2]),
        };
        let [start_logit, end_logit] = [0, 1].map(|side| ends.map(|ends| ends[side]));
        ranked.push(Ranked {
            text: answer,
            probability: score,
            start_logit,
            end_logit,
            start,
            end,
            evidence,
            citation: Citation::default(),
        });
    }
    ranked
}
