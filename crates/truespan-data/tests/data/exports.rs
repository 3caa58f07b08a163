//! What labelling and evaluation tools write.

use serde_json::{Value, json};
use truespan_data::formats::{LoadOptions, Source, load_predictions};

use crate::{answers, assert_refused, load, load_json, load_with};

const PASSAGE: &str = "Zoë rows at six. Ada rows at six too.";
const QUESTION: &str = "When does Ada row?";

fn starts(value: Value) -> Vec<Vec<usize>> {
    load_json(value).examples.iter().map(|row| row.gold_spans().map(|span| span.start).collect()).collect()
}

#[test]
fn a_systems_own_answer_is_not_the_gold_one() {
    let table = format!("question,context,answer,ground_truth\n{QUESTION},{PASSAGE},Zoë,six\n");
    let ragas = json!({"user_input": QUESTION, "retrieved_contexts": ["Rain.", PASSAGE], "response": "Zoë", "reference": "six"});
    let older =
        json!({"question": QUESTION, "contexts": [PASSAGE], "answer": "Zoë", "ground_truths": ["six"]});
    for set in [load(&table), load_json(ragas.clone()), load_json(older)] {
        assert_eq!(answers(&set), [["six"]]);
    }
    assert_eq!(*load_json(ragas).examples[0].passage, format!("Rain.\n\n{PASSAGE}"));
    assert_refused(
        "question,contexts\nWho?,\"['Ada']\"\n",
        &LoadOptions::default(),
        &["line 2", "Python value"],
    );
}

#[test]
fn label_studio_gives_each_question_once() {
    let marked = |start: usize, text: &str| json!({"start": start, "end": start + text.len(), "text": text, "labels": ["A"]});
    let annotation = |value: Value, is_cancelled: bool| json!({"result": [{"value": value}], "was_cancelled": is_cancelled});
    let data = json!({"text": PASSAGE, "question": QUESTION});
    let full = json!([
        {"id": 1, "annotations": [annotation(marked(29, "six"), false), annotation(marked(0, "Z"), true)], "data": data},
        {"data": data, "id": 2, "annotations": [{"result": []}]},
    ]);
    assert_eq!(starts(full), [vec![30], vec![]]);
    assert!(load_json(json!([{"id": 3, "annotations": [], "data": data}])).is_unlabelled());
    let row = |annotator: usize, answer: Value| json!({"id": 1, "text": PASSAGE, "question": QUESTION, "answer": [answer], "annotator": annotator});
    assert_eq!(starts(json!([row(1, marked(29, "six")), row(2, marked(26, "at six"))])), [[30, 27]]);
}

#[test]
fn offsets_without_text_are_read() {
    let row = |key: &str, value: Value| json!({"text": PASSAGE, "question": QUESTION, key: value});
    let span = json!({"label": "A", "start": 12, "end": 15});
    let mut flattened = row("answer.responses", json!([[span], [{"start": 0, "end": 3}]]));
    flattened["answer.responses.status"] = json!(["submitted", "discarded"]);
    for record in [
        row("label", json!([[12, 15, "A"]])),
        row("entities", json!([{"label": "A", "start_offset": 12, "end_offset": 15}])),
        flattened,
        json!({"fields": {"context": PASSAGE, "question": QUESTION}, "responses": {"answer": [{"value": [span], "user_id": "u"}]}}),
    ] {
        assert_eq!(
            (starts(record.clone()), answers(&load_json(record)).concat().concat()),
            (vec![vec![13]], "six".into())
        );
    }
    assert!(load_json(row("label", json!("billing"))).is_unlabelled());
    assert_refused(
        row("label", json!([[12, 99, "A"]])).to_string(),
        &LoadOptions::default(),
        &["outside the passage"],
    );
}

#[test]
fn flat_mrqa_keeps_its_offsets() {
    let detected = json!({"text": ["six"], "char_spans": [{"start": [12], "end": [14]}]});
    assert_eq!(
        starts(
            json!({"qid": "a", "context": PASSAGE, "question": QUESTION, "answers": ["six"], "detected_answers": detected})
        ),
        [[13]]
    );
}

#[test]
fn what_is_nearly_json_is_named() {
    let row = r#"{"question": "Who?", "context": "Ada", "answer": "Ada"}"#;
    for (text, cause) in [
        (format!("{row}\n{}", row.replace(r#""Ada"}"#, "NaN}")), "line 2: NaN"),
        (row.replace(r#""Ada"}"#, "-Infinity}"), "Infinity"),
        (row.replace('"', "'"), "Python value"),
        (format!("```json\n{row}\n```"), "code fence"),
    ] {
        assert_refused(text, &LoadOptions::default(), &[cause]);
    }
}

#[test]
fn predictions_can_be_rows() {
    let (options, row) =
        (LoadOptions::default(), json!({"id": 7, "prediction_text": "six", "no_answer_probability": 0.25}));
    for text in [json!([row]), row].map(|value| value.to_string()) {
        let found = load_predictions(
            &[Source::from_reader("p", text.as_bytes(), &options.limits).unwrap()],
            &options,
        )
        .unwrap();
        assert_eq!((&*found.answers["7"], found.null_odds.unwrap()["7"]), ("six", 0.25));
    }
}

#[test]
fn with_documents_a_row_needs_no_passage() {
    let options = LoadOptions { has_documents: true, ..LoadOptions::default() };
    for text in [
        "Questions\nquestion;answer\nWho, then?;Ada\n",
        "Question\nWho, then?\n",
        "question,\n\"Who, then?\",\n",
        "Who, then?\n",
        r#"{"query": "Who, then?"}"#,
    ] {
        let set = load_with(text, &options).unwrap();
        assert_eq!(
            (set.examples.len(), &*set.examples[0].question, &*set.examples[0].passage),
            (1, "Who, then?", "")
        );
    }
}

#[test]
fn a_systems_own_answer_is_never_the_gold() {
    let table = |name: &str| format!("question,context,answer,{name}\nWhen?,In 1874 or 1902.,1902,1874\n");
    for name in ["expected", "ideal", "true_answer", "Golden Answer"] {
        assert_eq!(
            load_with(table(name), &LoadOptions::default()).unwrap().examples[0].golds().next(),
            Some("1874")
        );
    }
    for name in ["reference", "label", "Target"] {
        let refusal = load_with(table(name), &LoadOptions::default()).unwrap_err().to_string();
        assert!(refusal.contains(&format!("either \"answer\" or {name:?}")), "{refusal}");
        let options = LoadOptions { columns: "answer=answer".parse().unwrap(), ..LoadOptions::default() };
        assert_eq!(load_with(table(name), &options).unwrap().examples[0].golds().next(), Some("1902"));
    }
    let ragas = json!([{"user_input": "When?", "retrieved_contexts": ["In 1902."], "reference_contexts": ["In 1874."], "reference": "1874"}]);
    assert_eq!(&*load_json(ragas).examples[0].passage, "In 1874.");
}

#[test]
fn an_answer_cell_can_say_that_there_is_none_or_be_still_to_fill_in() {
    let options = LoadOptions { has_documents: true, ..LoadOptions::default() };
    let set = load_with(
        "question,context,answer\nA?,It is.,N/A\nB?,It is - so.,-\nC?,Fee: N/A,N/A\nD?,,None\n",
        &options,
    )
    .unwrap();
    assert_eq!(
        Vec::from_iter(set.examples.iter().map(|row| row.golds().next())),
        [None, None, Some("N/A"), Some("None")]
    );
    assert!(load_with("question,answer\nA?,\nB?,\n", &options).unwrap().is_unlabelled());
    assert!(!load_with("question,answer\nA?,N/A\nB?,\n", &options).unwrap().is_unlabelled());
    let set = load_with("id,question,answer,variant_of\n1,A?,a,\n2,A?,a,1.0\n", &options).unwrap();
    assert_eq!(set.examples[1].variant.as_ref().unwrap().of, "1");
}

#[test]
fn a_number_is_rounded_as_a_sheet_rounds_it() {
    for (number, code, shown) in
        [(2_999_999.0, "0,,\"M\"", "3M"), (1.005, "0.00", "1.01"), (7.0, "000", "007"), (4.0, ";;;", "")]
    {
        assert_eq!(truespan_data::formats::shown_number(number, code, &Default::default()).unwrap(), shown);
    }
}
