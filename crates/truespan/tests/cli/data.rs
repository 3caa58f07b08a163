//! `check`, `attack` and `data`: the commands that need no model.

use serde_json::{Value, json};

use crate::server::{Server, reply};
use crate::workspace::{TABLE, Workspace};

fn labelled(id: &str, answer: &str, start: i64) -> Value {
    let answers = json!({"text": [answer], "answer_start": [start]});
    json!({"id": id, "question": "What is the Oster code?", "context": "Line one.\r\nThe code is 4471.", "answers": answers})
}

#[test]
fn check_lists_faults_and_fix_repairs_a_copy() {
    let workspace = Workspace::new();
    let input = json!([labelled("shifted", "4471", 22), labelled("absent", "9", 400)]).to_string();
    workspace.write("bad.json", &input);
    workspace.run("check bad.json").exits(1).says("shifted: misplaced answer").says("starts at 23");
    workspace.run("check bad.json --fix fixed.json").exits(1).says("1 repaired, 1 left");
    let left = workspace.run("check fixed.json --json").exits(1).json();
    assert_eq!(left["questions"], 2);
    assert!(
        matches!(&left["problems"].as_array().unwrap()[..], [one] if one["id"] == "absent" && one["kind"] == "absent_answer")
    );
    workspace.run("check bad.json --fix ./bad.json").refuses(2, &["would overwrite"]);
    assert_eq!(workspace.read("bad.json"), input);
}

#[test]
fn check_reads_standard_input_and_compares_sets() {
    let workspace = Workspace::new();
    workspace.run_with("check -", &[], TABLE).exits(0).says("2 questions, 0 unanswerable; 0 problems");
    workspace.run_with("check - --against set.csv", &[], TABLE).exits(1).says("shared passage: 2");
}

#[test]
fn attack_repairs_or_skips_bad_labels_and_writes_a_sound_set() {
    let workspace = Workspace::new();
    workspace.write(
        "bad.json",
        json!([labelled("shifted", "4471", 22), labelled("absent", "9", 400)]).to_string(),
    );
    let summary =
        workspace.run("attack bad.json --kind addsent --position start --out a.json --json").exits(0).json();
    assert_eq!([&summary["repaired"], &summary["skipped"], &summary["unanswerable"]], [1, 1, 0]);
    workspace.run("check a.json").exits(0);
}

#[test]
fn ids_with_hyphens_are_grouped_by_their_stated_original() {
    let workspace = Workspace::new();
    let ids = ["5f0c1e9a-77d2-4c1b-9b1e-3a6f0d2c8e41", "5f0c1e9a-0000-4c1b-9b1e-3a6f0d2c8e41"];
    workspace.write("set.json", json!(ids.map(|id| labelled(id, "4471", 23))).to_string());
    let [first, second] = ids;
    workspace.write(
        "p.json",
        json!({first: "4471", second: "4471", format!("{first}-addonesent0"): "4471"}).to_string(),
    );
    assert_eq!(workspace.run("score set.json p.json --json").json().get("adv_f1"), None);
    workspace.run("attack set.json --kind addonesent --out a.json").exits(0);
    let scores = workspace.run("score a.json p.json --json").json();
    assert_eq!([&scores["orig_f1"], &scores["adv_f1"], &scores["f1"]], [100.0, 50.0, 75.0]);
}

#[test]
fn the_control_mixes_in_another_sets_unanswerable_questions() {
    let workspace = Workspace::new();
    let rows: String = (0..99).map(|row| format!("n{row},Why {row}?,Nothing here.,\n")).collect();
    workspace.write("two.csv", format!("id,question,context,answer\n{rows}"));
    let summary =
        workspace.run("attack SAMPLE --kind unanswerable --control two.csv --out a.json --json").json();
    assert_eq!([&summary["rows"], &summary["unanswerable"]], [180, 60]);
}

#[test]
fn a_published_name_is_fetched_with_its_licence_and_checked() {
    let mirror =
        Server::start(|request| reply(if request.uri() == "/addsent" { 200 } else { 404 }, &[], TABLE));
    let mut workspace = Workspace::new();
    workspace.environment = vec![("TRUESPAN_DATA_MIRROR", mirror.url.clone())];
    for line in ["data fetch addsent", "audit addsent --model bert"] {
        workspace.run(line).says("Licence: MIT").refuses(3, &["sha256", "nothing was kept"]);
    }
    workspace.run("data fetch squad-dev").refuses(3, &["404"]);
    workspace.run("data fetch squid").refuses(2, &["truespan data list"]);
    let listed = workspace.run("data list --json").json();
    let is_sound = |entry: &Value| entry["cached"] == false && entry["sha256"].as_str().unwrap().len() == 64;
    assert!(listed.as_array().unwrap().iter().all(is_sound));
}
