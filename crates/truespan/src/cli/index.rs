use std::path::PathBuf;

use truespan_core::text::{counted, printable};

use super::flags::Common;
use super::{EVENTS, Ending, print};
use crate::Result;
use crate::documents::{Documents, SearchOptions, Shown};

#[derive(clap::Args)]
#[command(mut_arg("passages", |flag| flag.hide(true)))]
pub(super) struct Arguments {
    /// Files and folders, as you will give them to ask or to --documents
    #[arg(value_name = "PATH", required = true)]
    paths: Vec<PathBuf>,
    /// Print each file as the model will read it, and what is left out. No index is made
    #[arg(long)]
    show: bool,
    #[command(flatten)]
    search: SearchOptions,
}

pub(super) fn run(arguments: &Arguments, common: &Common) -> Result<Ending> {
    let documents = Documents::find(&arguments.paths, &arguments.search, &EVENTS)?;
    if arguments.show {
        return show(&documents.shown()?, common).map(|()| Ending::Passed);
    }
    let indexed = documents.index()?;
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

fn show(shown: &Shown, common: &Common) -> Result<()> {
    if common.json {
        return print::json(shown);
    }
    for passage in &shown.passages {
        print::line(printable(&format!("── {}", passage.citation)))?;
        passage.text.lines().chain([""]).try_for_each(|line| print::line(printable(line)))?;
    }
    print::line(if shown.left_out.is_empty() { "── nothing is left out" } else { "── left out" })?;
    for part in &shown.left_out {
        let colon = if part.text.is_empty() { "" } else { ": " };
        print::line(printable(&format!(
            "{}: {}{colon}{}",
            part.citation,
            part.reason.unwrap_or(""),
            part.text
        )))?;
    }
    Ok(())
}
