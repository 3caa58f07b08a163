//! Where a model's files are: in a user's folder or in the Hub's cache.

use std::path::{Path, PathBuf};

use truespan_core::formats::file_sha256;
use truespan_engine::{EngineError, ModelKind};

use super::{DEFAULT_MODEL, hub, named};
use crate::error::{Cause, OrError};
use crate::status::Status;
use crate::{Error, Result};

const DEFAULT_REVISION: &str = "12b287c9df677e28b07f0a023850dba68c997dbf";

#[derive(Clone)]
pub(crate) struct Checkpoint {
    pub id: String,
    pub folder: PathBuf,
    /// Set for a model from the Hub.
    pub commit: Option<String>,
}

impl Checkpoint {
    /// A folder, or a Hub id, which is downloaded if it must be.
    pub fn find(model: &str, status: Status) -> Result<Self> {
        if Path::new(model).is_dir() {
            return Ok(Self { id: model.into(), folder: model.into(), commit: None });
        } else if model.contains([':', '?']) {
            // It is not repeated, because a mistyped URL can hold a password.
            return Err(Error::usage(
                "the model is no folder or Hub id; a URL must start with http:// or https://",
            ));
        }
        let pinned = if model == DEFAULT_MODEL { DEFAULT_REVISION } else { "main" };
        let (id, revision) = model.split_once('@').unwrap_or((model, pinned));
        let (folder, commit) = hub::fetch(id, revision, status)?;
        Ok(Self { id: id.into(), folder, commit: Some(commit) })
    }

    pub fn kind(&self) -> Result<ModelKind> {
        ModelKind::of(&self.folder).map_err(|cause| self.failure(cause))
    }

    /// The error for files that will not load.
    pub fn failure(&self, cause: EngineError) -> Error {
        match cause {
            EngineError::Windows(_) => cause.into_error(),
            _ if self.commit.is_some() => hub::failure(&self.id, cause),
            _ => named(&self.id, cause),
        }
    }

    /// A transformer as Burn runs it, with its weights. A bare encoder's new head is drawn from `seed`.
    #[cfg(feature = "train")]
    pub fn with_gradients(
        &self,
        device: &truespan_train::Device,
        seed: u64,
    ) -> Result<truespan_train::Answering> {
        let loaded = truespan_train::bert::Bert::load(&self.folder, device, seed);
        loaded
            .map(|(model, weights)| truespan_train::Answering(model, weights))
            .map_err(|cause| self.burn_failure(cause))
    }

    /// As [`Self::failure`], for a model that Burn loads.
    #[cfg(feature = "train")]
    pub fn burn_failure(&self, cause: truespan_train::TrainError) -> Error {
        match cause {
            truespan_train::TrainError::Model(cause) => self.failure(cause),
            _ => cause.into_error(),
        }
    }

    /// The Hub's commit, or a hash of the folder's files.
    pub fn revision(&self) -> Result<String> {
        if let Some(commit) = &self.commit {
            return Ok(commit.clone());
        }
        let mut files = truespan_engine::weight_files(&self.folder).or_error()?;
        files.extend(
            ["config.json", "tokenizer_config.json", truespan_engine::TOKENIZER_FILE].map(String::from),
        );
        files.extend(truespan_engine::VOCABULARY_FILES.map(String::from));
        let paths = files.iter().map(|file| self.folder.join(file)).filter(|path| path.exists());
        let hashes: Vec<String> =
            paths.map(|path| file_sha256(&path)).collect::<Result<_, _>>().or_error()?;
        let digest = truespan_core::random::digest(&hashes.iter().map(String::as_str).collect::<Vec<_>>());
        Ok(format!("sha256:{}", hex::encode(digest)))
    }
}
