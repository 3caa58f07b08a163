//! A model that is given a passage with each question: a local reader, a chat model, a service or a function.

use std::ops::ControlFlow;

use truespan_core::reader::{Query, Reader};
use truespan_core::{Error, Result, message};
use truespan_documents::Retriever;
use truespan_model::{Ask, Journaled};

use crate::probe::{Context, Probe};
use crate::response::{Reply, Response};
use crate::system::{Request, System};

/// Readings are turned into responses this many at a time, which bounds the memory that they take.
const CHUNK: usize = 1024;

struct OnPassage(Journaled);

pub(super) fn open<'a>(
    journal: Journaled,
    _: Option<&'a Retriever<'a>>,
) -> ControlFlow<Result<Box<dyn System + 'a>>, Journaled> {
    journal.model.warn_if_calibrated_otherwise(false);
    ControlFlow::Break(Ok(Box::new(OnPassage(journal))))
}

impl System for OnPassage {
    fn journal(&self) -> &Journaled {
        &self.0
    }

    fn has_documents(&self) -> bool {
        false
    }

    fn respond(&self, probes: &[Probe<'_>], ask: Ask) -> Result<Vec<Reply>> {
        let queries = queries(probes)?;
        let (model, mut replies) = (self.0.fill(&queries, ask)?, Vec::with_capacity(queries.len()));
        for queries in queries.chunks(CHUNK) {
            for (query, outcome) in queries.iter().zip(model.read(queries, 1)) {
                let is_resumed = self.0.is_resumed(query, ask);
                replies
                    .push(Response::of(outcome, model.decision()).map(|own| Response { is_resumed, ..own }));
            }
        }
        Ok(replies)
    }

    fn requests(&self, probes: &[Probe<'_>], ask: Ask) -> Result<Vec<Request>> {
        Ok(Request::for_unread(&self.0, &queries(probes)?, ask))
    }
}

fn queries<'a>(probes: &[Probe<'a>]) -> Result<Vec<Query<'a>>> {
    let query = |&Probe { question, context }: &Probe<'a>| match context {
        Context::Passage(passage) => Ok(Query { question, passage }),
        Context::Documents { .. } => {
            Err(Error::usage(message!("a question has no passage; give "[documents])))
        }
    };
    probes.iter().map(query).collect()
}
