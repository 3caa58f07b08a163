//! Passages that are several texts laid end to end. Each text is read by itself, and the readings are joined.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, PoisonError};

use truespan_attack::guard::RERANKED;
use truespan_core::hash::digest;
use truespan_core::reader::{Outcome, Query, Reading};
use truespan_core::span::Span;

/// How one passage falls into texts.
pub trait Division: Send + Sync {
    /// Where they stand in it.
    fn parts(&self) -> Vec<Span>;

    /// One reading of the whole passage, from that of each part.
    fn joined(&self, readings: Vec<Reading>) -> Reading;
}

/// The divisions of a job's queries. A query that has none is read whole.
#[derive(Default)]
pub struct Divisions(Mutex<HashMap<[u8; 32], Arc<dyn Division>>>);

impl Divisions {
    /// Has `query` read in parts from now on.
    pub fn insert(&self, query: Query<'_>, division: Arc<dyn Division>) {
        self.0
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .insert(digest(&[query.question, query.passage]), division);
    }

    pub(crate) fn get(&self, query: Query<'_>) -> Option<Arc<dyn Division>> {
        self.0
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .get(&digest(&[query.question, query.passage]))
            .cloned()
    }
}

/// A query, and its division if it has one.
pub type Divided<'a> = (Query<'a>, Option<Arc<dyn Division>>);

pub(crate) fn parts<'a>((query, division): &Divided<'a>) -> Vec<Query<'a>> {
    match division {
        Some(division) => {
            division.parts().iter().map(|part| Query { passage: part.of(query.passage), ..*query }).collect()
        }
        None => vec![*query],
    }
}

pub(crate) fn read(
    queries: &[Divided<'_>],
    top_k: usize,
    read_whole: impl FnOnce(&[Query<'_>], usize) -> Vec<Outcome>,
) -> Vec<Outcome> {
    // A journal keeps this many spans. A joined score must not depend on who asks.
    let depth =
        if queries.iter().any(|(_, division)| division.is_some()) { top_k.max(RERANKED) } else { top_k };
    let parts: Vec<Vec<Query<'_>>> = queries.iter().map(parts).collect();
    let mut outcomes = read_whole(&parts.concat(), depth).into_iter();
    let join = |((_, division), parts): (&Divided<'_>, &Vec<Query<'_>>)| {
        let own: Vec<Outcome> = outcomes.by_ref().take(parts.len()).collect();
        let mut readings: Vec<Reading> = own.into_iter().collect::<Result<_, _>>()?;
        let mut reading = match division {
            Some(division) => division.joined(readings),
            None => readings.pop().unwrap_or_default(),
        };
        if depth > top_k {
            reading.candidates.truncate(top_k);
        }
        Ok(reading)
    };
    queries.iter().zip(&parts).map(join).collect()
}
