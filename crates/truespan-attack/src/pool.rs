//! The replacements that attacks take from a whole data set. Each part is gathered when it is first needed.

use std::collections::HashMap;
use std::sync::OnceLock;

use truespan_data::dataset::{DataSet, Example};

use crate::fake_answer::AnswerPool;
use crate::near_miss::{Neighbours, Siblings};
use crate::real_siblings::RealSiblings;

/// A set as a source of names, answers and sentences. Give it the whole set, so that shards agree with the
/// whole. A set without labels offers only the words of its passages.
pub struct ReplacementPool<'a> {
    set: &'a DataSet,
    real_siblings: Option<&'a HashMap<String, RealSiblings>>,
    answers: OnceLock<AnswerPool>,
    siblings: OnceLock<Siblings>,
    neighbours: OnceLock<Neighbours<'a>>,
}

impl<'a> ReplacementPool<'a> {
    /// Gathers nothing yet. Each part is later gathered without rayon, since a waiting worker could pick up a
    /// job that needs the same part, and deadlock.
    pub fn new(set: &'a DataSet) -> Self {
        Self {
            set,
            real_siblings: None,
            answers: OnceLock::new(),
            siblings: OnceLock::new(),
            neighbours: OnceLock::new(),
        }
    }

    /// The same with what a scan of the set's documents found, by the id of each question.
    pub fn with_real_siblings(self, by_id: &'a HashMap<String, RealSiblings>) -> Self {
        Self { real_siblings: Some(by_id), ..self }
    }

    pub(crate) fn real_siblings(&self, question: &Example) -> Option<&RealSiblings> {
        self.real_siblings?.get(&question.id)
    }

    pub(crate) fn answers(&self) -> &AnswerPool {
        self.answers.get_or_init(|| AnswerPool::new(self.set))
    }

    pub(crate) fn siblings(&self) -> &Siblings {
        self.siblings.get_or_init(|| Siblings::new(self.set))
    }

    pub(crate) fn neighbours(&self) -> &Neighbours<'a> {
        self.neighbours.get_or_init(|| Neighbours::new(self.set))
    }
}
