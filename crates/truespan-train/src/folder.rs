//! The two folders that a run writes: the model's, which holds nothing from the data, and its records beside it.

use std::fs;
use std::path::{Path, PathBuf};

use serde_json::Value;
use truespan_core::output::{Files, Output, remove_leftovers};
use truespan_core::{Error, Message, Result, message};
use truespan_engine::{WEIGHTS_FILE, WEIGHTS_FILES};
use truespan_model::stored::StoredSettings;
use truespan_model::{CARD_FILE, FolderLock, model_files};
use truespan_report::REPORT_FILES;

/// The records of a run stand here until its model is written, so that a failed run replaces nothing.
const UNFINISHED: &str = "unfinished";
const FINISHED: &str = "training";
pub(crate) const AUDIT: &str = "audit";

pub(crate) const RECIPE: &str = "recipe.toml";
pub(crate) const METRICS: &str = "metrics.jsonl";
pub(crate) const PLOT: &str = "loss.svg";
pub(crate) const CHECKPOINT: &str = "checkpoint.safetensors";
/// The weights wait here until the rest of the folder is theirs.
const NEW_WEIGHTS: &str = ".new.safetensors";

/// What was recorded of a model in either folder, and does not hold for the next.
fn record_files() -> [(&'static str, Vec<&'static str>); 3] {
    let report = REPORT_FILES.into_iter().map(|(name, _)| name);
    [
        (FINISHED, vec![RECIPE, METRICS, PLOT, ".lock"]),
        (AUDIT, report.chain(["answers.jsonl", "baseline-answers.jsonl"]).collect()),
        ("calibration", vec!["summary.json", "reliability.svg", "precision.svg", "answers.jsonl"]),
    ]
}

/// What to do about a folder that is not empty.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Existing {
    /// Fail, and change nothing.
    Refuse,
    /// Go on from its checkpoint, if it has one.
    Resume,
    /// Replace its model or its unfinished run.
    Overwrite,
}

/// The model's folder and the folder of its records, locked for one run.
pub(crate) struct RunFolders {
    pub path: PathBuf,
    pub records: PathBuf,
    files: Files,
    _lock: FolderLock,
}

/// Where a run's checkpoint is written, and the place inside the model's folder where one can also be stored.
fn checkpoints(path: &Path, records: &Path) -> [PathBuf; 2] {
    [records.join(UNFINISHED).join(CHECKPOINT), path.join(FINISHED).join(CHECKPOINT)]
}

/// The recipe that an unfinished run began with.
pub(crate) fn unfinished_recipe(path: &Path, records: &Path) -> Option<PathBuf> {
    let checkpoint = checkpoints(path, records).into_iter().find(|file| file.exists())?;
    Some(checkpoint.with_file_name(RECIPE)).filter(|recipe| recipe.is_file())
}

impl RunFolders {
    /// Fails if the run would lose something, or has nothing to resume. It changes nothing.
    pub fn check(path: &Path, records: &Path, existing: Existing) -> Result<()> {
        let refuse = |why: Message| Err(Error::usage(message!({path.display()} " " (why))));
        let has_checkpoint = checkpoints(path, records).iter().any(|file| file.exists());
        let has_model = WEIGHTS_FILES.iter().any(|name| path.join(name).exists());
        let has_files = fs::read_dir(path).is_ok_and(|mut files| files.next().is_some());
        let another = message!("choose another " [out] ", or use " [overwrite]);
        match existing {
            _ if path.is_file() => refuse(message!("is a file; give " [out] " a folder")),
            _ if has_files && !has_checkpoint && !has_model => {
                refuse(message!("is not empty, and holds no model; choose another "[out]))
            }
            Existing::Overwrite => Ok(()),
            Existing::Resume if has_checkpoint => Ok(()),
            Existing::Resume if has_model => {
                refuse(message!("holds a finished model and nothing to resume; "(another)))
            }
            _ if has_checkpoint => refuse(
                message!("has an unfinished run; go on with " [resume] ", or start again with " [overwrite]),
            ),
            _ if has_model => refuse(message!("already holds a model; "(another))),
            _ if record_files()
                .iter()
                .any(|(folder, names)| records.join(folder).join(names[0]).exists()) =>
            {
                Err(Error::usage(
                    message!({records.display()} " holds the records of an earlier model; " (another)),
                ))
            }
            _ => Ok(()),
        }
    }

    /// `source` is the folder of the model that training starts from, and `files` has the run's inputs.
    pub fn open(
        path: &Path,
        records: PathBuf,
        existing: Existing,
        source: Option<&Path>,
        mut files: Files,
    ) -> Result<Self> {
        let is_out = |source: &Path| {
            source.canonicalize().is_ok_and(|source| path.canonicalize().is_ok_and(|out| source == out))
        };
        if source.is_some_and(is_out) {
            return Err(Error::usage(
                message!({path.display()} " is the model that training starts from; choose another " [out]),
            ));
        }
        // A link is replaced, and never what it points to.
        for file in model_files(path).iter().filter(|file| !file.is_symlink()) {
            files.replaces(file)?;
        }
        for (stage, name) in [UNFINISHED, FINISHED]
            .into_iter()
            .flat_map(|stage| [RECIPE, METRICS, PLOT].map(|name| (stage, name)))
        {
            files
                .replaces(&records.join(stage).join(name))
                .map_err(|cause| cause.between("", ", or give a copy of that file"))?;
        }
        let folder = Self { path: path.into(), records, files, _lock: FolderLock::take(path)? };
        // Another run can have finished here while this one read its data.
        Self::check(path, &folder.records, existing)?;
        remove_leftovers(path);
        if existing == Existing::Overwrite {
            folder.remove_checkpoint()?;
        }
        Ok(folder)
    }

    /// The checkpoint to go on from.
    pub fn checkpoint(&self) -> Option<PathBuf> {
        checkpoints(&self.path, &self.records).into_iter().find(|file| file.exists())
    }

    /// Where a record of the run stands while it goes on.
    pub fn unfinished(&self, name: &str) -> PathBuf {
        self.records.join(UNFINISHED).join(name)
    }

    pub fn record(&self, name: &str) -> Result<Output> {
        Output::prepare(&self.unfinished(name))
    }

    pub fn write_card(&self, text: &str) -> Result<()> {
        self.write(CARD_FILE, text.as_bytes())
    }

    /// Replaces the model. `files` are its tokenizer's. The weights go last, so a model that loads is whole.
    pub fn write_model(
        &self,
        config: &Value,
        files: &[(&str, Vec<u8>)],
        weights: &[u8],
        stored: &StoredSettings,
    ) -> Result<()> {
        self.write(NEW_WEIGHTS, weights)?;
        // Any of these can be a link into another model's folder, which a write would follow.
        model_files(&self.path).iter().rev().try_for_each(|file| remove(file))?;
        self.remove_earlier_records()?;
        files.iter().try_for_each(|(name, bytes)| self.write(name, bytes))?;
        Output::prepare(&self.path.join("config.json"))?.write_json(config)?;
        stored.write(&self.path)?;
        rename(&self.path.join(NEW_WEIGHTS), &self.path.join(WEIGHTS_FILE))
    }

    /// Ends the run: its checkpoint is several times the size of the model, and has no more use.
    pub fn close(&self) -> Result<()> {
        let finished = self.records.join(FINISHED);
        fs::create_dir_all(&finished).map_err(|cause| Error::writing(&finished, cause))?;
        for name in [RECIPE, METRICS, PLOT] {
            rename(&self.unfinished(name), &finished.join(name))?;
        }
        self.remove_checkpoint()
    }

    fn write(&self, name: &str, bytes: &[u8]) -> Result<()> {
        Output::prepare(&self.path.join(name))?.write(|out| out.write_all(bytes))
    }

    fn remove_earlier_records(&self) -> Result<()> {
        for root in [&self.path, &self.records] {
            for (folder, names) in
                record_files().into_iter().filter(|(folder, _)| !root.join(folder).is_symlink())
            {
                for file in names
                    .iter()
                    .map(|name| root.join(folder).join(name))
                    .filter(|file| !self.files.is_input(file))
                {
                    remove(&file)?;
                }
                // It stays if it holds anything else.
                let _ = fs::remove_dir(root.join(folder));
            }
        }
        Ok(())
    }

    fn remove_checkpoint(&self) -> Result<()> {
        for file in checkpoints(&self.path, &self.records).iter().filter(|file| file.exists()) {
            remove(file)?;
            let _ = file.parent().map(fs::remove_dir);
        }
        Ok(())
    }
}

fn rename(from: &Path, to: &Path) -> Result<()> {
    fs::rename(from, to).map_err(|cause| Error::writing(to, cause))
}

fn remove(path: &Path) -> Result<()> {
    match fs::remove_file(path) {
        Err(cause) if cause.kind() != std::io::ErrorKind::NotFound => Err(Error::writing(path, cause)),
        _ => Ok(()),
    }
}
