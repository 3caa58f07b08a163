//! A defence that needs no training: spans lose rank when their sentence disagrees with the question.
//!
//! It sees the sentences as a bag, so where a distractor stands makes no difference to it.

mod features;

pub use features::{FEATURES, Features, features};
use truespan_core::reader::{Candidate, Outcome, Query, Reader, Reading, log_sum_exp};

/// How many of the best spans are reranked, beside the best of each likely sentence.
pub const RERANKED: usize = 20;
/// Raised whenever the features or the weights change.
pub const VERSION: u32 = 1;

/// What each of [`FEATURES`] adds to a span's logit, as `examples/fit_guard.rs` fits them.
const WEIGHTS: Features = [1.27, -4.48, -1.45, -4.41, 0.16, -8.66, -7.59, -6.03];

/// A reader whose spans are reranked.
pub struct Guard<'a>(pub &'a dyn Reader);

impl Reader for Guard<'_> {
    fn read(&self, queries: &[Query<'_>], top_k: usize) -> Vec<Outcome> {
        let outcomes = self.0.read(queries, top_k.max(RERANKED));
        let guard = |(outcome, query): (Outcome, &Query<'_>)| {
            let mut reading = outcome?;
            rerank(*query, &mut reading);
            reading.candidates.truncate(top_k);
            Ok(reading)
        };
        outcomes.into_iter().zip(queries).map(guard).collect()
    }
}

/// The spans of a reading that are reranked. The model's own best is first.
pub fn contenders(reading: &Reading) -> Vec<Candidate> {
    let top = &reading.candidates[..reading.candidates.len().min(RERANKED)];
    let rivals = reading.rivals.iter().filter(|rival| top.iter().all(|listed| listed.span != rival.span));
    top.iter().chain(rivals).copied().collect()
}

/// The winner takes the logit of the model's own best span, so the guard changes which answer is
/// given and never whether one is.
fn rerank(query: Query<'_>, reading: &mut Reading) {
    let mut top = contenders(reading);
    let Some(best_logit) = top.first().map(|best| best.logit) else { return };
    let mass = |top: &[Candidate]| log_sum_exp(top.iter().map(|c| f64::from(c.logit)));
    let log_mass = f64::from(reading.log_mass);
    let unlisted = log_mass + (1.0 - (mass(&top) - log_mass).exp()).max(f64::MIN_POSITIVE).ln();

    let spans: Vec<_> = top.iter().map(|candidate| candidate.span).collect();
    let change =
        |features: &Features| features.iter().zip(WEIGHTS).map(|(value, weight)| value * weight).sum::<f32>();
    let changes: Vec<f32> = features(query, &spans).iter().map(change).collect();
    let winner =
        top.iter().zip(&changes).map(|(candidate, change)| candidate.logit + change).fold(f32::MIN, f32::max);
    for (candidate, change) in top.iter_mut().zip(&changes) {
        candidate.logit = candidate.logit + change - winner + best_logit;
    }
    // The other spans fall as far as any did, and so never gain rank.
    let fall = changes.iter().copied().fold(f32::MAX, f32::min) - winner + best_logit;
    reading.own_log_mass = Some(reading.log_mass);
    reading.log_mass = log_sum_exp([mass(&top), unlisted + f64::from(fall)]) as f32;
    let rest = reading.candidates.iter().filter(|candidate| !spans.contains(&candidate.span));
    top.extend(rest.map(|candidate| Candidate { logit: candidate.logit + fall, ..*candidate }));
    top.sort_by(|a, b| b.logit.total_cmp(&a.logit));
    reading.candidates = top;
    reading.rivals.clear();
}
