//! The calibrated model's folder: a copy of the model, its settings, and `calibration/`.

use std::fs;
use std::path::{Path, PathBuf};

use truespan_core::output::{Files, Output, remove_leftovers};
use truespan_core::{Error, Result, message};
use truespan_engine::weight_files;
use truespan_model::stored::StoredSettings;
use truespan_model::{FolderLock, ModelFolder, SETTINGS_FILE, model_files};

const WORKING: &str = "calibration";
const ANSWERS: &str = "answers.jsonl";
const RESULTS: [&str; 3] = ["summary.json", "reliability.svg", "precision.svg"];

pub(super) struct Folder<'a> {
    path: &'a Path,
    /// The model to copy, unless the folder holds it already.
    source: Option<&'a ModelFolder>,
    _lock: FolderLock,
}

impl<'a> Folder<'a> {
    /// `path` must be new, empty, an unfinished calibration, or hold the very same model.
    pub fn open(path: &'a Path, source: &'a ModelFolder, data: Option<&Path>) -> Result<Self> {
        let taken = || {
            Error::usage(
                message!({path.display()} " holds something other than this model; give " [out] " a new folder, or the model's own"),
            )
        };
        if path.is_file() {
            return Err(taken());
        }
        let mut files = Files::default();
        files.reads(data)?;
        for file in model_files(path).into_iter().chain(RESULTS.map(|name| path.join(WORKING).join(name))) {
            files.replaces(&file)?;
        }
        let lock = FolderLock::take(path)?;
        remove_leftovers(path);
        let has_model =
            weight_files(path).is_ok_and(|files| files.iter().all(|file| path.join(file).exists()));
        let is_free = if has_model {
            ModelFolder::at(path).revision()? == ModelFolder::at(&source.path).revision()?
        } else {
            let is_empty = |files: fs::ReadDir| files.flatten().all(|file| file.file_name() == WORKING);
            path.join(WORKING).join(ANSWERS).is_file() || fs::read_dir(path).is_ok_and(is_empty)
        };
        source.unchanged()?;
        if !is_free {
            return Err(taken());
        }
        fs::create_dir_all(path.join(WORKING)).map_err(|cause| Error::writing(path, cause))?;
        Ok(Self { path, source: (!has_model).then_some(source), _lock: lock })
    }

    pub fn answers(&self) -> PathBuf {
        self.path.join(WORKING).join(ANSWERS)
    }

    pub fn file(&self, name: &str) -> Result<Output> {
        Output::prepare(&self.path.join(WORKING).join(name))
    }

    /// The weights go last, so a model that loads is calibrated.
    pub fn finish(self, settings: &StoredSettings) -> Result<()> {
        settings.write(self.path)?;
        let Some(source) = self.source else { return Ok(()) };
        for file in model_files(&source.path) {
            let Some(name) = file.file_name().filter(|&name| name != SETTINGS_FILE && file.exists()) else {
                continue;
            };
            Output::prepare(&self.path.join(name))?.write(|out| {
                std::io::copy(&mut fs::File::open(&file)?, out)?;
                source.unchanged().map_err(std::io::Error::other)
            })?;
        }
        Ok(())
    }
}
