//! Which server a chat model's passages go to. `--max-requests 0` keeps a broken check from sending anything.

use crate::support::mock_chat::{MockChat, says};
use crate::support::workspace::Workspace;

#[test]
fn with_no_server_named_and_no_key_of_openais_every_command_refuses() {
    let (mut workspace, chat) = (Workspace::new(), MockChat::start(|_| says("1874")));
    workspace.write("mill.txt", "Oster built the mill in 1874.");
    let beside = format!("audit set.csv --model openai:m@{} --baseline openai:local", chat.url());
    for (key, state) in [("", "is not set"), ("sk-or-v1-0123abcd", "is not one of OpenAI's")] {
        workspace.environment = vec![("OPENAI_API_KEY", key.into())];
        for line in [
            "ask When? mill.txt --model openai:local",
            "predict set.csv --out p.json --model openai:local",
            "audit set.csv --dry-run --model openai:local",
            "attack set.csv --kind nearmiss --out near.json --writer openai:local",
            "draft mill.txt --out drafted.csv --writer openai:local",
            &beside,
        ] {
            workspace
                .run(&format!("{line} --max-requests 0"))
                .refuses(2, &["openai:local", state, "--base-url"]);
        }
    }
    assert!(chat.seen().is_empty());
    workspace.environment = vec![("OPENAI_API_KEY", "sk-proj-0123abcd".into())];
    workspace.run("audit set.csv --dry-run --max-requests 0 --model openai:gpt-4o-mini").exits(0);
}

#[test]
fn a_mistyped_server_is_refused_and_an_at_sign_in_a_name_is_not() {
    let (workspace, chat) = (Workspace::new(), MockChat::start(|_| says("1874")));
    let ask = |name: &str| {
        workspace.run(&format!("ask When? set.csv --base-url {} --model openai:{name}", chat.url()))
    };
    for server in [
        "htp://ada:s3cret@localhost/v1",
        "localhost:8000",
        "http:/x",
        "http//x",
        "127.0.0.1",
        "[::1]",
        "gpu:8000/v1",
        "gpu/v1",
        "llm.example",
        "",
    ] {
        let run = ask(&format!("m@{server}"));
        assert!(!run.err.contains("s3cret"));
        run.refuses(2, &["openai:m@", "http://"]);
    }
    assert!(chat.seen().is_empty());
    for name in
        ["@cf/meta/llama", "claude@20240620", "qwen2.5@q4_k_m", "m@v1.2", "@aws/anthropic.claude-v2:1"]
    {
        ask(name).exits(0);
        assert_eq!(chat.seen().pop().unwrap().1["model"], name);
    }
    ask(&format!("claude@1@{}", chat.url().replace("http", "HTTP"))).exits(0);
    assert_eq!(chat.seen().pop().unwrap().1["model"], "claude@1");
}
