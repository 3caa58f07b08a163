//! A checkpoint with an adapter, against the sum written out.

use std::fs;

use safetensors::Dtype;
use safetensors::tensor::TensorView;
use truespan_engine::{Checkpoint, Config, Engine, Precision, WEIGHTS_FILE, Weights, WindowOptions};

use crate::{engine, fixture, read};

const LAYER: &str = "encoder.layer.1.intermediate.dense";
const SHAPE: [usize; 2] = [24, 16];
const RANK: usize = 3;

fn values(count: usize) -> Vec<f32> {
    (0..count).map(|at| (at as f32 * 0.7).sin()).collect()
}

fn adapter(layer: &str, [outputs, inputs]: [usize; 2]) -> Vec<u8> {
    let halves = [("A", [RANK, inputs]), ("B", [outputs, RANK])].map(|(half, shape)| {
        let bytes: Vec<u8> = values(shape[0] * shape[1]).iter().flat_map(|own| own.to_le_bytes()).collect();
        (format!("{layer}.lora_{half}.weight"), shape, bytes)
    });
    let views = halves
        .iter()
        .map(|(name, shape, bytes)| (name, TensorView::new(Dtype::F32, shape.to_vec(), bytes).unwrap()));
    safetensors::serialize(views, None).unwrap()
}

#[test]
fn an_adapter_adds_its_product_and_its_merged_file_is_the_same_model() {
    let (folder, adapter, name) = (&fixture("roberta"), adapter(LAYER, SHAPE), format!("{LAYER}.weight"));
    let checkpoint = Checkpoint { folder, adapter: Some(&adapter) };
    let (plain, adapted) = (Weights::open(folder).unwrap(), Weights::open(checkpoint).unwrap());
    let [before, after] = [&plain, &adapted].map(|weights| weights.values(&name, &SHAPE).unwrap());
    let (a, b) = (values(RANK * SHAPE[1]), values(SHAPE[0] * RANK));
    for at in 0..before.len() {
        let (row, column) = (at / SHAPE[1], at % SHAPE[1]);
        let change: f32 = (0..RANK).map(|rank| b[row * RANK + rank] * a[rank * SHAPE[1] + column]).sum();
        assert!((before[at] + change - after[at]).abs() < 1e-5);
    }

    let merged = tempfile::tempdir().unwrap();
    for file in fs::read_dir(folder).unwrap().map(Result::unwrap) {
        fs::copy(file.path(), merged.path().join(file.file_name())).unwrap();
    }
    let bytes = adapted.serialised(&Config::load(folder).unwrap()).unwrap();
    fs::write(merged.path().join(WEIGHTS_FILE), bytes).unwrap();
    let fingerprint = adapted.fingerprint().unwrap();
    assert_eq!(Weights::open(merged.path()).unwrap().fingerprint().unwrap(), fingerprint);
    assert_ne!(plain.fingerprint().unwrap(), fingerprint);
    let load = |checkpoint| Engine::load_as(checkpoint, WindowOptions::default(), 2, Precision::F32).unwrap();
    let [first, second, third] = [load(checkpoint), load(merged.path().into()), engine("roberta")]
        .map(|engine| read(&engine, "Who built it?", "Oster built the mill.", 3));
    assert!(first == second && first != third);
}

#[test]
fn an_adapter_of_another_model_is_refused() {
    for (adapter, cause) in [(adapter(LAYER, [16, 16]), "has shape"), (adapter("other", SHAPE), "is missing")]
    {
        let opened = Weights::open(Checkpoint { folder: &fixture("roberta"), adapter: Some(&adapter) });
        assert!(opened.err().unwrap().to_string().contains(cause));
    }
}
