//! Folders that must be refused, each with its cause.

use std::fs;
use std::path::Path;

use safetensors::SafeTensors;
use serde_json::{Value, json};
use truespan_engine::{Engine, WindowOptions};

use crate::fixture;

fn refusal(damage: impl FnOnce(&Path)) -> String {
    let folder = tempfile::tempdir().unwrap();
    for file in fs::read_dir(fixture("bert")).unwrap().map(Result::unwrap) {
        fs::copy(file.path(), folder.path().join(file.file_name())).unwrap();
    }
    damage(folder.path());
    Engine::load(folder.path(), WindowOptions::default(), 1).err().expect("a refusal").to_string()
}

fn rewrite(path: &Path, change: impl FnOnce(Vec<u8>) -> Vec<u8>) {
    fs::write(path, change(fs::read(path).unwrap())).unwrap();
}

#[test]
fn a_wrong_config_is_named() {
    for (key, value, cause) in [
        ("model_type", json!("gpt2"), "unsupported architecture: model_type is \"gpt2\""),
        ("hidden_act", json!("swish"), "the activation is \"swish\""),
        ("position_embedding_type", json!("relative_key"), "position_embedding_type"),
        ("num_attention_heads", json!(0), "a size is zero"),
        ("intermediate_size", json!(32), "intermediate.dense.weight has shape [24, 16], not [32, 16]"),
        ("num_hidden_layers", json!(1_000_000_000), "encoder.layer.2.attention.self.query.weight is missing"),
        ("num_hidden_layers", json!(1), "encoder.layer.1.attention.self.query.weight lies past"),
    ] {
        let message = refusal(|folder| {
            rewrite(&folder.join("config.json"), |bytes| {
                let mut config: Value = serde_json::from_slice(&bytes).unwrap();
                config[key] = value;
                config.to_string().into()
            });
        });
        assert!(message.contains(cause), "{message}");
    }
}

#[test]
fn a_missing_or_cut_off_file_is_named() {
    for file in ["config.json", "model.safetensors"] {
        let message = refusal(|folder| fs::remove_file(folder.join(file)).unwrap());
        assert!(message.contains(&format!("has no {file}")), "{message}");
        let message = refusal(|folder| rewrite(&folder.join(file), |bytes| bytes[..bytes.len() / 2].into()));
        assert!(message.contains(&format!("{file} is damaged or cut off")), "{message}");
    }
    assert!(refusal(|folder| fs::remove_file(folder.join("vocab.txt")).unwrap()).contains("tokenizer"));
}

#[test]
fn a_bare_encoder_is_refused() {
    let without_head = |bytes: Vec<u8>| {
        let mut tensors = SafeTensors::deserialize(&bytes).unwrap().tensors();
        tensors.retain(|(name, _)| !name.starts_with("qa_outputs"));
        safetensors::serialize(tensors, None).unwrap()
    };
    let message = refusal(|folder| rewrite(&folder.join("model.safetensors"), without_head));
    assert!(message.contains("no question-answering head"), "{message}");
}
