//! BiDAF, QANet and the dynamic decoder against `scripts/make_word_fixtures.py`'s numbers.

use std::fs;

use serde_json::{Value, json};
use truespan_engine::{Forward, ModelKind, Tokenise, Word, WordTokenizer};
use truespan_nn::bert::{Bert, SpanObjective};
use truespan_nn::words::{
    BidafSettings, Design, Encoder, VECTORS, Vectors, WordModel, WordObjective, WordSettings,
};
use truespan_nn::{Answering, Device, Network, Objective, OptimiserKind, OptimiserSettings, Row, Trainer};

use crate::{Golden, GoldenFile, fixture};

fn load(name: &str, device: &Device) -> (Answering<WordModel>, GoldenFile, Vec<Row<Word>>) {
    let (folder, words) =
        (format!("words/{name}"), |text: &str| Vec::from_iter(text.split(' ').map(Word::from)));
    let golden = GoldenFile::open(&folder);
    let row = |(question, passage, answer): (String, String, [usize; 2])| {
        let sequence = WordTokenizer.sequence(&words(&question), &words(&passage));
        Row {
            answer: answer.map(|at| if at == 0 { 0 } else { sequence.passage.start + at - 1 }),
            sequence,
            added: 0..0,
            guide: Default::default(),
            taught: None,
        }
    };
    let rows = golden.about::<Vec<_>>().into_iter().map(row).collect();
    (WordModel::load(&fixture(&folder), device).unwrap(), golden, rows)
}

#[track_caller]
fn assert_twin<N: Network<Token: Clone>>(
    model: &Answering<N>,
    objective: &impl Objective<Row = Row<N::Token>>,
    rows: Vec<Row<N::Token>>,
    golden: &GoldenFile,
) {
    let sequences: Vec<_> = rows.iter().map(|row| row.sequence.clone()).collect();
    golden.assert_close("logits", &model.forward(&sequences).unwrap().concat().concat());
    let trainer = Trainer::new(model.0.device(), model.1.clone(), |name| name != VECTORS);
    let (step, gradients) = trainer.gradients(objective, rows, 1000, 0).unwrap();
    golden.assert_close("loss", &[step.loss]);
    golden.assert_equals("gradient", &gradients);
}

#[test]
fn word_models_equal_pytorch_with_the_fused_kernels_and_without() {
    for name in ["bidaf", "bidaf-dd", "qanet", "qanet-dd"] {
        for device in [Device::cpu(), Device::plain_cpu()] {
            let (model, golden, rows) = load(name, &device);
            assert_twin(&model, &WordObjective { model: &model.0, dropout: 0.0 }, rows, &golden);
        }
    }
}

/// Its rows stop after four, three and three iterations.
#[test]
fn bert_under_the_decoder_equals_pytorch() {
    let (golden, folder) = (GoldenFile::open("words/bert-dd"), tempfile::tempdir().unwrap());
    let mut shards = serde_json::Map::new();
    for (source, shard) in [
        ("models/bert/model.safetensors", "a.safetensors"),
        ("words/bert-dd/decoder.safetensors", "b.safetensors"),
    ] {
        let bytes = fs::read(fixture(source)).unwrap();
        let tensors = safetensors::SafeTensors::deserialize(&bytes).unwrap();
        shards.extend(tensors.names().into_iter().map(|name| (name.into(), shard.into())));
        fs::write(folder.path().join(shard), bytes).unwrap();
    }
    let mut config: Value =
        serde_json::from_slice(&fs::read(fixture("models/bert/config.json")).unwrap()).unwrap();
    config.as_object_mut().unwrap().extend(ModelKind::WithDecoder.entries(golden.about()));
    for (name, content) in
        [("config.json", config), ("model.safetensors.index.json", json!({"weight_map": shards}))]
    {
        fs::write(folder.path().join(name), content.to_string()).unwrap();
    }
    for device in [Device::cpu(), Device::plain_cpu()] {
        let (model, weights) = Bert::load(folder.path(), &device, 0).unwrap();
        assert_twin(
            &Answering(model.clone(), weights),
            &SpanObjective::new(&model, 0.0),
            Golden::load().rows(),
            &golden,
        );
    }
}

#[test]
fn averaged_weights_after_adadelta_equal_pytorch() {
    let device = Device::cpu();
    let (Answering(model, weights), golden, rows) = load("bidaf", &device);
    let settings = OptimiserSettings {
        kind: OptimiserKind::Adadelta,
        epsilon: 1e-3,
        weight_decay: 0.0,
        clip_norm: 0.1,
        average: 0.3,
        ..OptimiserSettings::default()
    };
    let mut trainer = Trainer::new(&device, weights, |name| name != VECTORS);
    for _ in 0..4 {
        let (step, gradients) =
            trainer.gradients(&WordObjective { model: &model, dropout: 0.0 }, rows.clone(), 20, 0).unwrap();
        trainer.update(&step, gradients, &settings, 0.5).unwrap();
    }
    golden.assert_equals("adadelta", &trainer.weights(0.0));
}

#[test]
fn the_baseline_has_the_papers_parameters() {
    let mut vectors = Vectors::default();
    vectors.push("a", &[1.0; 300]);
    let design = Design {
        words: WordSettings::default(),
        encoder: Encoder::Bidaf(BidafSettings::default()),
        decoder: None,
    };
    let weights = WordModel::new(design, vectors, &Device::cpu(), 0).unwrap().1.to_values().unwrap();
    let count: usize =
        weights.iter().filter(|(name, _)| *name != VECTORS).map(|(_, values)| values.len()).sum();
    // PyTorch counts a second bias of 400 in each direction of the four LSTM layers.
    assert_eq!(count, 1_439_405 - 8 * 400);
}
