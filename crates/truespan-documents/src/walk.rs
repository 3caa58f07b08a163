//! The documents under the paths that a user names.

use std::collections::HashSet;
use std::fs::Metadata;
use std::path::{Path, PathBuf};

use walkdir::{DirEntry, WalkDir};

use super::extract::{EXTENSIONS, Kind};
use truespan_core::Events;
use truespan_core::text::counted;
use truespan_core::{Error, ErrorKind, Result};

pub(super) struct File {
    pub path: PathBuf,
    /// Its name in the index: the number of its root, and its path from there.
    pub key: String,
    /// It changes when the file does. A pipe has none.
    pub stamp: Option<String>,
}

impl File {
    pub fn source(&self) -> Option<String> {
        (self.path != Path::new("-")).then(|| self.path.display().to_string())
    }
}

/// Links are followed, hidden names are left out, and a file or folder that is reached twice counts once.
pub(super) fn files(roots: &[PathBuf], events: &Events) -> Result<Vec<File>> {
    let (mut files, mut others, mut seen) = (Vec::new(), Vec::new(), HashSet::new());
    let mut folders = HashSet::new();
    for (number, root) in roots.iter().enumerate() {
        let mut take = |path: PathBuf| {
            let kind = path.metadata().ok();
            let key = format!("{number}/{:?}", path.strip_prefix(root).unwrap_or(&path));
            let stamp = kind.as_ref().filter(|kind| kind.is_file()).map(stamp);
            if seen.insert(whole(&path)) {
                files.push(File { path, key, stamp });
            }
        };
        if let Some(cause) = root.metadata().err().filter(|_| root != Path::new("-")) {
            let message = format!("cannot read {}: {cause}; check the path", root.display());
            return Err(Error::new(ErrorKind::Data, message));
        } else if !root.is_dir() {
            take(root.clone());
            continue;
        }
        let shown = |entry: &DirEntry| {
            let is_hidden = entry.depth() > 0 && entry.file_name().as_encoded_bytes().starts_with(b".");
            !is_hidden && (!entry.file_type().is_dir() || folders.insert(whole(entry.path())))
        };
        for entry in WalkDir::new(root).follow_links(true).sort_by_file_name().into_iter().filter_entry(shown)
        {
            match entry {
                Err(cause) => events.warn(format!("left out a part of {}: {cause}", root.display())),
                Ok(entry) if entry.file_type().is_dir() => {}
                Ok(entry) if entry.file_type().is_file() && Kind::listed(entry.path()).is_some() => {
                    take(entry.into_path());
                }
                Ok(entry) => others.push(entry.into_path()),
            }
        }
    }
    if let Some(example) = others.first() {
        let count = counted(others.len(), "file");
        events.note(format!("left out {count} of another type, such as {}", example.display()));
    }
    if files.is_empty() {
        let extensions = EXTENSIONS.map(|(extension, _)| extension).join(", ");
        return Err(Error::new(
            ErrorKind::Data,
            format!("there is no document to look in; give a folder with files that end in {extensions}"),
        ));
    }
    Ok(files)
}

/// The time of the last change of status also shows a copy that kept its date, and new permissions.
#[cfg(unix)]
fn stamp(file: &Metadata) -> String {
    use std::os::unix::fs::MetadataExt;
    format!("{} {} {}.{}", file.ino(), file.len(), file.ctime(), file.ctime_nsec())
}

#[cfg(not(unix))]
fn stamp(file: &Metadata) -> String {
    format!("{} {:?}", file.len(), file.modified().ok())
}

/// The path from the root, without links.
pub(super) fn whole(path: &Path) -> PathBuf {
    path.canonicalize().unwrap_or_else(|_| path.into())
}
