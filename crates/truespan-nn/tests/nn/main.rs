//! Training against PyTorch's numbers, and the model against the engine.

mod contract;
mod esc;
mod hotflip;
mod labels;
mod logits;
mod twin;
mod word_twins;

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use safetensors::SafeTensors;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use truespan_engine::{Engine, Sequence, WindowOptions};
use truespan_nn::bert::Bert;
use truespan_nn::words::VECTORS;
use truespan_nn::{Device, Parameters, Row, Trainer};

fn fixture(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../../tests/fixtures").join(name)
}

fn engine(family: &str) -> Engine {
    Engine::load(&fixture(&format!("models/{family}")), WindowOptions::default(), 1).unwrap()
}

/// The tiny BERT, with every tensor learning.
fn bert(device: &Device) -> (Bert, Trainer) {
    let (model, weights) = Bert::load(&fixture("models/bert"), device, 0).unwrap();
    (model, Trainer::new(device, weights, |_| true))
}

/// What `scripts/make_training_fixtures.py` writes.
#[derive(Deserialize)]
struct Golden {
    rows: Vec<GoldenRow>,
    losses: HashMap<String, f32>,
    #[serde(skip)]
    file: GoldenFile,
}

#[derive(Deserialize)]
struct GoldenRow {
    ids: Vec<u32>,
    passage: [usize; 2],
    answer: [usize; 2],
    added: [usize; 2],
}

impl Golden {
    fn load() -> Self {
        let file = GoldenFile::open("training");
        let about = file.about();
        Self { file, ..about }
    }

    fn rows(&self) -> Vec<Row> {
        let row = |GoldenRow { ids, passage, answer, added }: &GoldenRow| Row {
            sequence: Sequence {
                ids: ids.clone(),
                second_segment: passage[0],
                passage: passage[0]..passage[1],
            },
            answer: *answer,
            added: added[0]..added[1],
            guide: Default::default(),
            taught: None,
        };
        self.rows.iter().map(row).collect()
    }
}

/// Tensors from PyTorch, and JSON that says what they are for.
#[derive(Default)]
struct GoldenFile(Vec<u8>);

impl GoldenFile {
    fn open(folder: &str) -> Self {
        Self(std::fs::read(fixture(folder).join("golden.safetensors")).unwrap())
    }

    fn about<T: DeserializeOwned>(&self) -> T {
        let (_, header) = SafeTensors::read_metadata(&self.0).unwrap();
        serde_json::from_str(&header.metadata().as_ref().unwrap()["golden"]).unwrap()
    }

    #[track_caller]
    fn assert_close(&self, name: &str, ours: &[f32]) {
        let view = SafeTensors::deserialize(&self.0).unwrap().tensor(name).unwrap();
        let theirs: Vec<f32> =
            view.data().as_chunks().0.iter().map(|&bytes| f32::from_le_bytes(bytes)).collect();
        assert!(distance(ours, &theirs) < 1e-4, "{name} is off by {}", distance(ours, &theirs));
    }

    #[track_caller]
    fn assert_equals(&self, case: &str, ours: &Parameters) {
        let (tensors, mut ours) = (SafeTensors::deserialize(&self.0).unwrap(), ours.to_values().unwrap());
        ours.shift_remove(VECTORS);
        assert_eq!(
            ours.len(),
            tensors.names().iter().filter(|name| name.starts_with(&format!("{case}/"))).count()
        );
        ours.iter().for_each(|(name, ours)| self.assert_close(&format!("{case}/{name}"), ours));
    }
}

fn distance(a: &[f32], b: &[f32]) -> f32 {
    assert_eq!(a.len(), b.len());
    a.iter().zip(b).map(|(a, b)| (a - b).abs()).max_by(f32::total_cmp).unwrap()
}
