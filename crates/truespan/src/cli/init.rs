use std::io::{IsTerminal, stdin};
use std::path::{Path, PathBuf};

use clap::ArgGroup;
use truespan_core::output::Output;
use truespan_core::text::{printable, shell_word};
use truespan_model::init::{Init, Initialised};
use truespan_report::CONFIG_FILE;

use super::flags::Common;
use super::{EVENTS, Ending, config, print};
use crate::{Error, ModelOptions, Result};

#[derive(clap::Args)]
#[command(group = ArgGroup::new("subject").args(["preset", "curl", "data", "documents"]).required(true).multiple(true))]
pub(super) struct Arguments {
    /// For truespan.toml: your questions. Can be repeated
    #[arg(long, value_name = "FILE")]
    data: Vec<PathBuf>,
    /// For truespan.toml: your documents, or a copy of those that your service holds. Can be repeated
    #[arg(long, value_name = "PATH")]
    documents: Vec<PathBuf>,
    #[command(flatten)]
    job: Init,
}

pub(super) fn run(arguments: &Arguments, common: &Common) -> Result<Ending> {
    let Arguments { data, documents, job } = arguments;
    // The team's file holds its gates, so not even --overwrite replaces it.
    let has_config = Path::new(CONFIG_FILE).symlink_metadata().is_ok();
    if has_config && !(data.is_empty() && documents.is_empty()) {
        return Err(Error::usage(format!(
            "{CONFIG_FILE} exists, and init never changes it; leave out --data and --documents, and edit it yourself"
        )));
    } else if job.out.file_name().is_some_and(|name| name == CONFIG_FILE) {
        return Err(Error::usage(format!("{CONFIG_FILE} holds an audit's flags; give --out another name")));
    }
    let has_service = job.preset.is_some() || job.curl.is_some();
    let found = has_service.then(|| try_service(job, common)).transpose()?;
    let mut lines = found.as_ref().map(|found| summary(found, job)).unwrap_or_default();
    if has_config {
        lines.push(format!("{CONFIG_FILE} exists, and is left as it is."));
        lines.push(format!("Next: truespan audit --model {}", shell_word(&job.out.to_string_lossy())));
    } else {
        let model = if has_service { std::slice::from_ref(&job.out) } else { &[] };
        let text = config::first_text(data, documents, model);
        Output::prepare(Path::new(CONFIG_FILE))?.write(|out| out.write_all(text.as_bytes()))?;
        lines.push(format!("Wrote {CONFIG_FILE}, from which an audit in this folder takes its flags."));
        let has_questions = !(data.is_empty() && documents.is_empty());
        lines.push(format!("Next: truespan audit{}", if has_questions { "" } else { " questions.csv" }));
    }
    let lines: Vec<String> = lines.iter().map(|line| printable(line)).collect();
    if common.json { print::json(&found) } else { print::line(lines.join("\n")) }.map(|()| Ending::Passed)
}

fn try_service(job: &Init, common: &Common) -> Result<Initialised> {
    let mut job = job.clone();
    if job.curl.as_deref() == Some("-") {
        if stdin().is_terminal() {
            EVENTS.note("paste the curl command, and then press Ctrl-D on a line of its own");
        }
        let pasted = std::io::read_to_string(stdin());
        job.curl = Some(pasted.map_err(|cause| Error::system("cannot read standard input", cause))?);
    }
    let mut options = common.completed(&ModelOptions::default());
    options.retries = 0;
    let found = job.run(&options.service())?;
    if found.sources.as_ref().is_some_and(Vec::is_empty) {
        EVENTS.warn("the reply cites no file. A wrong store can give that without an error, so check its id, or try a --question that the documents answer");
    }
    Ok(found)
}

fn summary(
    Initialised { question, answer, sources, variables, can_plant, .. }: &Initialised,
    job: &Init,
) -> Vec<String> {
    let file = job.out.display().to_string();
    let mut lines = vec![
        format!("Asked:    {question}"),
        format!("Answer:   {}", if answer.trim().is_empty() { "(none)" } else { answer.trim() }),
        match sources {
            Some(names) => {
                format!("Sources:  {}", if names.is_empty() { "(none)".into() } else { names.join(", ") })
            }
            None => "Sources:  none were found in the reply, so citations will not be checked".into(),
        },
        String::new(),
        format!(
            "Wrote {file}. If that is not the answer or those are not its sources, correct the paths there."
        ),
    ];
    for [name, what] in variables {
        lines.push(format!("Set the variable {name} to {what}, which was kept out of the file."));
    }
    if !can_plant {
        lines.push("Before you commit the file, see that no other secret is in it.".into());
        lines.push("To try look-alike facts too, add a [plant] table to it.".into());
    }
    lines
}
