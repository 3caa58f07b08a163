//! Two commands of the user's, which add a file to the store and remove it. No shell reads them.

use std::io::{self, Read, Seek};
use std::path::{Path, PathBuf};
use std::process::{Command, ExitStatus};
use std::time::Duration;

use truespan_core::hash::sha256_of;
use truespan_core::template::{filled_by, has_place};
use truespan_core::text::printable;
use truespan_core::{Error, Message, Result, message};
use truespan_net::Credentials;
use wait_timeout::ChildExt;

use super::ledger::{Ledger, Plant, State};
use super::store::{Removal, Store, Surroundings};
use crate::request::{FILE, NAME};

/// The place of the last line that `add` printed.
const ID: &str = "id";
/// How much of a command's output is read, from its end.
const OUTPUT_BYTES: u64 = 4096;

pub(super) struct Commands {
    add: Vec<String>,
    remove: Vec<String>,
    identity: String,
    /// Where they run.
    folder: PathBuf,
    patience: Duration,
    secrets: Credentials,
}

impl Commands {
    pub fn new(written: [&Vec<String>; 2], surroundings: &Surroundings) -> Result<Self> {
        let Surroundings { file, variables, patience, .. } = surroundings;
        let mut secrets = Credentials::new("");
        let [add, remove] = written.map(|words| {
            words.iter().map(|word| variables.expand(word, &mut secrets)).collect::<Result<Vec<_>>>()
        });
        let (add, remove) = (add?, remove?);
        // A command that is not told which file to remove can only remove more than that.
        if !has_any(&add, &[FILE, NAME]) || !has_any(&remove, &[FILE, NAME, ID]) {
            return Err(Error::usage(
                "a command is not told which file is meant; give plant.add a {file} or {name}, and plant.remove one of those or {id}",
            ));
        }
        let folder = std::path::absolute(file)
            .map_err(|cause| Error::system("cannot find the working folder", cause))?;
        let identity = sha256_of(written[1].join("\n").as_bytes());
        Ok(Self { add, remove, identity, folder: folder.with_file_name(""), patience: *patience, secrets })
    }

    /// The last line that the command printed, or why it failed.
    fn run(
        &self,
        key: &str,
        words: &[String],
        plant: &Plant,
        ledger: &Ledger,
    ) -> Result<Result<String, Message>> {
        let copy = ledger.copy_of(plant)?;
        let value_of = |place: &str| match place {
            FILE => Some(copy.display().to_string()),
            NAME => Some(plant.name.clone()),
            _ => plant.ids.get(place).cloned(),
        };
        let words: Vec<String> = words.iter().map(|word| filled_by(word, value_of)).collect();
        let (status, [printed, complaint]) = self.output(&words, &copy).map_err(|cause| {
            Error::usage(format!(
                "cannot run plant.{key}: {cause}; give the program and each argument as a text of its own"
            ))
            .because(cause)
        })?;
        let quote = Message::quote(format!(" ({})", printable(&self.secrets.masked(&complaint))));
        let quote = if complaint.is_empty() { Message::default() } else { quote };
        Ok(match status {
            Some(status) if status.success() => Ok(printed),
            Some(status) => Err(message!("plant.{key} ended with {status}"(quote))),
            None => Err(message!("plant.{key} did not end in " {self.patience.as_secs()} " seconds" (quote))),
        })
    }

    /// How it ended, unless it had to be stopped, and the last lines of its output and of its errors.
    fn output(&self, words: &[String], input: &Path) -> io::Result<(Option<ExitStatus>, [String; 2])> {
        // Unlike a pipe, a file never fills up, and no process that is left running holds it open against us.
        let (mut out, mut errors) = (tempfile::tempfile()?, tempfile::tempfile()?);
        let is_path = Path::new(&words[0]).components().count() > 1;
        let mut command =
            Command::new(if is_path { self.folder.join(&words[0]) } else { words[0].clone().into() });
        command.args(&words[1..]).current_dir(&self.folder).stdin(std::fs::File::open(input)?);
        // Ctrl-C goes to a whole group of processes, and would leave the command's work half done.
        #[cfg(unix)]
        std::os::unix::process::CommandExt::process_group(&mut command, 0);
        let mut child = command.stdout(out.try_clone()?).stderr(errors.try_clone()?).spawn()?;
        let status = child.wait_timeout(self.patience)?;
        if status.is_none() {
            child.kill().and_then(|()| child.wait())?;
        }
        Ok((status, [last_line(&mut out)?, last_line(&mut errors)?]))
    }
}

impl Store for Commands {
    fn identity(&self) -> String {
        self.identity.clone()
    }

    fn add(&self, plant: &mut Plant, ledger: &Ledger) -> Result<Result<(), Message>> {
        let ran = self.run("add", &self.add, plant, ledger).inspect_err(|_| plant.state = State::Refused);
        ledger.record(plant)?;
        Ok(ran?.map(|line| plant.ids.extend((!line.is_empty()).then(|| (ID.into(), line)))))
    }

    fn remove(&self, plant: &Plant, ledger: &Ledger) -> Result<Removal> {
        if has_any(&self.remove, &[ID]) && !plant.ids.contains_key(ID) {
            return Err(Error::usage(format!("plant.add printed no id for {}", plant.name)));
        }
        match self.run("remove", &self.remove, plant, ledger)? {
            // A command can fail on a file that was never added, or is gone already.
            Err(why) if plant.state == State::Added => Err(Error::usage(why)),
            _ => Ok(Removal::Done),
        }
    }
}

fn has_any(words: &[String], places: &[&str]) -> bool {
    words.iter().any(|word| places.iter().any(|place| has_place(word, place)))
}

fn last_line(file: &mut std::fs::File) -> io::Result<String> {
    let (start, mut bytes) = (file.metadata()?.len().saturating_sub(OUTPUT_BYTES), Vec::new());
    file.seek(io::SeekFrom::Start(start))?;
    file.take(OUTPUT_BYTES).read_to_end(&mut bytes)?;
    Ok(String::from_utf8_lossy(&bytes).trim().lines().next_back().unwrap_or("").trim().into())
}
