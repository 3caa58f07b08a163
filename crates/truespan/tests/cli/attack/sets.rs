//! The sets that `attack` writes.

use serde_json::json;

use crate::support::workspace::{Workspace, labelled};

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
    workspace
        .run("attack SAMPLE --kind unanswerable --control two.csv --out a.json")
        .refuses(2, &["two.csv"]);
    workspace.write("two.csv", format!("id,question,context,answer\n{}", rows.replace(",\n", ",N/A\n")));
    let summary =
        workspace.run("attack SAMPLE --kind unanswerable --control two.csv --out a.json --json").json();
    assert_eq!([&summary["rows"], &summary["unanswerable"]], [180, 60]);
}
