//! The search's two models against transformers' numbers.

use serde::Deserialize;
use truespan_engine::{Embedder, EngineError, Precision, Reranker};

use crate::fixture;

#[derive(Deserialize)]
struct Golden {
    question: String,
    passages: Vec<String>,
    vectors: Vec<Vec<f32>>,
    logits: Vec<f32>,
}

#[test]
fn vectors_and_relevance_are_transformers() {
    let folder = fixture("../reranker");
    let golden: Golden = serde_json::from_slice(&std::fs::read(folder.join("golden.json")).unwrap()).unwrap();
    let passages: Vec<&str> = golden.passages.iter().map(String::as_str).collect();
    for (precision, tolerance) in [(Precision::F32, 1e-4), (Precision::Int8, 0.1)] {
        let vectors =
            Embedder::load(&fixture("bert"), 2, precision).unwrap().embed(&golden.passages).unwrap();
        let logits =
            Reranker::load(&folder, 2, precision).unwrap().score(&golden.question, &passages).unwrap();
        let (ours, theirs) =
            ([vectors.concat(), logits].concat(), [golden.vectors.concat(), golden.logits.clone()].concat());
        assert_eq!(ours.len(), theirs.len());
        assert!(ours.iter().zip(&theirs).all(|(a, b)| (a - b).abs() < tolerance), "{precision:?}: {ours:?}");
    }
}

#[test]
fn a_reader_is_no_reranker() {
    assert!(matches!(Reranker::load(&fixture("bert"), 1, Precision::F32), Err(EngineError::NoRelevanceHead)));
}
