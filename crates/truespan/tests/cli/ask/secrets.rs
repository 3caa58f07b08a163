//! Services that repeat the secrets that they are sent.

use serde_json::json;

use crate::support::mock_chat::{MockChat, says};
use crate::support::server::{Server, header, reply};
use crate::support::workspace::{Run, Workspace};

const TOKEN: &str = "Zq7/xK+w9Lm2=Vt";
const SERVICE: &str = r#"url = "URL/${SITE}?api-version=1&shelf=harbour-rules&code=Qw3rty99"
answer = "$.text"
[headers]
Authorization = "Bearer ${RAG_TOKEN}"
Content-Type = "${FORMAT}"
X-Api-Key = "written-in-the-file"
[body]
text = "{question} {context}"
"#;

fn ask(status: u16, body: String, passage: &str) -> Run {
    let server = Server::start(move |_| reply(status, &[], body.clone()));
    let mut workspace = Workspace::new();
    workspace.environment =
        vec![("RAG_TOKEN", TOKEN.into()), ("SITE", "tenant42".into()), ("FORMAT", "application/json".into())];
    workspace.write("service.toml", SERVICE.replace("URL", &server.url.replace("//", "//ada:hunter22@")));
    workspace.run_with("ask When? --json --retries 0 --model service.toml", &[], passage)
}

#[test]
fn a_secret_is_masked_in_an_answer_and_in_an_error_however_it_is_spelled() {
    for (spelled, masked) in [
        (TOKEN, "[secret]"),
        ("Bearer Zq7/xK+w9Lm2=Vt", "Bearer [secret]"),
        ("Zq7%2FxK%2bw9Lm2%3DVt", "[secret]"),
        ("Zq7%252FxK%252Bw9Lm2%253DVt", "[secret]"),
        (r"Zq7\/xK\u002Bw9Lm2\u003dVt", "[secret]"),
        (r"Zq7\\\/xK+w9Lm2=Vt", "[secret]"),
        ("Zq7&#x2F;xK&#43;w9Lm2=Vt", "[secret]"),
        // In Base64: alone, and after `Bearer `.
        ("WnE3L3hLK3c5TG0yPVZ0", "[secret]"),
        ("QmVhcmVyIFpxNy94Syt3OUxtMj1WdA==", "QmVhcmVyIF[secret]A=="),
        ("hunter22 tenant42 Qw3rty99 written-in-the-file", "[secret] [secret] [secret] [secret]"),
    ] {
        let body = format!(r#"{{"text": "Bad: {spelled}."}}"#);
        assert_eq!(ask(200, body.clone(), "At 9.").exits(0).json()[0]["answer"], format!("Bad: {masked}."));
        ask(500, body, "At 9.").refuses(3, &["500", &format!("Bad: {masked}.")]);
    }
    ask(401, format!("<p>{TOKEN} has expired"), "At 9.").refuses(3, &["<p>[secret] has expired"]);
    ask(200, json!({TOKEN: 1}).to_string(), "At 9.").refuses(3, &["the keys \"[secret]\""]);
}

#[test]
fn harmless_values_and_the_passages_own_words_stay_in_an_answer() {
    let answer = "Rule 1 of the harbour-rules says application/json.";
    let run = ask(200, json!({"text": answer}).to_string(), "See the Harbour-Rules.");
    assert_eq!(run.exits(0).json()[0]["answer"], answer);
}

#[test]
fn a_key_that_a_stream_splits_is_masked() {
    let chat = MockChat::start(|_| {
        let event = |text| format!("data: {}\n\n", json!({"choices": [{"delta": {"content": text}}]}));
        reply(200, &[], event(&TOKEN[..6]) + &event(&TOKEN[6..]) + "data: [DONE]\n\n")
    });
    let mut workspace = Workspace::new();
    workspace.environment = vec![("OPENAI_API_KEY", TOKEN.into())];
    let run = workspace.run(&format!("ask When? set.csv --json {}", chat.flags()));
    assert_eq!(run.exits(0).json()[0]["answer"], "[secret]");
}

#[test]
fn no_stored_reply_holds_a_key() {
    let chat = MockChat::start(|_| says(&format!("The key {TOKEN} has expired.")));
    let mut workspace = Workspace::new();
    workspace.environment = vec![("OPENAI_API_KEY", TOKEN.into())];
    workspace.run(&format!("audit set.csv --attacks nearmiss --writer openai:w {}", chat.flags()));
    assert!(workspace.read("report/written.jsonl").contains("The key [secret] has"));
    assert!(!workspace.mentions("report", "w9Lm2"));
}

#[test]
fn what_a_server_says_of_a_request_is_shown_on_the_terminal_alone() {
    let server = Server::start(|request| {
        let body = String::from_utf8_lossy(request.body());
        match body.contains("Harlow") {
            true => reply(422, &[], format!("{} cannot send {body}", header(request, "Authorization"))),
            false => reply(200, &[], r#"{"answer": "1874", "score": 0.9, "start": 24, "end": 28}"#),
        }
    });
    let mut workspace = Workspace::new();
    workspace.environment = vec![("TRUESPAN_TOKEN", TOKEN.into())];
    let run = workspace.run(&format!("audit set.csv --attacks none --model {}", server.url));
    run.says("Bearer [secret] cannot send").says("Who bought the Harlow farm?");
    assert!(workspace.read("report/report.json").contains("replied 422"));
    for file in ["report.json", "report.md", "junit.xml"] {
        let text = workspace.read(&format!("report/{file}"));
        assert!(!text.contains("Harlow") && !text.contains("cannot send"), "{text}");
    }
}
