//! The one list of a model's options. The flags, Python's keywords and the server's parameters all
//! come from it, and so share its names, defaults and bounds.

use std::ops::RangeInclusive;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::time::Duration;

use serde::{Deserialize, Deserializer, Serialize, Serializer};
use serde_json::{Map, Value};
use truespan_core::options::{from_keywords, within};
use truespan_core::terminal::terminal;
use truespan_core::{Error, Events, Result, Spelling};
use truespan_engine::WindowOptions;
use truespan_net::{ServiceOptions, origin};

use crate::chat_name::ChatName;
use crate::device::Device;
use crate::dtype::Dtype;

const TOKEN: &str = "TRUESPAN_TOKEN";
const BASELINE_TOKEN: &str = "TRUESPAN_BASELINE_TOKEN";
/// Each switch that a folder can store, with the one that turns it off.
const SWITCHES: [[&str; 2]; 2] = [["guard", "no_guard"], ["align_to_words", "no_align_to_words"]];

/// Whether "no answer" can be the answer.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Abstain {
    /// As the model's truespan.json says; else yes if its card lists squad_v2; else no
    #[default]
    Auto,
    /// Always give the best span.
    Never,
    /// Give no answer when that scores above every span.
    Allow,
}

/// How a model is run. Start from [`ModelOptions::default`] and set the fields that you need.
///
/// A folder that truespan trained or calibrated stores its own defaults for what is left unset. `guard` and
/// `align_to_words` are unset while they are false: `no_guard` and `no_align_to_words` turn a stored one off.
#[derive(Clone, Debug, clap::Args, Serialize, Deserialize)]
#[command(next_help_heading = "Model", about = None, long_about = None)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct ModelOptions {
    /// Whether the model may give no answer
    #[arg(long, value_enum, ignore_case = true, default_value = "auto")]
    pub abstain: Abstain,
    /// Rerank spans by whether their sentence agrees with the question
    #[arg(long, overrides_with = "no_guard")]
    pub guard: bool,
    /// Go without the guard, even if the model's folder stores it
    #[arg(long, overrides_with = "guard")]
    pub no_guard: bool,
    /// Tokens in a window, with the question. The default is 384, or the model's limit if lower
    #[arg(long, value_name = "N")]
    pub max_seq_len: Option<usize>,
    /// Tokens that neighbouring windows share. The default is 128, or a third of a smaller window
    #[arg(long, value_name = "N")]
    pub doc_stride: Option<usize>,
    /// Tokens to which a question is cut. The default is 64, or what a smaller window has room for
    #[arg(long, value_name = "N")]
    pub max_question_len: Option<usize>,
    /// Tokens in the longest answer. The default is 30
    #[arg(long, value_name = "N")]
    pub max_answer_len: Option<usize>,
    /// Widen answers to whole words, as the transformers pipeline does by default
    #[arg(long, overrides_with = "no_align_to_words")]
    pub align_to_words: bool,
    /// Do not widen answers, even if the model's folder or the endpoint would
    #[arg(long, overrides_with = "align_to_words")]
    pub no_align_to_words: bool,
    /// For a model with the dynamic decoder: its most iterations, from 1 to 32, in place of its own cap
    #[arg(long, value_name = "N")]
    pub decoder_iterations: Option<usize>,
    /// Where to compute: cpu, gpu, or gpu:N for one of several discrete GPUs
    #[arg(long, default_value_t)]
    pub device: Device,
    /// f32; bf16, which is faster on a CPU that has it; or int8, which answers several times faster and
    /// changes a few answers. auto answers in f32 unless the model was calibrated in another, and trains a transformer in bf16 where the CPU has it
    #[arg(long, default_value_t)]
    pub dtype: Dtype,
    /// Threads to use. The default is one for each core
    #[arg(skip)]
    pub threads: Option<usize>,
    /// Seconds that one request to an endpoint may take
    #[arg(long, value_name = "SECONDS", value_parser = parse_seconds, default_value = "600", help_heading = Self::ENDPOINT_HEADING)]
    #[serde(serialize_with = "write_seconds", deserialize_with = "read_seconds")]
    pub timeout: Duration,
    /// The most requests to an endpoint that are open at once
    #[arg(long, value_name = "N", default_value_t = Self::default().concurrency, help_heading = Self::ENDPOINT_HEADING)]
    pub concurrency: usize,
    /// How often a request to an endpoint is sent again before it counts as failed
    #[arg(long, value_name = "N", default_value_t = Self::default().retries, help_heading = Self::ENDPOINT_HEADING)]
    pub retries: u32,
    /// Stop after this many requests to one server, retries included. An audit goes on when it is run again
    #[arg(long, value_name = "N", help_heading = Self::ENDPOINT_HEADING)]
    pub max_requests: Option<usize>,
    /// The most requests a minute to one server
    #[arg(long, value_name = "N", help_heading = Self::ENDPOINT_HEADING)]
    pub rate: Option<f64>,
    /// For openai:NAME: the server, as in http://localhost:8000/v1. The default is OPENAI_BASE_URL, or else OpenAI's if OPENAI_API_KEY is a key of theirs
    #[arg(long, value_name = "URL", help_heading = Self::ENDPOINT_HEADING)]
    pub base_url: Option<String>,
    /// For `openai:NAME`, or a service with a `{prompt}`: a text file in which `{question}` and `{context}` are filled in.
    #[arg(skip)]
    pub prompt: Option<PathBuf>,
    /// For openai:NAME: a text file with a system message, which goes before each prompt
    #[arg(long, value_name = "FILE", help_heading = Self::ENDPOINT_HEADING)]
    pub system_prompt: Option<PathBuf>,
    /// For openai:NAME: send the question alone, since the server searches documents of its own
    #[arg(long, help_heading = Self::ENDPOINT_HEADING)]
    pub question_only: bool,
    /// For openai:NAME: the most tokens in a reply, reasoning included. The default is the server's
    #[arg(long, value_name = "N", help_heading = Self::ENDPOINT_HEADING)]
    pub max_reply_tokens: Option<usize>,
    /// Words by which a chat model or a service says that it has no answer, beside the usual English ones
    #[arg(long, value_name = "TEXT", help_heading = Self::ENDPOINT_HEADING)]
    pub no_answer: Option<String>,
    /// Shows progress and warnings on standard error, unless `events` takes them.
    #[arg(skip)]
    pub progress: bool,
    /// Where notes, warnings and progress go as they arise. A job's result holds its warnings too.
    #[arg(skip)]
    #[serde(skip)]
    pub events: Events,
    /// Once it is set, the model gives up what it is reading.
    #[arg(skip)]
    #[serde(skip)]
    pub stop: Arc<AtomicBool>,
    /// The environment variable that holds an endpoint's token.
    #[arg(skip = TOKEN)]
    #[serde(skip)]
    pub(crate) token_variable: String,
}

impl Default for ModelOptions {
    fn default() -> Self {
        Self {
            abstain: Abstain::Auto,
            guard: false,
            no_guard: false,
            max_seq_len: None,
            doc_stride: None,
            max_question_len: None,
            max_answer_len: None,
            align_to_words: false,
            no_align_to_words: false,
            decoder_iterations: None,
            device: Device::Cpu,
            dtype: Dtype::Auto,
            threads: None,
            timeout: Duration::from_secs(600),
            concurrency: 4,
            retries: 3,
            max_requests: None,
            rate: None,
            base_url: None,
            prompt: None,
            system_prompt: None,
            question_only: false,
            max_reply_tokens: None,
            no_answer: None,
            progress: false,
            events: Events::default(),
            stop: Arc::default(),
            token_variable: TOKEN.into(),
        }
    }
}

impl ModelOptions {
    /// The options that one request to the server can set.
    pub const PER_REQUEST: [&str; 5] =
        ["max_seq_len", "doc_stride", "max_question_len", "max_answer_len", "align_to_words"];
    /// The bounds of `threads`.
    pub const THREADS: RangeInclusive<usize> = 1..=1024;
    /// The heading of the flags that only an endpoint has a use for.
    pub const ENDPOINT_HEADING: &str = "Endpoint";

    /// These options if each is within its bounds, with `progress` put into effect. Whether the
    /// window sizes fit is for the model to say.
    pub fn checked(&self) -> Result<Self> {
        within("decoder_iterations", self.decoder_iterations, 1..=32)?;
        within("threads", self.threads, Self::THREADS)?;
        within("timeout", Some(self.timeout.as_secs_f64()), 0.001..=86_400.0)?;
        within("concurrency", Some(self.concurrency), 1..=4096)?;
        within("rate", self.rate, 0.01..=1e6)?;
        within("max_reply_tokens", self.max_reply_tokens, 1..=1_000_000)?;
        let shown = self.progress && self.events.is_silent();
        Ok(Self {
            events: if shown { terminal(Spelling::Parameters) } else { self.events.clone() },
            ..self.clone()
        })
    }

    /// Each option's value, by its name.
    pub fn values(&self) -> Map<String, Value> {
        match serde_json::to_value(self) {
            Ok(Value::Object(values)) => values,
            _ => Map::new(),
        }
    }

    /// These options, with those that `changes` names replaced. A null changes nothing, and a false
    /// `guard` or `align_to_words` turns a folder's own off too.
    pub fn with(&self, changes: Map<String, Value>) -> Result<Self> {
        let mut values = self.values();
        for [on, off] in SWITCHES {
            if let Some(is_on) = changes.get(on).and_then(Value::as_bool) {
                values.insert(off.into(), (!is_on).into());
            } else if changes.get(off).and_then(Value::as_bool) == Some(true) {
                values.insert(on.into(), false.into());
            }
        }
        values.extend(changes.into_iter().filter(|(_, value)| !value.is_null()));
        let changed: Self = from_keywords(values)?;
        let Self { events, stop, token_variable, .. } = self.clone();
        Ok(Self { events, stop, token_variable, ..changed })
    }

    /// The options of the baseline `name`, which runs without the guard. `earlier` names the model
    /// and then the baselines before this one: a token is for one server, and goes to no other.
    #[must_use]
    pub fn for_baseline(&self, name: &str, earlier: &[&str]) -> Self {
        let mut servers: Vec<String> = Vec::new();
        let has_own_token = std::env::var_os(BASELINE_TOKEN).is_some();
        for server in
            earlier.iter().skip(usize::from(has_own_token)).chain([&name]).filter_map(|name| server_of(name))
        {
            if !servers.contains(&server) {
                servers.push(server);
            }
        }
        let position =
            servers.iter().position(|server| Some(server) == server_of(name).as_ref()).unwrap_or(0);
        let token_variable = match position + usize::from(has_own_token) {
            0 => TOKEN.into(),
            1 => BASELINE_TOKEN.into(),
            number => format!("{BASELINE_TOKEN}_{number}"),
        };
        let question_only = self.question_only && ChatName::parse(name).is_some();
        Self { guard: false, no_guard: true, question_only, token_variable, ..self.clone() }
    }

    /// Those that decide how requests are sent.
    #[doc(hidden)]
    pub fn service(&self) -> ServiceOptions {
        let Self { timeout, retries, max_requests, rate, .. } = *self;
        ServiceOptions { timeout, retries, max_requests, rate, events: self.events.clone() }
    }

    /// `threads`, or its default.
    pub fn thread_count(&self) -> usize {
        self.threads.unwrap_or_else(|| std::thread::available_parallelism().map_or(1, usize::from))
    }

    /// The four window sizes.
    pub fn windows(&self) -> WindowOptions {
        let Self { max_seq_len, doc_stride, max_question_len, max_answer_len, .. } = *self;
        WindowOptions { max_seq_len, doc_stride, max_question_len, max_answer_len }
    }
}

/// The server that a model's name holds, as a URL or after the `@` of a chat model.
fn server_of(name: &str) -> Option<String> {
    origin(name).or_else(|| origin(ChatName::parse(name)?.base_url?))
}

fn seconds(number: f64) -> Result<Duration> {
    Duration::try_from_secs_f64(number)
        .map_err(|cause| Error::usage("give seconds, from 0.001 to 86400").because(cause))
}

fn parse_seconds(text: &str) -> Result<Duration> {
    seconds(text.parse().unwrap_or(f64::NAN))
}

fn read_seconds<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Duration, D::Error> {
    seconds(f64::deserialize(deserializer)?).map_err(serde::de::Error::custom)
}

fn write_seconds<S: Serializer>(time: &Duration, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_f64(time.as_secs_f64())
}
