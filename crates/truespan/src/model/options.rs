//! The settings that decide a model's answers.

use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::time::Duration;

use truespan_engine::WindowOptions;

use super::{Abstain, Device, Dtype};
use crate::status::Status;

pub(crate) const BASELINE_TOKEN: &str = "TRUESPAN_BASELINE_TOKEN";

/// How a model is run. Start from [`ModelOptions::default`] and set the fields that you need.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct ModelOptions {
    /// Whether "no answer" can be the answer.
    pub abstain: Abstain,
    /// Reranks spans by whether their sentence agrees with the question.
    pub guard: bool,
    /// Tokens in a window, with the question. The default is 384, or the model's limit if lower.
    pub max_seq_len: Option<usize>,
    /// Tokens that neighbouring windows share. The default is 128, or a third of a smaller window.
    pub doc_stride: Option<usize>,
    /// Longer questions are cut. The default is 64 tokens, or what a smaller window has room for.
    pub max_question_len: Option<usize>,
    /// The longest answer. The default is 30 tokens.
    pub max_answer_len: Option<usize>,
    /// Widens answers to whole words, as the transformers pipeline does by default.
    pub align_to_words: bool,
    /// For a model with the dynamic decoder: its most iterations, from 1 to 32, in place of its own cap.
    pub decoder_iterations: Option<usize>,
    /// Where a local model computes.
    pub device: Device,
    /// What it computes in.
    pub dtype: Dtype,
    /// The default is one for each core.
    pub threads: Option<usize>,
    /// For an endpoint: how long one request may take.
    pub timeout: Duration,
    /// For an endpoint: the most requests that are open at once.
    pub concurrency: usize,
    /// For an endpoint: how often a request is sent again before it counts as failed.
    pub retries: u32,
    /// Shows progress and warnings on standard error.
    pub progress: bool,
    /// The environment variable that holds an endpoint's token.
    pub(crate) token_variable: &'static str,
    /// Once it is set, the model gives up what it is reading.
    pub(crate) stop: Option<Arc<AtomicBool>>,
}

impl Default for ModelOptions {
    fn default() -> Self {
        Self {
            abstain: Abstain::Auto,
            guard: false,
            max_seq_len: None,
            doc_stride: None,
            max_question_len: None,
            max_answer_len: None,
            align_to_words: false,
            decoder_iterations: None,
            device: Device::Cpu,
            dtype: Dtype::F32,
            threads: None,
            timeout: Duration::from_secs(60),
            concurrency: 4,
            retries: 3,
            progress: false,
            token_variable: "TRUESPAN_TOKEN",
            stop: None,
        }
    }
}

impl ModelOptions {
    /// A time limit as a user gives it.
    pub(crate) fn timeout_of(seconds: f64) -> Result<Duration, &'static str> {
        let is_usable = (0.001..=86_400.0).contains(&seconds);
        is_usable.then(|| Duration::from_secs_f64(seconds)).ok_or("give seconds, from 0.001 to 86400")
    }

    pub(crate) fn thread_count(&self) -> usize {
        self.threads.unwrap_or_else(|| std::thread::available_parallelism().map_or(1, usize::from)).max(1)
    }

    pub(crate) fn status(&self) -> Status {
        Status { visible: self.progress }
    }

    pub(crate) fn windows(&self) -> WindowOptions {
        let Self { max_seq_len, doc_stride, max_question_len, max_answer_len, .. } = *self;
        WindowOptions { max_seq_len, doc_stride, max_question_len, max_answer_len }
    }
}
