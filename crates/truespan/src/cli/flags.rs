//! Flags that mean the same in every command that has them.

use std::path::{Path, PathBuf};
use std::time::Duration;

use clap::builder::RangedU64ValueParser;
use clap::{Args, ValueEnum, value_parser};
use truespan_attack::{Position, Settings, Vectors};
use truespan_core::dataset::{Dataset, Shard};
use truespan_core::formats::{Columns, Encoding, Limits, LoadOptions, Source};

use super::STATUS;
use crate::data::{locate, select};
use crate::error::OrError;
use crate::model::{Abstention, BASELINE_TOKEN};
use crate::{Abstain, DEFAULT_MODEL, DataSet, Device, Dtype, Model, ModelOptions, Result};

pub(super) fn at_least_one() -> RangedU64ValueParser<usize> {
    RangedU64ValueParser::new().range(1..)
}

#[derive(Args)]
#[command(next_help_heading = "General")]
pub(super) struct Common {
    /// Print one JSON value on standard output, and nothing else there
    #[arg(long, global = true)]
    pub json: bool,
    /// Fixes the attacks and the intervals
    #[arg(long, global = true, value_name = "N", default_value_t = 0)]
    pub seed: u64,
    /// Threads to use [default: one for each core]
    #[arg(long, global = true, value_name = "N", value_parser = value_parser!(u16).range(1..=1024))]
    pub threads: Option<u16>,
}

#[derive(Clone, Copy, ValueEnum)]
enum AbstainFlag {
    Auto,
    Never,
    Allow,
}

#[derive(Args)]
#[command(next_help_heading = "Model")]
pub(super) struct ModelFlags {
    /// A Hub id (@revision may follow), a folder, or the URL of a question-answering endpoint
    #[arg(long, value_name = "M", default_value = DEFAULT_MODEL)]
    model: String,
    /// Rerank spans by whether their sentence agrees with the question
    #[arg(long)]
    guard: bool,
    /// For a model with the dynamic decoder: its most iterations [default: its own cap]
    #[arg(long, value_name = "N")]
    decoder_iterations: Option<usize>,
    #[command(flatten)]
    reading: ReadingFlags,
    /// For a URL: seconds that one request may take
    #[arg(long, value_name = "SECONDS", value_parser = seconds, default_value = "60")]
    timeout: Duration,
    /// For a URL: the most requests that are open at once
    #[arg(long, value_name = "N", value_parser = value_parser!(u16).range(1..=256), default_value_t = 4)]
    concurrency: u16,
    /// For a URL: how often a request is sent again before it counts as failed
    #[arg(long, value_name = "N", default_value_t = 3)]
    retries: u32,
}

/// How a model reads, whether it answers or trains.
#[derive(Args)]
#[command(next_help_heading = "Model")]
pub(super) struct ReadingFlags {
    /// Whether the model may give no answer. auto follows its truespan.json, then its model card
    #[arg(long, value_enum, ignore_case = true, default_value = "auto")]
    abstain: AbstainFlag,
    /// Tokens in a window, with the question [default: 384]
    #[arg(long, value_name = "N")]
    max_seq_len: Option<usize>,
    /// Tokens that neighbouring windows share [default: 128]
    #[arg(long, value_name = "N")]
    doc_stride: Option<usize>,
    /// Tokens to which a question is cut [default: 64]
    #[arg(long, value_name = "N")]
    max_question_len: Option<usize>,
    /// Tokens in the longest answer [default: 30]
    #[arg(long, value_name = "N")]
    max_answer_len: Option<usize>,
    /// f32, or int8 for answering: it is several times faster, and changes a few answers
    #[arg(long, default_value_t)]
    dtype: Dtype,
    /// Where to compute: cpu, gpu, or gpu:N for one of several discrete GPUs
    #[arg(long, default_value = "cpu")]
    device: Device,
}

fn seconds(text: &str) -> Result<Duration, &'static str> {
    ModelOptions::timeout_of(text.parse().unwrap_or(f64::NAN))
}

impl ModelFlags {
    pub fn load(&self, common: &Common) -> Result<Model> {
        Model::load(&self.model, &self.options(common)).inspect(announce)
    }

    /// A token is for one server, so the model's goes to no other.
    pub fn load_baseline(&self, name: &str, common: &Common) -> Result<Model> {
        let mut options = ModelOptions { guard: false, ..self.options(common) };
        let origin = |name: &str| reqwest::Url::parse(name).ok().map(|url| url.origin());
        if std::env::var_os(BASELINE_TOKEN).is_some()
            || origin(&self.model).is_some_and(|ours| Some(ours) != origin(name))
        {
            options.token_variable = BASELINE_TOKEN;
        }
        Model::load(name, &options).inspect(announce)
    }

    fn options(&self, common: &Common) -> ModelOptions {
        ModelOptions {
            guard: self.guard,
            decoder_iterations: self.decoder_iterations,
            timeout: self.timeout,
            concurrency: self.concurrency.into(),
            retries: self.retries,
            ..self.reading.options(common)
        }
    }
}

impl ReadingFlags {
    pub fn options(&self, common: &Common) -> ModelOptions {
        ModelOptions {
            abstain: match self.abstain {
                AbstainFlag::Auto => Abstain::Auto,
                AbstainFlag::Never => Abstain::Never,
                AbstainFlag::Allow => Abstain::Allow,
            },
            device: self.device,
            dtype: self.dtype,
            max_seq_len: self.max_seq_len,
            doc_stride: self.doc_stride,
            max_question_len: self.max_question_len,
            max_answer_len: self.max_answer_len,
            threads: common.threads.map(usize::from),
            progress: true,
            ..ModelOptions::default()
        }
    }
}

fn announce(model: &Model) {
    let Abstention { decision, name, reason } = model.abstention;
    let calibration = match decision.threshold() {
        Some(threshold) => format!(", calibrated to answer from a confidence of {threshold:.3}"),
        None => decision.calibration.map_or("", |_| ", calibrated").into(),
    };
    STATUS.note(format!("model {}, abstain: {name} ({reason}){calibration}", model.id));
}

#[derive(Args)]
#[command(next_help_heading = "Input")]
pub(super) struct TextFlags {
    /// The encoding of text files with no byte order mark, such as windows-1252 [default: utf-8]
    #[arg(long, value_name = "NAME")]
    encoding: Option<Encoding>,
    /// The largest file, after decompression
    #[arg(long, value_name = "MIB", default_value_t = Limits::DEFAULT.data_mib)]
    max_data_mib: u64,
    /// The longest passage
    #[arg(long, value_name = "N", default_value_t = Limits::DEFAULT.passage_chars)]
    max_passage_chars: u64,
    /// The longest question
    #[arg(long, value_name = "N", default_value_t = Limits::DEFAULT.question_chars)]
    max_question_chars: u64,
}

impl TextFlags {
    pub fn options(&self) -> LoadOptions {
        let (data_mib, passage_chars, question_chars) =
            (self.max_data_mib, self.max_passage_chars, self.max_question_chars);
        let limits = Limits { data_mib, passage_chars, question_chars, ..Limits::DEFAULT };
        LoadOptions { encoding: self.encoding.unwrap_or_default(), limits, ..LoadOptions::default() }
    }
}

#[derive(Args)]
#[command(next_help_heading = "Input")]
pub(super) struct DataFlags {
    /// Which columns hold what, as in question=Q,context=Body,answer=A
    #[arg(long, value_name = "FIELD=COLUMN,...")]
    columns: Option<Columns>,
    /// The deepest nesting of JSON
    #[arg(long, value_name = "N", default_value_t = Limits::DEFAULT.nesting, value_parser = value_parser!(u64).range(1..=Limits::NESTING_CEILING))]
    max_nesting: u64,
    #[command(flatten)]
    text: TextFlags,
}

impl DataFlags {
    pub fn options(&self) -> LoadOptions {
        let mut options =
            LoadOptions { columns: self.columns.clone().unwrap_or_default(), ..self.text.options() };
        options.limits.nesting = self.max_nesting;
        options
    }

    pub fn open(&self, path: &Path) -> Result<Dataset> {
        Ok(DataSet::open_with(path, &self.options(), STATUS)?.0)
    }

    /// A second file is read by its own headers if `--columns` does not fit it.
    pub fn open_other(&self, path: &Path) -> Result<Dataset> {
        let plain = LoadOptions { columns: Columns::default(), ..self.options() };
        self.open(path).or_else(|error| {
            if self.columns.is_some() {
                DataSet::open_with(path, &plain, STATUS).map(|set| set.0).or(Err(error))
            } else {
                Err(error)
            }
        })
    }
}

#[derive(Args)]
#[command(next_help_heading = "Selection")]
pub(super) struct Selection {
    /// Take the first N original questions, with their variants
    #[arg(long, value_name = "N", value_parser = at_least_one())]
    pub limit: Option<usize>,
    /// Take shard I of N, counting from 0
    #[arg(long, value_name = "I/N")]
    pub shard: Option<Shard>,
}

impl Selection {
    pub fn apply(&self, set: &mut Dataset) -> Result<()> {
        select(set, self.limit, self.shard)
    }
}

#[derive(Args)]
#[command(next_help_heading = "Attack")]
pub(super) struct AttackFlags {
    /// Where added text goes: end, start or random
    #[arg(long, default_value_t)]
    position: Position,
    /// For unanswerable: the part of all rows that has no answer [default: 1/3]
    #[arg(long, value_name = "FRACTION", value_parser = share)]
    share: Option<f64>,
    /// For addany and addcommon: the most queries for one question
    #[arg(long, value_name = "N", value_parser = at_least_one(), default_value_t = Settings::default().query_budget)]
    query_budget: usize,
    /// GloVe text vectors whose neighbouring names replace the built-in ones
    #[arg(long, value_name = "FILE")]
    pub vectors: Option<PathBuf>,
}

fn share(text: &str) -> Result<f64, &'static str> {
    let (part, whole) = text.split_once('/').unwrap_or((text, "1"));
    let share = part.parse::<f64>().ok().zip(whole.parse::<f64>().ok()).map(|(part, whole)| part / whole);
    share
        .filter(|share| (0.0..1.0).contains(share))
        .ok_or("give a fraction from 0 to below 1, such as 0.25 or 1/3")
}

impl AttackFlags {
    pub fn settings(&self, common: &Common) -> Settings {
        let share = self.share.unwrap_or(Settings::default().share);
        Settings { seed: common.seed, position: self.position, share, query_budget: self.query_budget }
    }

    /// The vectors and their hash.
    pub fn vectors(&self, data: &DataFlags) -> Result<Option<(Vectors, String)>> {
        let Some(path) = &self.vectors else { return Ok(None) };
        let options = data.options();
        let source = Source::open(&locate(path, STATUS)?, &options.limits).or_error()?;
        Ok(Some((Vectors::load(&source, &options).or_error()?, source.sha256().or_error()?)))
    }
}
