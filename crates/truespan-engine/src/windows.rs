//! Cuts a passage into overlapping windows that between them hold every token.

use std::ops::Range;

use serde::{Deserialize, Serialize};
use truespan_core::message;

use crate::EngineError;

/// A question gets at least this many tokens unless the user asks for fewer.
const LEAST_DEFAULT_QUESTION_LEN: usize = 16;

/// Window sizes as asked for, in tokens. `None` takes the default.
#[derive(Clone, Copy, Debug, Default)]
#[allow(missing_docs, reason = "see WindowSettings")]
pub struct WindowOptions {
    pub max_seq_len: Option<usize>,
    pub doc_stride: Option<usize>,
    pub max_question_len: Option<usize>,
    pub max_answer_len: Option<usize>,
}

/// Window sizes that fit a model, in tokens.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct WindowSettings {
    /// The size of a window, with the question and the special tokens.
    pub max_seq_len: usize,
    /// How many passage tokens two neighbouring windows share.
    pub doc_stride: usize,
    /// Longer questions are cut.
    pub max_question_len: usize,
    /// The longest answer.
    pub max_answer_len: usize,
}

impl WindowOptions {
    /// Fills in the defaults, for a model of `model_limit` positions that adds `special` tokens.
    pub fn resolve(self, model_limit: usize, special: usize) -> Result<WindowSettings, EngineError> {
        let refuse = |why| Err(EngineError::Windows(why));
        let max_seq_len = self.max_seq_len.unwrap_or(model_limit.min(384));
        if max_seq_len > model_limit {
            return refuse(message!(
                [max_seq_len] " {max_seq_len} is past the model's limit of {model_limit} tokens; use {model_limit} or less"
            ));
        }
        let doc_stride = self.doc_stride.unwrap_or((max_seq_len / 3).min(128));
        // Each window must reach at least one token that the last one did not.
        let question_room = max_seq_len.saturating_sub(doc_stride.saturating_add(special + 1));
        let max_question_len =
            self.max_question_len.unwrap_or(question_room.clamp(LEAST_DEFAULT_QUESTION_LEN, 64));
        let max_answer_len = self.max_answer_len.unwrap_or(30);
        if max_question_len == 0 || max_answer_len == 0 {
            return refuse(message!([max_question_len] " and " [max_answer_len] " must be at least 1"));
        }
        if max_question_len > question_room {
            let room = max_seq_len.saturating_sub(max_question_len.saturating_add(special));
            return refuse(message!(
                "a window of {max_seq_len} tokens leaves {room} for the passage beside a question of {max_question_len}, "
                "and " [doc_stride] " {doc_stride} must be less than that; "
                "lower " [doc_stride] " or " [max_question_len] ", or raise " [max_seq_len]
            ));
        }
        Ok(WindowSettings { max_seq_len, doc_stride, max_question_len, max_answer_len })
    }
}

impl WindowSettings {
    /// The windows over a passage of `tokens` tokens, when `taken` places go to the question and
    /// the special tokens.
    pub fn windows(&self, tokens: usize, taken: usize) -> impl Iterator<Item = Range<usize>> + use<> {
        let room = self.max_seq_len - taken;
        let step = room - self.doc_stride;
        let count = if tokens == 0 { 0 } else { 1 + tokens.saturating_sub(room).div_ceil(step) };
        (0..count).map(move |index| index * step..tokens.min(index * step + room))
    }
}
