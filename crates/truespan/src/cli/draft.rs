use std::path::PathBuf;

use clap::Arg;
use serde_json::json;
use truespan_core::output::Files;
use truespan_core::text::{counted, printable};
use truespan_model::Store;

use super::flags::Common;
use super::{EVENTS, Ending, print};
use crate::documents::{Documents, Draft, SearchOptions};
use crate::{Error, ErrorKind, ModelOptions, Result, Writer};

#[derive(clap::Args)]
#[command(mut_args(hide_what_does_not_apply))]
pub(super) struct Arguments {
    /// Files and folders of text, Markdown, HTML, PDF and Office documents
    #[arg(required = true)]
    documents: Vec<PathBuf>,
    /// The chat model that writes the questions. It is sent the passages that it asks about
    #[arg(long, value_name = "openai:NAME")]
    writer: String,
    /// The CSV file to write
    #[arg(long, value_name = "FILE")]
    out: PathBuf,
    /// How many to ask for. Fewer can pass the checks
    #[arg(long, value_name = "N", default_value_t = Draft::QUESTIONS)]
    questions: usize,
    /// Replace --out if it exists
    #[arg(long)]
    overwrite: bool,
    #[command(flatten)]
    search_options: SearchOptions,
    #[command(flatten)]
    options: ModelOptions,
}

fn hide_what_does_not_apply(flag: Arg) -> Arg {
    let unused = ["passages", "search", "embedder", "reranker", "prompt", "no_answer"];
    let is_unused = flag.get_help_heading() == Some("Model") || unused.contains(&flag.get_id().as_str());
    flag.hide(is_unused)
}

pub(super) fn run(arguments: &Arguments, common: &Common) -> Result<Ending> {
    let path = &arguments.out;
    if path.extension().is_some_and(|extension| !extension.eq_ignore_ascii_case("csv")) {
        return Err(Error::usage(format!(
            "{} would hold CSV; call it {}",
            path.display(),
            path.with_extension("csv").display()
        )));
    } else if path.is_file() && !arguments.overwrite {
        return Err(Error::usage(format!(
            "{} exists, and can hold a review; choose another name, or give --overwrite",
            path.display()
        )));
    }
    let writer = Writer::open(&arguments.writer, &common.completed(&arguments.options))?;
    let documents = Documents::find(&arguments.documents, &arguments.search_options, &EVENTS)?;
    let mut files = Files::default();
    files.reads(documents.paths())?;
    let out = files.writes(path)?;

    let mut draft = Draft::new(&writer);
    (draft.questions, draft.seed, draft.store, draft.events) =
        (arguments.questions, common.seed, Store::beside(path), EVENTS.clone());
    let drafted = draft.run(&documents)?;
    let (asked, kept) = (drafted.asked, drafted.questions.len());
    if kept == 0 {
        return Err(Error::new(
            ErrorKind::Model,
            format!(
                "none of the {} that {} was asked for passed the checks; try a stronger --writer, or other documents",
                counted(asked, "question"),
                writer.id()
            ),
        ));
    }
    out.write(|out| drafted.write(out))?;
    if common.json {
        print::json(
            &json!({"writer": writer.id(), "asked": asked, "kept": kept, "out": path.display().to_string()}),
        )?;
    } else {
        print::line(printable(&format!(
            "the checks kept {kept} of {}; wrote {}",
            counted(asked, "model-written question"),
            path.display()
        )))?;
        print::line(
            "Each answer is in its passage, and can still be wrong: review the rows before you audit on them.",
        )?;
    }
    Ok(Ending::Passed)
}
