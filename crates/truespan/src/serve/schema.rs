//! What goes over the wire. The comments here become the OpenAPI document's descriptions.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::{Abstain, ModelOptions, ModelRecord};

/// One question and its passage.
#[derive(Clone, Deserialize, ToSchema)]
pub(super) struct Inputs {
    #[schema(example = "Where do ships sail from?")]
    pub question: String,
    #[schema(example = "Ships sail from Rotterdam.")]
    pub context: String,
}

/// Each defaults to the server's own setting, which /info gives.
#[derive(Clone, Copy, Default, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct Parameters {
    /// How many distinct answers to give. The default is 1.
    #[schema(minimum = 1, maximum = 1000)]
    pub top_k: Option<usize>,
    /// Tokens in a window, with the question.
    max_seq_len: Option<usize>,
    /// Tokens that neighbouring windows share.
    doc_stride: Option<usize>,
    /// Tokens to which the question is cut.
    max_question_len: Option<usize>,
    /// Tokens in the longest answer.
    max_answer_len: Option<usize>,
    /// Whether no answer can be the answer.
    handle_impossible_answer: Option<bool>,
    /// Whether answers are widened to whole words.
    align_to_words: Option<bool>,
}

impl Parameters {
    pub fn over(self, server: &ModelOptions) -> ModelOptions {
        let abstain =
            self.handle_impossible_answer.map(|may| if may { Abstain::Allow } else { Abstain::Never });
        ModelOptions {
            abstain: abstain.unwrap_or(server.abstain),
            max_seq_len: self.max_seq_len.or(server.max_seq_len),
            doc_stride: self.doc_stride.or(server.doc_stride),
            max_question_len: self.max_question_len.or(server.max_question_len),
            max_answer_len: self.max_answer_len.or(server.max_answer_len),
            align_to_words: self.align_to_words.unwrap_or(server.align_to_words),
            ..server.clone()
        }
    }
}

/// Hugging Face's question-answering request.
#[derive(Deserialize, ToSchema)]
pub(super) struct Question {
    pub inputs: Inputs,
    pub parameters: Option<Parameters>,
}

/// Several questions under the same parameters.
#[derive(Deserialize, ToSchema)]
pub(super) struct Batch {
    pub inputs: Vec<Inputs>,
    pub parameters: Option<Parameters>,
}

/// A span of the context. No answer is the empty text, from 0 to 0.
#[derive(Clone, Serialize, ToSchema)]
pub(super) struct Answer {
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
}

impl From<crate::Answer> for Answer {
    fn from(crate::Answer { answer, score, start, end, question_cut }: crate::Answer) -> Self {
        Self { answer, score, start, end, question_cut: question_cut.then_some(true) }
    }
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
pub(super) struct Info {
    pub version: &'static str,
    /// The same record as in an audit's report.json.
    #[schema(value_type = Object)]
    pub model: ModelRecord,
    pub calibrated: bool,
    pub limits: Limits,
}

#[derive(Serialize, ToSchema)]
pub(super) struct Health {
    #[schema(example = "ok")]
    pub status: &'static str,
}
