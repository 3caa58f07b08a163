//! The excerpts that are read for one question, and one reading of them all.

use std::collections::HashMap;
use std::sync::Arc;

use serde::Serialize;
use truespan_attack::guard::RERANKED;
use truespan_core::reader::{Candidate, Outcome, Query, Reader, Reading, log_sum_exp};
use truespan_core::sentences::{sentences, widened};
use truespan_core::span::{CharSpan, CodePoints, Span};
use truespan_judge::decision::words_of;
use truespan_model::{Answer, Citation, Model};

use crate::excerpt::Excerpt;
use crate::near_copies::are_alike;
use crate::split::PASSAGE_BYTES;

const BETWEEN: &str = "\n\n";
/// The most of a sentence that is kept on each side of an answer.
const SIDE_BYTES: usize = 300;
/// A passage whose head start is so many logits behind the best one's hardly ever gives the answer, and is not read.
const MOST_LEAD: f32 = 5.0;

/// Excerpts, best first. They lie end to end in one text, which is what a chat model is shown, and in which
/// the spans of a reading count.
pub struct Retrieved {
    text: Arc<str>,
    excerpts: Vec<(Span, Excerpt)>,
    offsets: CodePoints,
}

/// An answer from documents.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Found {
    /// Its offsets count in its document.
    #[serde(flatten)]
    pub answer: Answer,
    /// Where it stands.
    #[serde(flatten)]
    pub citation: Citation,
    /// Its sentence as the model read it: what stands before the answer, and what after.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub around: Option<[String; 2]>,
    /// The same in its whole passage, in the file's own words.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub passage: Option<[String; 2]>,
}

impl Retrieved {
    /// Of excerpts with the same text, only the first is kept.
    pub fn new(excerpts: &[Excerpt]) -> Self {
        let (mut text, mut placed, mut seen) = (String::new(), Vec::new(), std::collections::HashSet::new());
        for excerpt in excerpts.iter().filter(|excerpt| seen.insert(excerpt.text())) {
            text.push_str(if placed.is_empty() { "" } else { BETWEEN });
            placed.push((Span::at(text.len(), excerpt.text()), excerpt.clone()));
            text.push_str(excerpt.text());
        }
        Self { offsets: CodePoints::new(&text), text: text.into(), excerpts: placed }
    }

    /// The excerpts, with an empty line between each two.
    pub fn text(&self) -> &Arc<str> {
        &self.text
    }

    /// Each excerpt, with its place in the text.
    pub fn excerpts(&self) -> &[(Span, Excerpt)] {
        &self.excerpts
    }

    /// The excerpt in which a span of the text starts, and the span's part there.
    fn within(&self, span: Span) -> Option<(&Excerpt, Span)> {
        let (place, excerpt) = self.excerpts.iter().find(|(place, _)| place.overlap(span) > 0)?;
        Some((
            excerpt,
            Span::new(span.start.max(place.start) - place.start, span.end.min(place.end) - place.start),
        ))
    }

    /// What `model` is asked. A chat model gets all of the excerpts in one prompt, and any other reads each by itself.
    pub fn queries<'a>(&'a self, model: &Model, question: &'a str) -> Vec<Query<'a>> {
        match self.is_read_whole(model) {
            true => vec![Query { question, passage: &self.text }],
            false => self
                .read_by(model)
                .iter()
                .map(|(_, excerpt)| Query { question, passage: excerpt.text() })
                .collect(),
        }
    }

    /// The excerpts that `model` reads. One that points at spans reads only those that can still win.
    pub fn read_by(&self, model: &Model) -> &[(Span, Excerpt)] {
        let Some((_, best)) =
            self.excerpts.first().filter(|_| !model.abilities().free_text && model.abilities().logits)
        else {
            return &self.excerpts;
        };
        let can_win =
            |(_, own): &&(Span, Excerpt)| best.matched.head_start - own.matched.head_start <= MOST_LEAD;
        &self.excerpts[..self.excerpts.iter().take_while(can_win).count()]
    }

    /// How many spans each of those queries must give, for `top_k` answers. It is never under what a journal
    /// keeps, so that a score does not depend on who asks.
    pub fn depth(top_k: usize) -> usize {
        top_k.max(RERANKED)
    }

    /// One reading of the text, from the outcomes of [`Self::queries`].
    pub fn reading(&self, model: &Model, outcomes: impl IntoIterator<Item = Outcome>) -> Outcome {
        let outcomes: Vec<Outcome> = outcomes.into_iter().collect();
        let mut readings: Vec<Reading> = outcomes.into_iter().collect::<Result<_, _>>()?;
        if model.description().defaults.ranks_by_margin {
            for (reading, (_, excerpt)) in readings.iter_mut().zip(&self.excerpts) {
                reading.null = reading.null.map(|null| null + excerpt.matched.least_margin);
            }
            level_nulls(&mut readings);
        }
        Ok(if self.is_read_whole(model) { readings.pop().unwrap_or_default() } else { self.joined(readings) })
    }

    fn is_read_whole(&self, model: &Model) -> bool {
        model.abilities().free_text && !self.excerpts.is_empty()
    }

    /// The file and the place of a span of the text.
    pub fn citation_of(&self, span: Span) -> Option<Citation> {
        let (excerpt, span) = self.within(span)?;
        excerpt.source.as_ref().map(|_| excerpt.citation_of(span))
    }

    /// Where the code points `place` of the text stand in their document.
    pub(crate) fn locate(&self, place: CharSpan) -> Option<(CharSpan, Citation)> {
        let (excerpt, span) = self.within(self.offsets.to_bytes(&self.text, place)?)?;
        Some((excerpt.passage.locate(span)?.0, excerpt.citation_of(span)))
    }

    /// An answer from the text, with its document's offsets. No answer has no place, nor has free text that the passages lack.
    pub fn found(&self, mut answer: Answer) -> Found {
        let place = CharSpan { start: answer.start, end: answer.end };
        let around = self.offsets.to_bytes(&self.text, place).and_then(|span| self.within(span));
        let (CharSpan { start, end }, citation) = self.locate(place).unwrap_or_default();
        (answer.start, answer.end) = (start, end);
        Found {
            answer,
            citation,
            around: around.map(|(excerpt, span)| sentence_around(excerpt.text(), span)),
            passage: around
                .filter(|(excerpt, _)| excerpt.is_from_a_file())
                .map(|(excerpt, span)| passage_around(excerpt, span)),
        }
    }

    /// Replies in free text have no scores to rank by, so the excerpts' own order decides.
    fn first_reply(&self, readings: Vec<Reading>) -> Reading {
        let is_given = |(reading, (_, excerpt)): (&Reading, &(Span, Excerpt))| {
            !words_of(reading, None, excerpt.text()).0.is_empty()
        };
        let first = readings.iter().zip(&self.excerpts).position(is_given).unwrap_or(0);
        let mut reading = readings.into_iter().nth(first).unwrap_or_default();
        reading.text_span = reading.text_span.map(|span| span.shifted(self.excerpts[first].0.start));
        reading
    }
}

/// Moves each reading's logits, so that all have the first one's null score and their spans compare by their margins.
fn level_nulls(readings: &mut [Reading]) {
    let Some(level) = readings.iter().find_map(|reading| reading.null) else { return };
    for reading in readings {
        let Some(null) = &mut reading.null else { continue };
        let shift = level - std::mem::replace(null, level);
        reading.candidates.iter_mut().chain(&mut reading.rivals).for_each(|span| span.logit += shift);
        reading.log_mass += shift;
        reading.own_log_mass = reading.own_log_mass.map(|mass| mass + shift);
    }
}

/// A file that is read whole is one passage.
fn passage_around(excerpt: &Excerpt, span: Span) -> [String; 2] {
    let text = excerpt.text();
    let start = text.ceil_char_boundary(span.start.saturating_sub(PASSAGE_BYTES));
    let end = text.floor_char_boundary(span.end + PASSAGE_BYTES);
    let [before, after] =
        [Span::new(start, span.start), Span::new(span.end, end)].map(|side| excerpt.passage.as_written(side));
    let cut = |is_cut: bool| if is_cut { "…" } else { "" };
    [
        format!("{}{}", cut(start > 0), before.trim_start()),
        format!("{}{}", after.trim_end(), cut(end < text.len())),
    ]
}

fn sentence_around(text: &str, span: Span) -> [String; 2] {
    let near = Span::new(
        text.ceil_char_boundary(span.start.saturating_sub(SIDE_BYTES)),
        text.floor_char_boundary(span.end + SIDE_BYTES),
    );
    let own = Span::new(span.start - near.start, span.end - near.start);
    let sentence = widened(&sentences(near.of(text)), own).shifted(near.start);
    let cut = |is_cut: bool| if is_cut { "…" } else { "" };
    [
        format!(
            "{}{}",
            cut(near.start > 0 && sentence.start <= near.start + 1),
            &text[sentence.start..span.start]
        ),
        format!(
            "{}{}",
            &text[span.end..sentence.end],
            cut(near.end < text.len() && sentence.end + 1 >= near.end)
        ),
    ]
}

impl Retrieved {
    /// As the decoder ranks spans across windows. The same words in much the same sentence in two excerpts count once.
    fn joined(&self, readings: Vec<Reading>) -> Reading {
        if readings.iter().any(|reading| reading.text.is_some()) && !readings.iter().any(Reading::is_scored) {
            return self.first_reply(readings);
        }
        let best_match =
            self.excerpts.iter().map(|(_, excerpt)| excerpt.matched.head_start).fold(f32::MIN, f32::max);
        let head_start = |part: usize| self.excerpts[part].1.matched.head_start - best_match;
        let answered = || readings.iter().enumerate().filter(|(_, reading)| !reading.candidates.is_empty());
        let mut spans = Vec::new();
        for (part, reading) in answered() {
            let moved = |own: &Candidate| Candidate { logit: own.logit + head_start(part), ..*own };
            spans
                .extend(reading.candidates.iter().map(moved).zip(0..).map(|(span, rank)| (part, rank, span)));
        }
        spans.sort_by(|a, b| b.2.logit.total_cmp(&a.2.logit));
        let total = |mass: fn(&Reading) -> f32| {
            log_sum_exp(answered().map(|(part, reading)| (mass(reading) + head_start(part)).into()))
        };
        let log_mass = total(|reading| reading.log_mass);
        let own_log_mass = total(|reading| reading.own_log_mass.unwrap_or(reading.log_mass));

        let bounds: Vec<Vec<Span>> =
            self.excerpts.iter().map(|(_, excerpt)| sentences(excerpt.text())).collect();
        let (mut candidates, mut best_part, mut dropped) = (Vec::new(), None, 0.0);
        let (mut firsts, mut seen) =
            (HashMap::<&str, Vec<(usize, &str)>>::new(), std::collections::HashSet::new());
        for (part, rank, candidate) in spans {
            let (place, excerpt) = &self.excerpts[part];
            let is_new = |span: &Span| {
                let sentence = widened(&bounds[part], *span).of(excerpt.text());
                let earlier = firsts.entry(span.of(excerpt.text())).or_default();
                let is_copy = earlier.iter().any(|&(other, own)| other != part && are_alike(own, sentence));
                earlier.extend((!is_copy && self.excerpts.len() > 1).then_some((part, sentence)));
                !is_copy && seen.insert((part, *span))
            };
            match excerpt.passage.narrowed(candidate.span).filter(is_new) {
                Some(span) => {
                    best_part.get_or_insert(part);
                    candidates.push(Candidate { span: span.shifted(place.start), ..candidate });
                }
                None if rank < RERANKED => dropped += (f64::from(candidate.logit) - log_mass).exp(),
                None => {}
            }
        }
        let best = candidates.first().map_or(f32::MIN, |best| best.logit);
        let less_dropped = |mass: f64| ((mass + (-dropped.min(1.0)).ln_1p()) as f32).max(best);
        // A head start chooses between excerpts. Whether to answer at all is the model's own word.
        let null = readings.iter().filter(|reading| best_part.is_none() || !reading.candidates.is_empty());
        let null = null.filter_map(|reading| reading.null).min_by(f32::total_cmp);
        Reading {
            candidates,
            log_mass: less_dropped(log_mass),
            own_log_mass: Some(less_dropped(own_log_mass)),
            null: null.map(|null| null + best_part.map_or(0.0, head_start)),
            is_evidence: readings.iter().any(|reading| reading.is_evidence),
            question_cut: readings.iter().any(|reading| reading.question_cut),
            ..Reading::default()
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn retrieved(texts: [(&str, f32); 2]) -> Retrieved {
        Retrieved::new(&texts.map(|(text, head_start)| {
            let mut excerpt = Excerpt::of_text(text).unwrap();
            excerpt.matched.head_start = head_start;
            excerpt
        }))
    }

    fn reading(logit: f32, null: f32) -> Reading {
        let candidates = vec![Candidate { span: Span::new(0, 3), logit, ends: None }];
        Reading { candidates, log_mass: logit, null: Some(null), ..Reading::default() }
    }

    #[test]
    fn a_poor_match_does_not_make_a_sure_answer_abstain() {
        let joined = retrieved([("Ada rows", 11.0), ("Bea rows", 0.0)])
            .joined(vec![reading(-9.0, 5.0), reading(12.0, 2.0)]);
        assert_eq!((joined.best(true), joined.null_odds()), (Some(Span::new(10, 13)), Some(-10.0)));
    }

    #[test]
    fn a_sentence_that_two_excerpts_share_counts_once() {
        let score = |second| {
            let joined =
                retrieved([("Ada rows. It rains.", 0.0), (second, 0.0)]).joined(vec![reading(3.0, 0.0); 2]);
            (joined.ranking(false, 5)[0].probability * 100.0).round()
        };
        assert_eq!([score("Ada rows. It snows."), score("Ada sails. It rains.")], [100.0, 50.0]);
    }

    #[test]
    fn by_margins_a_span_must_beat_its_own_passages_null_score() {
        let found = retrieved([("one", 0.0), ("two", 0.0)]);
        let best = |mut readings: [Reading; 2]| {
            level_nulls(&mut readings);
            found.joined(readings.into()).best(true).map(|span| span.of(found.text()))
        };
        assert_eq!(best([reading(9.0, 10.0), reading(2.0, 3.0)]), None);
        assert_eq!(best([reading(9.0, 10.0), reading(4.0, 3.0)]), Some("two"));
    }
}
