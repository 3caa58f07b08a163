//! Documents behind a server, which follow their files.

use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, PoisonError};
use std::time::Instant;

use truespan_core::{Error, Events, Result};

use super::Documents;
use crate::excerpt::Excerpt;
use crate::walk::{self, File};

/// Looking for changes takes at most one part in this many of the time.
const REST: u32 = 10;

pub(super) struct Watch {
    /// When the files are next looked over. Whoever does that holds the lock.
    due: Mutex<Instant>,
    is_missing: AtomicBool,
}

/// What the server asks of documents.
#[doc(hidden)]
impl Documents {
    /// The same documents, indexed by their words.
    pub fn served(self) -> Result<Self> {
        if self.has_stream() {
            return Err(Error::usage("a pipe cannot be served; give files and folders"));
        }
        let (current, meaning) = Default::default();
        let watch = Some(Watch { due: Mutex::new(Instant::now()), is_missing: AtomicBool::new(false) });
        let served = Self { current, meaning, watch, ..self };
        let is_small = served.describe()?.passages <= super::AWAITED_VECTORS;
        is_small.then(|| served.index()).transpose().map(|_| served)
    }

    /// As [`Self::search`], in the files as they were at the last [`Self::refresh`]. No passage of a file that has changed or gone is given.
    pub fn search_now(&self, question: &str) -> Result<Vec<Excerpt>> {
        let (snapshot, mut excerpts) = (self.snapshot()?, self.search(question)?);
        let is_current = |snapshot: &super::Snapshot, excerpt: &Excerpt| {
            let name = excerpt.source.as_deref().map(Path::new).and_then(Path::file_name);
            let mut files = snapshot.files.values().filter(|file| file.path.file_name() == name);
            files.any(|file| Some(self.public_name(file)) == excerpt.source && file.is_unchanged())
        };
        if !excerpts.iter().all(|excerpt| is_current(&snapshot, excerpt)) {
            self.refresh(true)?;
            excerpts = self.search(question)?;
        }
        Ok(excerpts)
    }

    /// Whether one of its paths was gone at the last [`Self::refresh`].
    pub fn is_missing(&self) -> bool {
        self.watch.as_ref().is_some_and(|watch| watch.is_missing.load(Ordering::Relaxed))
    }

    /// Takes in the files that have changed. Unless that `is_urgent`, it is left if it is not yet due or is under way.
    pub fn refresh(&self, is_urgent: bool) -> Result<()> {
        let Some(Watch { due, is_missing }) = &self.watch else { return Ok(()) };
        let due = if is_urgent {
            Some(due.lock().unwrap_or_else(PoisonError::into_inner))
        } else {
            due.try_lock().ok()
        };
        let Some(mut due) = due.filter(|due| is_urgent || **due <= Instant::now()) else { return Ok(()) };
        let (started, before) = (Instant::now(), self.snapshot()?);
        let files = walk::files(&self.roots, &Events::default());
        let missing = walk::require_roots(&self.roots).err();
        if is_missing.swap(missing.is_some(), Ordering::Relaxed) != missing.is_some() {
            match missing {
                Some(cause) => self
                    .events
                    .warn(cause.message().clone().then(". Nothing is answered from it until it is back")),
                None => self.events.note("the documents are back"),
            }
        }
        *due = Instant::now() + REST * started.elapsed();
        if files.len() == before.files.len()
            && files.iter().all(|file| before.files.get(&file.key) == Some(file))
        {
            return Ok(());
        }
        let (after, known) = (self.snapshot_of(files)?, before.index.problems());
        after
            .index
            .problems()
            .into_iter()
            .filter(|problem| !known.contains(problem))
            .for_each(|problem| self.events.warn(problem));
        *self.current.lock().unwrap_or_else(PoisonError::into_inner) = Some(after);
        Ok(())
    }

    /// A file's path from its root. With several roots, the root's own name leads it.
    pub(crate) fn public_name(&self, file: &File) -> String {
        let root =
            self.roots.iter().find(|root| file.path.starts_with(root)).map_or(Path::new(""), |root| root);
        let base =
            if self.roots.len() > 1 || root == file.path { root.parent().unwrap_or(root) } else { root };
        file.path.strip_prefix(base).unwrap_or(&file.path).display().to_string()
    }
}
