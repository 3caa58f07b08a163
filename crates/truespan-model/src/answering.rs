//! Putting many questions to a model, with progress.

use std::time::{Duration, Instant};

use truespan_core::reader::{Outcome, Query, Reader, Reading};
use truespan_core::span::CodePoints;
use truespan_core::terminal::about;
use truespan_core::text::counted;
use truespan_core::{Error, Result, message};

use crate::answer::Answer;
use crate::model::Model;

/// Rows for each thread between two steps of the progress bar.
const ROWS_A_THREAD: usize = 16;
/// The bytes of text in a row of the usual length, and in about one window.
const BYTES_A_ROW: usize = 1500;
/// What any row costs, as bytes of text.
const LEAST_BYTES: usize = 100;
/// The most variants of a question that are read together.
const MOST_VARIANTS: usize = 128;
/// So many usual batches are the most that a question's variants can make one.
const LONGEST_BATCH: usize = 12;
/// Work that is expected to take longer than this is announced.
const LONG: Duration = Duration::from_secs(20);

impl Model {
    /// The best answer to `question` in `context`, which can be of any length.
    pub fn ask(&self, question: &str, context: &str) -> Result<Answer> {
        Ok(self.ask_top_k(question, context, 1)?.swap_remove(0))
    }

    /// Up to `top_k` distinct answers, best first. There is always at least one.
    pub fn ask_top_k(&self, question: &str, context: &str, top_k: usize) -> Result<Vec<Answer>> {
        check_request(question, top_k)?;
        self.answers_to_one(
            self.read(&[Query { question, passage: context }], top_k).swap_remove(0),
            context,
            top_k,
        )
    }

    /// The answers in the outcome of a lone question, with any warning about it.
    #[doc(hidden)]
    pub fn answers_to_one(&self, outcome: Outcome, passage: &str, top_k: usize) -> Result<Vec<Answer>> {
        let reading = outcome?;
        self.warn_of_cut_questions(usize::from(reading.question_cut));
        self.warn_of_filtered_replies(usize::from(reading.text_filtered));
        Ok(self.answers(&reading, passage, top_k))
    }

    /// Up to `top_k` distinct answers to each query, best first. Each has at least one.
    pub fn ask_each(&self, queries: &[Query<'_>], top_k: usize) -> Result<Vec<Vec<Answer>>> {
        for query in queries {
            check_request(query.question, top_k)?;
        }
        let (mut answers, mut cut, mut filtered) = (Vec::with_capacity(queries.len()), 0, 0);
        self.read_all(queries, top_k, |row, outcome| {
            let reading = outcome?;
            cut += usize::from(reading.question_cut);
            filtered += usize::from(reading.text_filtered);
            answers.push(self.answers(&reading, queries[row].passage, top_k));
            Ok(())
        })?;
        self.warn_of_cut_questions(cut);
        self.warn_of_filtered_replies(filtered);
        Ok(answers)
    }

    /// The best `top_k` answers in a reading of `passage`.
    #[doc(hidden)]
    pub fn answers(&self, reading: &Reading, passage: &str, top_k: usize) -> Vec<Answer> {
        let (ranking, offsets) = (self.decision().ranking(reading, top_k), CodePoints::new(passage));
        ranking.into_iter().map(|choice| Answer::new(choice, reading, passage, &offsets)).collect()
    }

    /// Reads every query, and gives each outcome to `each` in order. Only an error of one query
    /// reaches `each`; the others end the run.
    #[doc(hidden)]
    pub fn read_all(
        &self,
        queries: &[Query<'_>],
        top_k: usize,
        mut each: impl FnMut(usize, Outcome) -> Result<()>,
    ) -> Result<()> {
        let task = self.events().task("answering", queries.len());
        let costs = costs(queries, self.description().windows.is_some());
        let (started, mut done) = (Instant::now(), 0);
        while done < queries.len() {
            let batch =
                next_batch(&queries[done..], &costs[done..], ROWS_A_THREAD * self.description().workers);
            for (row, outcome) in (done..).zip(self.read(batch, top_k)) {
                match outcome {
                    Err(fatal) if fatal.of_one_query().is_none() => return Err(fatal.into()),
                    outcome => each(row, outcome)?,
                }
            }
            if done == 0 {
                let [all, first] =
                    [queries.len(), batch.len()].map(|rows| costs[..rows].iter().sum::<usize>() as f64);
                let expected = started.elapsed().mul_f64(all / first);
                if expected > LONG {
                    let (rows, time) = (counted(queries.len(), "row"), about(expected));
                    self.events()
                        .note(message!("{rows} will take about {time}; " [limit] " N makes it shorter"));
                }
            }
            task.advance(batch.len());
            done += batch.len();
        }
        Ok(())
    }

    /// The seconds that one of `queries` takes, with no stored answer used.
    #[doc(hidden)]
    pub fn seconds_a_query(&self, queries: &[Query<'_>]) -> f64 {
        let started = Instant::now();
        self.backend.read(queries, 1);
        started.elapsed().as_secs_f64() / queries.len().max(1) as f64
    }

    pub(crate) fn warn_of_filtered_replies(&self, count: usize) {
        if count > 0 {
            let (questions, id) = (counted(count, "question"), self.id());
            self.events().warn(format!(
                "{questions} got no answer because of a content filter, and not by the choice of {id}"
            ));
        }
    }

    pub(crate) fn warn_of_cut_questions(&self, count: usize) {
        if let Some(windows) = self.description().windows.filter(|_| count > 0) {
            let (questions, most) = (counted(count, "question"), windows.max_question_len);
            self.events().warn(message!("{questions} had to be cut to the first {most} tokens; raise " [max_question_len] " to keep more"));
        }
    }
}

/// Fails unless a model can be asked this.
pub fn check_request(question: &str, top_k: usize) -> Result<()> {
    if question.trim().is_empty() {
        return Err(Error::usage("the question is empty; give the question to answer"));
    } else if top_k == 0 {
        return Err(Error::usage(message!([top_k] " is 0; ask for at least one answer")));
    }
    Ok(())
}

/// The bytes that each query makes a model read. With windows, a third of each is read twice, and those
/// that lie before a variant's first change are not read again.
fn costs(queries: &[Query<'_>], has_windows: bool) -> Vec<usize> {
    let mut costs = Vec::with_capacity(queries.len());
    for variants in
        queries.chunk_by(|a, b| a.question == b.question).flat_map(|all| all.chunks(MOST_VARIANTS))
    {
        for (at, Query { question, passage }) in variants.iter().enumerate() {
            let mut text = passage.len();
            if has_windows && text > BYTES_A_ROW {
                let same = |other: &Query<'_>| {
                    passage.bytes().zip(other.passage.bytes()).take_while(|(a, b)| a == b).count()
                };
                text -= variants[..at].iter().map(same).max().unwrap_or(0).saturating_sub(BYTES_A_ROW);
                text += text.saturating_sub(BYTES_A_ROW) / 2;
            }
            costs.push(LEAST_BYTES + question.len() + text);
        }
    }
    costs
}

/// `rows` rows, or fewer if they are long. A question's variants go together, because they can share windows.
fn next_batch<'a, 'q>(queries: &'a [Query<'q>], costs: &[usize], rows: usize) -> &'a [Query<'q>] {
    let mut taken = 0;
    for end in 1..queries.len() {
        taken += costs[end - 1].max(BYTES_A_ROW);
        let is_variant = end < MOST_VARIANTS.max(rows) && queries[end].question == queries[end - 1].question;
        // One question over many long documents shares nothing, and must still show progress.
        if taken >= rows * BYTES_A_ROW * if is_variant { LONGEST_BATCH } else { 1 } {
            return &queries[..end];
        }
    }
    queries
}
