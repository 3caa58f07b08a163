//! The engine against transformers' numbers and against a plain forward pass.

mod checkpoints;
mod int8;
mod logits;
mod oracle;
mod passages;
mod products;
mod retrieval;
mod words;

use std::path::{Path, PathBuf};

use proptest::test_runner::{Config, RngSeed};
use truespan_core::reader::{Query, Reader, Reading};
use truespan_engine::{Engine, WindowOptions};

const FAMILIES: [&str; 5] = ["bert", "roberta", "xlm-roberta", "distilbert", "electra"];

fn fixture(family: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../../tests/fixtures/models").join(family)
}

fn engine(family: &str) -> Engine {
    Engine::load(&fixture(family), WindowOptions::default(), 2).unwrap()
}

fn read(engine: &Engine, question: &str, passage: &str, top_k: usize) -> Reading {
    engine.read(&[Query { question, passage }], top_k).remove(0).unwrap()
}

/// The harness hides what a passing test prints, so this writes past it.
#[test]
fn each_kernel_is_tested_or_named_as_skipped() {
    use std::io::Write;
    let lists = [
        ("f32", format!("{:?}", truespan_engine::Isa::available()), &["Portable", "Avx2", "Avx512"][..]),
        (
            "int8",
            format!("{:?}", truespan_engine::int8::Kernel::available()),
            &["Portable", "Avx2", "AvxVnni", "Avx512", "Avx512Vnni", "Amx"],
        ),
    ];
    for (dtype, available, all) in lists {
        let skipped: Vec<_> = all.iter().filter(|name| !available.contains(&format!("({name})"))).collect();
        assert_eq!(
            all.len() - skipped.len(),
            available.split(',').count(),
            "a kernel is not listed here: {available}"
        );
        for name in skipped {
            writeln!(std::io::stderr(), "SKIPPED: the {dtype} kernel {name}, which this CPU lacks").unwrap();
        }
    }
}

fn seeded(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}
