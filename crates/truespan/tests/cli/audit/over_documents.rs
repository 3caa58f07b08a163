//! `--documents` for `predict`, `audit` and `calibrate`.

use serde_json::{Value, json};
use truespan::documents::{Documents, SearchKind, SearchOptions};
use truespan::{
    Audit, DataSet, Events, LoadOptions, Model, ModelOptions, Outcome, Query, Reader, Reading, Span,
};

use crate::ask::search::{BY_MEANING, with_mills};
use crate::support::workspace::Workspace;

fn with_questions(count: usize) -> Workspace {
    let workspace = with_mills(count);
    let row = |at: usize| format!("q{at},When did Oster build the mill of Alder{at}?,{}\n", 1700 + at);
    workspace.write("q.csv", format!("id,question,answer\n{}", (0..count).map(row).collect::<String>()));
    workspace
}

#[test]
fn predict_gives_what_ask_gives_and_names_each_source() {
    let workspace = with_questions(8);
    workspace
        .run(&format!("predict q.csv --documents docs --model bert --out p.json {BY_MEANING}"))
        .exits(0)
        .says("p.sources.json");
    let question = "When did Oster build the mill of Alder3?";
    let asked = &workspace
        .run_with(&format!("ask --model bert --json {BY_MEANING}"), &[question, "docs"], "")
        .json()[0];
    let source = &workspace.read_json("p.sources.json")["q3"];
    assert_eq!(workspace.read_json("p.json")["q3"], asked["answer"]);
    assert_eq!(
        ["source", "line", "start", "probability"].map(|key| &source[key]),
        ["source", "line", "start", "score"].map(|key| &asked[key])
    );
    workspace.run("predict q.csv --model bert --out p.json").refuses(2, &["--documents"]);
    workspace
        .run("predict set.csv --model bert --out p.json --passages 3")
        .refuses(2, &["--passages", "--documents"]);
}

#[test]
fn an_audit_plants_in_memory_alone_with_labels_or_without() {
    let workspace = with_questions(24);
    workspace.run(&format!("index docs {BY_MEANING}")).exits(0);
    let stored = || (workspace.files("docs"), workspace.files("home/.cache/truespan/indexes"));
    let before = stored();
    let audit = |data: &str| {
        workspace
            .run(&format!(
                "audit {data} --documents docs --model bert --attacks nearmiss --json {BY_MEANING}"
            ))
            .exits(0)
            .json()
    };
    let report = audit("q.csv");
    assert!(
        report["documents"]["files"] == 24 && report["results"][0]["search"]["planted"].as_u64() > Some(20),
        "{report}"
    );
    assert!(report["verdict"]["next_step"]["command"].as_str().unwrap().contains("--documents=docs"));
    assert!(workspace.read("report/report.html").contains("The right passage was not found"));
    let questions = workspace
        .read("q.csv")
        .lines()
        .map(|line| line.split(',').nth(1).unwrap().to_owned() + ", please\n")
        .collect::<String>();
    workspace.write("bare.csv", questions.replacen(", please", "", 1));
    let unlabelled = &audit("bare.csv")["unlabelled"][0];
    assert!(
        unlabelled["questions"] == 24 && unlabelled["search"]["found"] == unlabelled["answered"],
        "{unlabelled}"
    );
    assert!(stored() == before);
    workspace
        .run("audit q.csv --documents docs --model bert --attacks addany")
        .refuses(2, &["addany", "--documents"]);
    workspace
        .run("audit q.csv --documents docs --model bert --out docs/report")
        .refuses(2, &["outside docs"]);
}

/// Takes the last word of any passage with "Novak" with great certainty, and else that of the one it is given.
struct Credulous;

impl Reader for Credulous {
    fn read(&self, queries: &[Query<'_>], _: usize) -> Vec<Outcome> {
        let read = |query: &Query<'_>| {
            let text = query.passage.trim_end_matches('.');
            let mut reading = Reading::of_span(Span::new(text.rfind(' ').unwrap() + 1, text.len()));
            reading.log_mass = if text.contains("Novak") { 50.0 } else { 0.0 };
            reading.candidates[0].logit = reading.log_mass;
            Ok(reading)
        };
        queries.iter().map(read).collect()
    }
}

#[test]
fn each_failure_is_put_down_to_its_stage() {
    let workspace = with_mills(0);
    let cases = [
        ("When did the ferry sail?", "The ferry sailed in 1901.", "The ferry did sail, the ferry, in 1950."),
        (
            "When did the pier open?",
            "The pier opened in 1902.",
            "Novak and many more of his friends painted a pier in 1951.",
        ),
        ("When was an inn founded?", "The tavern dates from 1903.", "Unrelated words stand here."),
        ("Which year saw a storm?", "That year saw a storm, 1904.", "Novak rests."),
    ];
    let mut rows = Vec::<Value>::new();
    for (at, (question, passage, added)) in cases.iter().enumerate() {
        workspace.write(&format!("docs/{at}.txt"), passage);
        let row = json!({"id": format!("q{at}"), "question": question, "context": passage, "answer": (1901 + at).to_string()});
        let mut attacked = row.clone();
        (attacked["id"], attacked["variant_of"], attacked["context"]) =
            (json!(format!("a{at}")), row["id"].clone(), json!(format!("{passage} {added}")));
        rows.extend([row, attacked]);
    }
    let mut options = SearchOptions::default();
    (options.search, options.passages) = (SearchKind::Words, 3);
    let documents = Documents::find(&[workspace.path("docs")], &options, &Events::default()).unwrap();
    let set =
        DataSet::from_bytes("set", json!(rows).to_string().as_bytes(), &LoadOptions::default()).unwrap();
    let model = Model::from_reader("credulous", Credulous, &ModelOptions::default()).unwrap();
    let report = Audit::new(&model).documents(&documents).out(workspace.path("report")).run(&[set]).unwrap();
    let search = report.results[0].search.unwrap();
    assert_eq!(
        [search.answerable, search.found, search.planted, search.fetched, search.clean.not_found],
        [4, 3, 4, 2, 1]
    );
    let stage = |line: &str| {
        serde_json::from_str::<Value>(line)
            .map(|failure| format!("{} {}", failure["id"], failure["stage"]))
            .unwrap()
    };
    let mut stages: Vec<_> = workspace.read("report/failures.jsonl").lines().map(stage).collect();
    stages.sort();
    assert_eq!(
        stages.join(", ").replace('"', ""),
        "a0 outranked, a1 reader_fooled, a2 not_found, q2 not_found"
    );
}

#[test]
fn a_calibration_knows_that_it_was_fitted_over_documents() {
    let workspace = with_questions(60);
    let flags = "--documents docs --search words --model bert";
    workspace.run(&format!("predict q.csv {flags} --out p.json")).exits(0);
    // The tiny model's own answers are the labels of every other question.
    let answers = workspace.read_json("p.json");
    let label =
        |at: usize| if at.is_multiple_of(2) { answers[format!("q{at}")].clone() } else { json!("wheel of") };
    let rows: Vec<_> = (0..60).map(|at| json!({"question": format!("When did Oster build the mill of Alder{at}?"), "answer": label(at)})).collect();
    workspace.write("labelled.json", json!(rows).to_string());
    workspace.run(&format!("calibrate labelled.json {flags} --min-f1 1 --out final")).exits(0);
    assert_eq!(workspace.read_json("final/truespan.json")["calibration"]["documents"], true);
    workspace
        .run("audit set.csv --model final --attacks none")
        .exits(0)
        .says("was calibrated with --documents");
    assert!(
        !workspace
            .run("audit q.csv --documents docs --search words --model final --attacks none")
            .exits(0)
            .err
            .contains("was calibrated")
    );
}
