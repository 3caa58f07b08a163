//! What earlier versions wrote must still open. The fixtures are never regenerated.

use serde_json::json;
use truespan::Report;

use crate::workspace::Workspace;

#[test]
fn a_version_1_report_reads_back_whole() {
    let workspace = Workspace::new();
    workspace.copy("stored/audit-1", "report");
    let stored = workspace.read_json("report/report.json");
    let report: Report = serde_json::from_value(stored.clone()).unwrap();
    assert!(report.results[0].baseline.is_some());
    assert_eq!(json!(report), stored);
}

#[test]
fn version_1_answers_are_resumed_and_a_version_1_attack_is_scored() {
    let workspace = Workspace::new();
    workspace.copy("stored/audit-1", "report");
    let stored = workspace.read_json("report/report.json");
    let run = workspace.run("audit report/attacked.json --model bert --baseline roberta --json");
    assert_eq!(run.says("resuming: 4 of 4").json()["results"], stored["results"]);
}

#[test]
fn settings_from_a_later_version_are_refused() {
    let workspace = Workspace::new();
    workspace.write("bert/truespan.json", r#"{"schema_version": 99}"#);
    workspace.run("ask Where? set.csv --model bert").refuses(2, &["version 99", "upgrade"]);
}
