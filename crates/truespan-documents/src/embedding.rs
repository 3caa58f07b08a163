//! A model that turns texts into vectors, with the vectors that it has made for one index.

use std::path::Path;
use std::sync::{Mutex, PoisonError, RwLock, RwLockReadGuard};
use std::time::{Duration, Instant};

use truespan_core::hash::sha256_of;
use truespan_core::terminal::about;
use truespan_core::text::counted;
use truespan_core::{Events, Result};
use truespan_engine::{Checkpoint, Embedder, Precision};
use truespan_model::ModelFolder;

use crate::cached;
use crate::vectors::{Embedded, Vectors, records};

/// Work that is expected to take longer than this is announced.
const LONG: Duration = Duration::from_secs(20);
/// So many vectors are made sooner than other indexes are looked through.
const FEW: usize = 4;

pub(crate) struct Embedding {
    pub embedder: Embedder,
    texts: Embedded,
    vectors: RwLock<Vectors>,
    /// Held by whoever is making vectors.
    making: Mutex<()>,
}

/// That of the search's and the scan's models: int8 where that is faster.
pub(crate) fn precision() -> Precision {
    if Precision::Int8.is_native() { Precision::Int8 } else { Precision::F32 }
}

impl Embedding {
    /// `folder` is the index's.
    pub fn load(
        model: &ModelFolder,
        adapter: Option<&[u8]>,
        texts: Embedded,
        folder: Option<&Path>,
    ) -> Result<Self> {
        let embedder = Embedder::load(
            Checkpoint { folder: &model.path, adapter },
            rayon::current_num_threads(),
            precision(),
        )
        .map_err(|cause| model.failure(cause))?;
        let mut weights = model.commit.clone().map_or_else(|| model.fingerprint(), Ok)?;
        weights.extend(adapter.map(|adapter| format!("+{}", &sha256_of(adapter)[..12])));
        let vectors = RwLock::new(Vectors::open(folder, texts, &weights, embedder.width()));
        Ok(Self { embedder, texts, vectors, making: Mutex::default() })
    }

    pub fn vectors(&self) -> RwLockReadGuard<'_, Vectors> {
        self.vectors.read().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn missing(&self, hashes: impl Iterator<Item = u64>) -> Vec<u64> {
        let vectors = self.vectors();
        hashes.filter(|&hash| !vectors.has(hash)).collect()
    }

    pub fn is_being_made(&self) -> bool {
        matches!(self.making.try_lock(), Err(std::sync::TryLockError::WouldBlock))
    }

    /// Takes the vectors that `hashes` lack from the other indexes in the cache, where they have the same text.
    pub fn borrow(&self, hashes: impl Iterator<Item = u64>, folder: Option<&Path>, events: &Events) {
        let mut missing = self.missing(hashes);
        for other in cached::folders().into_iter().filter(|other| Some(&**other) != folder) {
            if missing.is_empty() {
                break;
            }
            let found = self.vectors().found_in(&other, self.texts, &missing);
            if !found.is_empty() {
                self.keep(&found, folder, events);
                missing = self.missing(missing.into_iter());
            }
        }
    }

    /// Adds `records`, and stores them in `folder`. It says whether that could be done.
    fn keep(&self, records: &[u8], folder: Option<&Path>, events: &Events) -> bool {
        self.vectors.write().unwrap_or_else(PoisonError::into_inner).add(records);
        let store =
            |folder| cached::locked(folder).and_then(|_lock| self.vectors().append_to(folder, records));
        let Some(Err(cause)) = folder.map(store) else { return true };
        events.warn(format!(
            "the vectors cannot be cached ({cause}); set TRUESPAN_CACHE to a folder with room"
        ));
        false
    }

    /// Makes the vectors that `hashes` lack. Each batch is stored, so an interrupted run loses little.
    pub fn complete(
        &self,
        hashes: impl Iterator<Item = u64>,
        text_of: impl Fn(u64) -> Result<String>,
        mut folder: Option<&Path>,
        events: &Events,
    ) -> Result<()> {
        let _making = self.making.lock().unwrap_or_else(PoisonError::into_inner);
        let missing = self.missing(hashes);
        if missing.len() > FEW {
            self.borrow(missing.iter().copied(), folder, events);
        }
        let (missing, started) = (self.missing(missing.into_iter()), Instant::now());
        if missing.is_empty() {
            return Ok(());
        }
        let (noun, each_thread) = match self.texts {
            Embedded::Passages => ("passage", 32),
            Embedded::Statements => ("fact", 256),
        };
        let progress = events.task("making vectors", missing.len());
        for (number, hashes) in missing.chunks(each_thread * rayon::current_num_threads()).enumerate() {
            let made = self
                .embedder
                .embed(&hashes.iter().map(|&hash| text_of(hash)).collect::<Result<Vec<_>>>()?)?;
            if !self.keep(&records(hashes.iter().copied().zip(made)), folder, events) {
                folder = None;
            }
            let expected = started.elapsed().mul_f64(missing.len() as f64 / hashes.len() as f64);
            if number == 0 && expected > LONG {
                events.note(format!(
                    "the vectors of {} will take about {}",
                    counted(missing.len(), noun),
                    about(expected)
                ));
            }
            progress.advance(hashes.len());
        }
        Ok(())
    }
}
