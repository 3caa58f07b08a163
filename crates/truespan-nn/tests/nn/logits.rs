use std::fs;

use truespan_core::reader::Query;
use truespan_engine::{Engine, Forward, WindowOptions};
use truespan_nn::bert::Bert;
use truespan_nn::{Answering, Device};

use crate::{distance, engine, fixture};

#[test]
fn logits_equal_the_engines_for_every_family_and_survive_saving() {
    let passage = "Oster built the mill in 1874, and Zoë runs the café. ".repeat(9);
    for family in ["bert", "roberta", "xlm-roberta", "distilbert", "electra", "xlm-pieces", "deberta-v3"] {
        let (engine, source) = (engine(family), fixture(&format!("models/{family}")));
        let windows =
            engine.pipeline.windows(Query { question: "Who built it?", passage: &passage }).unwrap();
        let sequences: Vec<_> = windows.into_iter().map(|window| window.sequence).collect();
        assert!(sequences.len() > 1);
        let logits = |model: &dyn Forward| model.forward(&sequences).unwrap().concat().concat();
        let expected = logits(&*engine.model);
        for device in [Device::cpu(), Device::plain_cpu()] {
            let (model, weights) = Bert::load(&source, &device, 0).unwrap();
            let copy = tempfile::tempdir().unwrap();
            for file in fs::read_dir(&source).unwrap().map(Result::unwrap) {
                fs::copy(file.path(), copy.path().join(file.file_name())).unwrap();
            }
            fs::write(copy.path().join("model.safetensors"), model.save(&weights).unwrap()).unwrap();
            assert_eq!(
                logits(&*Engine::load(copy.path(), WindowOptions::default(), 1).unwrap().model),
                expected
            );
            assert!(distance(&logits(&Answering(model, weights)), &expected) < 1e-4, "{family}");
        }
    }
}

#[test]
fn what_only_the_engine_runs_is_refused_by_name() {
    for (family, name) in [("modernbert", "ModernBERT"), ("deberta-v2", "convolution")] {
        let refusal =
            Bert::load(&fixture(&format!("models/{family}")), &Device::cpu(), 0).err().expect("a refusal");
        assert!(refusal.to_string().contains(name), "{refusal}");
    }
}
