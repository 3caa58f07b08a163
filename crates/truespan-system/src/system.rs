//! The seam between audits and whatever they test.

use serde_json::Value;
use truespan_core::reader::Query;
use truespan_core::{Message, Result};
use truespan_model::{Ask, Journaled, Model};

use crate::probe::Probe;
use crate::response::Reply;

/// Anything that answers questions, as its users meet it.
pub trait System {
    /// The model that answers for it, with its stored replies.
    fn journal(&self) -> &Journaled;

    /// Whether it finds its own passages. An attack's text must then be planted among its documents.
    fn has_documents(&self) -> bool;

    /// One reply for each probe, in order. It fails only if the run cannot go on.
    fn respond(&self, probes: &[Probe<'_>], ask: Ask) -> Result<Vec<Reply>>;

    /// What [`Self::respond`] would send, less what is stored. Nothing is sent.
    fn requests(&self, probes: &[Probe<'_>], ask: Ask) -> Result<Vec<Request>>;

    /// Shows that a planted text reaches it, before any is planted, or says why that could not be shown.
    fn prove_planting(&self) -> Result<Result<(), Message>> {
        Ok(Ok(()))
    }

    /// Whether each planted text is known to have been there when its rows were asked.
    fn shows_each_arrival(&self) -> bool {
        true
    }

    /// Fails if anything that was planted is still there.
    fn finish(&self) -> Result<()> {
        Ok(())
    }

    /// The model, with nothing stored.
    fn model(&self) -> &Model {
        &self.journal().model
    }

    /// Whether it can be replaced between two runs, with nothing in its name to show that.
    fn can_change(&self) -> bool {
        self.journal().record.revision.is_none()
    }
}

/// One request to a service, or one row that a local model reads.
#[derive(Clone, Debug)]
pub struct Request {
    /// The bytes of its texts.
    pub bytes: usize,
    /// Its body, if it goes over HTTP. Only the first of a list has one.
    pub body: Option<Value>,
}

impl Request {
    /// Those for the `queries` that `journal` has no reading of.
    pub(crate) fn for_unread(journal: &Journaled, queries: &[Query<'_>], ask: Ask) -> Vec<Self> {
        let request = |(number, query): (usize, Query<'_>)| {
            let body = journal.model.request(query);
            let bytes = body.as_ref().map_or(query.question.len() + query.passage.len(), text_bytes);
            Self { bytes, body: body.filter(|_| number == 0) }
        };
        journal.unread(queries, ask).into_iter().enumerate().map(request).collect()
    }
}

fn text_bytes(body: &Value) -> usize {
    match body {
        Value::String(text) => text.len(),
        Value::Array(items) => items.iter().map(text_bytes).sum(),
        Value::Object(fields) => fields.values().map(text_bytes).sum(),
        _ => 0,
    }
}
