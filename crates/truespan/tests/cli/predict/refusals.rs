//! Requests that a server refuses or filters.

use serde_json::{Value, json};
use truespan::{Model, ModelOptions, Outcome, Query, Reader};

use crate::support::mock_chat::{MockChat, ending, error, says};
use crate::support::server::{Reply, reply};
use crate::support::workspace::Workspace;

fn outcome_of(replied: impl Fn() -> Reply + Send + Sync + 'static) -> Outcome {
    let (chat, mut options) = (MockChat::start(move |_| replied()), ModelOptions::default());
    options.retries = 0;
    let model = Model::load(&format!("openai:m@{}", chat.url()), &options).unwrap();
    model.read(&[Query { question: "When?", passage: "At 9." }], 1).swap_remove(0)
}

#[test]
fn a_request_that_is_itself_refused_will_not_pass_later() {
    for (status, code, may_pass) in [
        (400, "invalid_value", false),
        (400, "context_length_exceeded", false),
        (413, "request_too_large", false),
        (422, "invalid_value", false),
        (429, "rate_limit_exceeded", true),
        (500, "server_error", true),
    ] {
        let failure = outcome_of(move || error(status, code, None, "It repeats the passage")).unwrap_err();
        assert_eq!(failure.may_pass_later(), may_pass, "{status} {code}");
        assert!(!failure.of_one_query().unwrap().without_quotes().to_string().contains("repeats"));
        assert!(!truespan::Error::from(failure).message().without_quotes().to_string().contains("repeats"));
    }
}

#[test]
fn a_service_that_refuses_every_request_is_given_up_on() {
    let (workspace, chat) = (Workspace::new(), MockChat::start(|_| error(400, "invalid_value", None, "No")));
    workspace.write_mills("mills.tsv", 60);
    let run = workspace.run(&format!("predict mills.tsv --out p.json --concurrency 1 {}", chat.flags()));
    run.refuses(3, &["400", "24 requests in a row"]);
    assert_eq!(chat.seen().len(), 24);
}

#[test]
fn each_providers_filter_is_told_from_no_answer() {
    let failed = |error: Value| json!({"error": error});
    let ended = |reason| json!({"choices": [{"index": 0, "finish_reason": reason}]});
    for (status, body) in [
        (
            400,
            failed(
                json!({"code": "content_filter", "param": "prompt", "message": "The response was filtered"}),
            ),
        ),
        (400, failed(json!({"code": "content_policy_violation"}))),
        (400, failed(json!({"code": "invalid_prompt", "type": "invalid_request_error"}))),
        (403, failed(json!({"code": 403, "metadata": {"reasons": ["violence"], "flagged_input": "At 9."}}))),
        (
            400,
            failed(json!({"code": "400", "message": "litellm.ContentPolicyViolationError: AzureException"})),
        ),
        (200, ended("content_filter")),
        (200, ended("content_filter: PROHIBITED_CONTENT")),
    ] {
        let reading = outcome_of(move || reply(status, &[], body.to_string())).unwrap();
        assert!(reading.text_filtered && reading.text.as_deref() == Some(""), "{status}");
    }
    assert!(!outcome_of(|| says("NO ANSWER")).unwrap().text_filtered);
    assert!(outcome_of(|| error(403, "permission_denied", None, "")).is_err());
}

#[test]
fn a_filtered_question_gets_no_answer_and_a_warning() {
    let chat = MockChat::start(|asked| match asked.prompt.contains("Who bought") {
        true => ending(json!({"content": "It was Ad"}), "content_filter"),
        false => says("1874"),
    });
    let workspace = Workspace::new();
    let file =
        "answer = '$.choices[0].message.content'\nbody.messages = [{content = '{question} {context}'}]";
    workspace.write("service.toml", format!("url = '{}/chat/completions'\n{file}", chat.url()));
    for flags in [chat.flags(), "--model service.toml".into()] {
        let warning = "1 question got no answer because of a content filter";
        workspace.run(&format!("predict set.csv --out p.json {flags}")).exits(0).says(warning);
        assert_eq!(workspace.read_json("p.json"), json!({"7": "1874", "8": ""}));
        workspace.run(&format!("ask Who? set.csv {flags}")).exits(0).says("(no answer)").says(warning);
    }
}
