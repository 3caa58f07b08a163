use clap::builder::BoolishValueParser;
use clap::{Arg, ArgAction};
use serde_json::json;

use super::flags::{Common, DocumentFlags, ModelFlags, hide_endpoint_flags};
use super::{EVENTS, Ending, print};
use crate::{Result, ServeOptions, Server};

#[derive(clap::Args)]
#[command(mut_args(hide_endpoint_flags))]
pub(super) struct Arguments {
    #[command(flatten)]
    options: ServeOptions,
    #[command(flatten)]
    documents: DocumentFlags,
    #[command(flatten)]
    model: ModelFlags,
}

/// Lets `--max-queue` come from `TRUESPAN_MAX_QUEUE`, and so for every flag.
pub(super) fn from_environment(flag: Arg) -> Arg {
    if !matches!(flag.get_action(), ArgAction::Set | ArgAction::SetTrue | ArgAction::Append) {
        return flag;
    }
    let name = format!("TRUESPAN_{}", flag.get_id().as_str().to_uppercase());
    let is_switch = matches!(flag.get_action(), ArgAction::SetTrue);
    let flag = flag.env(name).hide_env_values(true);
    if is_switch { flag.value_parser(BoolishValueParser::new()) } else { flag }
}

pub(super) fn run(arguments: &Arguments, common: &Common) -> Result<Ending> {
    let mut server = Server::bind(&arguments.options)?;
    if let Some(documents) = arguments.documents.find()? {
        server = server.with_documents(documents);
    }
    let url = server.url();
    let announce = || {
        EVENTS.note(format!("listening on {url}"));
        if common.json { print::json(&json!({"url": url})) } else { Ok(()) }
    };
    server.run(&arguments.model.load(common)?, announce).map(|()| Ending::Passed)
}
