//! What goes over the wire. The comments here become the OpenAPI document's descriptions.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use truespan_documents::{Found, Indexed};
use truespan_model::{Citation, ModelRecord};

use crate::parameters::Parameters;

/// One question and its passage.
#[derive(Clone, Deserialize, ToSchema)]
pub(crate) struct Inputs {
    #[schema(example = "Where do ships sail from?")]
    pub question: String,
    /// Without it, a server that has documents searches those.
    #[schema(example = "Ships sail from Rotterdam.")]
    pub context: Option<String>,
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

/// A span of the context, or of a document. No answer is the empty text, from 0 to 0.
#[derive(Clone, Serialize, ToSchema)]
pub(crate) struct Answer {
    pub answer: String,
    /// From 0 to 1. For a calibrated model, the chance that the answer is right.
    pub score: f64,
    /// The first Unicode code point.
    pub start: usize,
    /// One past the last code point.
    pub end: usize,
    /// Present if the question asks for yes or no, and this is the sentence that settles it.
    #[serde(skip_serializing_if = "Option::is_none")]
    evidence: Option<bool>,
    /// Present if the model saw only the start of the question.
    #[serde(skip_serializing_if = "Option::is_none")]
    question_cut: Option<bool>,
    /// Present if the context has no text to read. The score is then 0, and says nothing.
    #[serde(skip_serializing_if = "Option::is_none")]
    nothing_read: Option<bool>,
    /// For an answer from the documents: its file, from their folder. The offsets then count in that file.
    #[serde(skip_serializing_if = "Option::is_none")]
    source: Option<String>,
    /// The line of a text file, from 1.
    #[serde(skip_serializing_if = "Option::is_none")]
    line: Option<usize>,
    /// The page of a PDF, from 1.
    #[serde(skip_serializing_if = "Option::is_none")]
    page: Option<usize>,
    /// The paragraph of a Word file, from 1.
    #[serde(skip_serializing_if = "Option::is_none")]
    paragraph: Option<usize>,
    /// The headings above it.
    #[serde(skip_serializing_if = "Option::is_none")]
    heading: Option<String>,
    /// What stands before it in its sentence, and what after.
    #[serde(skip_serializing_if = "Option::is_none")]
    around: Option<[String; 2]>,
    /// The same in its whole passage, in the file's own words.
    #[serde(skip_serializing_if = "Option::is_none")]
    passage: Option<[String; 2]>,
}

impl Answer {
    pub fn of(answer: truespan_model::Answer) -> Self {
        Self::cited(answer, Citation::default())
    }

    pub fn found(Found { answer, citation, around, passage, .. }: Found) -> Self {
        Self { around, passage, ..Self::cited(answer, citation) }
    }

    fn cited(answer: truespan_model::Answer, citation: Citation) -> Self {
        let truespan_model::Answer {
            answer, score, start, end, evidence, question_cut, nothing_read, ..
        } = answer;
        let Citation { source, line, page, paragraph, heading } = citation;
        let (question_cut, nothing_read) = (question_cut.then_some(true), nothing_read.then_some(true));
        Self {
            answer,
            score,
            start,
            end,
            evidence: evidence.then_some(true),
            question_cut,
            nothing_read,
            source,
            line,
            page,
            paragraph,
            heading,
            around: None,
            passage: None,
        }
    }
}

/// As Hugging Face's server replies: one answer if there is only one, and else a list.
#[derive(Serialize, ToSchema)]
#[serde(untagged)]
pub(crate) enum OneOrMore {
    One(Box<Answer>),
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
    /// If it has documents: how many files and passages, and the search's models.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(value_type = Option<Object>)]
    pub documents: Option<Indexed>,
    pub limits: Limits,
}

#[derive(Serialize, ToSchema)]
pub(crate) struct Health {
    #[schema(example = "ok")]
    pub status: &'static str,
}
