//! Checkpoints from the Hugging Face Hub, in the cache that Python's tools use too.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use hf_hub::progress::{DownloadEvent, ProgressEvent, ProgressHandler};
use hf_hub::{HFClient, HFError, HFRepositorySync, RepoTypeModel};
use truespan_core::formats::file_sha256;
use truespan_engine::{
    Config, EngineError, ModelKind, TOKENIZER_FILE, VOCABULARY_FILES, WEIGHTS_FILE, WEIGHTS_INDEX_FILE,
};

use super::abstain::CARD_FILE;
use super::settings::SETTINGS_FILE;
use crate::error::{OrError, root_cause};
use crate::status::{Progress, Status};
use crate::{Error, ErrorKind, Result};

const CONNECT_TIMEOUT: Duration = Duration::from_secs(15);

/// Makes sure that the cache holds a model. Returns its folder and its commit.
pub(super) fn fetch(id: &str, revision: &str, status: Status) -> Result<(PathBuf, String)> {
    let plain = |part: &str| {
        !part.is_empty()
            && !part.starts_with('.')
            && part.chars().all(|c| c.is_ascii_alphanumeric() || "-_.".contains(c))
    };
    if id.matches('/').count() > 1
        || !id.split('/').chain(revision.split('/')).all(plain)
        || Path::new(id).is_file()
    {
        return Err(Error::new(
            ErrorKind::Model,
            format!(
                "{id:?} is not a folder; give a model folder, a Hub id such as {}, or a URL",
                super::DEFAULT_MODEL
            ),
        ));
    }
    let mut repository = Repository::open(id, revision, status)?;
    let config = repository.required("config.json")?.ok_or_else(|| repository.unknown())?;
    let folder = config.parent().unwrap_or(&config).to_owned();
    // Every other file comes from the same commit, even if the branch moves meanwhile.
    repository.revision = folder.file_name().unwrap_or_default().to_string_lossy().into();
    if ModelKind::of(&folder).map_err(|cause| failure(id, cause))? != ModelKind::Words {
        Config::load(&folder).map_err(|cause| failure(id, cause))?;
    }

    let has_tokenizer = repository.optional(TOKENIZER_FILE)?;
    for file in VOCABULARY_FILES.iter().filter(|_| !has_tokenizer).chain(&[
        "tokenizer_config.json",
        CARD_FILE,
        SETTINGS_FILE,
    ]) {
        repository.optional(file)?;
    }
    if !folder.join(WEIGHTS_INDEX_FILE).exists()
        && repository.required(WEIGHTS_FILE)?.is_none()
        && repository.required(WEIGHTS_INDEX_FILE)?.is_none()
    {
        let message = format!(
            "model {id} has no safetensors weights; load it in transformers, call save_pretrained, and give that folder"
        );
        return Err(Error::new(ErrorKind::Model, message));
    }
    for file in truespan_engine::weight_files(&folder).map_err(|cause| failure(id, cause))? {
        repository.required(&file)?;
    }
    Ok((folder, repository.revision))
}

/// The error for a cached model that will not load. A damaged file is dropped from the cache.
pub(super) fn failure(id: &str, cause: EngineError) -> Error {
    match cause {
        EngineError::Damaged { path, cause } => discard(id, &path, &cause),
        other => super::named(id, other),
    }
}

fn discard(id: &str, path: &Path, why: &str) -> Error {
    // The snapshot's entry is a link to a blob.
    let removed = path.canonicalize().and_then(fs::remove_file).is_ok();
    let _ = fs::remove_file(path);
    let file = path.file_name().unwrap_or_default().display();
    let remedy = if removed {
        "run again to download it afresh".into()
    } else {
        format!("delete {} and run again", path.display())
    };
    Error::new(
        ErrorKind::Network,
        format!("the download of {file} for model {id} is cut off or damaged ({why}); {remedy}"),
    )
}

struct Repository<'a> {
    id: &'a str,
    revision: String,
    client: HFRepositorySync<RepoTypeModel>,
    offline: bool,
    status: Status,
}

impl<'a> Repository<'a> {
    fn open(id: &'a str, revision: &str, status: Status) -> Result<Self> {
        let setting = |name| std::env::var(name).unwrap_or_default().to_lowercase();
        let patience = Duration::from_secs(setting("HF_HUB_DOWNLOAD_TIMEOUT").parse().unwrap_or(60));
        let wrong = |cause: String| {
            Error::usage(format!(
                "cannot set up the Hub's client: {cause}; check HF_ENDPOINT and the proxy settings"
            ))
        };
        let http = reqwest::Client::builder()
            .connect_timeout(CONNECT_TIMEOUT)
            .read_timeout(patience)
            .build()
            .map_err(|e| wrong(root_cause(&e)))?;
        let hub = HFClient::builder()
            .client(http)
            .retry_max_attempts(2)
            .build_sync()
            .map_err(|e| wrong(e.to_string()))?;
        let (owner, name) = hf_hub::split_id(id);
        let offline = ["1", "true", "yes", "on"].contains(&setting("HF_HUB_OFFLINE").as_str());
        Ok(Self { id, revision: revision.into(), client: hub.model(owner, name), offline, status })
    }

    /// `None` if the repository has no such file.
    fn required(&self, file: &str) -> Result<Option<PathBuf>> {
        let request = || self.client.download_file().filename(file).revision(&self.revision);
        let cached = request().local_files_only(true).send();
        let is_commit =
            self.revision.len() == 40 && self.revision.bytes().all(|byte| byte.is_ascii_hexdigit());
        let settled = is_commit && matches!(cached, Ok(_) | Err(HFError::EntryNotFound { .. }));
        let watcher = Arc::new(Watcher {
            label: format!("downloading {} {file}", self.id),
            status: self.status,
            progress: OnceLock::new(),
        });
        let found = match (!settled && !self.offline).then(|| request().progress(Arc::clone(&watcher)).send())
        {
            Some(Err(HFError::Request { .. } | HFError::RateLimited { .. } | HFError::Http { .. }))
                if cached.is_ok() =>
            {
                cached
            }
            fetched => fetched.unwrap_or(cached),
        };
        match found {
            Ok(path) => {
                if let Some(progress) = watcher.progress.get() {
                    self.verify(&path, progress.bar.length().unwrap_or(0))?;
                }
                Ok(Some(path))
            }
            Err(HFError::EntryNotFound { .. }) => {
                if is_commit && !settled {
                    self.remember_absence(file);
                }
                Ok(None)
            }
            Err(cause) => Err(self.explain(file, &cause)),
        }
    }

    /// Whether the file is there. Offline, one that the cache lacks is taken not to exist.
    fn optional(&self, file: &str) -> Result<bool> {
        match self.required(file) {
            Err(_) if self.offline => Ok(false),
            found => Ok(found?.is_some()),
        }
    }

    /// The client can store an error page as the file. A large file's blob is named by its SHA-256.
    fn verify(&self, path: &Path, promised_size: u64) -> Result<()> {
        let size = fs::metadata(path).map_or(0, |file| file.len());
        if promised_size != 0 && size != promised_size {
            return Err(discard(self.id, path, &format!("{size} bytes came, of {promised_size}")));
        }
        let blob = path.canonicalize().unwrap_or_default();
        let name = blob.file_name().unwrap_or_default().to_string_lossy();
        if name.len() == 64
            && name.bytes().all(|byte| byte.is_ascii_hexdigit())
            && file_sha256(path).or_error()? != name
        {
            return Err(discard(self.id, path, "its sha256 is wrong"));
        }
        Ok(())
    }

    /// Leaves the cache's own mark for a missing file, which not every mirror's reply leads to. With
    /// it a cached model starts without a request.
    fn remember_absence(&self, file: &str) {
        let repository = hf_hub::resolve_cache_dir().join(format!("models--{}", self.id.replace('/', "--")));
        let folder = repository.join(".no_exist").join(&self.revision);
        if repository.join("snapshots").join(&self.revision).is_dir() {
            let _ = fs::create_dir_all(&folder).and_then(|()| fs::write(folder.join(file), ""));
        }
    }

    fn unknown(&self) -> Error {
        let Self { id, revision, .. } = self;
        let message = format!(
            "unknown model {id} (revision {revision}): it is not a folder, and the Hub does not offer it; check the name, or set HF_TOKEN if it is private"
        );
        Error::new(ErrorKind::Model, message)
    }

    fn explain(&self, file: &str, cause: &HFError) -> Error {
        let id = self.id;
        let message = match cause {
            HFError::RepoNotFound { .. }
            | HFError::RevisionNotFound { .. }
            | HFError::AuthRequired { .. }
            | HFError::Forbidden { .. } => {
                return self.unknown();
            }
            HFError::Io(cause) => return Error::writing(&hf_hub::resolve_cache_dir(), cause),
            HFError::LocalEntryNotFound { .. } => format!(
                "the cache has no {file} for model {id}, and HF_HUB_OFFLINE is set; unset it, or give --model a folder"
            ),
            HFError::Request { source, .. } if source.is_body() || source.is_decode() => {
                format!(
                    "the download of {file} for model {id} was cut off ({}); run again",
                    root_cause(source)
                )
            }
            other => format!(
                "cannot download {file} for model {id} ({}); check the network, give --model a folder, or set HF_HUB_OFFLINE=1 to use the cache alone",
                root_cause(other)
            ),
        };
        Error::new(ErrorKind::Network, message)
    }
}

struct Watcher {
    label: String,
    status: Status,
    progress: OnceLock<Progress>,
}

impl ProgressHandler for Watcher {
    fn on_progress(&self, event: &ProgressEvent) {
        let ProgressEvent::Download(event) = event else { return };
        let done = match event {
            DownloadEvent::Start { total_bytes, .. } => {
                self.progress.get_or_init(|| self.status.download(&self.label, *total_bytes));
                0
            }
            DownloadEvent::Progress { files } => files.iter().map(|file| file.bytes_completed).sum(),
            DownloadEvent::AggregateProgress { bytes_completed, .. } => *bytes_completed,
            DownloadEvent::Complete => 0,
        };
        if let Some(progress) = self.progress.get() {
            progress.advance(done.saturating_sub(progress.bar.position()) as usize);
        }
    }
}
