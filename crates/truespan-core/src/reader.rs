//! The one seam between models and everything that uses them.

use serde::{Deserialize, Serialize};

use crate::span::Span;

/// A question about a passage.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Query<'a> {
    /// What is asked.
    pub question: &'a str,
    /// The text that may hold the answer.
    pub passage: &'a str,
}

/// A possible answer.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Candidate {
    /// Where it stands in the passage.
    pub span: Span,
    /// Its score, on a log scale.
    pub logit: f32,
    /// The model's own start and end logits, where it gives them.
    pub ends: Option<[f32; 2]>,
}

/// What a model makes of one query.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Reading {
    /// The best distinct spans, best first. Empty if the passage has none.
    pub candidates: Vec<Candidate>,
    /// The best span within each of the likeliest sentences, best first, whatever `top_k` is. A sure
    /// model's best spans all overlap, and these give a reranker a choice. Empty for an endpoint.
    pub rivals: Vec<Candidate>,
    /// The log of the summed weight of every valid span, listed or not.
    pub log_mass: f32,
    /// The logit of giving no answer, if the model has one.
    pub null: Option<f32>,
    /// Whether the question was cut to the model's limit.
    pub question_cut: bool,
}

/// One entry of a ranking: a span or no answer, and its probability.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Choice {
    /// `None` is no answer.
    pub candidate: Option<Candidate>,
    /// The softmax over all valid spans and, where allowed, no answer; or a calibrated confidence.
    pub probability: f64,
}

impl Reading {
    /// The null logit less the best span's. A model that may abstain does so above zero.
    pub fn null_odds(&self) -> Option<f32> {
        Some(self.null? - self.candidates.first()?.logit)
    }

    /// The answer given, or `None` for no answer.
    pub fn best(&self, may_abstain: bool) -> Option<Span> {
        let abstains = may_abstain && self.null_odds().is_some_and(|odds| odds > 0.0);
        self.candidates.first().filter(|_| !abstains).map(|best| best.span)
    }

    /// The best `top_k` choices. There is always at least one.
    pub fn ranking(&self, may_abstain: bool, top_k: usize) -> Vec<Choice> {
        if self.candidates.is_empty() {
            return vec![Choice { candidate: None, probability: 1.0 }];
        }
        let null = self.null.filter(|_| may_abstain);
        let log_total = log_sum_exp([self.log_mass].into_iter().chain(null).map(f64::from));
        let choice = |candidate, logit: f32| Choice {
            candidate,
            probability: (f64::from(logit) - log_total).exp().min(1.0),
        };
        let mut ranking: Vec<_> = self.candidates.iter().map(|c| choice(Some(*c), c.logit)).collect();
        if let Some(null) = null {
            let rank = self.candidates.partition_point(|candidate| candidate.logit >= null);
            ranking.insert(rank, choice(None, null));
        }
        ranking.truncate(top_k.max(1));
        ranking
    }
}

/// `ln(Σ exp(x))` in one pass, without overflow.
pub fn log_sum_exp(values: impl IntoIterator<Item = f64>) -> f64 {
    let mut sum = LogSum::default();
    values.into_iter().for_each(|value| sum.add(value));
    sum.total()
}

pub(crate) struct LogSum {
    peak: f64,
    scaled: f64,
}

impl Default for LogSum {
    fn default() -> Self {
        Self { peak: f64::MIN, scaled: 0.0 }
    }
}

impl LogSum {
    pub(crate) fn add(&mut self, value: f64) {
        if value > self.peak {
            self.scaled *= (self.peak - value).exp();
            self.peak = value;
        }
        self.scaled += (value - self.peak).exp();
    }

    pub(crate) fn total(&self) -> f64 {
        self.peak + self.scaled.ln()
    }
}

/// Why a query got no reading.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum ReadError {
    /// The model cannot take this input, or is itself faulty.
    #[error("{0}")]
    Invalid(String),
    /// This one request failed. Others may still succeed.
    #[error("{0}")]
    Failed(String),
    /// No request can succeed, so the run should stop.
    #[error("{0}")]
    Unavailable(String),
    /// A reading could not be stored.
    #[error("{0}")]
    Storage(String),
    /// The caller no longer wants it.
    #[error("the work was stopped")]
    Stopped,
}

/// The result of one query.
pub type Outcome = Result<Reading, ReadError>;

/// Anything that finds answers: a local model, an endpoint, or a wrapper around either.
pub trait Reader: Send + Sync {
    /// Gives one outcome a query, in order, each with at most `top_k` candidates.
    /// An outcome must not depend on the other queries.
    fn read(&self, queries: &[Query<'_>], top_k: usize) -> Vec<Outcome>;
}
