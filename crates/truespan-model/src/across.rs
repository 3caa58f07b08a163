//! One question over several texts, whose spans are ranked as the decoder ranks them across windows.

use std::collections::HashSet;

use truespan_core::Result;
use truespan_core::reader::{Candidate, Query, Reader, Reading, log_sum_exp};
use truespan_core::span::{CharSpan, CodePoints, Span};

use crate::answer::Answer;
use crate::answering::check_request;
use crate::model::Model;

/// This many spans of each text are checked for repeats. The rest weigh next to nothing.
const COMPARED_SPANS: usize = 20;

/// For texts that overlap: from a text's position and a span of it, to its document and its place there.
pub type Origin<'a> = &'a dyn Fn(usize, Span) -> (usize, CharSpan);

impl Model {
    /// The best answer to `question` in `context`, which can be of any length.
    pub fn ask(&self, question: &str, context: &str) -> Result<Answer> {
        Ok(self.ask_top_k(question, context, 1)?.swap_remove(0))
    }

    /// Up to `top_k` distinct answers, best first. There is always at least one.
    pub fn ask_top_k(&self, question: &str, context: &str, top_k: usize) -> Result<Vec<Answer>> {
        let answers = self.ask_across(question, &[(context, 0.0)], None, top_k)?;
        Ok(answers.into_iter().map(|(_, answer)| answer).collect())
    }

    /// Each text comes with a head start for its spans, in logits, and each answer with the position of its text.
    #[doc(hidden)]
    pub fn ask_across(
        &self,
        question: &str,
        texts: &[(&str, f32)],
        origin: Option<Origin<'_>>,
        top_k: usize,
    ) -> Result<Vec<(usize, Answer)>> {
        check_request(question, top_k)?;
        let (texts, head_starts): (Vec<&str>, Vec<f32>) = texts.iter().copied().unzip();
        let queries: Vec<_> = texts.iter().map(|passage| Query { question, passage }).collect();
        let depth = if origin.is_some() { top_k.max(COMPARED_SPANS) } else { top_k };
        let readings: Vec<Reading> = self.read(&queries, depth).into_iter().collect::<Result<_, _>>()?;
        // Replies in free text have no scores to rank by, so the texts' own order decides.
        if readings.iter().any(|reading| reading.text.is_some()) && !readings.iter().any(Reading::is_scored) {
            let answers = (0..)
                .zip(&readings)
                .map(|(at, reading)| (at, self.answers(reading, texts[at], 1).swap_remove(0)));
            let (mut given, declined): (Vec<_>, Vec<_>) =
                answers.partition(|(_, answer)| !answer.answer.is_empty());
            given.truncate(top_k);
            return Ok(if given.is_empty() { declined.into_iter().take(1).collect() } else { given });
        }
        let starts: Vec<usize> =
            texts.iter().scan(0, |next, text| Some(std::mem::replace(next, *next + text.len()))).collect();
        let merged = merge(&readings, &starts, &head_starts, origin);
        self.warn_of_cut_questions(usize::from(merged.question_cut));

        let texts = if texts.is_empty() { vec![""] } else { texts };
        let offsets: Vec<_> = texts.iter().map(|text| CodePoints::new(text)).collect();
        let answers = self.decision().ranking(&merged, top_k).into_iter().map(|mut choice| {
            let mut text = 0;
            if let Some(Candidate { span, .. }) = &mut choice.candidate {
                text = starts.partition_point(|&start| start <= span.start) - 1;
                *span = Span::new(span.start - starts[text], span.end - starts[text]);
            }
            (text, Answer::new(choice, &merged, texts[text], &offsets[text]))
        });
        Ok(answers.collect())
    }
}

/// The texts are laid end to end from `starts`, so that one span names both a text and a place in it.
fn merge(readings: &[Reading], starts: &[usize], head_starts: &[f32], origin: Option<Origin<'_>>) -> Reading {
    let answered = || readings.iter().enumerate().filter(|(_, reading)| !reading.candidates.is_empty());
    let mut spans = Vec::new();
    for (text, reading) in answered() {
        let moved = |own: &Candidate| Candidate { logit: own.logit + head_starts[text], ..*own };
        spans.extend(reading.candidates.iter().map(moved).zip(0..).map(|(span, rank)| (text, rank, span)));
    }
    spans.sort_by(|a, b| b.2.logit.total_cmp(&a.2.logit));
    // A head start chooses between texts. Whether to answer at all is the model's own word.
    let best_start = spans.first().map_or(0.0, |&(text, ..)| head_starts[text]);
    let null = answered().filter_map(|(_, reading)| reading.null).min_by(f32::total_cmp);

    let total = |mass: fn(&Reading) -> f32| {
        log_sum_exp(answered().map(|(text, reading)| (mass(reading) + head_starts[text]).into()))
    };
    let (log_mass, own_log_mass) = (
        total(|reading| reading.log_mass),
        total(|reading| reading.own_log_mass.unwrap_or(reading.log_mass)),
    );
    let (mut candidates, mut seen, mut repeated) = (Vec::new(), HashSet::new(), 0.0);
    for (text, rank, candidate) in spans {
        let place = origin.map(|origin| origin(text, candidate.span));
        if place.is_none_or(|(document, span)| seen.insert((document, span.start, span.end))) {
            candidates.push(Candidate { span: candidate.span.shifted(starts[text]), ..candidate });
        } else if rank < COMPARED_SPANS {
            repeated += (f64::from(candidate.logit) - log_mass).exp();
        }
    }
    Reading {
        candidates,
        log_mass: (log_mass + (-repeated).ln_1p()) as f32,
        own_log_mass: Some((own_log_mass + (-repeated).ln_1p()) as f32),
        null: null.map(|null| null + best_start),
        question_cut: readings.iter().any(|reading| reading.question_cut),
        ..Reading::default()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn reading(logit: f32, null: f32) -> Reading {
        let candidates = vec![Candidate { span: Span::new(0, 4), logit, ends: None }];
        Reading { candidates, log_mass: logit, null: Some(null), ..Reading::default() }
    }

    #[test]
    fn a_poor_match_does_not_make_a_sure_answer_abstain() {
        let merged = merge(&[reading(-9.0, 5.0), reading(12.0, 2.0)], &[0, 10], &[0.0, -11.0], None);
        assert_eq!((merged.best(true), merged.null_odds()), (Some(Span::new(10, 14)), Some(-10.0)));
    }

    #[test]
    fn a_span_that_two_texts_share_counts_once() {
        let origin = |_, _| (0, CharSpan { start: 7, end: 11 });
        let merged = merge(&[reading(3.0, 0.0), reading(3.0, 0.0)], &[0, 10], &[0.0; 2], Some(&origin));
        let [only] = merged.ranking(false, 5)[..] else { panic!("{merged:?}") };
        assert!((only.probability - 1.0).abs() < 1e-5);
    }
}
