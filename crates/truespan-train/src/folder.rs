//! The folder that a run writes: its working files in `training/`, and at the end the model.

use std::fs;
use std::path::{Path, PathBuf};

use serde_json::Value;
use truespan_core::output::{Files, Output, remove_leftovers};
use truespan_core::{Error, Message, Result, message};
use truespan_engine::{WEIGHTS_FILE, WEIGHTS_INDEX_FILE};
use truespan_model::stored::StoredSettings;
use truespan_model::{FolderLock, model_files};

const RECIPE: &str = "training/recipe.toml";
pub(crate) const CHECKPOINT: &str = "training/checkpoint.safetensors";
const LOCK: &str = "training/.lock";
/// The weights wait here until the rest of the folder is theirs.
const NEW_WEIGHTS: &str = "training/new.safetensors";
/// What was measured on a model, and does not hold for the next.
const MEASUREMENTS: [&str; 5] = [
    "audit/report.json",
    "audit/report.html",
    "calibration/summary.json",
    "calibration/reliability.svg",
    "calibration/precision.svg",
];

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

pub(crate) struct Folder {
    pub path: PathBuf,
    _lock: FolderLock,
}

impl Folder {
    /// Fails if the run would lose something, or has nothing to resume. It changes nothing.
    pub fn check(path: &Path, existing: Existing) -> Result<()> {
        let refuse = |why: Message| Err(Error::usage(message!({path.display()} " " (why))));
        let has_checkpoint = path.join(CHECKPOINT).exists();
        let has_model = [WEIGHTS_FILE, WEIGHTS_INDEX_FILE].iter().any(|name| path.join(name).exists());
        // A run that was killed before its first checkpoint leaves only its own working folder.
        let is_own = |file: fs::DirEntry| file.file_name() == "training" && path.join(LOCK).exists();
        let has_files = fs::read_dir(path).is_ok_and(|files| !files.flatten().all(is_own));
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
                message!("holds an unfinished run; go on with " [resume] ", or start again with " [overwrite]),
            ),
            _ if has_model => refuse(message!("already holds a model; "(another))),
            _ => Ok(()),
        }
    }

    /// `source` is the folder of the model that training starts from.
    pub fn open(path: &Path, existing: Existing, source: Option<&Path>, _files: Files) -> Result<Self> {
        if source
            .and_then(|source| source.canonicalize().ok())
            .is_some_and(|source| path.canonicalize().is_ok_and(|out| source == out))
        {
            return Err(Error::usage(
                message!({path.display()} " is the model that training starts from; choose another " [out]),
            ));
        }
        let folder = Self { path: path.into(), _lock: FolderLock::take(path)? };
        // Another run can have finished here while this one read its data.
        Self::check(path, existing)?;
        folder.write(LOCK, b"")?;
        remove_leftovers(path);
        if existing == Existing::Overwrite {
            folder.remove(&path.join(CHECKPOINT))?;
        }
        Ok(folder)
    }

    pub fn file(&self, name: &str) -> Result<Output> {
        Output::prepare(&self.path.join(name))
    }

    pub fn write(&self, name: &str, bytes: &[u8]) -> Result<()> {
        self.file(name)?.write(|out| out.write_all(bytes))
    }

    pub fn write_recipe(&self, text: &str) -> Result<()> {
        self.write(RECIPE, text.as_bytes())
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
        for file in
            model_files(&self.path).into_iter().rev().chain(MEASUREMENTS.map(|name| self.path.join(name)))
        {
            self.remove(&file)?;
        }
        files.iter().try_for_each(|(name, bytes)| self.write(name, bytes))?;
        self.file("config.json")?.write_json(config)?;
        stored.write(&self.path)?;
        let place = self.path.join(WEIGHTS_FILE);
        fs::rename(self.path.join(NEW_WEIGHTS), &place).map_err(|cause| Error::writing(&place, cause))
    }

    /// Ends the run: its checkpoint is several times the size of the model, and has no more use.
    pub fn close(&self) -> Result<()> {
        self.remove(&self.path.join(CHECKPOINT)).and(self.remove(&self.path.join(LOCK)))
    }

    fn remove(&self, path: &Path) -> Result<()> {
        match fs::remove_file(path) {
            Err(cause) if cause.kind() != std::io::ErrorKind::NotFound => Err(Error::writing(path, cause)),
            _ => Ok(()),
        }
    }
}
