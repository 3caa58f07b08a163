//! A reader that the calling program brings: its own code, a Python function, or a cluster's workers.

use std::sync::Arc;

use truespan_core::Result;
use truespan_core::reader::{Abilities, Outcome, Query, ReadError, Reader};

use crate::backend::{Backend, Description, Profile};
use crate::options::ModelOptions;
use crate::remote::as_said;

#[derive(Clone)]
pub(crate) struct Custom {
    pub reader: Arc<dyn Reader>,
    pub profile: Profile,
}

impl Backend for Custom {
    fn description(&self) -> &Description {
        &self.profile.description
    }

    fn adjusted(&self, _: &ModelOptions) -> Result<Arc<dyn Backend>> {
        Ok(Arc::new(self.clone()))
    }

    fn revision(&self) -> Result<Option<String>> {
        Ok(self.profile.revision.clone())
    }
}

impl Reader for Custom {
    /// Holds the reader to the trait's contract, which everything after this relies on.
    fn read(&self, queries: &[Query<'_>], top_k: usize) -> Vec<Outcome> {
        let (id, mut outcomes) = (&self.description().id, self.reader.read(queries, top_k));
        if outcomes.len() != queries.len() {
            let why = format!(
                "{id} gave {} outcomes for {} queries; give one for each",
                outcomes.len(),
                queries.len()
            );
            return vec![Err(ReadError::invalid(why)); queries.len()];
        }
        for (outcome, query) in outcomes.iter_mut().zip(queries) {
            match outcome {
                Ok(reading) if reading.fits(query.passage) => {
                    reading.candidates.truncate(top_k);
                    *outcome = as_said(std::mem::take(reading), query.passage);
                }
                Ok(_) => {
                    let why = format!(
                        "{id} gave a span that is no part of the passage; count bytes, and cut no character"
                    );
                    *outcome = Err(ReadError::invalid(why));
                }
                Err(_) => {}
            }
        }
        outcomes
    }

    fn abilities(&self) -> Abilities {
        self.profile.abilities
    }

    fn cost(&self, query: Query<'_>) -> Result<usize, ReadError> {
        self.reader.cost(query)
    }
}
