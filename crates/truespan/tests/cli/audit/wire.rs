//! What a server sends is not always what its assistant said.

use std::sync::Mutex;

use serde_json::{Value, json};

use crate::support::bridges::careful;
use crate::support::mock_chat::{MockChat, ending, error, says};
use crate::support::server::{Server, header, reply};
use crate::support::workspace::{Run, Workspace};

/// Asks a service whose every reply is `body`.
fn ask_service(path: &str, body: &'static str) -> Run {
    let (workspace, server) = (Workspace::new(), Server::start(move |_| reply(200, &[], body)));
    let file = format!("url = '{}'\nanswer = '{path}'\n[body]\nq = '{{question}} {{context}}'\n", server.url);
    workspace.write("service.toml", file);
    workspace.run_with("ask When? --model service.toml --retries 0 --json", &[], "It was long ago.")
}

#[test]
fn a_services_answer_is_joined_and_loses_its_reasoning() {
    for (path, body, answer) in [
        ("$.text", r#"{"text": "<reasoning>1700?</reasoning>In 1066 [1]."}"#, "In 1066."),
        (
            "$.text",
            "event: a\ndata: {\"sources\": []}\n\ndata: {\"text\": \"In 10\"}\n\ndata: {\"text\": \"66\"}\n\ndata: [DONE]\n\n",
            "In 1066",
        ),
        ("$.text", "{\"text\": \"In\"}\n{\"text\": \"In 10\"}\n{\"text\": \"In 1066\"}\n", "In 1066"),
        ("$", "data: In\n\ndata:  1066\n\n", "In 1066"),
        (
            "$.blocks[*].text",
            r#"{"blocks": [{"text": "It was"}, {"text": "1066"}, {"text": "."}]}"#,
            "It was 1066.",
        ),
        ("$.blocks[?@.type == \"text\"].text", r#"{"blocks": [{"type": "image"}]}"#, ""),
        ("$.text", r#"{"text": "1066", "error": null, "errors": []}"#, "1066"),
    ] {
        assert_eq!(ask_service(path, body).exits(0).json()[0]["answer"], answer, "{body}");
    }
}

#[test]
fn an_error_under_status_200_is_no_abstention() {
    for (body, cause) in [
        (r#"{"data": null, "errors": [{"message": "index is down"}]}"#, "index is down"),
        (r#"{"data": {"text": null}, "error": "index is down"}"#, "index is down"),
        (r#"{"error": {"code": 502, "message": "provider is down"}}"#, "502"),
        ("data: {\"data\": {\"text\": \"In 10\"}}\n\ndata: {\"error\": \"lost\"}\n\n", "lost"),
        (r#"{"data": {"text": "<think>It could be"}}"#, "only reasoning"),
        (r#"{"data": null, "success": false, "message": "index is down"}"#, "index is down"),
        (
            r#"{"data": null, "choices": [{"message": {"content": "In 1"}, "finish_reason": "abort"}]}"#,
            "abort",
        ),
        ("data: {\"data\": {\"text\": \"In 10\"}}\n\nevent: error\ndata: lost\n\n", "lost"),
        (
            "{\"data\": {\"text\": \"In\"}}\n{\"data\": {\"text\": \" 10\"}, \"done\": false}\n",
            "closed its stream",
        ),
    ] {
        ask_service("$.data.text", body).refuses(3, &[cause]);
    }
}

#[test]
fn a_reply_without_a_good_end_passes_no_gate() {
    let chat = MockChat::start(|asked| match asked.town() {
        Some(0) => ending(json!({"content": "It was 17"}), "abort"),
        Some(1) => ending(json!({"content": null, "reasoning_content": "Let me"}), "length"),
        Some(2) => ending(json!({"content": null, "tool_calls": [{"id": "a"}]}), "tool_calls"),
        _ => asked.read_with_care(),
    });
    let workspace = Workspace::with_bridges(100);
    workspace.audit_bridges(&chat, "--attacks none --fail-over orig_wrong=5").exits(3);
    let result = &workspace.report()["results"][0];
    assert_eq!([&result["failed"], &result["deployed"]["orig_withheld"]], [&json!(3), &json!(0.0)]);
}

#[test]
fn a_rate_limit_that_names_no_pause_slows_the_run_and_loses_nothing() {
    let chat = MockChat::start(|asked| match asked.number {
        5..9 => reply(429, &[], r#"{"error": {"message": "Too many requests"}}"#),
        _ => asked.read_with_care(),
    });
    let run =
        Workspace::with_bridges(20).audit_bridges(&chat, "--attacks none --concurrency 1 --retries 1 --json");
    assert_eq!(run.exits(0).json()["results"][0]["questions"], 20);
}

#[test]
fn a_spent_credit_stops_the_run_and_a_named_temperature_is_dropped() {
    let unpaid = MockChat::start(|_| error(402, "payment", None, "Insufficient credits"));
    Workspace::with_bridges(20)
        .audit_bridges(&unpaid, "--concurrency 1")
        .refuses(3, &["Insufficient credits"]);
    assert_eq!(unpaid.seen().len(), 1);
    let strict = MockChat::start(|asked| match asked.body.get("temperature") {
        Some(_) => error(400, "invalid", None, "temperature must be greater than 0"),
        None => says("1066"),
    });
    Workspace::new()
        .run_with(&format!("ask When? {}", strict.flags()), &[], "It was 1066.")
        .exits(0)
        .says("takes no temperature");
}

#[test]
fn azures_key_and_an_organisation_go_to_their_own_server() {
    static SEEN: Mutex<Vec<[String; 2]>> = Mutex::new(Vec::new());
    let server = Server::start(|request| {
        SEEN.lock().unwrap().push(["api-key", "OpenAI-Organization"].map(|name| header(request, name)));
        says("1066")
    });
    let mut workspace = Workspace::new();
    for endpoint in [&server.url, "https://other.example"] {
        let variables = [
            ("AZURE_OPENAI_API_KEY", "azure"),
            ("AZURE_OPENAI_ENDPOINT", endpoint),
            ("OPENAI_ORG_ID", "org"),
        ];
        workspace.environment = variables.map(|(name, value)| (name, value.to_owned())).into();
        workspace
            .run_with(&format!("ask When? --model openai:m --base-url {}", server.url), &[], "1066")
            .exits(0);
    }
    assert_eq!(*SEEN.lock().unwrap(), [["azure", ""], ["", "org"]]);
}

#[test]
fn a_variable_in_the_body_is_sent_and_not_shown() {
    let server = Server::start(|request| {
        let body: Value = serde_json::from_slice(request.body()).unwrap();
        let is_whole = body["key"] == "s3cret-1234" && body["q"].as_str().unwrap().contains("${HOME}");
        reply(200, &[], json!({"text": if is_whole { "whole" } else { "changed" }}).to_string())
    });
    let mut workspace = Workspace::new();
    workspace.environment = vec![("RAG_KEY", "s3cret-1234".into())];
    let body = "key = '${RAG_KEY}'\nq = '{question} {context}'";
    workspace.write("service.toml", format!("url = '{}'\nanswer = 'text'\n[body]\n{body}\n", server.url));
    workspace.run_with("ask When? --model service.toml", &[], "In ${HOME}.").exits(0).says("whole");
    assert!(!workspace.run("audit set.csv --model service.toml --dry-run").exits(0).out.contains("s3cret"));
}

#[test]
fn what_needs_a_local_model_is_refused_for_a_chat_model() {
    let (workspace, chat) = (Workspace::with_bridges(5), careful());
    workspace.audit_bridges(&chat, "--guard").refuses(2, &["--guard", "free text"]);
    if cfg!(feature = "train") {
        workspace.run(&format!("harden --out hardened {}", chat.flags())).refuses(2, &["chat model"]);
    }
}
