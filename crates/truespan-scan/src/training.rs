//! The scan's own view of a folder, for `scripts/train_scan.py`, which fits the adapter and the networks to it.

use serde_json::{Value, json};
use truespan_core::{Error, Result};
use truespan_documents::Documents;
use truespan_model::ModelFolder;

use crate::corpus::Corpus;
use crate::pairing::{Candidates, Networks};
use crate::{scan, similarity};

/// The facts of `documents`. With an adapter and networks, also their findings, and the features that a further pass would see.
pub fn view(documents: &Documents, fitted: Option<(&[u8], &str)>) -> Result<Value> {
    let corpus = Corpus::of(documents.outlines()?.0);
    let fact = |fact: usize| {
        let own = corpus.placed(fact);
        let citation = own.document.outline.citation(own.statement);
        json!({"at": citation, "text": own.text(), "value": own.fact.value.span.of(own.text()), "masked": similarity::masked(own)})
    };
    let mut view = json!({"facts": (0..corpus.facts.len()).map(fact).collect::<Vec<_>>()});
    let Some((adapter, networks)) = fitted else { return Ok(view) };
    let model = ModelFolder::find(similarity::MODEL, documents.events())?;
    let vectors =
        [similarity::by_meaning(&corpus, documents, &model, adapter)?, similarity::by_words(&corpus)];
    let Networks { meaning, words } =
        serde_json::from_str(networks).map_err(|cause| Error::usage(cause.to_string()))?;
    for ((name, network), vectors) in [("meaning", meaning), ("words", words)].into_iter().zip(vectors) {
        let candidates = Candidates::new(&corpus, &vectors);
        let pairs = candidates.pairs(candidates.chances(&network.passes).as_ref(), <[f32]>::to_vec);
        view[name] = json!({"pairs": pairs, "groups": scan::findings(&corpus, &vectors, &network).groups});
    }
    Ok(view)
}
