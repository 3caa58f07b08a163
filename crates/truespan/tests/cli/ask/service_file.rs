//! Services that a `.toml` file describes.

use serde_json::{Value, json};

use crate::support::server::{Server, header, reply};
use crate::support::workspace::Workspace;

const EXAMPLE: &str = include_str!("../../../../../examples/service.toml");
const PASSAGE: &str = "He said \"{question}\", \\ ${RAG_TOKEN}\nand left at 9.";

/// It gives `replied` to the example's request, and refuses any other.
fn ask(file: &str, replied: Value) -> crate::support::workspace::Run {
    let server = Server::start(move |request| {
        let body: Value = serde_json::from_slice(request.body()).unwrap();
        let expected = json!({"query": "When?", "documents": [{"id": "audit", "text": PASSAGE}], "top_k": 1});
        let is_expected = body == expected && header(request, "Authorization") == "Bearer s3cret";
        reply(if is_expected { 200 } else { 400 }, &[], replied.to_string())
    });
    let mut workspace = Workspace::new();
    workspace.environment = vec![("RAG_TOKEN", "s3cret\n".into())];
    workspace.write("service.toml", file.replace("http://localhost:8000", &server.url));
    let run = workspace.run_with("ask When? --json --model service.toml", &[], PASSAGE);
    assert!(!run.err.contains("s3cret"));
    run
}

fn answers(texts: &[Value]) -> Value {
    json!({"result": {"answers": texts.iter().map(|text| json!({"text": text})).collect::<Value>()}})
}

#[test]
fn the_example_sends_a_passage_as_text_and_finds_the_answer() {
    for (replied, answer) in [
        (answers(&[json!("He left at 9."), json!("no")]), "He left at 9."),
        (answers(&[json!(9)]), "9"),
        (answers(&[]), ""),
        (answers(&[Value::Null]), ""),
        (answers(&[json!("nothing matched your query!")]), ""),
    ] {
        assert_eq!(ask(EXAMPLE, replied).exits(0).json()[0]["answer"], answer);
    }
}

#[test]
fn a_file_from_windows_or_with_a_json_body_gives_the_same() {
    let json_body = r#"body = '{"query": "{{question}}", "documents": [{"id": "audit", "text": "{context}"}], "top_k": 1}'"#;
    let with_json = format!("{json_body}\n{}", EXAMPLE.split("# Sent as JSON").next().unwrap());
    for file in [
        format!("\u{feff}{}", EXAMPLE.replace('\n', "\r\n")),
        with_json,
        EXAMPLE.replace("$.result", "result"),
    ] {
        assert_eq!(ask(&file, answers(&[json!("9")])).exits(0).json()[0]["answer"], "9");
    }
}

#[test]
fn a_wrong_file_or_path_is_named_and_never_taken_for_no_answer() {
    ask(EXAMPLE, json!({"result": {"text": "9"}}))
        .refuses(3, &["nothing at $.result.answers[0].text", "the keys \"text\""]);
    for (from, to, words) in [
        ("{question}", "{q}", "has no {question}"),
        ("RAG_TOKEN", "OTHER", "the environment has no OTHER"),
        ("${RAG_TOKEN}\"", "s3cret", "service.toml: line 10"),
        ("[0].text", "[0", "no JSONPath"),
        ("no_answer", "noanswer", "unknown field `noanswer`"),
        ("schema_version = 1", "schema_version = 2", "upgrade"),
    ] {
        ask(&EXAMPLE.replace(from, to), Value::Null).refuses(2, &[words]);
    }
}
