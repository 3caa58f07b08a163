//! Turning off the switches that a model's folder stores.

use serde_json::{Value, json};
use truespan::{Model, ModelOptions};

use crate::support::server::{Server, reply};
use crate::support::workspace::Workspace;

fn with_both_stored() -> Workspace {
    let workspace = Workspace::new();
    workspace.write("bert/truespan.json", r#"{"defaults": {"guard": true, "align_to_words": true}}"#);
    workspace
}

#[test]
fn the_last_flag_wins_over_the_folder_and_a_baseline_has_no_guard() {
    let workspace = with_both_stored();
    for (flags, expected) in [
        ("", [true, true]),
        (" --no-guard", [false, true]),
        (" --guard --no-guard --no-align-to-words", [false, false]),
        (" --no-guard --guard --no-align-to-words --align-to-words", [true, true]),
    ] {
        let report = workspace
            .run(&format!("audit set.csv --attacks none --json --model bert --baseline bert{flags}"))
            .json();
        assert_eq!(
            [report["model"]["guard"] == 1, report["model"]["align_to_words"] == true],
            expected,
            "{flags}"
        );
        assert!(report["baseline"]["guard"].is_null());
    }
}

/// Python's keywords and the server's parameters both go through `ModelOptions::with`.
#[test]
fn an_explicit_false_says_no_and_a_null_says_nothing() {
    let workspace = with_both_stored();
    let mut model = Model::load(workspace.path("bert").to_str().unwrap(), &ModelOptions::default()).unwrap();
    for (value, expected) in
        [(Value::Null, true), (json!(false), false), (Value::Null, false), (json!(true), true)]
    {
        let changes = ["guard", "align_to_words"].map(|name| (name.to_owned(), value.clone()));
        model = model.adjusted(&model.options().with(changes.into_iter().collect()).unwrap()).unwrap();
        assert_eq!([model.options().guard, model.options().align_to_words], [expected; 2]);
    }
}

#[test]
fn a_calibration_under_the_guard_is_warned_of_without_it() {
    let workspace = Workspace::new();
    workspace.copy("stored/settings-3", "bert");
    assert!(!workspace.run("ask Who? set.csv --model bert").exits(0).err.contains("guard"));
    workspace.run("ask Who? set.csv --model bert --no-guard").exits(0).says("calibrated with the guard");
}

#[test]
fn an_endpoint_is_told_not_to_align() {
    let server = Server::start(|request| {
        let body: Value = serde_json::from_slice(request.body()).unwrap();
        reply(if body["parameters"]["align_to_words"] == false { 200 } else { 400 }, &[], "[]")
    });
    Workspace::new().run(&format!("ask Who? set.csv --no-align-to-words --model {}", server.url)).exits(0);
}
