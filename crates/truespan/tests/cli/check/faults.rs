//! Finding and repairing what is wrong in a set.

use serde_json::json;

use crate::support::workspace::{TABLE, Workspace, labelled};

#[test]
fn check_lists_faults_and_fix_repairs_a_copy() {
    let workspace = Workspace::new();
    let input = json!([labelled("shifted", "4471", 22), labelled("absent", "9", 400)]).to_string();
    workspace.write("bad.json", &input);
    workspace.run("check bad.json").exits(1).says("shifted: misplaced answer").says("starts at 23");
    workspace.run("check bad.json --fix fixed.json").exits(1).says("1 repaired, 1 left");
    let left = workspace.run("check fixed.json --json").exits(1).json();
    assert_eq!(left["questions"], 2);
    std::assert_matches!(
        &left["problems"].as_array().unwrap()[..],
        [one] if one["id"] == "absent" && one["kind"] == "absent_answer"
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
