//! Putting questions to a model: one reading as answers, or many with a progress bar.

use std::time::{Duration, Instant};

use indicatif::HumanDuration;
use truespan_core::reader::{Outcome, Query, ReadError, Reader, Reading};
use truespan_core::span::CodePoints;

use super::{Answer, Model};
use crate::Result;
use crate::error::Cause;
use crate::status::counted;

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

    pub(super) fn warn_of_cut_questions(&self, count: usize) {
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
