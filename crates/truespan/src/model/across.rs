//! One question over several texts, whose spans are ranked as the decoder ranks them across windows.

use std::collections::HashSet;

use truespan_core::reader::{Candidate, Query, Reader, Reading, log_sum_exp};
use truespan_core::span::{CharSpan, CodePoints, Span};

use super::{Answer, Model, Served};
use crate::error::OrError;
use crate::{Error, Result};

/// This many spans of each text are checked for repeats. The rest weigh next to nothing.
const COMPARED_SPANS: usize = 20;

/// For texts that overlap: from a text's position and a span of it, to its document and its place there.
pub(crate) type Origin<'a> = &'a dyn Fn(usize, Span) -> (usize, CharSpan);

impl Model {
    /// Each text comes with a head start for its spans, in logits, and each answer with the position of its text.
    pub(crate) fn ask_across(
        &self,
        question: &str,
        texts: &[(&str, f32)],
        origin: Option<Origin<'_>>,
        top_k: usize,
    ) -> Result<Vec<(usize, Answer)>> {
        if question.trim().is_empty() {
            return Err(Error::empty_question());
        } else if top_k == 0 {
            return Err(Error::usage("top-k is 0; ask for at least one answer"));
        }
        let (texts, head_starts): (Vec<&str>, Vec<f32>) = texts.iter().copied().unzip();
        let queries: Vec<_> = texts.iter().map(|passage| Query { question, passage }).collect();
        let depth = if origin.is_some() { top_k.max(COMPARED_SPANS) } else { top_k };
        let readings: Vec<Reading> = Served(self, self.raw())
            .read(&queries, depth)
            .into_iter()
            .collect::<Result<_, _>>()
            .or_error()?;
        let starts: Vec<usize> =
            texts.iter().scan(0, |next, text| Some(std::mem::replace(next, *next + text.len()))).collect();
        let merged = merge(&readings, &starts, &head_starts, origin);
        self.warn_of_cut_questions(usize::from(merged.question_cut));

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

    let log_mass =
        log_sum_exp(answered().map(|(text, reading)| (reading.log_mass + head_starts[text]).into()));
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
