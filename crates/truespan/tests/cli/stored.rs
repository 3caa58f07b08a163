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
fn a_version_2_calibration_gives_the_scores_that_it_gave() {
    let workspace = Workspace::new();
    workspace.copy("stored/settings-2", "bert");
    let stored = workspace.read_json("bert/answers.json");
    let answers = workspace
        .run_with("ask Where? --model bert --json --top-k 2", &[], "The mill is by the road.")
        .json();
    for rank in 0..2 {
        let [now, then] = [&answers, &stored].map(|answers| answers[rank]["score"].as_f64().unwrap());
        assert!(answers[rank]["answer"] == stored[rank]["answer"] && (now - then).abs() < 1e-3);
    }
}

#[test]
fn settings_from_a_later_version_are_refused() {
    let workspace = Workspace::new();
    workspace.write("bert/truespan.json", r#"{"schema_version": 99}"#);
    workspace.run("ask Where? set.csv --model bert").refuses(2, &["version 99", "upgrade"]);
}
