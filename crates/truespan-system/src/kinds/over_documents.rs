//! truespan's own search, with a model that reads what it finds.

use std::ops::ControlFlow;
use std::sync::Arc;

use truespan_core::Result;
use truespan_core::reader::{Query, Reader};
use truespan_documents::{Excerpt, Retrieved, Retriever};
use truespan_model::{Ask, Journaled, Model};

use crate::probe::{Context, Probe};
use crate::response::{Answer, Reply, Response, Source, Sources};
use crate::system::{Request, System};

struct OverDocuments<'a> {
    journal: Journaled,
    retriever: &'a Retriever<'a>,
}

pub(super) fn open<'a>(
    journal: Journaled,
    retriever: Option<&'a Retriever<'a>>,
) -> ControlFlow<Result<Box<dyn System + 'a>>, Journaled> {
    let Some(retriever) = retriever else { return ControlFlow::Continue(journal) };
    journal.model.warn_if_calibrated_otherwise(true);
    ControlFlow::Break(Ok(Box::new(OverDocuments { journal, retriever })))
}

impl OverDocuments<'_> {
    /// What is read for each probe. One that brings a passage is not searched for.
    fn retrieve(&self, probes: &[Probe<'_>]) -> Result<Vec<Arc<Retrieved>>> {
        let mut asked = Vec::new();
        for probe in probes {
            if let Context::Documents { planted } = probe.context {
                asked.push((probe.question, planted));
            }
        }
        let mut found = self.retriever.retrieve(&asked)?.into_iter();
        let mut all = Vec::with_capacity(probes.len());
        for probe in probes {
            match probe.context {
                Context::Passage(text) => all.push(Arc::new(Retrieved::new(&[Excerpt::of_text(text)?]))),
                Context::Documents { .. } => all.extend(found.next()),
            }
        }
        Ok(all)
    }

    fn queries<'q>(&self, probes: &[Probe<'q>], retrieved: &'q [Arc<Retrieved>]) -> Vec<Vec<Query<'q>>> {
        probes
            .iter()
            .zip(retrieved)
            .map(|(probe, found)| found.queries(self.model(), probe.question))
            .collect()
    }
}

impl System for OverDocuments<'_> {
    fn journal(&self) -> &Journaled {
        &self.journal
    }

    fn has_documents(&self) -> bool {
        true
    }

    fn respond(&self, probes: &[Probe<'_>], ask: Ask) -> Result<Vec<Reply>> {
        let retrieved = self.retrieve(probes)?;
        let queries = self.queries(probes, &retrieved);
        let (model, mut replies) =
            (self.journal.fill(&queries.concat(), ask)?, Vec::with_capacity(probes.len()));
        for (retrieved, queries) in retrieved.iter().zip(&queries) {
            let outcome = retrieved.reading(&model, model.read(queries, Retrieved::depth(1)));
            replies.push(Response::of(outcome, model.decision()).map(|response| Response {
                sources: Some(sources(retrieved, &model, &response.answer)),
                is_resumed: queries.iter().any(|query| self.journal.is_resumed(query, ask)),
                ..response
            }));
        }
        Ok(replies)
    }

    fn requests(&self, probes: &[Probe<'_>], ask: Ask) -> Result<Vec<Request>> {
        let retrieved = self.retrieve(probes)?;
        Ok(Request::for_unread(&self.journal, &self.queries(probes, &retrieved).concat(), ask))
    }
}

fn sources(retrieved: &Retrieved, model: &Model, answer: &Answer) -> Sources {
    let mut passages = Vec::new();
    for (span, excerpt) in retrieved.read_by(model) {
        passages.push(Source { span: *span, citation: excerpt.is_from_a_file().then(|| excerpt.citation()) });
    }
    let cited = match answer {
        Answer::Span(span) => retrieved.citation_of(*span),
        _ => None,
    };
    let end = passages.last().map_or(0, |last| last.span.end);
    let text = if end < retrieved.text().len() {
        retrieved.text()[..end].into()
    } else {
        Arc::clone(retrieved.text())
    };
    Sources { text, passages, cited }
}
