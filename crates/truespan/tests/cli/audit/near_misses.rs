use serde_json::json;

use crate::support::workspace::Workspace;

const OWN: &str = "id,question,context,answer,variant_of,control_of,family
a,When did Oster build it?,Oster built it in 1874.,1874,,,
b,When did Oster build it?,Oster built it in 1874. Ada built hers in 1901.,1874,a,,Entity
c,When did Oster build it?,Oster hoped to build it in 1870. Oster built it in 1874.,1874,a,,modality
d,When did Ada build hers?,Oster built it in 1874. Ada built hers in 1901.,1901,,b,
e,When did Ada build hers?,Oster built it in 1874.,,,b,
";

#[test]
fn controls_are_scored_apart_from_the_worst_case() {
    let workspace = Workspace::new();
    workspace.write("own.csv", OWN);
    workspace.write(
        "answers.json",
        json!({"a": "1874", "b": "1874", "c": "1874", "d": "1874", "e": ""}).to_string(),
    );
    let scores = workspace.run("score own.csv answers.json --json").exits(0).json();
    for (key, value) in
        [("adv_f1", 100.0), ("f1", 100.0), ("total", 3.0), ("control_f1", 0.0), ("control_abstained", 100.0)]
    {
        assert_eq!(scores[key].as_f64(), Some(value), "{key}");
    }
    workspace.write("lost.csv", OWN.replace(",b,", ",z,"));
    workspace.run("score lost.csv answers.json").refuses(2, &["\"d\"", "\"z\""]);
}

#[test]
fn a_report_breaks_ones_own_near_misses_down_by_family() {
    let workspace = Workspace::new();
    workspace.write("own.csv", OWN);
    let report = workspace.run("audit own.csv --model roberta --limit 1 --json").exits(0).json();
    let parts = report["results"][0]["families"]["parts"].as_array().unwrap();
    let found: Vec<_> =
        parts.iter().map(|part| (part["value"].clone(), part["deployed"]["control_total"].clone())).collect();
    assert_eq!(found, [(json!("entity"), json!(1)), (json!("modality"), json!(null))]);
    assert!(workspace.read("report/report.html").contains("By family"));
}

#[test]
fn a_written_set_is_audited_as_the_attack_itself_is() {
    let workspace = Workspace::new();
    workspace.write_mills("mills.tsv", 12);
    workspace.write("mills.tsv", workspace.read("mills.tsv") + "Is the mill old?\tThe mill is old.\told\n");
    workspace
        .run("attack mills.tsv --kind nearmiss --out near.json")
        .exits(0)
        .says("because the question asks for yes or no");
    assert_eq!(workspace.read_json("near.json")["attack"]["position"], "random");
    assert_eq!(workspace.run("check near.json --json").exits(0).json()["problems"], json!([]));
    let direct = workspace.run("audit mills.tsv --model roberta --json").exits(0).json();
    let stored = workspace.run("audit near.json --model roberta --out stored --json").exits(0).json();
    let (direct, stored) = (&direct["results"][0], &stored["results"][0]);
    assert_eq!(
        (&direct["attack"], &direct["unreached"]),
        (&json!("nearmiss"), &json!({"the question asks for yes or no": ["auto13"]}))
    );
    assert!(direct["deployed"]["control_f1"].is_f64());
    assert_eq!((&direct["deployed"], &direct["families"]), (&stored["deployed"], &stored["families"]));
    assert!(workspace.read("report/report.html").contains("Is the mill old?"));
    workspace.run("audit near.json --model roberta --fail-under control_f1=99").exits(1).says("control_f1");
}
