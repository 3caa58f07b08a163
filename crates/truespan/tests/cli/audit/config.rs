//! `truespan.toml`.

use serde_json::{Value, json};

use crate::support::workspace::Workspace;

fn with_version_1() -> Workspace {
    let workspace = Workspace::new();
    workspace.copy("stored/config-1", ".");
    workspace
}

/// Each gate's metric and bound.
fn gates(report: &Value) -> Vec<(&str, f64)> {
    let mut gates = Vec::new();
    for gate in report["gates"].as_array().unwrap() {
        let bound = gate["at_least"].as_f64().or(gate["at_most"].as_f64());
        gates.push((gate["metric"].as_str().unwrap(), bound.unwrap()));
    }
    gates.sort_by_key(|(metric, _)| *metric);
    gates
}

#[test]
fn the_file_gives_the_audit_that_its_flags_give() {
    let workspace = with_version_1();
    let stored = workspace.run("audit --json").exits(1).says("read truespan.toml").json();
    let flags = "set.csv --model bert --attacks typo,case --guard --seed 7 \
        --fail-over adv_wrong=100 --fail-under adv_correct=0.5%,orig_correct=100";
    let typed =
        workspace.run(&format!("audit {flags} --no-config --json")).never_says("read truespan.toml").json();
    for key in ["results", "model", "seed"] {
        assert_eq!(stored[key], typed[key]);
    }
    assert_eq!(gates(&stored), [("adv_correct", 0.5), ("adv_wrong", 100.0), ("orig_correct", 100.0)]);
    assert!(stored["verdict"]["next_step"]["command"].as_str().unwrap().contains("--no-config"));
}

#[test]
fn a_flag_wins_and_a_typed_gate_keeps_the_other_gates() {
    let workspace = with_version_1();
    workspace.write_mills("mills.tsv", 3);
    let line = "--seed 1 audit mills.tsv --attacks case --no-guard --fail-under orig_correct=1 --json";
    let report = workspace.run(line).json();
    assert_eq!((&report["seed"], &report["model"]["guard"]), (&json!(1), &Value::Null));
    let [result] = &report["results"].as_array().unwrap()[..] else { panic!("{report}") };
    assert_eq!((&result["set"], &result["attack"]), (&json!("mills.tsv"), &json!("case")));
    assert_eq!(gates(&report), [("adv_correct", 0.5), ("adv_wrong", 100.0), ("orig_correct", 1.0)]);
}

#[test]
fn a_fault_names_the_file_and_leaves_no_earlier_report_passing() {
    let workspace = Workspace::new();
    let good = "\u{feff}Data = ['set.csv']\r\nmodel = 'bert'\r\nattacks = 'none'\r\n";
    for (more, why) in [
        ("fail_ovr = { adv_wrong = 5 }", "did you mean fail_over?"),
        ("[audit]\nlimit = 5", "no [header]"),
        ("out = 'qa'", "give --out"),
        ("limit = 99%", "line 4"),
        ("limit = 'many'", "--limit"),
        ("fail_if_worse = 'yes'", "true or false"),
        ("plant = true", "give --plant"),
        ("schema_version = 2", "upgrade"),
        ("[fail_over]\nadv_wrong = 5\nfail_if_worse = true", "fail_if_worse stands under"),
        ("[fail_over]\nadv_wrong = 5\nbaseline = 'old'", "baseline"),
    ] {
        workspace.write("truespan.toml", good);
        workspace.run("audit").exits(0);
        workspace.write("truespan.toml", format!("{good}{more}"));
        workspace.run("audit").refuses(2, &["truespan.toml", why]);
        assert_eq!(workspace.read_json("report/report.json")["verdict"]["grade"], "unfinished");
    }
}

#[test]
fn the_baseline_of_a_gate_is_neither_replaced_nor_written_over() {
    let workspace = Workspace::new();
    let first = "data = 'set.csv'\nmodel = 'bert'\nattacks = 'none'\n";
    workspace.write("truespan.toml", first);
    workspace.run("audit --out old").exits(0);
    let stored = workspace.files("old");
    workspace.write("truespan.toml", format!("{first}baseline = 'old'\nfail_if_worse = true"));
    let report = workspace.run("audit --baseline roberta --json").json();
    assert_eq!(
        (&report["baseline"]["id"], &report["further_baselines"][0]["id"]),
        (&json!("old"), &json!("roberta"))
    );
    workspace.run("audit --out old").refuses(2, &["old"]);
    assert_eq!(workspace.files("old"), stored);

    let mut below = workspace.command("audit ../set.csv --model . --attacks none", &[]);
    let warned =
        below.current_dir(workspace.path("bert")).args(["--out", "../below"]).output().unwrap().stderr;
    assert!(String::from_utf8_lossy(&warned).contains("its gates do not apply here"));
}

#[test]
fn init_writes_it_once() {
    let workspace = Workspace::new();
    workspace.run("init --data set.csv").exits(0);
    let report = workspace.run("audit --model bert --attacks none --json").exits(0).json();
    assert_eq!(report["results"][0]["set"], "set.csv");
    let written = workspace.read("truespan.toml");
    workspace.run("init --data other.csv --overwrite").refuses(2, &["exists"]);
    assert_eq!(workspace.read("truespan.toml"), written);
}
