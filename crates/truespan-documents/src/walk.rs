//! The documents under the paths that a user names.

use std::cell::Cell;
use std::collections::HashSet;
use std::ffi::OsStr;
use std::fs::Metadata;
use std::path::{Path, PathBuf};

use walkdir::{DirEntry, WalkDir};

use crate::kind::{EXTENSIONS, Kind};
use truespan_core::Events;
use truespan_core::text::counted;
use truespan_core::{Error, ErrorKind, Result};

#[derive(Clone, PartialEq, Eq)]
pub(crate) struct File {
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

    /// Whether the user gave its own path, and not a folder's.
    pub fn is_named(&self) -> bool {
        self.key.ends_with("/\"\"")
    }

    pub fn is_unchanged(&self) -> bool {
        self.path.metadata().ok().map(|file| stamp(&file)) == self.stamp
    }
}

/// Hidden names are left out, and a file or folder that is reached twice counts once. A link is followed
/// only to what the roots show anyway, since a document's text can be sent to a chat model or served.
pub(crate) fn files(roots: &[PathBuf], events: &Events) -> Vec<File> {
    let (mut files, mut others, mut seen) = (Vec::new(), Vec::new(), HashSet::new());
    let (mut folders, mut outside) = (HashSet::new(), Vec::new());
    let wholes: Vec<PathBuf> = roots.iter().map(|root| whole(root)).collect();
    // A file that is named is taken as that, even if a folder before it holds it.
    let (named, within): (Vec<_>, Vec<_>) = roots.iter().enumerate().partition(|(_, root)| !root.is_dir());
    for (number, root) in named.into_iter().chain(within) {
        let mut take = |path: PathBuf, is_direct: bool| {
            let kind = path.metadata().ok();
            let within = path.strip_prefix(root).unwrap_or(&path);
            let key = format!("{number}/{within:?}");
            let stamp = kind.as_ref().filter(|kind| kind.is_file()).map(stamp);
            // Resolving a path takes a call for each of its parts, and is needed only past a link.
            if seen.insert(if is_direct { wholes[number].join(within) } else { whole(&path) }) {
                files.push(File { path, key, stamp });
            }
        };
        if !root.is_dir() {
            if root.exists() || root == Path::new("-") {
                take(root.clone(), false);
            }
            continue;
        }
        let has_link = Cell::new(false);
        let shown = |entry: &DirEntry| {
            let is_link = entry.depth() > 0 && entry.path_is_symlink();
            has_link.set(has_link.get() || is_link);
            if entry.depth() > 0 && is_hidden(entry.file_name()) {
                return false;
            } else if is_link && !is_inside(&whole(entry.path()), &wholes) {
                outside.push(entry.path().to_owned());
                return false;
            }
            !entry.file_type().is_dir() || folders.insert(whole(entry.path()))
        };
        for entry in WalkDir::new(root).follow_links(true).sort_by_file_name().into_iter().filter_entry(shown)
        {
            match entry {
                Err(cause) => events.warn(format!("left out a part of {}: {cause}", root.display())),
                Ok(entry) if entry.file_type().is_dir() => {}
                Ok(entry) if entry.file_type().is_file() && Kind::listed(entry.path()).is_some() => {
                    take(entry.into_path(), !has_link.get());
                }
                Ok(entry) => others.push(entry.into_path()),
            }
        }
    }
    if let Some(example) = others.first() {
        let count = counted(others.len(), "file");
        events.note(format!("left out {count} of another type, such as {}", example.display()));
    }
    if let Some(example) = outside.first() {
        let count = counted(outside.len(), "link");
        events.warn(format!(
            "left out {count} to what is hidden or outside the given folders, such as {}; to read what a link leads to, give that as a path too",
            example.display()
        ));
    }
    files
}

pub(crate) fn require_roots(roots: &[PathBuf]) -> Result<()> {
    for root in roots.iter().filter(|&root| root != Path::new("-")) {
        root.metadata().map_err(|cause| {
            Error::new(ErrorKind::Data, format!("cannot read {}: {cause}; check the path", root.display()))
                .because(cause)
        })?;
    }
    Ok(())
}

pub(crate) fn no_documents() -> Error {
    let extensions = EXTENSIONS.map(|(extension, _)| extension).join(", ");
    Error::new(
        ErrorKind::Data,
        format!("there is no document to look in; give a folder with files that end in {extensions}"),
    )
}

/// Word keeps a file that starts with `~$` beside each one that is open.
fn is_hidden(name: &OsStr) -> bool {
    name.as_encoded_bytes().starts_with(b".") || name.as_encoded_bytes().starts_with(b"~$")
}

/// Kubernetes links each file of a volume to its copy under a name that starts with `..`.
fn is_inside(path: &Path, roots: &[PathBuf]) -> bool {
    let is_shown = |name: &OsStr| !is_hidden(name) || name.as_encoded_bytes().starts_with(b"..");
    roots.iter().any(|root| path.strip_prefix(root).is_ok_and(|within| within.iter().all(is_shown)))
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
pub(crate) fn whole(path: &Path) -> PathBuf {
    path.canonicalize().unwrap_or_else(|_| path.into())
}
