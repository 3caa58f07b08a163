//! The two models of a search by meaning, and the vectors that one of them has made.

use std::sync::{Mutex, PoisonError, RwLock, RwLockReadGuard};
use std::time::{Duration, Instant};

use truespan_core::terminal::about;
use truespan_core::text::counted;
use truespan_core::{Events, Result};
use truespan_engine::{Embedder, Precision, Reranker};
use truespan_model::{ModelFolder, RERANKER};

use crate::cached;
use crate::index::Index;
use crate::options::SearchOptions;
use crate::vectors::Vectors;

const EMBEDDER: &str = "intfloat/e5-small-v2@ffb93f3bd4047442299a41ebb6fa998a38507c52";
/// What E5 was trained to see before each text.
const QUERY: &str = "query: ";
const PASSAGE: &str = "passage: ";
const PASSAGES_A_THREAD: usize = 32;
/// Work that is expected to take longer than this is announced.
const LONG: Duration = Duration::from_secs(20);

pub(crate) struct Meaning {
    embedder: Embedder,
    pub reranker: Reranker,
    /// The two models, as a report names them.
    pub names: [String; 2],
    vectors: RwLock<Vectors>,
    /// Held by whoever is making vectors.
    making: Mutex<()>,
    threads: usize,
}

impl Meaning {
    pub fn load(options: &SearchOptions, index: &Index, is_detached: bool, events: &Events) -> Result<Self> {
        let precision = if Precision::Int8.is_native() { Precision::Int8 } else { Precision::F32 };
        let find =
            |given: &Option<String>, usual| ModelFolder::find(given.as_deref().unwrap_or(usual), events);
        let (first, second) = (find(&options.embedder, EMBEDDER)?, find(&options.reranker, RERANKER)?);
        let threads = rayon::current_num_threads();
        let embedder =
            Embedder::load(&first.path, threads, precision).map_err(|cause| first.failure(cause))?;
        let reranker =
            Reranker::load(&second.path, threads, precision).map_err(|cause| second.failure(cause))?;
        if is_detached {
            embedder.detach().and_then(|()| reranker.detach())?;
        }
        let weights = first.commit.clone().map_or_else(|| first.fingerprint(), Ok)?;
        let vectors = RwLock::new(Vectors::open(index.folder(), &weights, embedder.width()));
        Ok(Self {
            embedder,
            reranker,
            names: [first.id, second.id],
            vectors,
            making: Mutex::default(),
            threads,
        })
    }

    pub fn vectors(&self) -> RwLockReadGuard<'_, Vectors> {
        self.vectors.read().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn of_question(&self, question: &str) -> Result<Vec<f32>> {
        Ok(self.embedder.embed(&[format!("{QUERY}{}", question.trim())])?.concat())
    }

    pub fn of_passage(&self, text: &str) -> Result<Vec<f32>> {
        Ok(self.embedder.embed(&[format!("{PASSAGE}{text}")])?.concat())
    }

    /// The hashes of the passages that have no vector.
    pub fn missing(&self, index: &Index) -> Vec<u64> {
        let vectors = self.vectors();
        index.hashes().filter(|&hash| !vectors.has(hash)).collect()
    }

    pub fn is_being_made(&self) -> bool {
        matches!(self.making.try_lock(), Err(std::sync::TryLockError::WouldBlock))
    }

    /// Makes the vectors that are missing. Each batch is stored, so an interrupted run loses little.
    pub fn complete(&self, index: &Index, events: &Events) -> Result<()> {
        let _making = self.making.lock().unwrap_or_else(PoisonError::into_inner);
        let (missing, started) = (self.missing(index), Instant::now());
        if missing.is_empty() {
            return Ok(());
        }
        let (progress, mut folder) = (events.task("making vectors", missing.len()), index.folder());
        for (number, hashes) in missing.chunks(PASSAGES_A_THREAD * self.threads).enumerate() {
            let text = |&hash: &u64| Ok(format!("{PASSAGE}{}", index.passage(hash)?.passage.text));
            let made = self.embedder.embed(&hashes.iter().map(text).collect::<Result<Vec<_>>>()?)?;
            let records = self
                .vectors
                .write()
                .unwrap_or_else(PoisonError::into_inner)
                .add(hashes.iter().copied().zip(made));
            let store =
                |folder| cached::locked(folder).and_then(|_lock| self.vectors().append_to(folder, &records));
            if let Some(Err(cause)) = folder.map(store) {
                events.warn(format!(
                    "the vectors cannot be cached ({cause}); set TRUESPAN_CACHE to a folder with room"
                ));
                folder = None;
            }
            let expected = started.elapsed().mul_f64(missing.len() as f64 / hashes.len() as f64);
            if number == 0 && expected > LONG {
                events.note(format!(
                    "the vectors of {} will take about {}",
                    counted(missing.len(), "passage"),
                    about(expected)
                ));
            }
            progress.advance(hashes.len());
        }
        Ok(())
    }
}
