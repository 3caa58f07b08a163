//! Where a model's files are: in a user's folder or in the Hub's cache.

mod hub;

use std::fs::{self, File, TryLockError};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use indexmap::IndexSet;
use truespan_core::hash::{digest, sha256, sha256_of};
use truespan_core::{Error, ErrorKind, Events, Result, message};
use truespan_engine::{
    Checkpoint, EngineError, ModelKind, PIECE_FILES, TOKENIZER_FILE, VOCABULARY_FILES, WEIGHTS_FILE,
    WEIGHTS_FILES, Weights, tokenizer_files, weight_files,
};
use truespan_net::Snapshot;

use crate::built_in::{ADAPTER, BASE_MODEL, BASE_REVISION, DEFAULT_MODEL};

/// The model card.
pub const CARD_FILE: &str = "README.md";
pub(crate) const CONFIG_FILE: &str = "config.json";
/// What truespan stores beside a model.
pub const SETTINGS_FILE: &str = "truespan.json";

/// A model's folder, as it was when it was found.
#[derive(Clone)]
pub struct ModelFolder {
    /// Its Hub id, the path as it was given, or the built-in reader's name.
    pub id: String,
    /// Where it is.
    pub path: PathBuf,
    /// Set for a model from the Hub.
    pub commit: Option<String>,
    /// Whether it is the built-in reader, of which the folder holds only the base.
    pub is_built_in: bool,
    /// Whether it may have a card that could not be fetched.
    pub(crate) card_is_unknown: bool,
    /// The files that decide its logits, each with its size and time of writing.
    stamps: Vec<(PathBuf, Option<(u64, SystemTime)>)>,
}

impl ModelFolder {
    /// A folder, the built-in reader's name, or a Hub id. What it needs from the Hub is downloaded.
    pub fn find(model: &str, events: &Events) -> Result<Self> {
        let pinned = if model == BASE_MODEL { BASE_REVISION } else { "main" };
        let (id, revision) = model.split_once('@').unwrap_or((model, pinned));
        if Path::new(model).is_dir() {
            Ok(Self::at(model.as_ref()))
        } else if model == DEFAULT_MODEL {
            Ok(Self { id: model.into(), is_built_in: true, ..hub::fetch(BASE_MODEL, BASE_REVISION, events)? })
        } else if id == DEFAULT_MODEL {
            Err(Error::usage(format!(
                "{id} is built in and has no revisions; for one of {BASE_MODEL}, give that"
            )))
        } else if model.contains([':', '?']) {
            // It is not repeated, because a mistyped URL can hold a password.
            Err(Error::usage("the model is no folder or Hub id; a URL must start with http:// or https://"))
        } else if !Snapshot::is_name(id, revision) || Path::new(id).is_file() {
            let why = format!(
                "{id:?} is not a folder; give a model folder, a Hub id such as {BASE_MODEL}, or a URL"
            );
            Err(Error::new(ErrorKind::Model, why))
        } else {
            hub::fetch(id, revision, events)
        }
    }

    /// A user's folder.
    pub fn at(path: &Path) -> Self {
        let mut names = weight_files(path).unwrap_or_default();
        names.extend(
            [CONFIG_FILE, "tokenizer_config.json", TOKENIZER_FILE]
                .into_iter()
                .chain(VOCABULARY_FILES)
                .map(String::from),
        );
        if !path.join(TOKENIZER_FILE).exists() {
            names.extend(PIECE_FILES.map(String::from));
        }
        let stamps = names.iter().map(|name| (path.join(name), stamp(&path.join(name)))).collect();
        Self {
            id: path.display().to_string(),
            path: path.into(),
            commit: None,
            is_built_in: false,
            card_is_unknown: false,
            stamps,
        }
    }

    /// Fails if the model has been replaced since it was found. Asked after a read, it vouches for that read.
    pub fn unchanged(&self) -> Result<()> {
        match self.stamps.iter().find(|(path, then)| stamp(path) != *then) {
            Some((path, _)) => Err(EngineError::Changed { path: path.clone() }.into()),
            None => Ok(()),
        }
    }

    /// Its weights, for the engine to load.
    pub fn checkpoint(&self) -> Checkpoint<'_> {
        Checkpoint { folder: &self.path, adapter: self.is_built_in.then_some(ADAPTER) }
    }

    /// The repository that its files are from, if they are from the Hub.
    pub(crate) fn hub_id(&self) -> Option<&str> {
        self.commit.as_ref().map(|_| if self.is_built_in { BASE_MODEL } else { &*self.id })
    }

    /// What it holds.
    pub fn kind(&self) -> Result<ModelKind> {
        ModelKind::of(&self.path).map_err(|cause| self.failure(cause))
    }

    /// The Hub's commit, or a hash of the folder's files or of the built-in reader's adapter.
    pub fn revision(&self) -> Result<String> {
        if self.is_built_in {
            return Ok(format!("sha256:{}", sha256_of(ADAPTER)));
        } else if let Some(commit) = &self.commit {
            return Ok(commit.clone());
        }
        let mut hashes = Vec::new();
        for (path, _) in self.stamps.iter().filter(|(_, stamp)| stamp.is_some()) {
            hashes.push(
                File::open(path)
                    .and_then(sha256)
                    .map_err(|cause| self.failure(EngineError::damaged(path, cause)))?,
            );
        }
        self.unchanged()?;
        Ok(format!("sha256:{}", hex::encode(digest(&hashes.iter().map(String::as_str).collect::<Vec<_>>()))))
    }

    /// What a calibration calls these weights. It is quick enough for every start.
    pub fn fingerprint(&self) -> Result<String> {
        let fingerprint = Weights::open(self.checkpoint()).and_then(|weights| weights.fingerprint());
        self.unchanged()?;
        fingerprint.map_err(|cause| self.failure(cause))
    }

    /// The error for files that will not load. A damaged download is fetched again.
    pub fn failure(&self, cause: EngineError) -> Error {
        if let (EngineError::Damaged { path, .. }, Some(id), Some(commit)) =
            (&cause, self.hub_id(), &self.commit)
            && let Some(error) = hub::repair(id, commit, path)
        {
            return error.because(cause);
        }
        match cause {
            EngineError::Windows(_) => cause.into(),
            _ => Error::from(cause).between(format!("model {}: ", self.id), ""),
        }
    }

    /// A transformer as Burn runs it, with its weights. A bare encoder's new head is drawn from `seed`.
    #[cfg(feature = "nn")]
    pub fn with_gradients(
        &self,
        device: &truespan_nn::Device,
        seed: u64,
    ) -> Result<truespan_nn::Answering<truespan_nn::bert::Bert>> {
        let loaded = truespan_nn::bert::Bert::load(self.checkpoint(), device, seed);
        let (model, weights) = loaded.map_err(|cause| self.burn_failure(cause))?;
        self.unchanged()?;
        Ok(truespan_nn::Answering(model, weights))
    }

    /// As [`Self::failure`], for a model that Burn loads.
    #[cfg(feature = "nn")]
    pub fn burn_failure(&self, cause: truespan_nn::NnError) -> Error {
        match cause {
            truespan_nn::NnError::Model(cause) => self.failure(cause),
            _ => cause.into(),
        }
    }
}

fn stamp(path: &Path) -> Option<(u64, SystemTime)> {
    let file = fs::metadata(path).ok()?;
    Some((file.len(), file.modified().ok()?))
}

/// Every file that is a part of a model in `folder`, or would be if it were there. The weights come last.
pub fn model_files(folder: &Path) -> Vec<PathBuf> {
    // Weights in a second format are never read, and so are the user's own.
    let in_use = WEIGHTS_FILES.into_iter().find(|name| folder.join(name).exists());
    let others = [CONFIG_FILE, SETTINGS_FILE, CARD_FILE, in_use.unwrap_or(WEIGHTS_FILE)];
    let mut names: IndexSet<String> = tokenizer_files().chain(others).map(String::from).collect();
    names.extend(weight_files(folder).unwrap_or_default());
    names.iter().map(|name| folder.join(name)).collect()
}

/// Where a job that writes a model to `out` keeps what derives from its data: in `given`, or else beside the model.
pub fn records_folder(out: &Path, given: Option<&Path>) -> Result<PathBuf> {
    let named = if out.file_name().is_some() {
        out.to_owned()
    } else {
        out.canonicalize().map_err(|cause| Error::writing(out, cause))?
    };
    let mut name = named.file_name().unwrap_or_default().to_owned();
    name.push("-run");
    let records = given.map_or_else(|| named.with_file_name(name), Path::to_owned);
    if truespan_core::output::is_within(&records, out) {
        return Err(Error::usage(
            message!("a model's folder holds nothing from the data; give " [records] " a folder outside it"),
        ));
    }
    Ok(records)
}

/// The one lock that guards a model's folder, whichever job writes there.
pub struct FolderLock {
    _held: File,
    /// The folder, if the lock made it.
    made: Option<PathBuf>,
}

impl FolderLock {
    /// Makes the folder if it is new. Fails if another job has the lock.
    pub fn take(folder: &Path) -> Result<Self> {
        let unwritable = |cause| Error::writing(folder, cause);
        let made = (!folder.exists()).then(|| folder.to_owned());
        fs::create_dir_all(folder).map_err(unwritable)?;
        // Windows cannot lock a folder itself.
        let held = if cfg!(unix) { File::open(folder) } else { File::create(folder.join(".lock")) }
            .map_err(unwritable)?;
        if matches!(held.try_lock(), Err(TryLockError::WouldBlock)) {
            return Err(Error::usage(
                message!("another run is using " {folder.display()} "; give each its own " [out]),
            ));
        }
        Ok(Self { _held: held, made })
    }
}

impl Drop for FolderLock {
    /// A job that wrote nothing leaves nothing. Only an empty folder can be removed this way.
    fn drop(&mut self) {
        if let Some(folder) = &self.made {
            let _ = fs::remove_dir(folder);
        }
    }
}
