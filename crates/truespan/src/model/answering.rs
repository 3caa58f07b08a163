//! Putting questions to a model: one over several texts, or many with a progress bar.

use std::time::{Duration, Instant};

use indicatif::HumanDuration;
use truespan_core::reader::{Candidate, Outcome, Query, ReadError, Reader, Reading, log_sum_exp};
use truespan_core::span::{CodePoints, Span};

use super::{Answer, Model, Served};
use crate::error::{Cause, OrError};
use crate::status::counted;
use crate::{Error, Result};

/// Rows for each thread between two steps of the progress bar.
const ROWS_A_THREAD: usize = 16;
/// Passage bytes that count as one more row.
const BYTES_A_ROW: usize = 2000;
/// Work that is expected to take longer than this is announced.
const LONG: Duration = Duration::from_secs(20);

impl Model {
    /// The best `top_k` answers in a reading of `passage`.
    pub(crate) fn answers(&self, reading: &Reading, passage: &str, top_k: usize) -> Vec<Answer> {
        let (ranking, offsets) = (self.abstention.decision.ranking(reading, top_k), CodePoints::new(passage));
        ranking.into_iter().map(|choice| Answer::new(choice, reading, passage, &offsets)).collect()
    }

    /// Ranks spans across `texts` as the decoder does across windows. Each text comes with a head
    /// start for its spans, in logits, and each answer with the position of its text.
    pub(crate) fn ask_across(
        &self,
        question: &str,
        texts: &[(&str, f32)],
        top_k: usize,
    ) -> Result<Vec<(usize, Answer)>> {
        if question.trim().is_empty() {
            return Err(Error::empty_question());
        } else if top_k == 0 {
            return Err(Error::usage("top-k is 0; ask for at least one answer"));
        }
        let (texts, head_starts): (Vec<&str>, Vec<f32>) = texts.iter().copied().unzip();
        let queries: Vec<_> = texts.iter().map(|passage| Query { question, passage }).collect();
        let mut readings: Vec<Reading> = Served(self, self.raw())
            .read(&queries, top_k)
            .into_iter()
            .collect::<Result<_, _>>()
            .or_error()?;
        let question_cut = readings.iter().any(|reading| reading.question_cut);
        self.warn_of_cut_questions(usize::from(question_cut));
        for (reading, head_start) in readings.iter_mut().zip(head_starts) {
            reading.log_mass += head_start;
            reading.candidates.iter_mut().for_each(|candidate| candidate.logit += head_start);
        }

        // The texts are laid end to end, so that one span names both a text and a place in it.
        let starts: Vec<usize> =
            texts.iter().scan(0, |next, text| Some(std::mem::replace(next, *next + text.len()))).collect();
        let answered = || readings.iter().zip(&starts).filter(|(reading, _)| !reading.candidates.is_empty());
        let mut merged = Reading {
            log_mass: log_sum_exp(answered().map(|(reading, _)| reading.log_mass.into())) as f32,
            null: answered().filter_map(|(reading, _)| reading.null).min_by(f32::total_cmp),
            question_cut,
            ..Reading::default()
        };
        for (reading, &start) in answered() {
            merged
                .candidates
                .extend(reading.candidates.iter().map(|c| Candidate { span: c.span.shifted(start), ..*c }));
        }
        merged.candidates.sort_by(|a, b| b.logit.total_cmp(&a.logit));

        let texts = if texts.is_empty() { vec![""] } else { texts };
        let offsets: Vec<_> = texts.iter().map(|text| CodePoints::new(text)).collect();
        let answers = self.abstention.decision.ranking(&merged, top_k).into_iter().map(|mut choice| {
            let mut text = 0;
            if let Some(Candidate { span, .. }) = &mut choice.candidate {
                text = starts.partition_point(|&start| start <= span.start) - 1;
                *span = Span::new(span.start - starts[text], span.end - starts[text]);
            }
            (text, Answer::new(choice, &merged, texts[text], &offsets[text]))
        });
        Ok(answers.collect())
    }

    fn warn_of_cut_questions(&self, count: usize) {
        if let Some(windows) = self.windows().filter(|_| count > 0) {
            let (questions, most) = (counted(count, "question"), windows.max_question_len);
            self.status().warn(format!(
                "{questions} had to be cut to the first {most} tokens; raise --max-question-len to keep more"
            ));
        }
    }
}

/// Reads every query, and gives each outcome to `each` in order. Of the errors, only a failed
/// request reaches `each`; the others end the run.
pub(crate) fn read_all(
    reader: &dyn Reader,
    queries: &[Query<'_>],
    top_k: usize,
    model: &Model,
    mut each: impl FnMut(usize, Outcome) -> Result<()>,
) -> Result<()> {
    let workers =
        if model.local().is_some() { model.options.thread_count() } else { model.options.concurrency.max(1) };
    let cost = |query: &Query<'_>| 1 + query.passage.len() / BYTES_A_ROW;
    let progress = model.status().progress("answering", queries.len());
    let (started, mut done, mut cut) = (Instant::now(), 0, 0);
    while done < queries.len() {
        // A question's variants go together, because they can share windows.
        let (mut end, mut size) = (done, 0);
        while end < queries.len()
            && (size < ROWS_A_THREAD * workers
                || (end - done < 4 * ROWS_A_THREAD * workers
                    && queries[end].question == queries[end - 1].question))
        {
            size += cost(&queries[end]);
            end += 1;
        }
        for (row, outcome) in (done..).zip(reader.read(&queries[done..end], top_k)) {
            cut += usize::from(outcome.as_ref().is_ok_and(|reading| reading.question_cut));
            match outcome {
                Ok(_) | Err(ReadError::Failed(_)) => each(row, outcome)?,
                Err(fatal) => return Err(fatal.into_error()),
            }
        }
        if done == 0 {
            let expected =
                started.elapsed().mul_f64(queries.iter().map(cost).sum::<usize>() as f64 / size as f64);
            if expected > LONG {
                progress.note(format!(
                    "{} will take about {}; --limit N makes it shorter",
                    counted(queries.len(), "row"),
                    HumanDuration(expected)
                ));
            }
        }
        progress.advance(end - done);
        done = end;
    }
    drop(progress);
    model.warn_of_cut_questions(cut);
    Ok(())
}
