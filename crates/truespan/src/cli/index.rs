use std::path::PathBuf;

use truespan_core::text::counted;

use super::flags::Common;
use super::{EVENTS, Ending, print};
use crate::Result;
use crate::documents::{Documents, SearchOptions};

#[derive(clap::Args)]
#[command(mut_arg("passages", |flag| flag.hide(true)))]
pub(super) struct Arguments {
    /// Files and folders, as you will give them to ask or to --documents
    #[arg(value_name = "PATH", required = true)]
    paths: Vec<PathBuf>,
    #[command(flatten)]
    search: SearchOptions,
}

pub(super) fn run(arguments: &Arguments, common: &Common) -> Result<Ending> {
    let indexed = Documents::find(&arguments.paths, &arguments.search, &EVENTS)?.index()?;
    if common.json {
        print::json(&indexed)?;
    } else {
        let how = if indexed.embedder.is_some() { "by words and by meaning" } else { "by words" };
        print::line(format!(
            "indexed {} of {}, {how}",
            counted(indexed.passages, "passage"),
            counted(indexed.files, "file")
        ))?;
    }
    Ok(Ending::Passed)
}
