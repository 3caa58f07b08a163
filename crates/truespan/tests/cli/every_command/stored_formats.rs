//! What earlier versions wrote must still open. The fixtures are never regenerated.

use serde_json::{Value, json};
use truespan::Report;

use crate::support::workspace::Workspace;

/// `now` has all that `then` had, and perhaps further keys.
fn assert_holds(now: &Value, then: &Value) {
    match then.as_object() {
        Some(entries) => entries.iter().for_each(|(key, value)| assert_holds(&now[key], value)),
        None => assert_eq!(now, then),
    }
}

#[test]
fn a_report_with_a_verdict_reads_back_whole() {
    let workspace = Workspace::new();
    let line = "audit SAMPLE --model bert --baseline roberta --baseline bert --by title --fail-over adv_wrong=5 --json";
    let written = workspace.run(line).exits(1).json();
    assert_eq!(json!(serde_json::from_value::<Report>(written.clone()).unwrap()), written);
}

#[test]
fn a_version_3_calibration_keeps_its_defaults_and_its_threshold() {
    let workspace = Workspace::new();
    workspace.copy("stored/settings-3", "bert");
    let model = workspace.run("audit set.csv --model bert --attacks none --json").json()["model"].take();
    assert_eq!(model["threshold"], workspace.read_json("bert/truespan.json")["calibration"]["threshold"]);
    assert_holds(&model, &json!({"dtype": "int8", "guard": 1, "max_seq_len": 96, "max_answer_len": 9}));
}

#[test]
fn a_version_1_report_reads_back_whole() {
    let workspace = Workspace::new();
    workspace.copy("stored/audit-1", "report");
    let mut stored = workspace.read_json("report/report.json");
    let report: Report = serde_json::from_value(stored.clone()).unwrap();
    assert!(report.results[0].baseline.is_some());
    for result in stored["results"].as_array_mut().unwrap() {
        (result["failures"]["invented"], result["failures"]["hedged"]) = (json!(0), json!(0));
    }
    assert_eq!(json!(report), stored);
}

#[test]
fn version_1_answers_are_resumed_and_a_version_1_attack_is_scored() {
    let workspace = Workspace::new();
    workspace.copy("stored/audit-1", "report");
    let stored = workspace.read_json("report/report.json");
    let run = workspace.run("audit report/attacked.json --model bert --baseline roberta --json");
    assert_holds(&run.says("resuming: 4 of 4").json()["results"][0], &stored["results"][0]);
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
