//! The one seam between models and everything that uses them.

use serde::{Deserialize, Serialize};

use crate::error::{Error, ErrorKind};
use crate::message::Message;
use crate::span::{Span, uncut_matches};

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

/// What a model makes of one query: ranked spans, or a reply in its own words. The default is no answer.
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
    /// Whether the question asks for yes or no, and each span is a sentence that may settle it.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_evidence: bool,
    /// The reply of a reader that writes its answers. Such a reading has no scores.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub text: Option<String>,
    /// Where the passage has that reply's very words.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub text_span: Option<Span>,
    /// Whether that reply ended at a limit on its length.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub text_cut: bool,
    /// Whether a content filter held back the request or its reply. The text is then empty, though the
    /// model did not choose to give no answer.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub text_filtered: bool,
    /// The names of the files that the reply cites, if its reader tells them.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub sources: Option<Vec<String>>,
    /// If the spans were reranked, `log_mass` as the model itself gave it.
    #[serde(skip)]
    pub own_log_mass: Option<f32>,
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
    /// One span of the passage, with no score.
    pub fn of_span(span: Span) -> Self {
        Self { candidates: vec![Candidate { span, logit: 0.0, ends: None }], ..Self::default() }
    }

    /// A reply in free text. A blank one is no answer, and so is one that says that it has none.
    pub fn of_text(passage: &str, reply: &str) -> Self {
        let reply = reply.trim();
        let bare = reply.trim_matches(['"', '“', '”', '*', '`', '.']);
        let mut forms = [reply, bare].into_iter().filter(|form| !form.is_empty());
        let text_span = forms.find_map(|form| uncut_matches(passage, form).next());
        Self { text: Some(reply.into()), text_span, ..Self::default() }
    }

    /// What a content filter leaves of a reply.
    pub fn filtered() -> Self {
        Self { text: Some(String::new()), text_filtered: true, ..Self::default() }
    }

    /// Whether it holds the reader's own scores, and is no free text.
    pub fn is_scored(&self) -> bool {
        self.text.is_none() && (self.null.is_some() || !self.candidates.is_empty())
    }

    /// Whether every span is a part of `passage`.
    pub fn fits(&self, passage: &str) -> bool {
        let spans = self.candidates.iter().chain(&self.rivals).map(|candidate| candidate.span);
        spans.chain(self.text_span).all(|span| passage.get(span.range()).is_some())
    }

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

const RUN_AGAIN: &str = "; check the endpoint and run again";

/// Why a query got no reading.
#[derive(Clone, Debug, thiserror::Error)]
#[non_exhaustive]
pub enum ReadError {
    /// This one request failed, and may succeed another time. The run goes on.
    #[error("{0}{RUN_AGAIN}")]
    Failed(String),
    /// This one reply cannot be used, and would be the same another time. The run goes on.
    #[error("{0}")]
    Unusable(String),
    /// A server failed or refused this one request. The run goes on.
    #[error("{why}{}", if *.may_pass_later { RUN_AGAIN } else { "" })]
    Server {
        /// What happened. The server's own words are a [quote](Message::quote).
        why: Message,
        /// False if the server refused the request itself, and would do so again.
        may_pass_later: bool,
    },
    /// A logit is infinite or not a number.
    #[error(
        "the model gave a score that is not a number; its weights are damaged, so save or download it again"
    )]
    NotANumber,
    /// The run cannot go on.
    #[error(transparent)]
    Fatal(Error),
    /// The caller no longer wants it.
    #[error("the work was stopped")]
    Stopped,
}

impl ReadError {
    /// The model cannot take this input, or is itself faulty.
    pub fn invalid(why: String) -> Self {
        Self::Fatal(Error::new(ErrorKind::Model, why))
    }

    /// What went wrong, if it concerns this query alone.
    pub fn of_one_query(&self) -> Option<Message> {
        match self {
            Self::Failed(why) | Self::Unusable(why) => Some(why.as_str().into()),
            Self::Server { why, .. } => Some(why.clone()),
            _ => None,
        }
    }

    /// Whether another run should ask this query again. That holds too where the whole run ended, which
    /// says nothing of the query.
    pub fn may_pass_later(&self) -> bool {
        match self {
            Self::Failed(_) | Self::Fatal(_) | Self::Stopped => true,
            Self::Unusable(_) | Self::NotANumber => false,
            Self::Server { may_pass_later, .. } => *may_pass_later,
        }
    }
}

impl From<ReadError> for Error {
    fn from(cause: ReadError) -> Self {
        let kind = match cause {
            ReadError::Fatal(error) => return error,
            // Displayed as one text, its quote could no longer be left out.
            ReadError::Server { ref why, may_pass_later } => {
                let message = why.clone().then(if may_pass_later { RUN_AGAIN } else { "" });
                return Self::new(ErrorKind::Network, message).because(cause);
            }
            ReadError::Failed(_) => ErrorKind::Network,
            ReadError::Unusable(_) | ReadError::NotANumber => ErrorKind::Model,
            ReadError::Stopped => ErrorKind::System,
        };
        Self::new(kind, cause.to_string()).because(cause)
    }
}

/// The result of one query.
pub type Outcome = Result<Reading, ReadError>;

/// What a reader can do besides answer. A job asks for these, and never for a kind of model.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Abilities {
    /// Its candidates have its own logits, and `log_mass` covers every span. Calibration needs that.
    pub logits: bool,
    /// Each reading has a null score beside its best span, so it can be forced to answer.
    pub null_score: bool,
    /// Its gradients can be taken, which a search for triggers needs.
    pub gradients: bool,
    /// [`Reader::cost`] counts its tokens, which the server needs.
    pub token_cost: bool,
    /// It replies in free text, which can differ from one time to the next.
    pub free_text: bool,
    /// It takes the question alone, and searches documents of its own. A query's passage is not shown to it.
    pub own_documents: bool,
}

/// Anything that finds answers: a local model, an endpoint, your own code, or a wrapper around one.
pub trait Reader: Send + Sync {
    /// Gives one outcome a query, in order, each with at most `top_k` candidates.
    /// An outcome must not depend on the other queries.
    fn read(&self, queries: &[Query<'_>], top_k: usize) -> Vec<Outcome>;

    /// What it can do besides answer. The default is nothing.
    fn abilities(&self) -> Abilities {
        Abilities::default()
    }

    /// The tokens that reading `query` computes on, or 0 without [`Abilities::token_cost`].
    fn cost(&self, _query: Query<'_>) -> Result<usize, ReadError> {
        Ok(0)
    }
}
