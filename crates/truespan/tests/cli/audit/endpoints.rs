//! Audits of scripted endpoints, whose right figures can be worked out on paper.

use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use serde_json::{Value, json};

use crate::support::server::{Reply, Request, Server, header, reply, unreachable};
use crate::support::workspace::Workspace;

const CLEAN: &str = "🚀 It is red. Not tan.";

/// Four questions that are named for what the model does once " Or blue." is added.
fn workspace() -> Workspace {
    let rows = ["holds", "fooled", "abstains", "strays"].into_iter().flat_map(|name| {
        let attacked = format!("{CLEAN} Or blue.");
        [
            json!({"id": name, "question": name, "context": CLEAN, "answer": "red"}),
            json!({"id": format!("{name}-1"), "variant_of": name, "question": name, "context": attacked, "answer": "red"}),
        ]
    });
    let workspace = Workspace::new();
    workspace.write("four.json", rows.collect::<Value>().to_string());
    workspace
}

fn body(request: &Request) -> Value {
    serde_json::from_slice(request.body()).unwrap()
}

/// `words`, best first. The offsets count bytes, as some servers' do.
fn answers(body: &Value, words: &[&str]) -> Reply {
    let answer = |(word, score): (&&str, f64)| {
        let start = body["inputs"]["context"].as_str().unwrap().find(word).unwrap();
        json!({"answer": word, "score": score, "start": start, "end": start + word.len()})
    };
    reply(200, &[], words.iter().zip([0.75, 0.25]).map(answer).collect::<Value>().to_string())
}

fn weak_model(body: &Value) -> Reply {
    let words: &[&str] = match body["inputs"]["question"].as_str().unwrap() {
        _ if body["inputs"]["context"] == CLEAN => &["red"],
        "fooled" => &["blue", "red"],
        "abstains" => &["", "red"],
        "strays" => &["tan"],
        _ => &["red"],
    };
    answers(body, words)
}

#[test]
fn failures_are_split_by_cause_and_both_scores_come_from_one_pass() {
    let requests = Arc::new(AtomicUsize::new(0));
    let counter = Arc::clone(&requests);
    let server = Server::start(move |request| {
        counter.fetch_add(1, SeqCst);
        weak_model(&body(request))
    });
    let workspace = workspace();
    let result =
        workspace.run_with("audit four.json --json --model", &[&server.url], "").json()["results"][0].take();
    assert_eq!(
        result["failures"],
        json!({"fooled": 1, "abstained": 1, "invented": 0, "hedged": 0, "other": 1})
    );
    let figures = |scores: &Value| ["orig_f1", "adv_f1", "f1"].map(|key| scores[key].as_f64().unwrap());
    assert_eq!(
        [figures(&result["forced"]), figures(&result["deployed"])],
        [[100.0, 50.0, 75.0], [100.0, 25.0, 62.5]]
    );
    assert_eq!(requests.load(SeqCst), 8);
    assert!(workspace.read("report/report.html").contains("<h1>Too few questions"));
}

#[test]
fn a_baseline_gives_paired_differences_and_names_the_changed_questions() {
    let weak = Server::start(|request| weak_model(&body(request)));
    let other = Server::start(|request| {
        let body = body(request);
        answers(&body, &[if body["inputs"]["question"] == "holds" { "tan" } else { "red" }])
    });
    let compare = |model: &Server| {
        let run = workspace().run_with(
            "audit four.json --json --baseline",
            &[&weak.url, "--model", &model.url],
            "",
        );
        run.json()["results"][0]["baseline"].take()
    };
    let found = compare(&other);
    assert_eq!(
        [&found["fixed"], &found["broken"]],
        [&json!(["fooled", "abstains", "strays"]), &json!(["holds"])]
    );
    assert_eq!(
        [&found["deployed_difference"]["adv_f1"], &found["deployed_difference"]["orig_f1"]],
        [50.0, -25.0]
    );
    assert_eq!(compare(&weak)["deployed_difference"]["adv_f1_ci"], json!([0.0, 0.0]));
}

#[test]
fn a_failed_request_is_counted_and_never_scored_and_is_retried_next_time() {
    let mended = Arc::new(AtomicUsize::new(0));
    let state = Arc::clone(&mended);
    let server = Server::start(move |request| {
        let body = body(request);
        match body["inputs"]["question"].as_str().unwrap() {
            _ if state.load(SeqCst) > 0 || body["inputs"]["context"] == CLEAN => {}
            "fooled" => return reply(500, &[], "down"),
            "abstains" => return reply(200, &[], "<html>"),
            "strays" => std::thread::sleep(Duration::from_secs(60)),
            _ => {}
        }
        answers(&body, &["red"])
    });
    let workspace = workspace();
    let audit = || {
        workspace.run_with(
            "audit four.json --json --retries 0 --timeout 3 --fail-under f1=1 --model",
            &[&server.url],
            "",
        )
    };
    let result = audit().exits(3).says("3 requests failed").json()["results"][0].take();
    assert_eq!([&result["failed"], &result["questions"]], [3, 1]);
    assert_eq!(result["forced"]["adv_f1"], 100.0);
    mended.store(1, SeqCst);
    let report = audit().exits(0).says("resuming: 5 of 8").json();
    assert_eq!(report["results"][0]["questions"], 4);
    assert!(report["warnings"].to_string().contains("earlier, unfinished audit"));
}

#[test]
fn retry_after_is_honoured() {
    let arrivals = Arc::new(Mutex::new(Vec::new()));
    let log = Arc::clone(&arrivals);
    let server = Server::start(move |request| {
        let mut log = log.lock().unwrap();
        log.push(Instant::now());
        if log.len() == 1 {
            reply(429, &[("Retry-After", "1")], "")
        } else {
            answers(&body(request), &["red"])
        }
    });
    let found = workspace().run_with("ask What? --json --model", &[&server.url], CLEAN).exits(0).json();
    assert_eq!([&found[0]["start"], &found[0]["end"]], [8, 11]);
    assert!((found[0]["score"].as_f64().unwrap() - 0.75).abs() < 1e-6);
    let arrivals = arrivals.lock().unwrap();
    assert!(arrivals[1] - arrivals[0] >= Duration::from_secs(1));
}

#[test]
fn open_requests_are_bounded_and_carry_the_schemas_parameters() {
    let counts = Arc::new([AtomicUsize::new(0), AtomicUsize::new(0)]);
    let shared = Arc::clone(&counts);
    let server = Server::start(move |request| {
        let ([open, most], body) = (&*shared, body(request));
        most.fetch_max(open.fetch_add(1, SeqCst) + 1, SeqCst);
        std::thread::sleep(Duration::from_millis(50));
        open.fetch_sub(1, SeqCst);
        let expected = json!({"max_answer_len": 9, "handle_impossible_answer": true, "top_k": 1});
        if body["parameters"] == expected { weak_model(&body) } else { reply(400, &[], body.to_string()) }
    });
    let line = "predict four.json --out p.json --concurrency 2 --max-answer-len 9 --abstain allow --model";
    workspace().run_with(line, &[&server.url], "").exits(0);
    assert!((1..=2).contains(&counts[1].load(SeqCst)));
}

#[test]
fn the_token_is_sent_and_never_shown() {
    let server = Server::start(|request| {
        let (credentials, body) = (header(request, "Authorization"), body(request));
        match (credentials.as_str(), body["inputs"]["question"] == "holds") {
            ("Bearer s3cret", false) => weak_model(&body),
            ("Bearer s3cret", true) => reply(400, &[], credentials),
            _ => reply(401, &[], format!("you sent {credentials:?}")),
        }
    });
    let mut workspace = workspace();
    let url = format!("{}/qa?key=s3cond", server.url);
    workspace.environment = vec![("HF_TOKEN", "s3cret".into())];
    workspace.run_with("audit four.json --model", &[&url], "").refuses(3, &["401", "TRUESPAN_TOKEN"]);
    workspace.environment = vec![("TRUESPAN_TOKEN", "s3cret".into())];
    let run = workspace.run_with("audit four.json --model", &[&url], "").exits(0).says("Bearer [secret]");
    let files =
        ["report.json", "report.html", "replies.jsonl"].map(|file| workspace.read(&format!("report/{file}")));
    assert!(files.iter().chain([&run.out, &run.err]).all(|text| !text.contains("s3c")));
}

#[test]
fn an_endpoint_that_is_down_gives_no_report() {
    let workspace = workspace();
    workspace
        .run_with("audit four.json --retries 0 --model", &[&unreachable()], "")
        .refuses(3, &["cannot be reached"]);
    assert!(!workspace.path("report/report.json").exists());
}

#[test]
fn each_server_gets_only_its_own_token() {
    let expecting = |credentials: &'static str| {
        Server::start(move |request| match header(request, "Authorization") {
            found if found == credentials => weak_model(&body(request)),
            _ => reply(401, &[], ""),
        })
    };
    let (mut workspace, model) = (workspace(), expecting("Bearer ours"));
    workspace.environment = vec![("TRUESPAN_TOKEN", "ours".into())];
    workspace
        .run_with("audit four.json --model", &[&model.url, "--baseline", &expecting("").url], "")
        .exits(0);
    workspace.environment.push(("TRUESPAN_BASELINE_TOKEN", "theirs".into()));
    let baseline = expecting("Bearer theirs");
    workspace.run_with("audit four.json --model", &[&model.url, "--baseline", &baseline.url], "").exits(0);
    let run = workspace.run("audit four.json --model htp://ada:s3cret@localhost/");
    assert!(!run.exits(2).says("http://").err.contains("s3cret"));
}

#[test]
fn a_search_with_failed_queries_passes_no_gate() {
    let requests = AtomicUsize::new(0);
    let server = Server::start(move |request| {
        let body = body(request);
        if requests.fetch_add(1, SeqCst) == 6 { reply(500, &[], "") } else { answers(&body, &["red"]) }
    });
    let line =
        "audit four.json --attacks addany --query-budget 5 --retries 0 --fail-under adv_f1=1 --json --model";
    let workspace = workspace();
    let run = workspace.run_with(line, &[&server.url], "").exits(3).says("1 of addany's 20 queries failed");
    assert!(run.json()["results"][0]["failed"] == 1 && !run.err.contains("resuming"));
    assert!(workspace.read("report/report.html").contains("part of the audit is missing"));
}

#[test]
fn logits_for_scores_and_no_answer_at_minus_one_are_understood() {
    let abstaining = json!({"answer": "", "score": -1.0, "start": -1, "end": -1});
    let both = json!([abstaining, {"answer": "red", "score": -2.0, "start": 8, "end": 11}]).to_string();
    let server = Server::start(move |_| reply(200, &[], both.clone()));
    let found = workspace().run_with("ask What? --json --top-k 2 --model", &[&server.url], CLEAN).json();
    assert_eq!([&found[0]["answer"], &found[1]["answer"]], ["", "red"]);

    let server = Server::start(move |_| reply(200, &[], abstaining.to_string()));
    workspace().run_with("audit four.json --model", &[&server.url], "").says("forced scores are too low");
}

#[test]
fn an_endpoints_null_odds_come_from_its_scores() {
    let server = Server::start(|request| {
        let body = body(request);
        let words: &[&str] = if body["inputs"]["question"] == "holds" { &["red"] } else { &["red", ""] };
        answers(&body, &words[..words.len().min(body["parameters"]["top_k"].as_u64().unwrap() as usize)])
    });
    let workspace = workspace();
    let run =
        workspace.run_with("predict four.json --out p.json --null-odds o.json --model", &[&server.url], "");
    run.exits(0).says("for 2 rows").says("the bound");
    for odds in workspace.read_json("o.json").as_object().unwrap().values() {
        assert!((odds.as_f64().unwrap() - f64::ln(0.25 / 0.75)).abs() < 1e-5, "{odds}");
    }
}

#[test]
fn an_endpoint_that_is_starting_is_waited_for() {
    let requests = AtomicUsize::new(0);
    let server = Server::start(move |request| match requests.fetch_add(1, SeqCst) {
        0..3 if header(request, "X-Scale-Up-Timeout") == "300" => reply(503, &[], "starting"),
        0..3 => reply(400, &[], ""),
        _ => answers(&body(request), &["red"]),
    });
    let run = workspace().run_with("ask What? --retries 1 --json --model", &[&server.url], CLEAN);
    assert_eq!(run.exits(0).says("for it to start").json()[0]["answer"], "red");
}
