//! The calibrated model's folder: a copy of the model, its settings, its card, and the plots in
//! `calibration/`. The readings derive from the data, and go beside it.

use std::fs;
use std::path::{Path, PathBuf};

use truespan_core::output::{Files, Output, remove_leftovers};
use truespan_core::{Error, Result, message};
use truespan_engine::{Config, WEIGHTS_FILE, Weights, weight_files};
use truespan_model::stored::StoredSettings;
use truespan_model::{CARD_FILE, FolderLock, ModelFolder, SETTINGS_FILE, model_files, records_folder};

const WORKING: &str = "calibration";
const ANSWERS: &str = "answers.jsonl";
const RESULTS: [&str; 3] = ["summary.json", "reliability.svg", "precision.svg"];

pub(crate) struct CalibratedFolder<'a> {
    path: &'a Path,
    /// The model to copy, unless the folder holds it already.
    source: Option<&'a ModelFolder>,
    answers: PathBuf,
    _lock: FolderLock,
}

impl<'a> CalibratedFolder<'a> {
    /// `path` must be new, empty, an unfinished calibration, or hold the very same model.
    pub fn open(
        path: &'a Path,
        records: Option<&Path>,
        source: &'a ModelFolder,
        data: Option<&Path>,
    ) -> Result<Self> {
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
        let answers = records_folder(path, records)?.join(WORKING).join(ANSWERS);
        files.replaces(&answers)?;
        let lock = FolderLock::take(path)?;
        remove_leftovers(path);
        let has_model =
            weight_files(path).is_ok_and(|files| files.iter().all(|file| path.join(file).exists()));
        let is_free = if has_model && source.is_built_in {
            ModelFolder::at(path).fingerprint()? == source.fingerprint()?
        } else if has_model {
            ModelFolder::at(path).revision()? == ModelFolder::at(&source.path).revision()?
        } else {
            // A run that was killed while it copied the model has left its summary.
            let is_empty = |files: fs::ReadDir| files.flatten().all(|file| file.file_name() == WORKING);
            let is_unfinished =
                [RESULTS[0], ANSWERS].iter().any(|name| path.join(WORKING).join(name).is_file());
            is_unfinished || fs::read_dir(path).is_ok_and(is_empty)
        };
        source.unchanged()?;
        if !is_free {
            return Err(taken());
        }
        let (inside, outside) = (path.join(WORKING).join(ANSWERS), Output::prepare(&answers)?);
        if inside.is_file() && !answers.exists() {
            outside.write(|out| std::io::copy(&mut fs::File::open(&inside)?, out).map(drop))?;
        }
        Ok(Self { path, source: (!has_model).then_some(source), answers, _lock: lock })
    }

    pub fn answers(&self) -> PathBuf {
        self.answers.clone()
    }

    /// Takes out any readings that the folder itself holds. [`Self::open`] has copied them.
    pub fn remove_readings(&self) -> Result<()> {
        let inside = self.path.join(WORKING).join(ANSWERS);
        if inside.is_file() {
            fs::remove_file(&inside).map_err(|cause| Error::writing(&inside, cause))
        } else {
            Ok(())
        }
    }

    pub fn file(&self, name: &str) -> Result<Output> {
        Output::prepare(&self.path.join(WORKING).join(name))
    }

    /// The weights go last, so a model that loads is calibrated.
    pub fn finish(self, settings: &StoredSettings, card: &str) -> Result<()> {
        // Either can be a link into another model's folder, which a write would follow.
        for link in [SETTINGS_FILE, CARD_FILE]
            .map(|name| self.path.join(name))
            .iter()
            .filter(|file| file.is_symlink())
        {
            fs::remove_file(link).map_err(|cause| Error::writing(link, cause))?;
        }
        settings.write(self.path)?;
        Output::prepare(&self.path.join(CARD_FILE))?.write(|out| out.write_all(card.as_bytes()))?;
        let Some(source) = self.source else { return Ok(()) };
        let weights = if source.is_built_in { weight_files(&source.path)? } else { Vec::new() };
        for file in model_files(&source.path)
            .into_iter()
            .filter(|file| !weights.iter().any(|name| file.ends_with(name)))
        {
            let Some(name) =
                file.file_name().filter(|&name| name != SETTINGS_FILE && name != CARD_FILE && file.exists())
            else {
                continue;
            };
            Output::prepare(&self.path.join(name))?.write(|out| {
                std::io::copy(&mut fs::File::open(&file)?, out)?;
                source.unchanged().map_err(std::io::Error::other)
            })?;
        }
        if source.is_built_in {
            // Merged, so that the folder is a whole model for transformers too.
            let merged = Weights::open(source.checkpoint())?.serialised(&Config::load(&source.path)?)?;
            Output::prepare(&self.path.join(WEIGHTS_FILE))?.write(|out| out.write_all(&merged))?;
        }
        Ok(())
    }
}
