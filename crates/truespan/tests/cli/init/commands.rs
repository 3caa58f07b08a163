//! `init` on pasted curl commands. The presets are tried where a mock store is audited.

use std::sync::{Arc, Mutex};

use serde_json::{Value, json};

use crate::support::server::{Server, header, reply, unreachable};
use crate::support::workspace::Workspace;

/// Each request's method and URL, its `Authorization`, and its body.
type Seen = Arc<Mutex<Vec<[String; 3]>>>;

fn service() -> (Server, Seen) {
    let seen = Seen::default();
    let log = Arc::clone(&seen);
    let server = Server::start(move |request| {
        let body = String::from_utf8_lossy(request.body()).into();
        log.lock().unwrap().push([
            format!("{} {}", request.method(), request.uri()),
            header(request, "Authorization"),
            body,
        ]);
        let said = json!({"status": "ok", "data": {"reply": "It is 25 days.", "citations": [{"title": "Leave", "file": "hr/leave.pdf"}]}});
        reply(200, &[], said.to_string())
    });
    (server, seen)
}

#[test]
fn a_pasted_command_becomes_a_file_without_its_secret_or_its_conversation() {
    let ((server, seen), mut workspace) = (service(), Workspace::new());
    let body = json!({"session_id": "abc", "filter": null, "messages": [
        {"role": "system", "content": "Be brief."}, {"role": "user", "content": "Hi"},
        {"role": "assistant", "content": "Hello"}, {"role": "user", "content": "How much leave?"},
    ]});
    let command = format!(
        "$ curl -sS -X POST '{}/chat' \\\r\n  -H 'Authorization: Bearer sk-9f8e7d6c' \\\r\n  --data-raw '{body}' | jq\r\n",
        server.url
    );
    let found = workspace.run_with("init --curl - --json", &[], command).exits(0).json();
    assert_eq!((&found["answer"], &found["sources"]), (&json!("It is 25 days."), &json!(["hr/leave.pdf"])));
    assert!(!workspace.mentions(".", "sk-9f8e7d6c"));

    workspace.run("ask Why? --model service.toml").refuses(2, &["SERVICE_TOKEN"]);
    workspace.environment.push(("SERVICE_TOKEN", "sk-9f8e7d6c".into()));
    workspace.run("ask Why? --model service.toml").exits(0).says("from hr/leave.pdf");
    let seen = seen.lock().unwrap();
    let [first, second] = [0, 1].map(|at| seen[at][2].parse::<Value>().unwrap());
    assert_eq!(
        second["messages"],
        json!([{"role": "system", "content": "Be brief."}, {"role": "user", "content": "Why?"}])
    );
    assert!(first["session_id"] != second["session_id"] && second.get("filter") == Some(&Value::Null));
    assert!(seen.len() == 2 && seen.iter().all(|request| request[1] == "Bearer sk-9f8e7d6c"));
}

#[test]
fn a_question_in_a_query_or_a_form_keeps_its_place() {
    let (server, seen) = service();
    for (arguments, request, body) in [
        ("'URL/ask?lang=en&q=How+long%3F'", "GET /ask?lang=en&q=A%26B%3F", ""),
        ("-G URL/ask --data-urlencode 'query=How long?'", "GET /ask?query=A%26B%3F", ""),
        ("URL/ask -d lang=en -d 'question=How long?'", "POST /ask", "lang=en&question=A%26B%3F"),
        (r#"URL/ask --data-raw $'{"q":"What\'s \\"it\\"\u0021"}'"#, "POST /ask", "{\"q\":\"A&B?\"}"),
        ("URL/ask --json '{\"frage\": \"{question}\"}'", "POST /ask", "{\"frage\":\"A&B?\"}"),
    ] {
        let workspace = Workspace::new();
        workspace
            .run_with("init --curl", &[&format!("curl {}", arguments.replace("URL", &server.url))], "")
            .exits(0);
        workspace.run("ask A&B? --model service.toml").exits(0);
        let [line, _, sent] = seen.lock().unwrap().pop().unwrap();
        assert_eq!([line, sent], [request, body]);
    }
}

#[test]
fn what_does_not_work_is_named_and_writes_nothing() {
    let ((server, _), workspace) = (service(), Workspace::new());
    for (command, code, why) in [
        (format!("curl {} -d 'a=b'", server.url), 2, "where the command has its question"),
        (format!("curl {} -d @body.json", server.url), 2, "reads a file"),
        (format!("curl {} --cert c.pem -d q=Why", server.url), 2, "--cert"),
        (format!("curl {} -d '{{\"q\": ", server.url), 2, "not closed"),
        (format!("curl {} -d q=Why", unreachable()), 3, "cannot be reached"),
    ] {
        workspace.run_with("init --curl", &[&command], "").refuses(code, &[why]);
    }
    workspace.run("init --preset dify --store kb").refuses(2, &["--url"]);
    assert!(!workspace.path("service.toml").exists());
    workspace.write("service.toml", "mine");
    workspace
        .run_with("init --curl", &[&format!("curl {} -d q=Why", server.url)], "")
        .refuses(2, &["--overwrite"]);
}
