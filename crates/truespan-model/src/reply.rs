//! Answers in Hugging Face's shape, from an endpoint or a function, as a reading.

use serde::Deserialize;
use truespan_core::reader::{Candidate, Reading, log_sum_exp};
use truespan_core::span::{CharSpan, CodePoints, Span};

/// A pipeline's windows are at least this far apart: 256 tokens of three bytes.
const BYTES_A_WINDOW: usize = 750;

/// One answer.
#[derive(Deserialize)]
pub struct Reply {
    answer: String,
    /// Only a function can leave it out, and its answer is then free text.
    #[serde(deserialize_with = "Option::deserialize")]
    score: Option<f64>,
    /// Some servers give no answer at -1.
    start: i64,
    end: i64,
    /// The files that a function cites.
    sources: Option<Vec<String>>,
}

/// Answers keep the endpoint's own scores, unless those are logits. A best answer that the passage
/// lacks is free text.
pub fn reading(passage: &str, replies: &[Reply], top_k: usize) -> Reading {
    if let [Reply { answer, score: None, sources, .. }] = replies {
        return Reading { sources: sources.clone(), ..Reading::of_text(passage, answer) };
    }
    let mut replies: Vec<(&Reply, f64)> =
        replies.iter().map(|reply| (reply, reply.score.unwrap_or(0.0))).collect();
    replies.sort_by(|a, b| b.1.total_cmp(&a.1));
    if are_logits(passage, &replies) {
        let total = log_sum_exp(replies.iter().map(|reply| reply.1));
        replies.iter_mut().for_each(|(_, score)| *score = (*score - total).exp());
    }
    let scale = replies.first().map_or(1.0, |best| best.1.max(1.0));
    let logit = |score: f64| (score / scale).max(1e-30).ln() as f32;
    let offsets = CodePoints::new(passage);
    let mut reading = Reading::default();
    for (rank, (reply, score)) in replies.into_iter().enumerate() {
        let text = reply.answer.trim();
        if text.is_empty() {
            reading.null = reading.null.or(Some(logit(score)));
            continue;
        }
        // Servers count offsets in bytes or UTF-16 units too, so the text has the last word.
        let [start, end] = [reply.start, reply.end].map(|offset| usize::try_from(offset).unwrap_or(0));
        let stated = offsets.to_bytes(passage, CharSpan { start, end }).map(|span| span.trimmed(passage));
        let places = || passage.match_indices(text).map(|(start, _)| Span::at(start, text));
        let nearest = || places().min_by_key(|span| offsets.code_point(passage, span.start).abs_diff(start));
        match stated.filter(|span| span.of(passage) == text).or_else(nearest) {
            Some(span)
                if reading.candidates.len() < top_k
                    && reading.candidates.iter().all(|known| known.span != span) =>
            {
                reading.candidates.push(Candidate { span, logit: logit(score), ends: None });
            }
            None if rank == 0 => return Reading::of_text(passage, text),
            _ => {}
        }
    }
    reading.log_mass = logit(scale * (1.0 - reading.null.map_or(0.0, |null| f64::from(null).exp())));
    reading
}

/// Whether these scores, best first, cannot be probabilities.
///
/// transformers' pipeline adds up the probabilities of one text over all windows, so a score can pass 1.
/// But each window has only 1 to share out, and each mention of an answer lies in at most two windows.
fn are_logits(passage: &str, replies: &[(&Reply, f64)]) -> bool {
    let (Some(&(best, best_score)), Some(&(_, worst_score))) = (replies.first(), replies.last()) else {
        return false;
    };
    if worst_score < 0.0 {
        return true;
    } else if best_score <= 1.0 {
        return false;
    }
    let total: f64 = replies.iter().map(|(_, score)| score).sum();
    let most_windows = 2 + passage.len() / BYTES_A_WINDOW;
    let text = best.answer.trim().to_lowercase();
    let mentions = if text.is_empty() { 1 } else { passage.to_lowercase().matches(&text).count().max(1) };
    total > most_windows as f64 || best_score > (2 * mentions) as f64
}
