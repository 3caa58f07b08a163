//! One commit of a model on the Hugging Face Hub, in the cache that Python's tools use too.
//!
//! `snapshots/COMMIT/FILE` links to `blobs/TAG`, `refs/BRANCH` names a commit, and
//! `.no_exist/COMMIT/FILE` marks a file that the commit lacks. Others write there too, so nothing
//! is ever deleted.

mod listing;
mod metadata;

use std::fs;
use std::path::{Path, PathBuf};

use truespan_core::output::Output;
use truespan_core::{Error, ErrorKind, Events, Message, Result, cache, message};

use self::metadata::{Finding, Metadata, Setback};
use crate::client::Fetcher;
use crate::download::Download;
use crate::environment::HubSettings;

/// The folder in truespan's own cache for files that a mirror lacks and does not list.
const UNLISTED: &str = "unlisted";

/// Whether a commit has a file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Lookup {
    /// It does, and the snapshot's folder now holds it.
    Present,
    /// It does not.
    Absent,
    /// It does by the server's list of files, and yet the server does not give it.
    Withheld,
    /// The server does not give it, and does not say whether the commit has it.
    NotFound,
    /// The cache does not say, and the Hub cannot be asked.
    Unknown,
}

/// A model's files at one commit.
pub struct Snapshot {
    id: String,
    /// As it was asked for.
    revision: String,
    commit: String,
    settings: HubSettings,
    fetcher: Option<Fetcher>,
    /// Why the Hub is asked no more, once it has failed.
    setback: Option<Error>,
    /// The commit's files, once they have been asked for.
    listing: Option<Option<Vec<String>>>,
    events: Events,
}

impl Snapshot {
    /// Whether `id` and `revision` can name a model, and can be parts of a path and a URL as they are.
    pub fn is_name(id: &str, revision: &str) -> bool {
        id.matches('/').count() <= 1 && id.split('/').chain(revision.split('/')).all(is_plain)
    }

    /// Finds the commit that `revision` names now, and fetches its file `first`, which every model has.
    pub fn open(id: &str, revision: &str, first: &str, events: &Events) -> Result<Self> {
        let mut snapshot = Self {
            id: id.into(),
            revision: revision.into(),
            commit: revision.into(),
            settings: HubSettings::read()?,
            fetcher: None,
            setback: None,
            listing: None,
            events: events.clone(),
        };
        if !is_commit(revision) {
            snapshot.resolve(first)?;
        }
        if !snapshot.required(first)? {
            return Err(Setback::Unknown.explained(id, revision));
        }
        Ok(snapshot)
    }

    /// The commit.
    pub fn commit(&self) -> &str {
        &self.commit
    }

    /// Where its files are.
    pub fn folder(&self) -> PathBuf {
        self.repository().join("snapshots").join(&self.commit)
    }

    /// Fetches a file that the model cannot do without. Gives false if the commit lacks it.
    pub fn required(&mut self, file: &str) -> Result<bool> {
        match self.optional_unless_listed(file)? {
            Lookup::Unknown => Err(self.not_cached(file)),
            found => Ok(found == Lookup::Present),
        }
    }

    /// Fetches a file that a model need not have, but cannot do without if it has one.
    pub fn optional_unless_listed(&mut self, file: &str) -> Result<Lookup> {
        match self.optional(file)? {
            Lookup::Withheld => Err(Error::new(
                ErrorKind::Network,
                message!("the Hub lists {file} for model " {self.id} ", and yet replies 404 for it; check HF_ENDPOINT and run again, or " (other_ways())),
            )),
            found => Ok(found),
        }
    }

    /// Fetches a file if the commit has it.
    pub fn optional(&mut self, file: &str) -> Result<Lookup> {
        let shared_mark = self.repository().join(".no_exist").join(&self.commit).join(file);
        let own_mark = cache::folder(UNLISTED).ok().map(|folder| folder.join(&self.commit).join(file));
        if self.folder().join(file).exists() {
            return Ok(Lookup::Present);
        } else if shared_mark.exists() || own_mark.as_ref().is_some_and(|mark| mark.exists()) {
            return Ok(Lookup::Absent);
        }
        let commit = self.commit.clone();
        let mut finding = self.ask(&commit, file, true)?;
        if matches!(finding, Some(Finding::NotFound)) {
            if self.lists(file)? == Some(false) {
                // Python trusts the shared marks for good, so only the Hub's own word goes there.
                own_mark.inspect(|mark| self.mark_absent(mark));
                return Ok(Lookup::Absent);
            }
            finding = self.ask(&commit, file, true)?;
        }
        match finding {
            None => Ok(Lookup::Unknown),
            Some(Finding::File(metadata)) => self.download(file, &metadata).map(|_| Lookup::Present),
            Some(Finding::Absent) => {
                self.mark_absent(&shared_mark);
                Ok(Lookup::Absent)
            }
            Some(Finding::NotFound) if self.lists(file)? == Some(true) => Ok(Lookup::Withheld),
            Some(Finding::NotFound) => Ok(Lookup::NotFound),
        }
    }

    /// With this mark, a cached model starts without a request.
    fn mark_absent(&self, mark: &Path) {
        if self.folder().is_dir() {
            let _ = mark.parent().map(fs::create_dir_all);
            let _ = fs::write(mark, "");
        }
    }

    /// Whether the commit's list of files has `file`, or `None` if the server gives no list.
    fn lists(&mut self, file: &str) -> Result<Option<bool>> {
        if self.listing.is_none() {
            let (endpoint, id, commit) =
                (self.settings.endpoint.clone(), self.id.clone(), self.commit.clone());
            self.listing = Some(listing::fetch(self.fetcher()?, &endpoint, &id, &commit));
        }
        let files = self.listing.as_ref().and_then(Option::as_ref);
        Ok(files.map(|files| files.iter().any(|listed| listed == file)))
    }

    /// Compares a cached file with the Hub's size and hash, and replaces it if it differs. Gives
    /// whether it did, or `None` if the Hub cannot be asked.
    pub fn repair(&mut self, file: &str) -> Result<Option<bool>> {
        let Some(Finding::File(metadata)) = self.ask(&self.commit.clone(), file, true)? else {
            return Ok(None);
        };
        let was_a_copy = !self.folder().join(file).is_symlink();
        Ok(Some(self.download(file, &metadata)? || was_a_copy))
    }

    /// Points the branch at this commit. It comes last, so that the cache's branch names a whole model.
    pub fn remember(&self) {
        let path = self.branch_file();
        if !is_commit(&self.revision) && fs::read_to_string(&path).ok().as_ref() != Some(&self.commit) {
            // A cache that is mounted read-only still serves.
            let _ = Output::prepare(&path)
                .and_then(|file| file.write(|out| out.write_all(self.commit.as_bytes())));
        }
    }

    /// A branch can move while its files' tags stay the same, so only the Hub's own word names the commit.
    fn resolve(&mut self, first: &str) -> Result<()> {
        let cached = fs::read_to_string(self.branch_file()).ok().map(|commit| commit.trim().to_owned());
        let cached = cached.filter(|commit| is_commit(commit));
        self.commit = match (self.ask(&self.revision.clone(), first, cached.is_none())?, cached) {
            (Some(Finding::File(metadata)), _) => metadata.commit,
            (Some(_), _) => return Err(Setback::Unknown.explained(&self.id, &self.revision)),
            (None, None) => return Err(self.not_cached(first)),
            (None, Some(commit)) => {
                if self.setback.is_some() {
                    self.events.warn(format!(
                        "the Hub did not say what {}@{} is now, so this is the cached commit {commit}",
                        self.id, self.revision
                    ));
                }
                commit
            }
        };
        Ok(())
    }

    /// `None` if the Hub cannot be asked.
    fn ask(&mut self, revision: &str, file: &str, persists: bool) -> Result<Option<Finding>> {
        if self.settings.offline.is_some() || self.setback.is_some() {
            return Ok(None);
        }
        let (url, timeout) = (self.url(revision, file), self.settings.lookup_timeout);
        match metadata::fetch(self.fetcher()?, &url, timeout, persists) {
            Ok(found) => Ok(Some(found)),
            // As in Python's client, what is cached still serves if access is lost.
            Err(setback) => {
                self.setback = Some(setback.explained(&self.id, &self.revision));
                Ok(None)
            }
        }
    }

    /// Gives whether any byte had to be fetched.
    fn download(&mut self, file: &str, metadata: &Metadata) -> Result<bool> {
        let (name, blob) =
            (format!("{file} for model {}", self.id), self.repository().join("blobs").join(&metadata.tag));
        let lock = self
            .settings
            .cache
            .join(".locks")
            .join(self.folder_name())
            .join(format!("{}.lock", metadata.tag));
        let download = Download {
            name: &name,
            url: &self.url(&self.commit, file),
            path: &blob,
            lock: &lock,
            bytes: metadata.bytes,
            sha256: metadata.sha256(),
        };
        let events = self.events.clone();
        let fetched =
            download.run(self.fetcher()?, &events).map_err(|cause| cause.explained(&name, other_ways()))?;
        let entry = self.folder().join(file);
        link(&blob, &entry).map_err(|cause| Error::writing(&entry, cause))?;
        Ok(fetched)
    }

    fn not_cached(&self, file: &str) -> Error {
        let (id, variable) = (&self.id, self.settings.offline.unwrap_or_default());
        let offline = message!(
            "the cache has no {file} for model {id}, and {variable} is set; unset it, or "(other_ways())
        );
        self.setback.clone().unwrap_or_else(|| Error::new(ErrorKind::Network, offline))
    }

    fn fetcher(&mut self) -> Result<&Fetcher> {
        let fetcher = match self.fetcher.take() {
            Some(fetcher) => fetcher,
            None => Fetcher::new(self.settings.token.clone(), self.settings.download_timeout)?,
        };
        Ok(self.fetcher.insert(fetcher))
    }

    fn url(&self, revision: &str, file: &str) -> String {
        format!("{}/{}/resolve/{}/{file}", self.settings.endpoint, self.id, revision.replace('/', "%2F"))
    }

    fn folder_name(&self) -> String {
        format!("models--{}", self.id.replace('/', "--"))
    }

    fn repository(&self) -> PathBuf {
        self.settings.cache.join(self.folder_name())
    }

    fn branch_file(&self) -> PathBuf {
        self.repository().join("refs").join(&self.revision)
    }
}

/// It names no option, since the model can be a baseline, a teacher or one of the search's.
fn other_ways() -> Message {
    message!("give that model's folder in place of its name")
}

fn is_plain(name: &str) -> bool {
    !name.is_empty()
        && !name.starts_with('.')
        && name.chars().all(|c| c.is_ascii_alphanumeric() || "-_.".contains(c))
}

fn is_hex(text: &str, digits: usize) -> bool {
    text.len() == digits && text.bytes().all(|byte| byte.is_ascii_hexdigit())
}

fn is_commit(revision: &str) -> bool {
    is_hex(revision, 40)
}

/// Makes the snapshot's entry in one move. Where there are no links, it is a copy.
fn link(blob: &Path, entry: &Path) -> std::io::Result<()> {
    let folder = entry.parent().unwrap_or(entry);
    fs::create_dir_all(folder)?;
    let make = |path: &Path| {
        #[cfg(unix)]
        if std::os::unix::fs::symlink(
            Path::new("../../blobs").join(blob.file_name().unwrap_or_default()),
            path,
        )
        .is_ok()
        {
            return Ok(());
        }
        std::io::copy(&mut fs::File::open(blob)?, &mut fs::File::create_new(path)?).map(drop)
    };
    tempfile::Builder::new().make_in(folder, make)?.persist(entry).map_err(|failure| failure.error)
}
