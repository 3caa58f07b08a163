//! The one decoder: from start and end logits to ranked, distinct spans of the passage.

use unicode_segmentation::UnicodeSegmentation;

use crate::reader::{Candidate, LogSum, Reading};
use crate::sentences::sentences;
use crate::span::Span;

/// How many sentences give one of a reading's rivals.
const RIVALS: usize = 8;

/// A model's scores for a run of passage tokens.
#[derive(Clone, Copy, Debug)]
pub struct WindowLogits<'a> {
    /// The position of the run among the passage's tokens.
    pub first_token: usize,
    /// The start and end logit of each token.
    pub tokens: &'a [[f32; 2]],
    /// The window's logit for no answer.
    pub null: f32,
}

/// Where an answer starts or ends when a token is its first or last.
///
/// Answers hold no outer white space and never split a character from its combining marks, so
/// several tokens can share an edge, and a blank token takes its neighbours' edges.
#[derive(Clone, Debug)]
pub struct TokenEdges {
    tokens: Vec<Span>,
    sentences: Vec<Span>,
}

impl TokenEdges {
    /// From the tokens' spans in `passage`, in order.
    pub fn new(passage: &str, mut tokens: Vec<Span>) -> Self {
        tokens.iter_mut().for_each(|token| *token = token.trimmed(passage));
        if !passage.is_ascii() {
            widen_to_graphemes(passage, &mut tokens);
        }
        let blank: Vec<bool> = tokens.iter().map(|token| token.is_empty()).collect();
        let (mut last_end, mut next_start) = (0, passage.len());
        for (token, &blank) in tokens.iter_mut().zip(&blank) {
            last_end = if blank { last_end } else { last_end.max(token.end) };
            token.end = last_end;
        }
        for (token, &blank) in tokens.iter_mut().zip(&blank).rev() {
            next_start = if blank { next_start } else { next_start.min(token.start) };
            token.start = next_start;
        }
        Self { tokens, sentences: sentences(passage) }
    }
}

fn widen_to_graphemes(passage: &str, tokens: &mut [Span]) {
    let bounds: Vec<usize> =
        passage.grapheme_indices(true).map(|(start, _)| start).chain([passage.len()]).collect();
    for token in tokens.iter_mut().filter(|token| !token.is_empty()) {
        let start = bounds[bounds.partition_point(|&bound| bound <= token.start) - 1];
        let end = bounds[bounds.partition_point(|&bound| bound < token.end)];
        *token = Span::new(start, end).trimmed(passage);
    }
}

/// Ranks every span of at most `max_answer_len` tokens that lies within one window.
///
/// A span scores start logit + end logit, and keeps its best score over the windows. The null
/// score is the lowest over the windows. `windows` must be in passage order.
pub fn decode(
    edges: &TokenEdges,
    windows: &[WindowLogits<'_>],
    max_answer_len: usize,
    top_k: usize,
) -> Reading {
    let TokenEdges { tokens: edges, sentences } = edges;
    let mut best = Best::new(top_k);
    let mut by_sentence: Vec<Option<Candidate>> = vec![None; sentences.len()];
    let mut mass = LogSum::default();
    let mut by_last_token: Vec<Option<[f32; 2]>> = Vec::new();
    let mut first = 0;
    for same_start in edges.chunk_by(|a, b| a.start == b.start) {
        by_last_token.clear();
        for token in first..first + same_start.len() {
            let from = windows.partition_point(|w| w.first_token + w.tokens.len() <= token);
            for window in windows[from..].iter().take_while(|w| w.first_token <= token) {
                let run = &window.tokens[token - window.first_token..];
                for (length, last) in run.iter().take(max_answer_len).enumerate() {
                    let slot = token - first + length;
                    by_last_token.resize(by_last_token.len().max(slot + 1), None);
                    by_last_token[slot] = higher(by_last_token[slot], Some([run[0][0], last[1]]));
                }
            }
        }
        let sentence = sentences.partition_point(|sentence| sentence.end <= same_start[0].start);
        let mut slots = by_last_token.iter().copied();
        for same_end in edges[first..first + by_last_token.len()].chunk_by(|a, b| a.end == b.end) {
            let ends = slots.by_ref().take(same_end.len()).fold(None, higher);
            let span = Span::new(same_start[0].start, same_end[0].end);
            if let Some([start, end]) = ends.filter(|_| !span.is_empty()) {
                mass.add(f64::from(start + end));
                let candidate = Candidate { span, logit: start + end, ends };
                best.offer(candidate);
                if sentences.get(sentence).is_some_and(|sentence| span.end <= sentence.end)
                    && by_sentence[sentence].is_none_or(|rival| rival.logit < candidate.logit)
                {
                    by_sentence[sentence] = Some(candidate);
                }
            }
        }
        first += same_start.len();
    }
    let mut rivals = Best::new(RIVALS);
    by_sentence.into_iter().flatten().for_each(|rival| rivals.offer(rival));
    let candidates = best.finish();
    Reading {
        log_mass: if candidates.is_empty() { 0.0 } else { mass.total() as f32 },
        candidates,
        rivals: rivals.finish(),
        null: windows.iter().map(|window| window.null).min_by(f32::total_cmp),
        ..Reading::default()
    }
}

fn higher(a: Option<[f32; 2]>, b: Option<[f32; 2]>) -> Option<[f32; 2]> {
    match (a, b) {
        (Some(a), Some(b)) if b[0] + b[1] > a[0] + a[1] => Some(b),
        _ => a.or(b),
    }
}

/// The best `top_k` of a stream. Among equals, the earlier span wins.
struct Best {
    top_k: usize,
    kept: Vec<Candidate>,
    floor: f32,
}

impl Best {
    fn new(top_k: usize) -> Self {
        Self { top_k, kept: Vec::new(), floor: f32::NEG_INFINITY }
    }

    fn finish(mut self) -> Vec<Candidate> {
        self.prune();
        self.kept.shrink_to_fit();
        self.kept
    }

    fn offer(&mut self, candidate: Candidate) {
        if candidate.logit > self.floor {
            self.kept.push(candidate);
            if self.kept.len() / 2 > self.top_k {
                self.prune();
                self.floor = self.kept.last().map_or(f32::INFINITY, |last| last.logit);
            }
        }
    }

    fn prune(&mut self) {
        self.kept.sort_by(|a, b| b.logit.total_cmp(&a.logit));
        self.kept.truncate(self.top_k);
    }
}
