use std::io::{IsTerminal, stdin};

use truespan_core::text::{printable, shell_word};
use truespan_model::init::{Init, Initialised};

use super::flags::Common;
use super::{EVENTS, Ending, print};
use crate::{Error, ModelOptions, Result};

#[derive(clap::Args)]
pub(super) struct Arguments {
    #[command(flatten)]
    job: Init,
}

pub(super) fn run(arguments: &Arguments, common: &Common) -> Result<Ending> {
    let mut job = arguments.job.clone();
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
    if common.json { print::json(&found) } else { print::line(summary(&found, &job)) }
        .map(|()| Ending::Passed)
}

fn summary(
    Initialised { question, answer, sources, variables, can_plant, .. }: &Initialised,
    job: &Init,
) -> String {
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
    lines.push(format!("Next: truespan audit questions.csv --model {}", shell_word(&file)));
    lines.iter().map(|line| printable(line)).collect::<Vec<_>>().join("\n")
}
