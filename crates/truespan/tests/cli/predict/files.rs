//! `predict`, and its agreement with `ask`, `score`, `audit` and the library.

use serde_json::{Value, json};
use truespan::{Abstain, DataSet, Model, ModelOptions};

use crate::support::workspace::{SAMPLE, Workspace};

#[test]
fn every_way_in_gives_the_same_answers() {
    let workspace = Workspace::new();
    let flags = "--model bert --abstain allow";
    workspace.run(&format!("predict SAMPLE --out p.json --null-odds o.json --nbest n.json {flags}")).exits(0);
    let [predictions, odds, nbest] = ["p.json", "o.json", "n.json"].map(|file| workspace.read_json(file));
    for (id, answer) in predictions.as_object().unwrap() {
        assert_eq!(*answer == "", odds[id].as_f64() > Some(0.0));
        assert_eq!((&nbest[id][0]["text"], nbest[id].as_array().unwrap().len()), (answer, 20));
    }

    let mut options = ModelOptions::default();
    options.abstain = Abstain::Allow;
    let model = Model::load(workspace.path("bert").to_str().unwrap(), &options).unwrap();
    assert_eq!(json!(model.predict(&DataSet::open(SAMPLE).unwrap()).unwrap()), predictions);

    let sample: Value = serde_json::from_str(&workspace.read(SAMPLE)).unwrap();
    let paragraph = &sample["data"][0]["paragraphs"][0];
    let [question, passage] =
        [&paragraph["qas"][0]["question"], &paragraph["context"]].map(|text| text.as_str().unwrap());
    let mut asked = workspace.run_with(&format!("ask --json {flags}"), &[question], passage).json();
    asked[0].as_object_mut().unwrap().remove("around");
    assert_eq!(asked[0]["answer"], predictions["sample01"]);
    assert_eq!(asked[0], json!(model.ask(question, passage).unwrap()));

    let audit = workspace.run(&format!("audit SAMPLE --json {flags}")).json();
    assert_eq!(audit["results"][0]["deployed"], workspace.run("score SAMPLE p.json --json").json());
}

#[test]
fn shards_keep_variants_with_their_original_and_add_up_to_the_whole() {
    let workspace = Workspace::new();
    for (flags, rows) in [
        ("whole.json", 120),
        ("0.json --shard 0/3", 42),
        ("1.json --shard 1/3", 39),
        ("2.json --shard 2/3", 39),
        ("few.json --limit 2", 6),
    ] {
        assert_eq!(
            workspace.run(&format!("predict SAMPLE --model bert --json --out {flags}")).json()["predictions"],
            rows
        );
    }
    let score = |files| workspace.run(&format!("score SAMPLE --json {files}")).exits(0).json();
    assert_eq!(score("0.json 1.json 2.json"), score("whole.json"));
    assert_eq!(score("0.json 1.json")["missing"], 39);
}

#[test]
fn a_refused_run_leaves_the_old_file_as_it_was() {
    let workspace = Workspace::new();
    workspace.write("p.json", "old");
    for (content, parts) in [
        (r#"{"data": ["#, ["bad.json", "cut off"]),
        ("id,question,context\nq1,,Ada won.\n", ["\"q1\"", "is empty"]),
        ("id,question,context\nq1,Who?,Ada won.\nq1,Why?,Ada won.\n", ["Who?", "Why?"]),
    ] {
        workspace.write("bad.json", content);
        workspace.run("predict bad.json --model bert --out p.json").refuses(2, &parts);
    }
    workspace.run("predict set.csv --model bert --out set.csv").refuses(2, &["would overwrite"]);
    workspace.run("predict set.csv --model bert --out p.json/inside.json").refuses(3, &["cannot write"]);
    assert_eq!(workspace.read("p.json"), "old");
}

#[test]
fn a_dtype_is_recorded_and_never_reuses_the_answers_of_another() {
    let workspace = Workspace::new();
    let audit =
        |dtype: &str| workspace.run(&format!("audit set.csv --model bert --json --dtype {dtype}")).exits(0);
    assert_eq!(audit("f32").json()["model"]["dtype"], "f32");
    assert_eq!(audit("INT8").says("differ in dtype").json()["model"]["dtype"], "int8");
    assert_eq!(audit("bf16").says("differ in dtype").json()["model"]["dtype"], "bf16");
    let ask = "ask Who? set.csv --model bert --dtype";
    workspace.run(&format!("{ask} int4")).refuses(2, &["f32, bf16 or int8"]);
    workspace.run(&format!("{ask} int8 --device gpu")).refuses(2, &["on the CPU"]);
    #[cfg(all(feature = "train", not(feature = "gpu")))]
    workspace.run(&format!("{ask} f32 --device gpu")).refuses(3, &["--features gpu"]);
    #[cfg(feature = "train")]
    workspace
        .run("harden set.csv --model bert --out new --dtype int8")
        .refuses(2, &["training is in f32 or bf16"]);
}
