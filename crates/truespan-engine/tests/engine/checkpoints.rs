//! Folders that must be refused, each with its cause, and settings that must be followed.

use std::fs;
use std::path::Path;

use safetensors::SafeTensors;
use serde_json::{Value, json};
use truespan_core::reader::Query;
use truespan_engine::{Engine, EngineError, Sequence, WindowOptions};

use crate::{engine, fixture, read};

fn changed(family: &str, change: impl FnOnce(&Path)) -> Result<Engine, EngineError> {
    let folder = tempfile::tempdir().unwrap();
    for file in fs::read_dir(fixture(family)).unwrap().map(Result::unwrap) {
        fs::copy(file.path(), folder.path().join(file.file_name())).unwrap();
    }
    change(folder.path());
    Engine::load(folder.path(), WindowOptions::default(), 1)
}

fn refusal(damage: impl FnOnce(&Path)) -> String {
    changed("bert", damage).err().expect("a refusal").to_string()
}

fn set(file: &str, key: &str, value: Value) -> impl FnOnce(&Path) {
    move |folder| {
        rewrite(&folder.join(file), |bytes| {
            let mut keys: Value = serde_json::from_slice(&bytes).unwrap();
            keys[key] = value;
            keys.to_string().into()
        });
    }
}

fn sequence(engine: &Engine, question: &str, passage: &str) -> Sequence {
    engine.pipeline.windows(Query { question, passage }).unwrap().remove(0).sequence
}

fn rewrite(path: &Path, change: impl FnOnce(Vec<u8>) -> Vec<u8>) {
    fs::write(path, change(fs::read(path).unwrap())).unwrap();
}

#[test]
fn a_wrong_config_is_named() {
    for (key, value, cause) in [
        ("model_type", json!("gpt2"), "unsupported architecture: model_type is \"gpt2\""),
        ("hidden_act", json!("mish"), "the activation is \"mish\""),
        ("position_embedding_type", json!("relative_key"), "position_embedding_type"),
        ("num_attention_heads", json!(0), "a size is zero"),
        ("intermediate_size", json!(32), "intermediate.dense.weight has shape [24, 16], not [32, 16]"),
        ("num_hidden_layers", json!(1_000_000_000), "encoder.layer.2.attention.self.query.weight is missing"),
        ("num_hidden_layers", json!(1), "encoder.layer.1.attention.self.query.weight lies past"),
    ] {
        let message = refusal(set("config.json", key, value));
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

#[test]
fn a_config_may_have_both_keys_for_the_activation() {
    let unused = [("bert", "activation"), ("distilbert", "hidden_act")];
    for (family, key) in unused {
        let both = changed(family, set("config.json", key, json!("relu"))).unwrap();
        assert_eq!(read(&both, "Who?", "Oster did.", 1), read(&engine(family), "Who?", "Oster did.", 1));
    }
}

#[test]
fn a_tokenizer_that_cuts_text_in_code_of_its_own_is_refused() {
    let message = refusal(set("tokenizer_config.json", "tokenizer_class", json!("BertJapaneseTokenizer")));
    assert!(message.contains("BertJapaneseTokenizer"), "{message}");
}

#[test]
fn the_tokenizers_settings_stand_above_its_file() {
    let cased = engine("distilbert");
    let lowering = changed("distilbert", set("tokenizer_config.json", "do_lower_case", json!(true))).unwrap();
    assert!(lowering.pipeline.is_overridden() && !cased.pipeline.is_overridden());
    assert_ne!(sequence(&cased, "WHO?", "The Mill").ids, sequence(&cased, "who?", "the mill").ids);
    assert_eq!(sequence(&lowering, "WHO?", "The Mill").ids, sequence(&cased, "who?", "the mill").ids);
}

#[test]
fn padding_on_the_left_puts_the_passage_first() {
    let left = changed("bert", set("tokenizer_config.json", "padding_side", json!("left"))).unwrap();
    let (turned, usual) =
        (sequence(&left, "Who?", "The mill."), sequence(&engine("bert"), "The mill.", "Who?"));
    assert_eq!((&turned.ids, turned.second_segment), (&usual.ids, usual.second_segment));
    assert_eq!(turned.passage, 1..usual.passage.start - 1);
}

#[test]
fn a_pickle_that_calls_anything_but_a_tensors_builder_is_refused() {
    // Another function of the same module, with a name of the same length.
    let rename = |mut bytes: Vec<u8>| {
        let at = bytes.windows(18).position(|name| name == b"_rebuild_tensor_v2").unwrap();
        bytes[at..at + 18].copy_from_slice(b"_import_dotted_nam");
        bytes
    };
    let message = changed("xlm-pieces", |folder| rewrite(&folder.join("pytorch_model.bin"), rename))
        .err()
        .expect("a refusal")
        .to_string();
    assert!(message.contains("pytorch_model.bin") && message.contains("_import_dotted_nam"), "{message}");
}

#[test]
fn a_damaged_character_map_is_named() {
    for length in [0_u32, 8, u32::MAX] {
        let damage = |mut bytes: Vec<u8>| {
            // The map follows its name, a tag and two bytes of length.
            let at = bytes.windows(12).position(|name| name == b"user_defined").unwrap() + 15;
            bytes[at..at + 4].copy_from_slice(&length.to_le_bytes());
            bytes
        };
        let loaded = changed("deberta-v3", |folder| rewrite(&folder.join("spm.model"), damage));
        assert!(loaded.err().expect("a refusal").to_string().contains("character map"));
    }
}

#[test]
fn a_sentencepiece_model_that_is_cut_off_anywhere_is_named() {
    for length in [0, 1, 999, 1000, 1001, 3000] {
        let cut = changed("deberta-v3", |folder| {
            rewrite(&folder.join("spm.model"), |bytes| bytes[..length].into())
        });
        let message = cut.err().expect("a refusal").to_string();
        assert!(message.contains("spm.model is damaged or cut off"), "{message}");
    }
}
