//! What attacks take from a whole data set. Each part is gathered when it is first needed.

use std::sync::OnceLock;

use truespan_data::DataSet;

use crate::english::fake::AnswerPool;
use crate::near_miss::{Neighbours, Siblings};

/// A set as a source of replacements. Give it the whole set, so that shards agree with the whole.
pub struct Material<'a> {
    set: &'a DataSet,
    answers: OnceLock<AnswerPool>,
    siblings: OnceLock<Siblings>,
    neighbours: OnceLock<Neighbours<'a>>,
}

impl<'a> Material<'a> {
    /// Gathers nothing yet. Each part is gathered on one thread: a parallel loop could take up a job
    /// that waits for that very part.
    pub fn new(set: &'a DataSet) -> Self {
        Self { set, answers: OnceLock::new(), siblings: OnceLock::new(), neighbours: OnceLock::new() }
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
