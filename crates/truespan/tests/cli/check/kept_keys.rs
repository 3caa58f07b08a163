//! A repaired copy differs from its input only in the repairs.

use serde_json::{Value, json};

use crate::support::workspace::Workspace;

const PASSAGE: &str = "🚀 Ada sold the barn in 1901.";

fn fixed(input: impl ToString) -> Value {
    let workspace = Workspace::new();
    workspace.run_with("check - --fix once.json", &[], input.to_string()).exits(0);
    workspace.run("check once.json --fix twice.json").exits(0).says("0 repaired, 0 left");
    assert_eq!(workspace.read_json("once.json"), workspace.read_json("twice.json"));
    workspace.read_json("once.json")
}

#[test]
fn a_nested_file_keeps_every_key_at_its_level() {
    let file = |start: usize, second_id: Value| {
        let answer =
            json!({"text": "1901", "answer_start": start, "answer_end": start + 4, "by": {"name": "Bea"}});
        let qas = json!([
            {"id": 7, "question": "When?", "answers": [answer], "note": null},
            {"id": second_id, "question": "Why?", "is_impossible": true, "answers": [], "plausible_answers": [{"text": "Ada"}]},
        ]);
        let paragraphs = json!([
            {"context": PASSAGE, "document_id": 12, "tags": ["farm"], "qas": qas},
            {"context": "Nobody asks.", "qas": []},
        ]);
        let data = json!([{"title": "Barns", "url": "u", "paragraphs": paragraphs}, {"title": "Empty", "paragraphs": []}]);
        json!({"version": "v9", "licence": ["cc"], "data": data})
    };
    assert_eq!(fixed(file(22, json!(7))), file(23, json!("7_2")));
}

#[test]
fn mrqa_keeps_its_header_and_its_tokens_once() {
    let detected = json!([{"text": "Barn", "char_spans": [[15, 18]]}]);
    let entry = json!({"qid": "q", "question": "What?", "answers": ["Barn"], "detected_answers": detected});
    let paragraph = json!({"context": PASSAGE, "context_tokens": [["Ada", 2]], "qas": [entry]});
    let mut expected = paragraph.clone();
    expected["qas"][0]["answers"] = json!([{"text": "barn", "answer_start": 15}]);
    expected["qas"][0]["id"] = json!("q");
    let copy = fixed(format!("{}\n{paragraph}\n", json!({"header": {"split": "dev"}})));
    assert_eq!([&copy["header"], &copy["data"][0]["paragraphs"][0]], [&json!({"split": "dev"}), &expected]);
}

#[test]
fn flat_rows_keep_the_files_keys_and_what_their_answers_say() {
    let answers = json!({"text": ["1901"], "answer_start": [22], "by": ["Bea"]});
    let row = json!({"question": "When?", "context": PASSAGE, "answers": answers, "note": null});
    let copy = fixed(json!({"source": "farm", "data": [row]}));
    assert_eq!(copy["source"], "farm");
    let repaired = json!([{"text": "1901", "answer_start": 23}]);
    assert_eq!(
        copy["data"][0]["paragraphs"][0]["qas"][0],
        json!({"id": "auto1", "question": "When?", "answers": repaired, "note": null, "original_answers": answers})
    );
}
