//! The two models of a search by meaning, and the vectors that one of them has made.

use std::sync::RwLockReadGuard;

use truespan_core::{Events, Result};
use truespan_engine::{Precision, Reranker};
use truespan_model::{ModelFolder, RERANKER};

use crate::embedding::{Embedding, precision};
use crate::index::Index;
use crate::memo::Memo;
use crate::options::SearchOptions;
use crate::vectors::{Embedded, Vectors};

const EMBEDDER: &str = "intfloat/e5-small-v2@ffb93f3bd4047442299a41ebb6fa998a38507c52";
/// What E5 was trained to see before each text.
const QUERY: &str = "query: ";
const PASSAGE: &str = "passage: ";

pub(crate) struct Meaning {
    embedding: Embedding,
    reranker: Reranker,
    /// What decides the two models' numbers: their weights, and how this CPU rounds.
    versions: [String; 2],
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
        embedding.borrow(index.hashes(), index.folder(), events);
        let rounding = format!("{:?} {}", precision(), Precision::int8_rounding());
        let versions = [first.revision()?, second.revision()?].map(|weights| format!("{weights} {rounding}"));
        Ok(Self { embedding, reranker, versions, names: [first.id, second.id] })
    }

    pub fn vectors(&self) -> RwLockReadGuard<'_, Vectors> {
        self.embedding.vectors()
    }

    pub fn of_question(&self, question: &str, memo: &Memo) -> Result<Vec<f32>> {
        self.vector(&format!("{QUERY}{}", question.trim()), memo)
    }

    pub fn of_passage(&self, text: &str, memo: &Memo) -> Result<Vec<f32>> {
        self.vector(&format!("{PASSAGE}{text}"), memo)
    }

    fn vector(&self, text: &str, memo: &Memo) -> Result<Vec<f32>> {
        Ok(memo
            .get(&[&self.versions[0]], &[text], |_| Ok(self.embedding.embedder.embed(&[text.into()])?))?
            .concat())
    }

    /// The reranker's logit for each of `passages`.
    pub fn relevance(&self, question: &str, passages: &[&str], memo: &Memo) -> Result<Vec<f32>> {
        let score = |passages: &[&str]| {
            Ok(self.reranker.score(question, passages)?.into_iter().map(|logit| vec![logit]).collect())
        };
        Ok(memo.get(&[&self.versions[1], question], passages, score)?.concat())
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
