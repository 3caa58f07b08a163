//! What every encoder must do under every head, with all of its layers in place.

use std::fs;
use std::path::Path;

use truespan_core::reader::Query;
use truespan_core::span::Span;
use truespan_engine::{Forward, ModelKind, Pipeline, Tokenise, WindowOptions};
use truespan_nn::bert::{Bert, SpanObjective};
use truespan_nn::words::{
    BidafSettings, Design, Encoder, QanetSettings, VECTORS, VOCABULARY_FILE, Vectors, WordModel,
    WordObjective, WordSettings,
};
use truespan_nn::{
    Answering, DecoderSettings, Device, Network, Objective, OptimiserSettings, Parameters, Row, Trainer,
};

use crate::{distance, fixture};

const QUESTIONS: [(&str, &str, Option<&str>); 4] = [
    ("Who built it?", "Ada built the mill in 1874.", Some("Ada")),
    ("When was the mill built?", "Ada built the mill in 1874.", Some("1874")),
    ("What is old?", "It was wet, and the red barn is old. So is Ada.", Some("the red barn")),
    ("Why?", "A barn.", None),
];
const MOST_STEPS: usize = 300;

fn heads() -> [Option<DecoderSettings>; 2] {
    [None, Some(DecoderSettings { width: 8, pool: 2, answering_iterations: 4, ..DecoderSettings::default() })]
}

/// `reload` saves the weights to the folder and loads them from there.
fn assert_contract<T: Tokenise, N: Network<Token = T::Token>>(
    pipeline: &Pipeline<T>,
    Answering(model, weights): &Answering<N>,
    objective: &impl Objective<Row = Row<T::Token>>,
    reload: impl Fn(&Parameters, &Path) -> Answering<N>,
) {
    let label = |(question, passage, answer): (&str, &str, Option<&str>)| {
        let answer = answer.map(|text| Span::at(passage.find(text).unwrap(), text));
        Row::label(pipeline.windows(Query { question, passage }).unwrap(), answer, None)
    };
    let rows = QUESTIONS.map(label).concat();
    let mut trainer = Trainer::new(model.device(), weights.clone(), |name| name != VECTORS);

    for (name, gradient) in
        trainer.gradients(objective, rows.clone(), 1000, 0).unwrap().1.to_values().unwrap()
    {
        // A bias that raises all the scores of one softmax together has a gradient of zero, up to rounding.
        let is_shift = name.ends_with(".bias")
            && ["pointer.", "qa_outputs", ".key.", "1.output.LayerNorm"]
                .iter()
                .any(|part| name.contains(part));
        assert!(is_shift || gradient.iter().any(|&value| value != 0.0), "{name} has no gradient");
    }

    let queries = QUESTIONS.map(|(question, passage, _)| Query { question, passage });
    let has_learnt = |trainer: &Trainer| {
        let readings = pipeline.read(&Answering(model.clone(), trainer.weights(0.0)), &queries, 1);
        readings.into_iter().zip(QUESTIONS).all(|(reading, (_, passage, answer))| {
            reading.unwrap().best(true).map(|span| span.of(passage)) == answer
        })
    };
    assert!(!has_learnt(&trainer));
    while !(trainer.steps().is_multiple_of(10) && has_learnt(&trainer)) {
        let (step, gradients) = trainer.gradients(objective, rows.clone(), 1000, 0).unwrap();
        trainer.update(&step, gradients, &OptimiserSettings::default(), 0.02).unwrap();
        assert!(trainer.steps() < MOST_STEPS, "the loss is still {}", step.loss);
    }

    let (trained, folder) = (Answering(model.clone(), trainer.weights(0.0)), tempfile::tempdir().unwrap());
    let sequences: Vec<_> = rows.into_iter().map(|row| row.sequence).collect();
    let together = trained.forward(&sequences).unwrap();
    assert_eq!(reload(&trained.1, folder.path()).forward(&sequences).unwrap(), together);
    for (alone, together) in sequences.chunks(1).zip(together) {
        assert!(distance(&trained.forward(alone).unwrap().concat().concat(), &together.concat()) < 1e-4);
    }
}

fn assert_word_contract(encoder: Encoder) {
    let (device, pipeline) = (Device::cpu(), Pipeline::of_words(WindowOptions::default(), 1).unwrap());
    for decoder in heads() {
        let mut vectors = Vectors::default();
        for (number, word) in (1..).zip("who when what ada built the mill in barn is old".split(' ')) {
            vectors.push(word, &[1, 2, 3, 5].map(|rate| ((number * rate) as f32).sin()));
        }
        let design = Design { words: WordSettings { characters: 4, flags: true }, encoder, decoder };
        let answering = WordModel::new(design, vectors, &device, 0).unwrap();
        let model = &answering.0;
        assert_contract(&pipeline, &answering, &WordObjective { model, dropout: 0.05 }, |weights, folder| {
            fs::write(folder.join("config.json"), model.config().to_string()).unwrap();
            fs::write(folder.join(VOCABULARY_FILE), model.word_list()).unwrap();
            fs::write(folder.join("model.safetensors"), model.save(weights).unwrap()).unwrap();
            WordModel::load(folder, &device).unwrap()
        });
    }
}

#[test]
fn bidaf_keeps_the_contract() {
    assert_word_contract(Encoder::Bidaf(BidafSettings { width: 8 }));
}

#[test]
fn qanet_keeps_the_contract() {
    assert_word_contract(Encoder::Qanet(QanetSettings {
        width: 8,
        heads: 2,
        embedding_convolutions: 2,
        model_blocks: 1,
        ..QanetSettings::default()
    }));
}

#[test]
fn bert_keeps_the_contract() {
    let (device, source) = (Device::cpu(), fixture("models/bert"));
    let pipeline = Pipeline::load(&source, WindowOptions::default(), 1).unwrap();
    for decoder in heads() {
        let (mut model, mut weights) = Bert::load(&source, &device, 0).unwrap();
        let mut config: serde_json::Value =
            serde_json::from_slice(&fs::read(source.join("config.json")).unwrap()).unwrap();
        if let Some(settings) = decoder {
            model.use_decoder(settings, &mut weights, 0).unwrap();
            config
                .as_object_mut()
                .unwrap()
                .extend(ModelKind::WithDecoder.entries(serde_json::json!(settings)));
        }
        assert_contract(
            &pipeline,
            &Answering(model.clone(), weights),
            &SpanObjective::new(&model, 0.05),
            |weights, folder| {
                fs::write(folder.join("config.json"), config.to_string()).unwrap();
                fs::write(folder.join("model.safetensors"), model.save(weights).unwrap()).unwrap();
                let (model, weights) = Bert::load(folder, &device, 0).unwrap();
                Answering(model, weights)
            },
        );
    }
}
