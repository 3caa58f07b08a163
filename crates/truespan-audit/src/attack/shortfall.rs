//! What an attack could not do, and the warnings about it.

use truespan_core::Events;
use truespan_core::text::counted;

/// Counts that add up over the parts of a set.
#[derive(Clone, Copy, Debug, Default)]
pub struct Shortfall {
    /// The queries that a search put to the model.
    pub queries: usize,
    /// Those of them that failed.
    pub failed_queries: usize,
    /// The questions that are not English.
    pub not_english: usize,
    /// The answers whose offset was repaired.
    pub repaired: usize,
    /// The questions that were left out for a bad label.
    pub skipped: usize,
}

impl Shortfall {
    pub(crate) fn add(&mut self, other: Self) {
        self.queries += other.queries;
        self.failed_queries += other.failed_queries;
        self.not_english += other.not_english;
        self.repaired += other.repaired;
        self.skipped += other.skipped;
    }

    pub(crate) fn warn(self, attack: &str, set: &str, events: &Events) {
        let Self { queries, failed_queries, not_english, repaired, skipped } = self;
        let warn = |what: String| events.warn(format!("{set}: {what}"));
        if failed_queries > 0 {
            warn(format!(
                "{failed_queries} of {attack}'s {queries} queries failed, so it may be weaker than it should be"
            ));
        }
        if not_english > 0 {
            warn(format!(
                "{attack} cannot apply to {} whose text is not English",
                counted(not_english, "question")
            ));
        }
        if repaired > 0 {
            warn(format!(
                "{} had the wrong offset, and the attacks used the repaired one",
                counted(repaired, "answer")
            ));
        }
        if skipped > 0 {
            let questions = counted(skipped, "question");
            warn(format!(
                "the attacks skipped {questions} whose answer is not found in the text, or has two labels that disagree"
            ));
        }
    }
}
