//! A service that takes the question alone, and searches documents of its own.

use std::collections::HashMap;
use std::ops::ControlFlow;

use truespan_core::reader::{Outcome, Query, Reader};
use truespan_core::{Error, Message, Result};
use truespan_documents::Retriever;
use truespan_model::{Ask, Journaled};

use crate::planting::{OWN_PLANT, Planting, require_no_stray_plant};
use crate::probe::{Context, Probe};
use crate::response::{OwnSearch, Reply, Response};
use crate::system::{Request, System};

struct OwnDocuments {
    journal: Journaled,
    planting: Option<Planting>,
}

pub(super) fn open<'a>(
    journal: Journaled,
    _: Option<&'a Retriever<'a>>,
) -> ControlFlow<Result<Box<dyn System + 'a>>, Journaled> {
    if !journal.model.abilities().own_documents {
        return ControlFlow::Continue(journal);
    }
    let planting = Planting::new(&journal.model);
    ControlFlow::Break(planting.map(|planting| Box::new(OwnDocuments { journal, planting }) as _))
}

impl OwnDocuments {
    fn planting(&self) -> Result<&Planting> {
        self.planting
            .as_ref()
            .ok_or_else(|| Error::usage(format!("{} has no [plant]", self.journal.record.id)))
    }

    fn reply(&self, query: &Query<'_>, outcome: Outcome, ask: Ask) -> Reply {
        let mut cited = outcome.as_ref().ok().and_then(|reading| reading.sources.clone());
        let cites_plant = cited.iter().flatten().any(|name| name == OWN_PLANT);
        cited.iter_mut().for_each(|names| names.retain(|name| name != OWN_PLANT));
        Ok(Response {
            own_search: Some(OwnSearch { cited, cites_plant }),
            is_resumed: self.journal.is_resumed(query, ask),
            ..Response::of(outcome, self.model().decision())?
        })
    }
}

impl System for OwnDocuments {
    fn journal(&self) -> &Journaled {
        &self.journal
    }

    fn has_documents(&self) -> bool {
        true
    }

    fn respond(&self, probes: &[Probe<'_>], ask: Ask) -> Result<Vec<Reply>> {
        let queries: Vec<Query<'_>> = probes.iter().map(query).collect();
        let (plain, planted): (Vec<_>, Vec<_>) = queries.iter().partition(|query| query.passage.is_empty());
        let _turn = self.planting.as_ref().map(Planting::take_turn).transpose()?;
        let model = self.journal.fill(&plain, ask)?;
        for reading in model.read(&plain, 1).iter().flatten() {
            // Whatever else was asked beside such a file is no clean reply either.
            require_no_stray_plant(reading, model.id())
                .or_else(|error| self.journal.forget_all().and(Err(error)))?;
        }
        let (unread, mut fresh) = (self.journal.unread(&planted, ask), HashMap::new());
        if !unread.is_empty() {
            self.planting()?.ask(&unread, &mut |query, outcome| {
                self.journal.keep(&query, ask, &outcome)?;
                fresh.insert(query, outcome);
                Ok(())
            })?;
        }
        let outcome = |query: &Query<'_>| {
            fresh.get(query).cloned().unwrap_or_else(|| model.read(&[*query], 1).swap_remove(0))
        };
        Ok(queries.iter().map(|query| self.reply(query, outcome(query), ask)).collect())
    }

    fn requests(&self, probes: &[Probe<'_>], ask: Ask) -> Result<Vec<Request>> {
        let queries: Vec<Query<'_>> = probes.iter().map(query).collect();
        let mut requests = Request::for_unread(&self.journal, &queries, ask);
        if let Some(planting) = &self.planting {
            let checks = planting.checks(&self.journal.unread(&queries, ask));
            requests.extend(checks.into_iter().map(|bytes| Request { bytes, body: None }));
        }
        Ok(requests)
    }

    fn prove_planting(&self) -> Result<Result<(), Message>> {
        self.planting()?.prove()
    }

    fn shows_each_arrival(&self) -> bool {
        self.planting.as_ref().is_some_and(Planting::shows_each_arrival)
    }

    fn finish(&self) -> Result<()> {
        self.planting.as_ref().map_or(Ok(()), Planting::finish)
    }
}

/// The service is never sent a query's passage. That is the planted text, by which the journal tells the
/// replies to one question apart.
fn query<'a>(probe: &Probe<'a>) -> Query<'a> {
    let planted = match probe.context {
        Context::Documents { planted } => planted,
        Context::Passage(_) => None,
    };
    Query { question: probe.question, passage: planted.unwrap_or("") }
}
