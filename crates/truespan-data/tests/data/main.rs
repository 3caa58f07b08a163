//! Scoring, reading and checking, through the crate's own interface.

mod checking;
mod exports;
mod forms;
mod limits;
mod round_trip;
mod scoring;
mod tables;
mod workbooks;

use std::io::Write;

use proptest::test_runner::{Config, RngSeed};
use serde_json::Value;
use truespan_data::DataError;
use truespan_data::dataset::DataSet;
use truespan_data::formats::{self, LoadOptions, Source};

fn load_with(bytes: impl AsRef<[u8]>, options: &LoadOptions) -> Result<DataSet, DataError> {
    formats::load(&Source::from_reader("set", bytes.as_ref(), &options.limits)?, options)
}

fn load(bytes: impl AsRef<[u8]>) -> DataSet {
    load_with(bytes, &LoadOptions::default()).unwrap()
}

fn load_json(value: Value) -> DataSet {
    load(value.to_string())
}

#[track_caller]
fn assert_refused(bytes: impl AsRef<[u8]>, options: &LoadOptions, causes: &[&str]) {
    let message =
        load_with(bytes, options).expect_err("a refusal").message().spelled(truespan_core::Spelling::Flags);
    assert!(causes.iter().all(|cause| message.contains(cause)), "{message}");
}

fn answers(set: &DataSet) -> Vec<Vec<&str>> {
    set.examples.iter().map(|row| row.answers.iter().map(|gold| gold.text.as_str()).collect()).collect()
}

fn gzip(bytes: impl AsRef<[u8]>) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    encoder.write_all(bytes.as_ref()).unwrap();
    encoder.finish().unwrap()
}

fn seeded(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}
