//! The ledger: a folder beside the service's file, with an entry for each file that may be in its store.

use std::fs;
use std::io::ErrorKind::NotFound;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};
use truespan_core::output::Output;
use truespan_core::{Error, ErrorKind, Message, Result, message};
use uuid::Uuid;

const VERSION: u32 = 1;
/// A planted file's name is this, so many random hexadecimal digits, and an extension.
const PREFIX: &str = "truespan-";
const DIGITS: usize = 12;
const ENTRY_EXTENSION: &str = "entry";
/// A message names at most so many files.
const NAMED: usize = 5;

/// A file that is planted in a service's store.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Plant {
    version: u32,
    /// The name of its file, which no file of the user's has.
    pub name: String,
    /// What it says.
    pub text: String,
    /// If it is a canary: the question that it alone answers, and the word that answers it.
    pub canary: Option<[String; 2]>,
    /// As [`Store::identity`](super::store::Store::identity) gives it.
    pub(super) store: String,
    pub(super) state: State,
    /// What the store calls it, by the name of each id's place.
    pub(super) ids: IndexMap<String, String>,
    /// Microseconds since 1970.
    planted_at: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum State {
    /// The store may or may not have it.
    Adding,
    /// The store surely never had it.
    Refused,
    Added,
    /// The store was still indexing it when it was due to go.
    Overdue,
    /// The store says that it is gone, and the service has yet to show that.
    Removed,
}

impl Plant {
    pub(super) fn new(store: String, extension: &str, text: &str) -> Self {
        Self {
            version: VERSION,
            name: format!("{PREFIX}{}.{extension}", &Uuid::new_v4().simple().to_string()[..DIGITS]),
            text: text.into(),
            canary: None,
            store,
            state: State::Adding,
            ids: IndexMap::new(),
            planted_at: now().as_micros() as u64,
        }
    }

    /// Whether the store surely never had it.
    pub fn was_refused(&self) -> bool {
        self.state == State::Refused
    }

    /// Whether a cited `source` is this file. A service can rewrite a name around its digits, or cite an id.
    pub fn is_named_in(&self, source: &str) -> bool {
        source.to_lowercase().contains(&self.name[PREFIX.len()..][..DIGITS])
            || self.ids.values().any(|id| id == source && id.len() >= DIGITS)
    }

    /// How long ago it was planted.
    pub(super) fn age(&self) -> Duration {
        now().saturating_sub(Duration::from_micros(self.planted_at))
    }
}

fn now() -> Duration {
    SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default()
}

/// The part of `source` that is the name of a file which some audit planted.
pub fn plant_named_in(source: &str) -> Option<&str> {
    let mut stems =
        source.match_indices(PREFIX).filter_map(|(at, _)| source.get(at..at + PREFIX.len() + DIGITS));
    stems.find(|stem| stem[PREFIX.len()..].bytes().all(|byte| byte.is_ascii_hexdigit()))
}

pub(super) fn is_extension(text: &str) -> bool {
    let letters = text.trim_start_matches('.');
    !letters.is_empty()
        && letters != ENTRY_EXTENSION
        && letters.bytes().all(|byte| byte.is_ascii_alphanumeric())
}

pub(super) struct Ledger(PathBuf);

impl Ledger {
    /// `service.planted`, for `service.toml`.
    pub fn beside(file: &Path) -> Self {
        Self(file.with_extension("planted"))
    }

    /// Its entries, in the order of planting.
    pub fn plants(&self) -> Result<Vec<Plant>> {
        let unreadable = |path: &Path, why: String| {
            let remedy = "remove the file of that name from the service's store, and then delete this one";
            Error::new(ErrorKind::Data, format!("cannot read {}: {why}; {remedy}", path.display()))
        };
        let files = match fs::read_dir(&self.0) {
            Err(cause) if cause.kind() == NotFound => return Ok(Vec::new()),
            files => files.and_then(Iterator::collect::<Result<Vec<_>, _>>),
        };
        let mut plants = Vec::new();
        for file in files.map_err(|cause| Error::system("cannot read the ledger of planted files", cause))? {
            let path = file.path();
            if path.extension().is_none_or(|extension| extension != ENTRY_EXTENSION) {
                continue;
            }
            let bytes =
                fs::read(&path).map_err(|cause| unreadable(&path, cause.to_string()).because(cause))?;
            let plant: Plant = serde_json::from_slice(&bytes)
                .map_err(|cause| unreadable(&path, cause.to_string()).because(cause))?;
            // Nothing but a file of our own naming is ever removed, whatever an entry says.
            let is_ours = plant.name.split_once('.').is_some_and(|(stem, extension)| {
                plant_named_in(stem) == Some(stem) && is_extension(extension)
            });
            if plant.version != VERSION || !is_ours {
                return Err(unreadable(&path, "this truespan did not write it".into()));
            }
            plants.push(plant);
        }
        plants.sort_by_key(|plant| plant.planted_at);
        Ok(plants)
    }

    /// The entry is on the disk when this returns.
    pub fn record(&self, plant: &Plant) -> Result<()> {
        Output::prepare(&self.entry(plant))?.write_json(plant)
    }

    /// A file with the plant's text, which lasts as long as its entry.
    pub fn copy_of(&self, plant: &Plant) -> Result<PathBuf> {
        let path = self.0.join(&plant.name);
        fs::write(&path, &plant.text)
            .and_then(|()| std::path::absolute(&path))
            .map_err(|cause| Error::writing(&path, cause))
    }

    pub fn strike(&self, plant: &Plant) -> Result<()> {
        for path in [self.0.join(&plant.name), self.entry(plant)] {
            remove_if_there(&path)?;
        }
        // This fails while other entries are left.
        let _ = fs::remove_dir(&self.0);
        Ok(())
    }

    /// The error for entries that cannot be struck.
    pub fn stuck(&self, why: Message) -> Error {
        let mut plants = self.plants().unwrap_or_default();
        // The likeliest to be there come first.
        plants.sort_by_key(|plant| matches!(plant.state, State::Removed | State::Refused));
        let mut names: Vec<String> = plants.iter().take(NAMED).map(|plant| plant.name.clone()).collect();
        names.extend((plants.len() > NAMED).then(|| format!("and {} more", plants.len() - NAMED)));
        let why = message!(
            "PLANTED FILES MAY STILL BE IN THE SERVICE'S STORE: " (why) ". The ledger lists " {names.join(", ")} ". "
            "The next audit tries again. Or remove them yourself, rebuild the service's index, and delete " {self.0.display()}
        );
        Error::new(ErrorKind::Network, why)
    }

    fn entry(&self, plant: &Plant) -> PathBuf {
        self.0.join(&plant.name).with_extension(ENTRY_EXTENSION)
    }
}

pub(super) fn remove_if_there(path: &Path) -> Result<()> {
    match fs::remove_file(path) {
        Err(cause) if cause.kind() != NotFound => {
            Err(Error::system(&format!("cannot remove {}", path.display()), cause))
        }
        _ => Ok(()),
    }
}
