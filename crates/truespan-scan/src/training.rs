//! The scan's own view of a folder, for `scripts/train_scan.py`, which fits the adapter and the networks to it.

use serde_json::{Value, json};
use truespan_core::{Error, Result};
use truespan_documents::Documents;
use truespan_model::ModelFolder;

use crate::corpus::Corpus;
use crate::pairing::{Candidates, Networks};
use crate::{scan, similarity};

/// The facts of `documents`. With an adapter, also the features of their pairs; and with networks, the findings in place of those.
pub fn view(documents: &Documents, adapter: Option<&[u8]>, networks: Option<&str>) -> Result<Value> {
    let corpus = Corpus::of(documents.outlines()?.0);
    let fact = |fact: usize| {
        let own = corpus.placed(fact);
        let citation = own.document.outline.citation(own.statement);
        json!({"at": citation, "text": own.text(), "value": own.fact.value.span.of(own.text()), "masked": similarity::masked(own)})
    };
    let mut view = json!({"facts": (0..corpus.facts.len()).map(fact).collect::<Vec<_>>()});
    let Some(adapter) = adapter else { return Ok(view) };
    let model = ModelFolder::find(similarity::MODEL, documents.events())?;
    let vectors =
        [similarity::by_meaning(&corpus, documents, &model, adapter)?, similarity::by_words(&corpus)];
    let networks: Option<Networks> =
        networks.map(serde_json::from_str).transpose().map_err(|cause| Error::usage(cause.to_string()))?;
    for (at, (name, vectors)) in ["meaning", "words"].into_iter().zip(vectors).enumerate() {
        view[name] = match &networks {
            Some(networks) => {
                json!(scan::findings(&corpus, &vectors, [&networks.meaning, &networks.words][at]))
            }
            None => json!(Candidates::new(&corpus, &vectors).pairs(<[f32]>::to_vec)),
        };
    }
    Ok(view)
}
