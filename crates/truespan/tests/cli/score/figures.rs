//! Scoring anyone's predictions.

use crate::support::workspace::Workspace;

#[test]
fn score_matches_integer_ids_and_labels_its_figures() {
    let workspace = Workspace::new();
    workspace.write("set.json", r#"[{"id": 7, "question": "Who?", "context": "Ada won.", "answer": "Ada"}]"#);
    workspace.write("p.json", "\u{feff}{\"7\": \"Ada\"}\r\n");
    let scores = workspace.run("score set.json p.json --json").json();
    assert_eq!([&scores["exact"], &scores["exact_match"], &scores["f1"], &scores["avna"]], [100.0; 4]);
    workspace
        .run("score SAMPLE p.json")
        .says("plain mean")
        .says("worst case")
        .says("120 of 120 rows have no prediction");
}

#[test]
fn tied_null_odds_get_the_official_figure_and_a_warning() {
    let workspace = Workspace::new();
    workspace.write("set.csv", "id,question,context,answer\na,What?,red,red\nb,Why?,blue,\n");
    workspace.write("p.json", r#"{"a": "red", "b": "blue"}"#);
    workspace.write("o.json", r#"{"a": 0, "b": 0}"#);
    let run =
        workspace.run("score set.csv p.json --na-prob-file o.json --json").says("no threshold reaches it");
    assert_eq!([&run.json()["best_f1"], &run.json()["safe_f1"]], [100.0, 50.0]);
}

#[test]
fn wrong_predictions_are_named() {
    let workspace = Workspace::new();
    workspace.write("first.json", r#"{"7": "1874"}"#);
    for (content, cause) in [
        (r#"{"7": "1875"}"#, "two different entries"),
        (r#"{"8": ["Ada"]}"#, "\"8\""),
        ("7", "answers by id"),
        (r#"[{"id": "8"}]"#, "prediction_text"),
    ] {
        workspace.write("second.json", content);
        workspace.run("score set.csv first.json second.json").refuses(2, &["second.json", cause]);
    }
}

#[test]
fn an_answer_that_the_passage_lacks_is_scored_with_a_warning() {
    let workspace = Workspace::new();
    workspace.write("set.csv", "id,question,context,answer\na,When?,It opened on 4 March.,04-Mar\n");
    workspace.write("p.json", r#"{"a": "4 March"}"#);
    for line in ["score set.csv p.json", "audit set.csv --model bert --attacks none"] {
        workspace.run(line).exits(0).says("1 row with a contradictory label or an answer that is not in");
    }
}
