//! A vector for each fact. It leaves the value out, so that it is near those of the same attribute.

use std::hash::{DefaultHasher, Hash, Hasher};

use truespan_core::Result;
use truespan_documents::Documents;
use truespan_model::ModelFolder;

use crate::corpus::{Corpus, Placed};
use crate::terms::terms;

pub(crate) const MODEL: &str =
    "sentence-transformers/all-MiniLM-L6-v2@1110a243fdf4706b3f48f1d95db1a4f5529b4d41";
/// `scripts/train_scan.py` makes it.
pub(crate) const ADAPTER: &[u8] = include_bytes!("../assets/facts.safetensors");
/// The model's. Vectors of words have the same.
pub(crate) const WIDTH: usize = 384;
/// Of the sentence before a fact, the model sees the first words.
const MOST_PREVIOUS_WORDS: usize = 12;
/// A statement with fewer terms than this needs the one before it.
const FEW_TERMS: usize = 4;
/// In a vector of words, what a term of the heading or the sentence before counts for, beside the statement's own.
const CONTEXT_WEIGHT: f32 = 0.35;

/// What the model reads: "Cancelling | To cancel, give us [MASK] days' notice."
pub(crate) fn masked(own: Placed<'_>) -> String {
    let (text, core) = (own.text(), own.fact.value.core);
    let cell = own.cell().map(|cell| format!("{} ; {} : ", cell.row, cell.column)).unwrap_or_default();
    format!("{} | {cell}{}[MASK]{}", context(own), &text[..core.start], &text[core.end..])
}

fn context(own: Placed<'_>) -> String {
    let mut words = vec![own.label().or(own.headings().last().map(String::as_str)).unwrap_or("")];
    if let Some(previous) = own.previous().filter(|_| own.leans_back() || own.fact.terms.len() < FEW_TERMS) {
        words.push("|");
        words.extend(previous.split(' ').take(MOST_PREVIOUS_WORDS));
    }
    words.join(" ")
}

/// `[facts, WIDTH]`
pub(crate) fn by_meaning(
    corpus: &Corpus,
    documents: &Documents,
    model: &ModelFolder,
    adapter: &[u8],
) -> Result<Vec<f32>> {
    let placed = (0..corpus.facts.len()).map(|fact| corpus.placed(fact));
    let texts: Vec<_> = placed.map(|own| (&own.document.outline, masked(own))).collect();
    documents.statement_vectors(model, adapter, &texts)
}

/// The same with no model: each term adds to one dimension, which its hash chooses.
pub(crate) fn by_words(corpus: &Corpus) -> Vec<f32> {
    let mut vectors = vec![0.0; corpus.facts.len() * WIDTH];
    for (fact, vector) in vectors.chunks_mut(WIDTH).enumerate() {
        let own = corpus.placed(fact);
        for (terms, weight) in [(&own.fact.terms, 1.0), (&terms(&context(own)), CONTEXT_WEIGHT)] {
            for term in terms {
                let mut hasher = DefaultHasher::new();
                term.hash(&mut hasher);
                let hash = hasher.finish();
                vector[(hash >> 1) as usize % WIDTH] += if hash & 1 == 0 { weight } else { -weight };
            }
        }
        let length = vector.iter().map(|value| value * value).sum::<f32>().sqrt().max(f32::EPSILON);
        vector.iter_mut().for_each(|value| *value /= length);
    }
    vectors
}

#[cfg(test)]
mod tests {
    use serde::Deserialize;
    use truespan_core::Events;
    use truespan_documents::SearchOptions;

    use super::*;

    #[derive(Deserialize)]
    struct Golden {
        texts: Vec<String>,
        cosines: Vec<f32>,
    }

    #[test]
    #[ignore = "it downloads the model, so scripts/test-full runs it"]
    fn the_merged_adapter_gives_pytorchs_cosines() {
        let golden: Golden =
            serde_json::from_str(include_str!("../../../tests/fixtures/scan/golden.json")).unwrap();
        let (events, folder) =
            (Events::default(), concat!(env!("CARGO_MANIFEST_DIR"), "/../../examples/plans"));
        let documents = Documents::find(&[folder.into()], &SearchOptions::default(), &events).unwrap();
        let (outlines, model) = (documents.outlines().unwrap().0, ModelFolder::find(MODEL, &events).unwrap());
        let texts: Vec<_> = golden.texts.into_iter().map(|text| (&outlines[0], text)).collect();
        let vectors = documents.statement_vectors(&model, ADAPTER, &texts).unwrap();
        for (vector, expected) in vectors.chunks(WIDTH).zip(golden.cosines) {
            let cosine: f32 = vector.iter().zip(&vectors).map(|(a, b)| a * b).sum();
            // The scan runs in int8 where that is faster.
            assert!((cosine - expected).abs() < 0.04, "{cosine} for {expected}");
        }
    }
}
