//! What goes over the wire. The comments here become the OpenAPI document's descriptions.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use truespan_model::ModelRecord;

use crate::parameters::Parameters;

/// One question and its passage.
#[derive(Clone, Deserialize, ToSchema)]
pub(crate) struct Inputs {
    #[schema(example = "Where do ships sail from?")]
    pub question: String,
    #[schema(example = "Ships sail from Rotterdam.")]
    pub context: String,
}

/// Hugging Face's question-answering request.
#[derive(Deserialize, ToSchema)]
pub(crate) struct Question {
    pub inputs: Inputs,
    pub parameters: Option<Parameters>,
}

/// Several questions under the same parameters.
#[derive(Deserialize, ToSchema)]
pub(crate) struct Batch {
    pub inputs: Vec<Inputs>,
    pub parameters: Option<Parameters>,
}

/// A span of the context. No answer is the empty text, from 0 to 0.
#[derive(Clone, Serialize, ToSchema)]
pub(crate) struct Answer {
    pub answer: String,
    /// From 0 to 1. For a calibrated model, the chance that the answer is right.
    pub score: f64,
    /// The first Unicode code point.
    pub start: usize,
    /// One past the last code point.
    pub end: usize,
    /// Present if the model saw only the start of the question.
    #[serde(skip_serializing_if = "Option::is_none")]
    question_cut: Option<bool>,
    /// Present if the context has no text to read. The score is then 0, and says nothing.
    #[serde(skip_serializing_if = "Option::is_none")]
    nothing_read: Option<bool>,
}

impl From<truespan_model::Answer> for Answer {
    fn from(
        truespan_model::Answer { answer, score, start, end, question_cut, nothing_read, .. }: truespan_model::Answer,
    ) -> Self {
        Self {
            answer,
            score,
            start,
            end,
            question_cut: question_cut.then_some(true),
            nothing_read: nothing_read.then_some(true),
        }
    }
}

/// As Hugging Face's server replies: one answer if there is only one, and else a list.
#[derive(Serialize, ToSchema)]
#[serde(untagged)]
pub(crate) enum OneOrMore {
    One(Answer),
    More(Vec<Answer>),
}

/// What the server accepts.
#[derive(Clone, Copy, Serialize, ToSchema)]
pub(crate) struct Limits {
    pub max_body_bytes: usize,
    /// Questions in one request.
    pub max_batch_size: usize,
    pub max_passage_chars: usize,
    pub max_question_chars: usize,
    /// Tokens in all the windows of one request.
    pub max_request_tokens: usize,
    /// Questions that wait or are being answered.
    pub max_queue: usize,
    /// Tokens that the model takes at a time, across requests.
    pub max_batch_tokens: usize,
}

#[derive(Clone, Serialize, ToSchema)]
pub(crate) struct Info {
    pub version: &'static str,
    /// The same record as in an audit's report.json.
    #[schema(value_type = Object)]
    pub model: ModelRecord,
    pub calibrated: bool,
    pub limits: Limits,
}

#[derive(Serialize, ToSchema)]
pub(crate) struct Health {
    #[schema(example = "ok")]
    pub status: &'static str,
}
