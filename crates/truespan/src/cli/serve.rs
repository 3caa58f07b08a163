use std::io::ErrorKind as Io;
use std::net::TcpListener;

use clap::builder::{BoolishValueParser, RangedU64ValueParser};
use clap::{Arg, ArgAction};
use serde_json::json;

use super::flags::{Common, ModelFlags, at_least_one};
use super::{Ending, STATUS, print};
use crate::serve::{self, Limits};
use crate::{Error, ErrorKind, Result};

const BATCH_TOKENS_A_THREAD: usize = 1024;

#[derive(clap::Args)]
pub(super) struct Arguments {
    /// The address to listen on. 0.0.0.0 opens the server to other machines
    #[arg(long, default_value = "127.0.0.1")]
    host: String,
    /// The port. 0 takes any free one
    #[arg(long, default_value_t = 8080)]
    port: u16,
    /// Require this bearer key. Give it through the environment, where other users cannot see it
    #[arg(long, value_name = "KEY")]
    api_key: Option<String>,
    #[command(flatten)]
    limits: LimitFlags,
    #[command(flatten)]
    model: ModelFlags,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Limits")]
struct LimitFlags {
    /// The largest body
    #[arg(long, value_name = "MIB", value_parser = at_least_one(), default_value_t = 8)]
    max_body_mib: usize,
    /// The most questions in one request, and at most --max-queue
    #[arg(long, value_name = "N", value_parser = at_least_one(), default_value_t = 64)]
    max_batch_size: usize,
    /// The longest passage
    #[arg(long, value_name = "N", value_parser = at_least_one(), default_value_t = 1_000_000)]
    max_passage_chars: usize,
    /// The longest question
    #[arg(long, value_name = "N", value_parser = at_least_one(), default_value_t = 100_000)]
    max_question_chars: usize,
    /// The most tokens in all the windows of one request
    #[arg(long, value_name = "N", value_parser = at_least_one(), default_value_t = 500_000)]
    max_request_tokens: usize,
    /// The most questions that wait or are being answered
    #[arg(long, value_name = "N", value_parser = RangedU64ValueParser::<usize>::new().range(1..=1_000_000), default_value_t = 128)]
    max_queue: usize,
    /// The tokens that the model takes at a time, across requests [default: 1024 for each thread]
    #[arg(long, value_name = "N", value_parser = at_least_one())]
    max_batch_tokens: Option<usize>,
}

/// Lets `--max-queue` come from `TRUESPAN_MAX_QUEUE`, and so for every flag.
pub(super) fn from_environment(flag: Arg) -> Arg {
    if !matches!(flag.get_action(), ArgAction::Set | ArgAction::SetTrue) {
        return flag;
    }
    let name = format!("TRUESPAN_{}", flag.get_id().as_str().to_uppercase());
    let is_switch = matches!(flag.get_action(), ArgAction::SetTrue);
    let flag = flag.env(name).hide_env_values(true);
    if is_switch { flag.value_parser(BoolishValueParser::new()) } else { flag }
}

pub(super) fn run(arguments: &Arguments, common: &Common) -> Result<Ending> {
    let key = arguments.api_key.as_deref().map(str::trim);
    if key.is_some_and(|key| key.is_empty() || !key.bytes().all(|byte| byte.is_ascii_graphic())) {
        return Err(Error::usage(
            "the key is empty, or holds what a header cannot; use letters, digits and punctuation",
        ));
    }
    let Arguments { host, port, limits, .. } = arguments;
    let unbound = |cause: std::io::Error| {
        let kind = if matches!(cause.kind(), Io::AddrInUse | Io::PermissionDenied) {
            ErrorKind::System
        } else {
            ErrorKind::Usage
        };
        Error::new(kind, format!("cannot listen on {host}:{port}: {cause}; choose another --host or --port"))
    };
    let listener = TcpListener::bind((host.trim_matches(['[', ']']), *port)).map_err(unbound)?;
    let address = listener.local_addr().map_err(unbound)?;
    let model = arguments.model.load(common)?;
    if model.local().is_none() {
        return Err(Error::usage("an endpoint cannot be served; give a Hub id or a folder"));
    } else if key.is_none() && !address.ip().is_loopback() {
        STATUS.warn(
            "anyone who can reach this address can use the model; set TRUESPAN_API_KEY to require a key",
        );
    }
    let limits = Limits {
        max_body_bytes: limits.max_body_mib.saturating_mul(1 << 20),
        max_batch_size: limits.max_batch_size.min(limits.max_queue),
        max_passage_chars: limits.max_passage_chars,
        max_question_chars: limits.max_question_chars,
        max_request_tokens: limits.max_request_tokens,
        max_queue: limits.max_queue,
        max_batch_tokens: limits
            .max_batch_tokens
            .unwrap_or(BATCH_TOKENS_A_THREAD * model.options.thread_count()),
    };
    let announce = || {
        let url = format!("http://{address}");
        STATUS.note(format!("listening on {url}"));
        if common.json { print::json(&json!({"url": url})) } else { Ok(()) }
    };
    serve::run(listener, model, limits, key, announce).map(|()| Ending::Passed)
}
