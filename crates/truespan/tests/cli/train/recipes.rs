use std::fs;

use crate::support::workspace::Workspace;

const RECIPE: &str = r#"
[model]
from = "bert"
[data]
files = ["mills.tsv"]
held_out = 0.2
[optimiser]
learning_rate = 0.02
[run]
steps = 2
batch_size = 8
"#;

fn workspace() -> Workspace {
    let workspace = Workspace::new();
    workspace.write_mills("mills.tsv", 60);
    workspace.write("recipe.toml", RECIPE);
    workspace
}

#[test]
fn a_bare_encoder_learns_to_answer_and_the_best_weights_are_kept() {
    let workspace = workspace();
    // A name of the same length leaves the file sound, and the model without a head.
    let mut weights = fs::read(workspace.path("bert/model.safetensors")).unwrap();
    while let Some(at) = weights.windows(10).position(|name| name == b"qa_outputs") {
        weights[at..at + 10].copy_from_slice(b"classifier");
    }
    workspace.write("bert/model.safetensors", weights);
    workspace.run("predict mills.tsv --model bert --out p.json").refuses(2, &["no question-answering head"]);
    workspace.run("harden mills.tsv --model bert --out out").refuses(2, &["bare encoder"]);

    workspace.write(
        "recipe.toml",
        RECIPE.replace("steps = 2", "epochs = 30").replace("[data]", "dropout = 0.0\n[data]"),
    );
    let summary = workspace.run("train recipe.toml --out out --json").exits(0).json();
    let scores: Vec<f64> =
        workspace.metrics("out").iter().filter_map(|line| line["held_out_f1"].as_f64()).collect();
    assert_eq!((scores.len(), summary["steps"].as_u64()), (4, Some(180)));
    assert_eq!(summary["held_out_f1"], scores.into_iter().fold(0.0, f64::max));
    workspace
        .run("predict mills.tsv --model out --out p.json")
        .exits(0)
        .says("never (as its truespan.json says)");
    assert!(workspace.run("score mills.tsv p.json --json").json()["f1"].as_f64().unwrap() > 80.0);
    assert!(workspace.read("out-run/training/loss.svg").contains("span loss"));
    assert!(!workspace.path("out-run/unfinished").exists());
}

#[test]
fn a_wrong_recipe_is_refused_by_key_and_line() {
    let workspace = workspace();
    for (from, to, parts) in [
        ("learning_rate", "learningrate", &["recipe.toml, line 8", "`learningrate`", "`learning_rate`"][..]),
        ("[run]", "[runs]", &["line 9", "`runs`"]),
        ("steps = 2", "steps = \"two\"", &["line 10"]),
        ("held_out = 0.2", "held_out = 20", &["data.held_out must be"]),
        ("0.02", "nan", &["optimiser.learning_rate must be"]),
        ("[model]", "schema_version = 2\nnew = 1\n[model]", &["version 2", "upgrade"]),
        ("[data]", "frozen_layers = 2\n[data]", &["frozen_layers is 2", "2 layers"]),
        ("\"bert\"", "\"https://a:b@example.com\"", &["endpoint cannot be trained"]),
    ] {
        workspace.write("recipe.toml", RECIPE.replace(from, to));
        workspace.run("train recipe.toml --out out").refuses(2, parts);
    }
    assert!(!workspace.path("out").exists());
}

#[test]
fn the_stored_recipe_and_one_saved_on_windows_train_the_same_model() {
    let workspace = workspace();
    workspace.run("train recipe.toml --out first").exits(0);
    workspace.run("train first-run/training/recipe.toml --out second --threads 1").exits(0);
    workspace.write("recipe.toml", format!("\u{feff}{}", RECIPE.replace('\n', "\r\n")));
    workspace.run("train recipe.toml --out third").exits(0);
    workspace.run("train recipe.toml --out other --seed 1").exits(0);
    let [first, second, third, other] = ["first", "second", "third", "other"]
        .map(|out| fs::read(workspace.path(&format!("{out}/model.safetensors"))).unwrap());
    assert!(first == second && first == third && first != other);
}

#[test]
fn the_shipped_recipes_run() {
    let workspace = workspace();
    for name in ["esc-bert-base", "esc-bert-large", "esc-cpu", "esc-minilm"] {
        let recipe = format!("{}/../../recipes/{name}.toml", env!("CARGO_MANIFEST_DIR"));
        workspace
            .run_with(
                "train --model roberta --data mills.tsv --limit 20 --out out --overwrite",
                &[&recipe],
                "",
            )
            .exits(0);
        assert!(workspace.metrics("out")[0]["terms"]["context"].as_f64().unwrap() > 0.0);
    }
}

#[test]
fn nothing_is_overwritten_unless_asked() {
    let workspace = workspace();
    workspace.run("train recipe.toml --out roberta").refuses(2, &["already holds a model", "--overwrite"]);
    workspace.run("train recipe.toml --out roberta --resume").refuses(2, &["nothing to resume"]);
    workspace.run("train recipe.toml --out . --overwrite").refuses(2, &["is not empty"]);
    workspace.run("train recipe.toml --out bert --overwrite").refuses(2, &["starts from"]);
    workspace.run("audit set.csv --model roberta --attacks none --out roberta-run/audit").exits(0);
    workspace.run("train recipe.toml --out roberta --overwrite").exits(0);
    assert!(!workspace.path("roberta/merges.txt").exists());
    assert!(!workspace.path("roberta-run/audit/replies.jsonl").exists());
    workspace.run("ask When? mills.tsv --model roberta").exits(0);
}

#[test]
fn overwriting_a_folder_of_links_leaves_their_model_alone() {
    let workspace = workspace();
    let config = workspace.read("roberta/config.json");
    fs::create_dir(workspace.path("links")).unwrap();
    for file in fs::read_dir(workspace.path("roberta")).unwrap().map(Result::unwrap) {
        std::os::unix::fs::symlink(file.path(), workspace.path("links").join(file.file_name())).unwrap();
    }
    workspace.run("train recipe.toml --out links --overwrite").exits(0);
    assert_eq!(workspace.read("roberta/config.json"), config);
    assert_eq!(workspace.read_json("links/config.json")["model_type"], "bert");
}

#[test]
fn an_answer_longer_than_a_window_is_skipped_and_a_cut_question_is_named() {
    let workspace = workspace();
    let long = "the mill ".repeat(200);
    let rows: String = (0..30).map(|at| format!("{long}{at}?\t{long}{at}\t{long}{at}\n")).collect();
    workspace.write("long.tsv", format!("question\tcontext\tanswer\n{rows}"));
    workspace
        .run("train recipe.toml --data mills.tsv --data long.tsv --out out")
        .exits(0)
        .says("no window holds its whole answer")
        .says("--max-question-len");
}

#[test]
fn a_bad_label_is_repaired_or_skipped_and_never_becomes_no_answer() {
    let workspace = workspace();
    let row = |id, text| {
        format!(
            r#"{{"id": "{id}", "question": "Where is {id}?", "context": "It is in the shed.", "answers": {{"text": ["{text}"], "answer_start": [400]}}}}"#
        )
    };
    workspace.write("bad.jsonl", [row("a", "the shed"), row("b", "the barn")].join("\n"));
    let run = workspace.run("train recipe.toml --data mills.tsv --data bad.jsonl --out out --json").exits(0);
    assert_eq!(
        run.says("repaired the offset of 1 answer").says("skipped 1 question").json()["abstain"],
        "never"
    );
}

#[test]
fn triggers_are_scored_on_held_out_questions() {
    let workspace = workspace();
    let search = "attack mills.tsv --kind trigger --model bert --out t.json --json --position start --rounds";
    let found = workspace.run(&format!("{search} 2 --beam 2")).exits(0).json();
    let trigger = &found["triggers"][0];
    assert_eq!((found["questions"].as_u64(), trigger["question_type"].as_str()), (Some(30), Some("when")));
    assert_ne!(trigger["text"], "the the the the March 1987 the the the the");
    assert!(workspace.read("t.json").contains(trigger["text"].as_str().unwrap()));
    workspace.run("check t.json").exits(0);
    workspace
        .run(&format!("{search} 1 --max-seq-len 20 --max-question-len 8 --doc-stride 2"))
        .refuses(2, &["whole trigger"]);
    workspace
        .run("attack mills.tsv --kind trigger --model http://127.0.0.1:9 --out t.json")
        .refuses(2, &["gradients"]);
}

#[test]
fn a_refused_or_failed_overwrite_changes_neither_the_model_nor_its_records() {
    let workspace = workspace();
    workspace.run("train recipe.toml --out out").exits(0);
    let stored = || [workspace.files("out"), workspace.files("out-run/training")];
    let before = stored();
    workspace
        .run("train out-run/training/recipe.toml --out out --overwrite")
        .refuses(2, &["recipe.toml", "a copy"]);
    workspace.write("recipe.toml", RECIPE.replace("0.02", "1e30"));
    workspace.run("train recipe.toml --out out --overwrite").exits(3);
    assert!(stored() == before);
    fs::rename(workspace.path("out"), workspace.path("kept")).unwrap();
    workspace.run("train recipe.toml --out out").refuses(2, &["out-run", "--overwrite"]);
}

#[test]
fn a_trained_model_keeps_its_window_sizes() {
    let workspace = workspace();
    workspace.run("train recipe.toml --out out --max-seq-len 64 --max-answer-len 3").exits(0);
    let model = workspace.run("audit set.csv --model out --attacks none --json").json()["model"].take();
    assert_eq!([&model["max_seq_len"], &model["max_answer_len"]], [64, 3]);
    assert!(workspace.read_json("out/truespan.json")["abstain"] == "never");
}
