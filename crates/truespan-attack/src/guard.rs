//! A defence that needs no training: spans lose rank when their sentence disagrees with the question.
//!
//! It sees the sentences as a bag, so where a distractor stands makes no difference to it.

mod features;

pub use features::{FEATURES, Features, features};
use truespan_core::reader::{Candidate, Outcome, Query, Reader, Reading, log_sum_exp};

/// How many of the best spans are reranked.
pub const RERANKED: usize = 20;
/// Raised whenever the features or the weights change.
pub const VERSION: u32 = 1;

/// What each of [`FEATURES`] adds to a span's logit, as `examples/fit_guard.rs` fits them.
const WEIGHTS: Features = [-0.25, -4.50, -1.19, -3.76, 0.37, -7.72, -7.23, -5.40];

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

/// The winner takes the logit of the model's own best span, so the guard changes which answer is
/// given and never whether one is.
fn rerank(query: Query<'_>, reading: &mut Reading) {
    let (top, rest) = {
        let count = reading.candidates.len().min(RERANKED);
        reading.candidates.split_at_mut(count)
    };
    let Some(best_logit) = top.first().map(|best| best.logit) else { return };
    let mass = |top: &[Candidate]| log_sum_exp(top.iter().map(|c| f64::from(c.logit)));
    let log_mass = f64::from(reading.log_mass);
    let unlisted = log_mass + (1.0 - (mass(top) - log_mass).exp()).max(f64::MIN_POSITIVE).ln();

    let spans: Vec<_> = top.iter().map(|candidate| candidate.span).collect();
    let change =
        |features: &Features| features.iter().zip(WEIGHTS).map(|(value, weight)| value * weight).sum::<f32>();
    let changes: Vec<f32> = features(query, &spans).iter().map(change).collect();
    let winner =
        top.iter().zip(&changes).map(|(candidate, change)| candidate.logit + change).fold(f32::MIN, f32::max);
    for (candidate, change) in top.iter_mut().zip(&changes) {
        candidate.logit = candidate.logit + change - winner + best_logit;
    }
    top.sort_by(|a, b| b.logit.total_cmp(&a.logit));
    // The other spans fall as far as any did, and so keep their rank.
    let fall = changes.iter().copied().fold(f32::MAX, f32::min) - winner + best_logit;
    rest.iter_mut().for_each(|candidate| candidate.logit += fall);
    reading.log_mass = log_sum_exp([mass(top), unlisted + f64::from(fall)]) as f32;
}
