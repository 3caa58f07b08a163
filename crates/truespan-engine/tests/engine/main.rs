//! The engine against transformers' numbers and against a plain forward pass.

mod adapters;
mod checkpoints;
mod logits;
mod oracle;
mod passages;
mod precisions;
mod retrieval;
mod words;

use std::path::{Path, PathBuf};

use proptest::test_runner::{Config, RngSeed};
use truespan_core::reader::{Query, Reader, Reading};
use truespan_engine::{Engine, WindowOptions};

const FAMILIES: [&str; 9] = [
    "bert", "roberta", "xlm-roberta", "distilbert", "electra", "xlm-pieces", "deberta-v3", "deberta-v2",
    "modernbert",
];

fn fixture(family: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../../tests/fixtures/models").join(family)
}

fn engine(family: &str) -> Engine {
    Engine::load(&fixture(family), WindowOptions::default(), 2).unwrap()
}

fn read(engine: &Engine, question: &str, passage: &str, top_k: usize) -> Reading {
    engine.read(&[Query { question, passage }], top_k).remove(0).unwrap()
}

fn seeded(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}
