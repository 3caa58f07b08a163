use std::fs;
use std::path::Path;

use proptest::prelude::*;
use safetensors::tensor::{Dtype, TensorView};
use serde::Deserialize;
use serde_json::json;
use truespan_core::reader::Query;
use truespan_engine::architectures::Architecture;
use truespan_engine::{Config, Engine, Sequence, Weights, WindowOptions};

use crate::oracle::Oracle;
use crate::{FAMILIES, fixture, seeded};

/// An entry of `golden.json`, which `scripts/make_model_fixtures.py` writes.
#[derive(Deserialize)]
struct Golden {
    question: String,
    passage: String,
    windows: Vec<Window>,
}

#[derive(Deserialize)]
struct Window {
    ids: Vec<u32>,
    logits: Vec<[f32; 2]>,
}

fn oracle(folder: &Path) -> Oracle {
    Oracle { config: Config::load(folder).unwrap(), weights: Weights::open(folder).unwrap() }
}

fn distance(a: &[[f32; 2]], b: &[[f32; 2]]) -> f32 {
    assert_eq!(a.len(), b.len());
    let gaps = a.as_flattened().iter().zip(b.as_flattened()).map(|(a, b)| (a - b).abs());
    gaps.max_by(f32::total_cmp).unwrap()
}

#[test]
fn windows_and_logits_equal_transformers_for_every_family() {
    let options = WindowOptions { max_seq_len: Some(64), doc_stride: Some(16), ..WindowOptions::default() };
    for family in FAMILIES {
        let folder = fixture(family);
        let (engine, oracle) = (Engine::load(&folder, options, 2).unwrap(), oracle(&folder));
        let cases: Vec<Golden> =
            serde_json::from_slice(&fs::read(folder.join("golden.json")).unwrap()).unwrap();
        assert!(cases.iter().any(|case| case.windows.len() > 2));
        for Golden { question, passage, windows } in &cases {
            let cut = engine.pipeline.windows(Query { question, passage }).unwrap();
            let sequences: Vec<_> = cut.into_iter().map(|window| window.sequence).collect();
            assert_eq!(sequences.len(), windows.len(), "{family}: {question}");
            for ((sequence, logits), window) in
                sequences.iter().zip(engine.model.forward(&sequences).unwrap()).zip(windows)
            {
                assert_eq!(sequence.ids, window.ids, "{family}: {question}");
                assert!(distance(&logits, &window.logits) < 1e-4, "{family}: {question}");
                if !family.starts_with("deberta") && family != "modernbert" {
                    assert!(
                        distance(&oracle.logits(sequence), &window.logits) < 1e-4,
                        "{family}: {question}"
                    );
                }
            }
        }
    }
}

/// A BERT of any size, with the fixture's tokenizer.
fn write_random_bert(folder: &Path, [heads, depth, wide]: [usize; 3], activation: &str) {
    let (width, vocabulary) = (heads * depth, Config::load(&fixture("bert")).unwrap().vocab_size);
    let config = json!({
        "model_type": "bert", "vocab_size": vocabulary, "hidden_size": width, "intermediate_size": wide,
        "num_hidden_layers": 2, "num_attention_heads": heads, "max_position_embeddings": 128,
        "hidden_act": activation,
    });
    fs::write(folder.join("config.json"), config.to_string()).unwrap();
    fs::copy(fixture("bert").join("vocab.txt"), folder.join("vocab.txt")).unwrap();

    let mut parts = vec![("embeddings.LayerNorm".into(), vec![width]), ("qa_outputs".into(), vec![2, width])];
    for (kind, rows) in [("word", vocabulary), ("position", 128), ("token_type", 2)] {
        parts.push((format!("embeddings.{kind}_embeddings"), vec![rows, width]));
    }
    let (square, norm): (&[usize], &[usize]) = (&[width, width], &[width]);
    let layer = [square, square, square, square, norm, &[wide, width], &[width, wide], norm].map(Vec::from);
    parts.extend((0..2).flat_map(|index| {
        Architecture::named("bert").unwrap().layer_names(index).into_iter().zip(layer.clone())
    }));
    let mut phase = 0.0_f64;
    let mut tensor = |name: String, shape: &[usize]| {
        let scale = shape.get(1).map_or(1.0, |&inputs| 2.0 / (inputs as f64).sqrt());
        let mut next = |_| {
            phase += 1.0;
            (((phase * phase).sin() * scale) as f32).to_le_bytes()
        };
        (name, shape.to_vec(), (0..shape.iter().product()).flat_map(&mut next).collect::<Vec<u8>>())
    };
    let both = |(name, shape): &(String, Vec<usize>)| {
        [tensor(format!("{name}.weight"), shape), tensor(format!("{name}.bias"), &shape[..1])]
    };
    let tensors: Vec<_> = parts.iter().flat_map(both).collect();
    let views = tensors
        .iter()
        .map(|(name, shape, bytes)| (name, TensorView::new(Dtype::F32, shape.clone(), bytes).unwrap()));
    safetensors::serialize_to_file(views, None, &folder.join("model.safetensors")).unwrap();
}

proptest! {
    #![proptest_config(seeded(24))]

    /// The sizes are no multiples of a vector, and the feed-forward block can need several slices.
    #[test]
    fn any_size_batch_and_thread_count_equal_the_oracle(
        sizes in [1..4_usize, 5..20, 1..1700],
        activation in prop::sample::select(&["gelu", "gelu_new", "relu", "silu", "tanh"][..]),
        batch in prop::collection::vec(prop::collection::vec(0..300_u32, 3..128), 1..7),
        threads in 1..4_usize,
    ) {
        let folder = tempfile::tempdir().unwrap();
        write_random_bert(folder.path(), sizes, activation);
        let sequence = |ids: Vec<u32>| {
            let passage = ids.len() / 2..ids.len() - 1;
            Sequence { second_segment: passage.start, passage, ids }
        };
        let sequences: Vec<_> = batch.into_iter().map(sequence).collect();
        let engine = Engine::load(folder.path(), WindowOptions::default(), threads).unwrap();
        let oracle = oracle(folder.path());
        for (sequence, logits) in sequences.iter().zip(engine.model.forward(&sequences).unwrap()) {
            prop_assert!(distance(&logits, &oracle.logits(sequence)) < 1e-3);
        }
    }
}
