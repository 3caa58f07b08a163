use std::path::PathBuf;

use clap::Arg;
use truespan_core::text::{counted, shell_word};
use truespan_model::Store;
use truespan_report::scan_summary;

use super::flags::Common;
use super::{EVENTS, Ending, print};
use crate::documents::{Documents, SearchKind, SearchOptions};
use crate::scan::{Accepted, Finding, Scan, ScanFolder};
use crate::{ModelOptions, Result, Writer};

#[derive(clap::Args)]
#[command(mut_args(suit_the_scan))]
pub(super) struct Arguments {
    /// Files and folders of text, Markdown, HTML, PDF and Office documents
    #[arg(required = true)]
    documents: Vec<PathBuf>,
    /// The folder for scan.html, scan.json and questions.csv
    #[arg(long, value_name = "DIR", default_value = "scan")]
    out: PathBuf,
    /// Exit with 1 if there is such a finding that is not accepted, or a file that cannot be read
    #[arg(long, value_name = "KINDS", value_delimiter = ',', ignore_case = true)]
    fail_on: Vec<Finding>,
    /// A text file with the id of an accepted finding at the start of each line
    #[arg(long, value_name = "FILE")]
    accepted: Option<PathBuf>,
    /// A chat model that rewords the questions. It is sent each of them
    #[arg(long, value_name = "openai:NAME")]
    writer: Option<String>,
    /// Replace the files in --out even if they were edited
    #[arg(long)]
    overwrite: bool,
    #[command(flatten)]
    search_options: SearchOptions,
    #[command(flatten)]
    options: ModelOptions,
}

fn suit_the_scan(flag: Arg) -> Arg {
    let unused = ["passages", "embedder", "reranker", "prompt", "no_answer"];
    let is_unused = flag.get_help_heading() == Some("Model") || unused.contains(&flag.get_id().as_str());
    match flag.get_id().as_str() {
        "search" => flag.help("words needs no model, and finds fewer facts that are worded differently. auto is meaning for English"),
        _ => flag.hide(is_unused),
    }
}

pub(super) fn run(arguments: &Arguments, common: &Common) -> Result<Ending> {
    let writer = arguments
        .writer
        .as_ref()
        .map(|name| Writer::open(name, &common.completed(&arguments.options)))
        .transpose()?;
    let mut scan = Scan::default();
    scan.accepted = arguments.accepted.as_ref().map(Accepted::open).transpose()?.unwrap_or_default();
    let documents = Documents::find(&arguments.documents, &arguments.search_options, &EVENTS)?;
    let folder = ScanFolder::prepare(&arguments.out, &documents, arguments.overwrite)?;
    // A check that found fewer facts than usual could pass where it should fail.
    scan.needs_model =
        !arguments.fail_on.is_empty() || arguments.search_options.search == SearchKind::Meaning;
    (scan.writer, scan.store, scan.events) =
        (writer.as_ref(), Store::beside(&folder.questions()), EVENTS.clone());
    let scanned = scan.run(&documents)?;
    folder.write(&scanned)?;
    if common.json { print::json(&scanned) } else { print::line(scan_summary(&scanned)) }?;

    let questions = counted(scanned.questions.len(), "question");
    EVENTS.note(format!(
        "wrote {}, with scan.json and {questions} in questions.csv beside it",
        folder.page().display()
    ));
    if let Some(writer) = &writer {
        let reworded = scanned.questions.iter().filter(|question| question.writer.is_some()).count();
        EVENTS.note(format!(
            "{} reworded {reworded} of them, and the others keep the rule's words",
            writer.id()
        ));
    }
    if !scanned.questions.is_empty() && arguments.fail_on.is_empty() {
        let words: Vec<String> = [folder.questions().display().to_string()]
            .into_iter()
            .chain(documents.flags())
            .map(|word| shell_word(&word))
            .collect();
        EVENTS.note(format!(
            "to see whether a system confuses these facts: truespan audit {}",
            words.join(" ")
        ));
    }
    let breaches = scanned.breaches(&arguments.fail_on);
    for breach in &breaches {
        EVENTS.note(format!("the check failed: {breach}"));
    }
    Ok(if breaches.is_empty() { Ending::Passed } else { Ending::Failed })
}
