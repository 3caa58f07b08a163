//! Training against PyTorch's numbers, and the model against the engine.

mod esc;
mod hotflip;
mod labels;
mod logits;
mod twin;

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use safetensors::SafeTensors;
use serde::Deserialize;
use truespan_engine::{Engine, Sequence, WindowOptions};
use truespan_train::bert::{Bert, Row};
use truespan_train::{Device, Parameters, Trainer};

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
    file: Vec<u8>,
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
        let file = std::fs::read(fixture("training/golden.safetensors")).unwrap();
        let (_, header) = SafeTensors::read_metadata(&file).unwrap();
        Self { file, ..serde_json::from_str(&header.metadata().as_ref().unwrap()["golden"]).unwrap() }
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
        };
        self.rows.iter().map(row).collect()
    }

    #[track_caller]
    fn assert_equals(&self, case: &str, ours: &Parameters) {
        let (tensors, ours) = (SafeTensors::deserialize(&self.file).unwrap(), ours.to_values().unwrap());
        assert_eq!(
            ours.len(),
            tensors.names().iter().filter(|name| name.starts_with(&format!("{case}/"))).count()
        );
        for (name, ours) in ours {
            let view = tensors.tensor(&format!("{case}/{name}")).unwrap();
            let theirs: Vec<f32> =
                view.data().as_chunks().0.iter().map(|&bytes| f32::from_le_bytes(bytes)).collect();
            assert!(distance(&ours, &theirs) < 1e-4, "{case}: {name} is off by {}", distance(&ours, &theirs));
        }
    }
}

fn distance(a: &[f32], b: &[f32]) -> f32 {
    assert_eq!(a.len(), b.len());
    a.iter().zip(b).map(|(a, b)| (a - b).abs()).max_by(f32::total_cmp).unwrap()
}
