//! `--until-settled` and `--within`.

use serde_json::json;

use crate::support::bridges::{careful, erring};
use crate::support::workspace::Workspace;

const QUESTIONS: u64 = 240;

#[test]
fn a_weak_model_fails_after_a_few_questions_with_wider_intervals() {
    let (workspace, chat) =
        (Workspace::with_bridges(QUESTIONS as usize), erring(|asked| asked.is_attacked()));
    let flags = "--attacks addonesent --repeats 0 --fail-over adv_wrong=10";
    workspace
        .audit_bridges(&chat, &format!("{flags} --until-settled"))
        .exits(1)
        .says("settled after 20 of 240");
    let early = workspace.report();
    assert_eq!((&early["unasked"], &early["verdict"]["grade"]), (&json!(220), &json!("weak")));
    assert_eq!(workspace.read("report/replies.jsonl").lines().count(), 1 + 2 * 20);
    workspace.audit_bridges(&chat, &format!("{flags} --limit 20")).exits(1);
    let least_wrong =
        |report: &serde_json::Value| report["results"][0]["deployed"]["adv_wrong_ci"][0].as_f64();
    assert!(least_wrong(&early) < least_wrong(&workspace.report()));
}

#[test]
fn a_sound_model_passes_only_once_its_bound_is_outside_the_interval() {
    let (workspace, chat) = (Workspace::with_bridges(QUESTIONS as usize), careful());
    let asked = |flags: &str| {
        workspace.audit_bridges(&chat, &format!("--attacks addonesent --repeats 0 {flags}")).exits(0);
        QUESTIONS - workspace.report()["unasked"].as_u64().unwrap_or(0)
    };
    assert!((105..120).contains(&asked("--until-settled --fail-over adv_wrong=10")));
    assert_eq!(workspace.report()["verdict"]["grade"], "held_up");
    assert!((45..65).contains(&asked("--within 10")));
    assert!((105..120).contains(&asked("--within 10 --fail-over adv_wrong=5")));
    assert_eq!(asked("--until-settled --fail-over adv_wrong=1"), QUESTIONS);
    workspace.audit_bridges(&chat, "--within 0.05").refuses(2, &["--within", "points"]);
}

#[test]
fn a_questions_further_rows_are_spared_unless_a_gate_needs_them() {
    let workspace = Workspace::with_bridges(12);
    let audited = |flags: &str| {
        workspace.run(&format!("audit bridges.csv --model bert --attacks nearmiss --abstain never {flags}"));
        let scores = workspace.report()["results"][0]["deployed"].clone();
        let rows = workspace.read("report/replies.jsonl").lines().count();
        (rows, ["adv_wrong", "adv_correct", "adv_f1"].map(|key| scores[key].clone()))
    };
    let (whole, spared) = (audited("--seed 0"), audited("--until-settled"));
    assert!(3 * spared.0 < whole.0 && spared.1 == whole.1, "{whole:?} {spared:?}");
    assert_eq!(audited("--until-settled --fail-under control_f1=5"), whole);
}

#[test]
fn without_labels_it_stops_too() {
    let workspace = Workspace::with_bridges(QUESTIONS as usize);
    workspace.write("bridges.csv", workspace.read("bridges.csv").replacen("answer", "year", 1));
    let chat = erring(|asked| asked.is_attacked());
    workspace.audit_bridges(&chat, "--attacks addonesent --repeats 0 --until-settled").exits(0);
    let report = workspace.report();
    assert_eq!((&report["unasked"], &report["verdict"]["grade"]), (&json!(220), &json!("often_changed")));
}
