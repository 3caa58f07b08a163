//! The indexes in the cache. They hold the documents' text, so each follows its files, and goes with them.

use std::fs::{self, DirBuilder};
use std::io;
use std::path::{Path, PathBuf};

use serde::Serialize;
use truespan_core::hash::digest;
use truespan_core::{Error, Events, Result, cache};

use crate::extract::Extractor;
use crate::index::{Index, failure};
use crate::walk::{File, whole};

const INDEXES: &str = "indexes";

/// An index in the cache.
#[derive(Clone, Debug, Serialize)]
pub struct CachedIndex {
    /// Where it is.
    pub path: PathBuf,
    /// The deepest folder that holds all its documents.
    pub documents: PathBuf,
    /// How many they are.
    pub files: usize,
    /// Its size on disk.
    pub bytes: u64,
}

/// The index of `files`, which are those under `roots`.
pub(crate) fn refreshed(
    roots: &[PathBuf],
    files: &[File],
    extractor: &Extractor,
    events: &Events,
) -> Result<Index> {
    let cached = || -> Result<Index, Box<dyn std::error::Error>> {
        let roots: Vec<_> = roots.iter().map(|root| whole(root)).collect();
        let identity = format!("{roots:?} {} {}", extractor.encoding, extractor.most_mib);
        let folder = cache::folder(INDEXES)?.join(hex::encode(&digest(&[&identity])[..12]));
        make_private(&cache::folder(INDEXES)?)?;
        let _lock = locked(&folder)?;
        make_private(&folder)?;
        Index::refreshed(Some(&folder), files, extractor, events).or_else(|_| {
            events.note("the cached index is damaged or of another version, and is built again");
            fs::remove_dir_all(&folder).and_then(|()| make_private(&folder))?;
            Ok(Index::refreshed(Some(&folder), files, extractor, events)?)
        })
    };
    cached().or_else(|cause| {
        events
            .warn(format!("the index cannot be cached ({cause}); set TRUESPAN_CACHE to a folder with room"));
        Index::refreshed(None, files, extractor, events).map_err(failure)
    })
}

/// Takes the text of each file that has gone out of every index that is not in use. An index that
/// cannot say where its files were goes whole.
pub fn forget_removed_files(events: &Events) {
    for folder in folders() {
        let Some(_lock) = lock_file(&folder).ok().filter(|lock| lock.try_lock().is_ok()) else { continue };
        let held = Index::files_in(&folder).unwrap_or_else(|_| {
            events.note("a cached index is damaged, and is built again when it is needed");
            Vec::new()
        });
        let count = held.len();
        let left: Vec<File> = held.into_iter().filter(|file| file.path.is_file()).collect();
        // What is left keeps its stamps, so nothing is read.
        let unused = Extractor { encoding: Default::default(), most_mib: 0 };
        let is_kept = !left.is_empty()
            && (left.len() == count
                || Index::refreshed(Some(&folder), &left, &unused, &Events::default()).is_ok());
        if !is_kept {
            let _ = fs::remove_dir_all(&folder);
        }
    }
}

/// Every index.
pub fn list() -> Vec<CachedIndex> {
    let describe = |path: PathBuf| {
        let files = Index::files_in(&path).unwrap_or_default();
        let mut documents = files.first().map(|file| file.path.clone()).unwrap_or_default();
        while files.iter().any(|file| !file.path.starts_with(&documents)) && documents.pop() {}
        let sizes =
            fs::read_dir(&path).into_iter().flatten().flatten().filter_map(|file| file.metadata().ok());
        CachedIndex { bytes: sizes.map(|file| file.len()).sum(), files: files.len(), documents, path }
    };
    folders().into_iter().map(describe).collect()
}

/// Removes every index, each once it is no longer in use.
pub fn clear() -> Result<()> {
    for folder in folders() {
        let removed = locked(&folder).and_then(|_lock| fs::remove_dir_all(&folder));
        removed.map_err(|cause| Error::writing(&folder, cause))?;
    }
    Ok(())
}

pub(crate) fn folders() -> Vec<PathBuf> {
    let entries = cache::folder(INDEXES).ok().and_then(|folder| fs::read_dir(folder).ok());
    let mut folders: Vec<_> = entries
        .into_iter()
        .flatten()
        .flatten()
        .map(|entry| entry.path())
        .filter(|path| path.is_dir())
        .collect();
    folders.sort();
    folders
}

/// Waits for an index's lock, which is held until the result is dropped.
pub(crate) fn locked(folder: &Path) -> io::Result<fs::File> {
    lock_file(folder).and_then(|lock| lock.lock().map(|()| lock))
}

fn lock_file(folder: &Path) -> io::Result<fs::File> {
    fs::File::create(folder.with_extension("lock"))
}

/// Only its owner can open it.
fn make_private(folder: &Path) -> io::Result<()> {
    let mut builder = DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    builder.recursive(true).create(folder)
}
