//! Where the server listens, and what it accepts.

use truespan_core::options::{at_least_one, within};
use truespan_core::{Error, Result};

use crate::schema::Limits;

const BATCH_TOKENS_A_THREAD: usize = 1024;
const LIMITS: &str = "Limits";

/// How a model is served. Start from the default, and set the fields that you need.
#[derive(Clone, clap::Args)]
#[command(about = None, long_about = None)]
#[non_exhaustive]
pub struct ServeOptions {
    /// The address to listen on. 0.0.0.0 opens the server to other machines
    #[arg(long, default_value_t = Self::default().host)]
    pub host: String,
    /// The port. 0 takes any free one
    #[arg(long, default_value_t = Self::default().port)]
    pub port: u16,
    /// Require this bearer key. Give it through the environment, where other users cannot see it
    #[arg(long, value_name = "KEY")]
    pub api_key: Option<String>,
    /// The largest body, and the most text in the answers of one reply
    #[arg(long, value_name = "MIB", default_value_t = Self::default().max_body_mib, help_heading = LIMITS)]
    pub max_body_mib: usize,
    /// The most questions in one request, and at most --max-queue
    #[arg(long, value_name = "N", default_value_t = Self::default().max_batch_size, help_heading = LIMITS)]
    pub max_batch_size: usize,
    /// The longest passage
    #[arg(long, value_name = "N", default_value_t = Self::default().max_passage_chars, help_heading = LIMITS)]
    pub max_passage_chars: usize,
    /// The longest question
    #[arg(long, value_name = "N", default_value_t = Self::default().max_question_chars, help_heading = LIMITS)]
    pub max_question_chars: usize,
    /// The most tokens in all the windows of one request
    #[arg(long, value_name = "N", default_value_t = Self::default().max_request_tokens, help_heading = LIMITS)]
    pub max_request_tokens: usize,
    /// The most questions that wait or are being answered
    #[arg(long, value_name = "N", default_value_t = Self::default().max_queue, help_heading = LIMITS)]
    pub max_queue: usize,
    /// Seconds after which a connection that sends no whole header, or reads nothing of its reply, is closed
    #[arg(long, value_name = "SECONDS", default_value_t = Self::default().idle_timeout, help_heading = LIMITS)]
    pub idle_timeout: u64,
    /// The tokens that the model takes at a time, across requests. The default is 1024 for each thread
    #[arg(long, value_name = "N", help_heading = LIMITS)]
    pub max_batch_tokens: Option<usize>,
}

impl Default for ServeOptions {
    fn default() -> Self {
        Self {
            host: "127.0.0.1".into(),
            port: 8080,
            api_key: None,
            max_body_mib: 8,
            max_batch_size: 64,
            max_passage_chars: 1_000_000,
            max_question_chars: 100_000,
            max_request_tokens: 500_000,
            max_queue: 128,
            idle_timeout: 75,
            max_batch_tokens: None,
        }
    }
}

impl ServeOptions {
    /// Fails if an option is out of its bounds.
    pub(crate) fn check(&self) -> Result<()> {
        if self.key().is_some_and(|key| key.is_empty() || !key.bytes().all(|byte| byte.is_ascii_graphic())) {
            return Err(Error::usage(
                "the key is empty, or holds what a header cannot; use letters, digits and punctuation",
            ));
        }
        at_least_one("max_body_mib", self.max_body_mib)?;
        at_least_one("max_batch_size", self.max_batch_size)?;
        at_least_one("max_passage_chars", self.max_passage_chars)?;
        at_least_one("max_question_chars", self.max_question_chars)?;
        at_least_one("max_request_tokens", self.max_request_tokens)?;
        at_least_one("max_batch_tokens", self.max_batch_tokens.unwrap_or(1))?;
        within("idle_timeout", Some(self.idle_timeout), 1..=86_400)?;
        within("max_queue", Some(self.max_queue), 1..=1_000_000)
    }

    pub(crate) fn key(&self) -> Option<&str> {
        self.api_key.as_deref().map(str::trim)
    }

    pub(crate) fn limits(&self, threads: usize) -> Limits {
        Limits {
            max_body_bytes: self.max_body_mib.saturating_mul(1 << 20),
            max_batch_size: self.max_batch_size.min(self.max_queue),
            max_passage_chars: self.max_passage_chars,
            max_question_chars: self.max_question_chars,
            max_request_tokens: self.max_request_tokens,
            max_queue: self.max_queue,
            max_batch_tokens: self.max_batch_tokens.unwrap_or(BATCH_TOKENS_A_THREAD * threads),
        }
    }
}
