//! The two models of a search by meaning, and the vectors that one of them has made.

use std::sync::RwLockReadGuard;

use truespan_core::{Events, Result};
use truespan_engine::Reranker;
use truespan_model::{ModelFolder, RERANKER};

use crate::embedding::{Embedding, precision};
use crate::index::Index;
use crate::options::SearchOptions;
use crate::vectors::{Embedded, Vectors};

const EMBEDDER: &str = "intfloat/e5-small-v2@ffb93f3bd4047442299a41ebb6fa998a38507c52";
/// What E5 was trained to see before each text.
const QUERY: &str = "query: ";
const PASSAGE: &str = "passage: ";

pub(crate) struct Meaning {
    embedding: Embedding,
    pub reranker: Reranker,
    /// The two models, as a report names them.
    pub names: [String; 2],
}

impl Meaning {
    pub fn load(options: &SearchOptions, index: &Index, is_detached: bool, events: &Events) -> Result<Self> {
        let find =
            |given: &Option<String>, usual| ModelFolder::find(given.as_deref().unwrap_or(usual), events);
        let (first, second) = (find(&options.embedder, EMBEDDER)?, find(&options.reranker, RERANKER)?);
        let embedding = Embedding::load(&first, None, Embedded::Passages, index.folder())?;
        let reranker = Reranker::load(&second.path, rayon::current_num_threads(), precision())
            .map_err(|cause| second.failure(cause))?;
        if is_detached {
            embedding.embedder.detach().and_then(|()| reranker.detach())?;
        }
        Ok(Self { embedding, reranker, names: [first.id, second.id] })
    }

    pub fn vectors(&self) -> RwLockReadGuard<'_, Vectors> {
        self.embedding.vectors()
    }

    pub fn of_question(&self, question: &str) -> Result<Vec<f32>> {
        Ok(self.embedding.embedder.embed(&[format!("{QUERY}{}", question.trim())])?.concat())
    }

    pub fn of_passage(&self, text: &str) -> Result<Vec<f32>> {
        Ok(self.embedding.embedder.embed(&[format!("{PASSAGE}{text}")])?.concat())
    }

    /// The hashes of the passages that have no vector.
    pub fn missing(&self, index: &Index) -> Vec<u64> {
        self.embedding.missing(index.hashes())
    }

    pub fn is_being_made(&self) -> bool {
        self.embedding.is_being_made()
    }

    /// Makes the vectors that are missing.
    pub fn complete(&self, index: &Index, events: &Events) -> Result<()> {
        let text = |hash| Ok(format!("{PASSAGE}{}", index.passage(hash)?.passage.text));
        self.embedding.complete(index.hashes(), text, index.folder(), events)
    }
}
