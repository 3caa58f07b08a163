//! The folder that a run writes: its working files in `training/`, and at the end the model.

use std::fs::{self, File};
use std::path::{Path, PathBuf};

use serde_json::Value;
use truespan_engine::{WEIGHTS_FILE, WEIGHTS_INDEX_FILE, tokenizer_files};

use crate::model::CARD_FILE;
use crate::model::settings::{SETTINGS_FILE, Settings};
use crate::output::{Output, TEMPORARY_PREFIX};
use crate::{Abstain, Error, Result};

pub(crate) const RECIPE: &str = "training/recipe.toml";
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
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Existing {
    Refuse,
    Resume,
    Overwrite,
}

pub(crate) struct Folder {
    pub path: PathBuf,
    /// Locked for as long as the run lasts.
    _lock: File,
}

impl Folder {
    /// Fails if the run would lose something, or has nothing to resume. It changes nothing.
    pub fn check(path: &Path, existing: Existing) -> Result<()> {
        let refuse = |why: &str| Err(Error::usage(format!("{} {why}", path.display())));
        let has_checkpoint = path.join(CHECKPOINT).exists();
        let has_model = [WEIGHTS_FILE, WEIGHTS_INDEX_FILE].iter().any(|name| path.join(name).exists());
        // A run that was killed before its first checkpoint leaves only its own working folder.
        let is_own = |file: fs::DirEntry| file.file_name() == "training" && path.join(LOCK).exists();
        let has_files = fs::read_dir(path).is_ok_and(|files| !files.flatten().all(is_own));
        match existing {
            _ if path.is_file() => refuse("is a file; give --out a folder"),
            _ if has_files && !has_checkpoint && !has_model => {
                refuse("is not empty, and holds no model; choose another --out")
            }
            Existing::Overwrite => Ok(()),
            Existing::Resume if has_checkpoint => Ok(()),
            Existing::Resume if has_model => refuse(
                "holds a finished model and nothing to resume; choose another --out, or use --overwrite",
            ),
            _ if has_checkpoint => {
                refuse("holds an unfinished run; go on with --resume, or start again with --overwrite")
            }
            _ if has_model => refuse("already holds a model; choose another --out, or use --overwrite"),
            _ => Ok(()),
        }
    }

    /// `source` is the folder of the model that training starts from.
    pub fn open(path: &Path, existing: Existing, source: Option<&Path>) -> Result<Self> {
        if source
            .and_then(|source| source.canonicalize().ok())
            .is_some_and(|source| path.canonicalize().is_ok_and(|out| source == out))
        {
            return Err(Error::usage(format!(
                "{} is the model that training starts from; choose another --out",
                path.display()
            )));
        }
        let working = path.join("training");
        let unwritable = |cause| Error::writing(&working, cause);
        fs::create_dir_all(&working).map_err(unwritable)?;
        let lock = File::create(path.join(LOCK)).map_err(unwritable)?;
        if matches!(lock.try_lock(), Err(fs::TryLockError::WouldBlock)) {
            return Err(Error::usage(format!(
                "another run is using {}; give each its own --out",
                path.display()
            )));
        }
        // Another run can have finished here while this one read its data.
        Self::check(path, existing)?;
        let folder = Self { path: path.into(), _lock: lock };
        // A kill can leave a half-written file as large as a checkpoint.
        for file in [&working, path].into_iter().flat_map(fs::read_dir).flatten().flatten() {
            if file.file_name().to_string_lossy().starts_with(TEMPORARY_PREFIX) {
                fs::remove_file(file.path()).map_err(unwritable)?;
            }
        }
        if existing == Existing::Overwrite {
            folder.remove(CHECKPOINT)?;
        }
        Ok(folder)
    }

    pub fn file(&self, name: &str) -> Result<Output> {
        Output::prepare(&self.path.join(name), &[])
    }

    pub fn write(&self, name: &str, bytes: &[u8]) -> Result<()> {
        self.file(name)?.write(|out| out.write_all(bytes))
    }

    /// Replaces the model. `files` are its tokenizer's. The weights go last, so a model that loads is whole.
    pub fn write_model(
        &self,
        config: &Value,
        files: &[(&str, Vec<u8>)],
        weights: &[u8],
        abstain: Abstain,
    ) -> Result<()> {
        self.write(NEW_WEIGHTS, weights)?;
        let earlier = truespan_engine::weight_files(&self.path).unwrap_or_default();
        // Any of these can be a link into another model's folder, which a write would follow.
        earlier
            .iter()
            .map(String::as_str)
            .chain([WEIGHTS_INDEX_FILE, "config.json", SETTINGS_FILE, CARD_FILE])
            .chain(MEASUREMENTS)
            .chain(tokenizer_files())
            .try_for_each(|name| self.remove(name))?;
        files.iter().try_for_each(|(name, bytes)| self.write(name, bytes))?;
        self.file("config.json")?.write_json(config)?;
        Settings::new(abstain, None).write(&self.path)?;
        let place = self.path.join(WEIGHTS_FILE);
        fs::rename(self.path.join(NEW_WEIGHTS), &place).map_err(|cause| Error::writing(&place, cause))
    }

    /// Ends the run: its checkpoint is several times the size of the model, and has no more use.
    pub fn close(self) -> Result<()> {
        self.remove(CHECKPOINT).and(self.remove(LOCK))
    }

    fn remove(&self, name: &str) -> Result<()> {
        let path = self.path.join(name);
        match fs::remove_file(&path) {
            Err(cause) if cause.kind() != std::io::ErrorKind::NotFound => Err(Error::writing(&path, cause)),
            _ => Ok(()),
        }
    }
}
