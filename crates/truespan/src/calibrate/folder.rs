//! The calibrated model's folder: a copy of the model, its settings, and `calibration/`.

use std::fs;
use std::path::{Path, PathBuf};

use truespan_engine::{WEIGHTS_INDEX_FILE, tokenizer_files, weight_files};

use crate::model::settings::Settings;
use crate::model::{CARD_FILE, Checkpoint};
use crate::output::Output;
use crate::{Error, Result};

const WORKING: &str = "calibration";
const ANSWERS: &str = "answers.jsonl";

pub(super) struct Folder<'a> {
    path: &'a Path,
    /// The model to copy, unless the folder holds it already.
    source: Option<&'a Checkpoint>,
}

impl<'a> Folder<'a> {
    /// `path` must be new, empty, an unfinished calibration, or hold the very same model.
    pub fn open(path: &'a Path, source: &'a Checkpoint) -> Result<Self> {
        let content =
            |folder: &Path| Checkpoint { id: String::new(), folder: folder.into(), commit: None }.revision();
        let has_model =
            weight_files(path).is_ok_and(|files| files.iter().all(|file| path.join(file).exists()));
        let is_free = if has_model {
            content(path)? == content(&source.folder)?
        } else {
            let is_empty = |files: fs::ReadDir| files.flatten().all(|file| file.file_name() == WORKING);
            path.join(WORKING).join(ANSWERS).is_file() || fs::read_dir(path).map_or(!path.exists(), is_empty)
        };
        if !is_free {
            return Err(Error::usage(format!(
                "{} holds something other than this model; give --out a new folder, or the model's own",
                path.display()
            )));
        }
        fs::create_dir_all(path.join(WORKING)).map_err(|cause| Error::writing(path, cause))?;
        Ok(Self { path, source: (!has_model).then_some(source) })
    }

    pub fn answers(&self) -> PathBuf {
        self.path.join(WORKING).join(ANSWERS)
    }

    pub fn file(&self, name: &str) -> Result<Output> {
        Output::prepare(&self.path.join(WORKING).join(name), &[])
    }

    /// The weights go last, so a model that loads is calibrated.
    pub fn finish(self, settings: &Settings) -> Result<()> {
        settings.write(self.path)?;
        let Some(source) = self.source else { return Ok(()) };
        let weights = weight_files(&source.folder).map_err(|cause| source.failure(cause))?;
        let names = tokenizer_files().chain(["config.json", CARD_FILE, WEIGHTS_INDEX_FILE]);
        let copy = |name: &str| {
            let output = Output::prepare(&self.path.join(name), &[])?;
            output.write(|out| std::io::copy(&mut fs::File::open(source.folder.join(name))?, out).map(drop))
        };
        names
            .chain(weights.iter().map(String::as_str))
            .filter(|name| source.folder.join(name).exists())
            .try_for_each(copy)
    }
}
