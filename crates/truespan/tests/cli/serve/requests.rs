//! `truespan serve` on a free port of loopback.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::process::{Child, ChildStderr, Stdio};
use std::time::Duration;

use reqwest::blocking::{Client, RequestBuilder};
use serde_json::{Value, json};

use crate::support::workspace::Workspace;

const TEXT: &str = "🚀🚀 Oster built the mill in 1874. 图书馆在三楼，食堂在一楼。 Ships sail from Rotterdam.";

struct Served {
    child: Child,
    log: BufReader<ChildStderr>,
    url: String,
    client: Client,
}

impl Served {
    fn start(workspace: &Workspace, flags: &str) -> Self {
        let mut child = workspace
            .command(&format!("serve --port 0 {flags}"), &[])
            .stderr(Stdio::piped())
            .spawn()
            .unwrap();
        let mut log = BufReader::new(child.stderr.take().unwrap());
        let mut lines = log.by_ref().lines().map(Result::unwrap).inspect(|line| println!("{line}"));
        let url = lines.find_map(|line| Some(line.strip_prefix("listening on ")?.to_owned())).unwrap();
        Self { child, log, url, client: Client::builder().no_proxy().timeout(None).build().unwrap() }
    }

    fn send(request: RequestBuilder) -> (u16, Value) {
        let response = request.send().unwrap();
        (response.status().as_u16(), response.json().unwrap())
    }

    fn post(&self, path: &str, body: impl ToString) -> (u16, Value) {
        Self::send(self.client.post(format!("{}{path}", self.url)).body(body.to_string()))
    }

    fn get(&self, path: &str) -> RequestBuilder {
        self.client.get(format!("{}{path}", self.url))
    }

    fn metric(&self, name: &str) -> f64 {
        let text = self.get("/metrics").send().unwrap().text().unwrap();
        text.lines().find_map(|line| line.strip_prefix(&format!("truespan_{name} "))?.parse().ok()).unwrap()
    }

    fn wait_until(&self, name: &str, value: f64) {
        let mut tries = (0..6000).inspect(|_| std::thread::sleep(Duration::from_millis(10)));
        assert!(tries.any(|_| self.metric(name) == value), "{name} is {}", self.metric(name));
    }

    /// A request that has sent all of `body` but its last `withheld` bytes.
    fn open(&self, body: &str, withheld: usize) -> TcpStream {
        let mut stream = TcpStream::connect(self.url.trim_start_matches("http://")).unwrap();
        let sent = &body[..body.len() - withheld];
        write!(stream, "POST / HTTP/1.1\r\nHost: x\r\nContent-Length: {}\r\n\r\n{sent}", body.len()).unwrap();
        stream
    }
}

impl Drop for Served {
    fn drop(&mut self) {
        let _ = self.child.kill().and_then(|()| self.child.wait());
    }
}

fn question(context: &str, parameters: Value) -> Value {
    json!({"inputs": {"question": "When did Oster build the mill?", "context": context}, "parameters": parameters})
}

fn spans(answers: &Value) -> Vec<[&Value; 3]> {
    answers
        .as_array()
        .unwrap()
        .iter()
        .map(|answer| ["answer", "start", "end"].map(|key| &answer[key]))
        .collect()
}

#[test]
fn concurrent_requests_each_get_what_ask_gives_at_their_settings() {
    let workspace = Workspace::new();
    let server = Served::start(&workspace, "--model roberta");
    let cases = [
        (json!(null), "--top-k 1"),
        (json!({"top_k": 4, "max_answer_len": 2}), "--top-k 4 --max-answer-len 2"),
        (json!({"top_k": 999, "handle_impossible_answer": true}), "--top-k 999 --abstain allow"),
        (
            json!({"top_k": 3, "max_seq_len": 48, "doc_stride": 5}),
            "--top-k 3 --max-seq-len 48 --doc-stride 5",
        ),
    ];
    std::thread::scope(|scope| {
        for (parameters, flags) in cases.iter().cycle().take(12) {
            scope.spawn(|| {
                let line = format!("ask --model roberta --json {}", *flags);
                let asked = workspace.run_with(&line, &["When did Oster build the mill?"], TEXT).json();
                let (status, served) = server.post("/", question(TEXT, parameters.clone()));
                assert_eq!((status, spans(&served)), (200, spans(&asked)));
                assert!(
                    (served[0]["score"].as_f64().unwrap() - asked[0]["score"].as_f64().unwrap()).abs() < 1e-5
                );
            });
        }
    });
    let alone = [TEXT, "At sea.", " "].map(|context| question(context, json!(null)));
    let (_, together) =
        server.post("/batch", json!({"inputs": alone.each_ref().map(|body| &body["inputs"])}));
    for (at, body) in alone.iter().enumerate() {
        assert_eq!(spans(&together[at]), spans(&server.post("/", body).1));
    }
    assert!(server.metric("batch_tokens_count") < server.metric("questions_answered_total"));
}

#[test]
fn aligned_answers_are_whole_words_but_never_a_whole_clause() {
    let workspace = Workspace::new();
    for model in ["--model bert", "--model roberta"] {
        let server = Served::start(&workspace, model);
        let parameters = json!({"top_k": 999, "max_answer_len": 1, "align_to_words": true});
        let (_, answers) = server.post("/", question(TEXT, parameters));
        let texts: Vec<_> = spans(&answers).iter().map(|span| span[0].as_str().unwrap()).collect();
        let is_whole =
            |text: &&str| text.chars().count() == 1 || TEXT.split([' ', '.']).any(|word| word == *text);
        assert!(
            texts.contains(&"Rotterdam") && texts.contains(&"食") && texts.iter().all(is_whole),
            "{texts:?}"
        );
    }
}

#[test]
fn an_audit_through_the_server_equals_one_of_its_calibrated_model() {
    let workspace = Workspace::new();
    crate::calibrate::fitting::write_labelled(&workspace);
    workspace.run("calibrate labelled.json --model bert --out fitted").exits(0);
    let server = Served::start(&workspace, "--model fitted");
    let audit = |model: &str| {
        workspace.run(&format!("audit labelled.json --attacks typo --json --model {model}")).json()
    };
    let (local, remote) = (audit("fitted"), audit(&server.url));
    assert_eq!(local["results"], remote["results"]);
    assert_eq!(Served::send(server.get("/info")).1["model"], local["model"]);
}

#[test]
fn each_limit_and_mistake_gets_its_status_and_a_remedy() {
    let mut workspace = Workspace::new();
    workspace.environment =
        [("TRUESPAN_MAX_BATCH_SIZE", "2"), ("TRUESPAN_THREADS", "1"), ("TRUESPAN_GUARD", "1")]
            .map(|(name, value)| (name, value.into()))
            .into();
    let server = Served::start(
        &workspace,
        "--model bert --max-body-mib 1 --max-passage-chars 900 --max-request-tokens 300",
    );
    let inputs = question(TEXT, json!(null))["inputs"].take();
    for (path, body, status, words) in [
        ("/", "{\"inputs\":".into(), 400, "not JSON"),
        ("/", "[".repeat(9999), 400, "not JSON"),
        ("/batch", json!({"inputs": [inputs, inputs, inputs]}).to_string(), 413, "--max-batch-size"),
        ("/batch", json!({"inputs": []}).to_string(), 422, "at least one"),
        ("/", json!({"inputs": {"question": "Who?"}}).to_string(), 422, "context"),
        ("/", question("", json!(null)).to_string(), 422, "context is empty"),
        ("/", question(&"é".repeat(901), json!(null)).to_string(), 422, "--max-passage-chars"),
        ("/", question(&"a ".repeat(400), json!(null)).to_string(), 422, "--max-request-tokens"),
        ("/", question(TEXT, json!({"top_k": 0})).to_string(), 422, "top_k"),
        ("/", question(TEXT, json!({"top_k": "1"})).to_string(), 422, "parameters.top_k"),
        ("/", question(TEXT, json!({"topk": 1})).to_string(), 422, "topk"),
        ("/", question(TEXT, json!({"max_seq_len": 2000})).to_string(), 422, "max_seq_len 2000"),
        ("/nowhere", String::new(), 404, "no such route"),
        ("/health", String::new(), 405, "another method"),
    ] {
        let (given, reply) = server.post(path, body);
        assert!(
            given == status && reply["error"].as_str().unwrap().contains(words),
            "{words}: {given} {reply}"
        );
    }
    let mut line = String::new();
    BufReader::new(server.open(&" ".repeat(2 << 20), 2 << 20)).read_line(&mut line).unwrap();
    assert!(line.contains("413"), "{line}");
    let long = json!({"inputs": {"question": "why ".repeat(99), "context": "At sea."}});
    assert_eq!(server.post("/", long).1[0]["question_cut"], true);
    let info = Served::send(server.get("/info")).1;
    assert_eq!([&info["limits"]["max_batch_tokens"], &info["model"]["guard"]], [1024, 1]);
}

#[test]
fn a_key_guards_all_but_the_page_and_health() {
    let mut workspace = Workspace::new();
    workspace.environment.push(("TRUESPAN_API_KEY", "sesame".into()));
    assert!(!workspace.run("serve --help").says("TRUESPAN_API_KEY").out.contains("sesame"));
    let server = Served::start(&workspace, "--model bert");
    assert!(server.url.starts_with("http://127.0.0.1:"));
    let status = |request: RequestBuilder| request.send().unwrap().status().as_u16();
    assert_eq!(["/", "/batch", "/fool"].map(|path| server.post(path, "{}").0), [401; 3]);
    assert_eq!(
        ["/", "/health", "/info", "/metrics"].map(|path| status(server.get(path))),
        [200, 200, 401, 401]
    );
    assert_eq!(["sesame", "sesam"].map(|key| status(server.get("/info").bearer_auth(key))), [200, 401]);
    workspace.environment = vec![("TRUESPAN_API_KEY", " ".into())];
    workspace.run("serve --port 0 --model bert").refuses(2, &["key is empty"]);
}

#[test]
fn a_full_queue_refuses_and_abandoned_work_is_dropped() {
    let workspace = Workspace::new();
    let server = Served::start(&workspace, "--model bert --max-queue 2 --max-request-tokens 99999999");
    let short = question(TEXT, json!(null));
    let held = [(); 2].map(|()| server.open(&short.to_string(), 1));
    server.wait_until("queue_depth", 2.0);
    assert_eq!(server.post("/", &short).0, 429);
    assert_eq!(Served::send(server.get("/health")), (200, json!({"status": "ok"})));
    drop(held);
    server.wait_until("queue_depth", 0.0);

    // Its windows all differ and advance by a few tokens, so that it takes far longer than a hang-up.
    let passage: String = (0..40_000).map(|number| format!("{number} ")).collect();
    let long =
        server.open(&question(&passage, json!({"doc_stride": 107, "max_question_len": 16})).to_string(), 0);
    server.wait_until("batch_tokens_count", 1.0);
    drop(long);
    server.wait_until("questions_dropped_total", 1.0);
    assert_eq!((server.post("/", &short).0, server.metric("questions_answered_total")), (200, 1.0));
}

#[cfg(unix)]
#[test]
fn shutdown_finishes_an_open_request_and_the_log_holds_no_passage() {
    let workspace = Workspace::new();
    let mut server = Served::start(&workspace, "--model bert");
    assert_eq!(server.post("/", json!({"inputs": TEXT})).0, 422);
    let mut open = server.open(&question(TEXT, json!(null)).to_string(), 1);
    server.wait_until("queue_depth", 1.0);
    let signal = format!("kill -TERM {}", server.child.id());
    assert!(std::process::Command::new("sh").args(["-c", &signal]).status().unwrap().success());
    let (mut log, mut reply) = (String::new(), String::new());
    server.log.read_line(&mut log).unwrap();
    open.write_all(b"}").and_then(|()| open.read_to_string(&mut reply)).unwrap();
    assert!(reply.starts_with("HTTP/1.1 200") && server.child.wait().unwrap().success(), "{reply}");
    server.log.read_to_string(&mut log).unwrap();
    assert!(log.starts_with("finishing") && !log.contains("Oster"), "{log}");
}

#[test]
fn fooling_adds_one_marked_sentence() {
    let workspace = Workspace::new();
    let server = Served::start(&workspace, "--model bert --max-answer-len 4");
    let passage = "🚀 1874";
    let (status, trial) = server.post("/fool", question(passage, json!(null)));
    assert_eq!(status, 200, "{trial}");
    let context = trial["context"].as_str().unwrap();
    // The sentence stands before or after the passage, and its place is counted in characters.
    let [start, end] = [0, 1].map(|side| trial["distractor"][side].as_u64().unwrap() as usize);
    let rest: String = context.chars().take(start).chain(context.chars().skip(end)).collect();
    assert_eq!((rest.trim(), rest.chars().count()), (passage, passage.chars().count() + 1));
    let guarded = workspace.run_with(
        "ask --model bert --json --guard --max-answer-len 4",
        &["When did Oster build the mill?"],
        context,
    );
    assert_eq!(trial["with_guard"]["start"], guarded.json()[0]["start"]);
    assert_eq!(
        trial["without_guard"]["start"],
        server.post("/", question(context, json!(null))).1[0]["start"]
    );
}

#[test]
fn completions_know_the_commands_and_their_flags() {
    let workspace = Workspace::new();
    for shell in ["bash", "zsh", "fish"] {
        workspace.run(&format!("completions {shell}")).exits(0).says("calibrate").says("target-precision");
    }
}

#[test]
fn predict_gives_one_object_for_one_answer() {
    let workspace = Workspace::new();
    let server = Served::start(&workspace, "--model bert");
    let (_, two) = server.post("/", question(TEXT, json!({"top_k": 2})));
    assert_eq!(server.post("/predict", question(TEXT, json!(null))).1, two[0]);
    assert_eq!(server.post("/predict", question(TEXT, json!({"top_k": 2}))).1, two);
}

#[test]
fn a_served_model_outlives_its_files() {
    let workspace = Workspace::new();
    let server = Served::start(&workspace, "--model bert");
    let before = server.post("/", question(TEXT, json!(null)));
    workspace.alter_weights("bert");
    assert_eq!(server.post("/", question(TEXT, json!(null))), before);
}

#[test]
fn answers_too_large_for_a_reply_are_refused() {
    let workspace = Workspace::new();
    let server = Served::start(&workspace, "--model bert");
    let passage = ["the ".repeat(15), "a".repeat(900_000), " the".repeat(15)].concat();
    let (status, reply) = server.post("/", question(&passage, json!({"top_k": 1000})));
    assert!(status == 422 && reply["error"].as_str().unwrap().contains("lower top_k"), "{status}");
    assert_eq!(server.post("/", question(&passage, json!(null))).0, 200);
}

#[test]
fn an_ordinary_question_overtakes_long_ones() {
    let workspace = Workspace::new();
    let server = Served::start(&workspace, "--model bert --max-request-tokens 99999999");
    let passage: String = (0..100_000).map(|number| format!("{number} ")).collect();
    let long = question(&passage, json!({"doc_stride": 107, "max_question_len": 16})).to_string();
    let _open = [(); 3].map(|()| server.open(&long, 0));
    server.wait_until("batch_tokens_count", 1.0);
    assert_eq!(
        (server.post("/", question(TEXT, json!(null))).0, server.metric("questions_answered_total")),
        (200, 1.0)
    );
}

#[cfg(unix)]
#[test]
fn half_a_header_is_dropped_in_time_and_never_holds_up_a_shutdown() {
    let workspace = Workspace::new();
    let half = |server: &Served| {
        let mut stream = TcpStream::connect(server.url.trim_start_matches("http://")).unwrap();
        stream.write_all(b"POST / HTTP/1.1\r\nHost:").unwrap();
        assert_eq!(Served::send(server.get("/health")).0, 200);
        stream
    };
    let impatient = Served::start(&workspace, "--model bert --idle-timeout 1");
    assert!(half(&impatient).read_to_end(&mut Vec::new()).is_ok());

    let mut patient = Served::start(&workspace, "--model bert --idle-timeout 86400");
    let _open = half(&patient);
    std::process::Command::new("sh")
        .args(["-c", &format!("kill -TERM {}", patient.child.id())])
        .status()
        .unwrap();
    assert!(patient.child.wait().unwrap().success());
}

#[test]
fn fooling_starts_from_the_served_answer_and_gives_its_real_reason() {
    let workspace = Workspace::new();
    workspace.write(
        "bert/truespan.json",
        r#"{"abstain": "allow", "calibration": {"bias": 0, "span_weight": 0, "null_weight": 0,
        "threshold": 0.9, "guard": false, "min_f1": 0.5, "questions": 50, "data_sha256": ""}}"#,
    );
    let passage = "Oster built the mill in 1874.";
    let server = Served::start(&workspace, &format!("--model bert --max-passage-chars {}", passage.len()));
    let (status, attempt) = server.post("/fool", question(passage, json!(null)));
    assert_eq!((status, &attempt["before"]), (200, &server.post("/", question(passage, json!(null))).1[0]));
    assert_eq!([&attempt["before"]["answer"], &attempt["without_guard"]["outcome"]], ["", "held"]);
    for (asked, words) in [
        ("mill date", "does not ask who"),
        ("What is it?", "does not ask who"),
        ("磨坊是哪一年建的？", "not English"),
    ] {
        let (_, refusal) = server.post("/fool", json!({"inputs": {"question": asked, "context": passage}}));
        assert!(refusal["error"].as_str().unwrap().contains(words), "{refusal}");
    }
}

#[cfg(unix)]
#[test]
fn documents_are_served_as_they_are_now_and_nothing_outside_them() {
    let workspace = crate::ask::search::with_mills(8);
    workspace.write("secret.txt", "The walrus keeps the key.");
    std::os::unix::fs::symlink("../secret.txt", workspace.path("docs/link.txt")).unwrap();
    let served = Served::start(&workspace, "--model bert --documents docs --search words");
    let ask = |question: &str| served.post("/", json!({"inputs": {"question": question}})).1[0].clone();
    let (question, mut asked) =
        ("Alder3?", workspace.run("ask Alder3? docs --model bert --search words --json").json()[0].clone());
    asked["source"] = json!("3.txt");
    assert_eq!(ask(question), asked);
    assert_eq!(ask("walrus")["nothing_read"], true);

    workspace.write("docs/3.txt", "Alder3 burned.");
    assert!(ask(question)["end"].as_u64() <= Some(14));
    std::fs::remove_file(workspace.path("docs/3.txt")).unwrap();
    assert_eq!(ask(question)["nothing_read"], true);
    workspace.write("docs/new.md", "A walrus came.");
    let mut tries = (0..6000).inspect(|_| std::thread::sleep(Duration::from_millis(10)));
    assert!(tries.any(|_| ask("walrus")["source"] == "new.md"));

    assert!(served.post("/", self::question(TEXT, json!({}))).1[0]["source"].is_null());
    assert_eq!(served.post("/fool", json!({"inputs": {"question": question}})).0, 422);
    assert_eq!(Served::send(served.get("/info")).1["documents"]["files"], 8);
    assert_eq!(Served::send(served.get("/info").header("Host", "rebound.example")).0, 403);
}

#[test]
fn a_server_whose_folder_is_gone_is_not_healthy() {
    let workspace = crate::ask::search::with_mills(2);
    let served = Served::start(&workspace, "--model bert --documents docs --search words");
    for (from, to, status) in [("docs", "gone", 503), ("gone", "docs", 200)] {
        std::fs::rename(workspace.path(from), workspace.path(to)).unwrap();
        let mut tries = (0..6000).inspect(|_| std::thread::sleep(Duration::from_millis(10)));
        assert!(tries.any(|_| Served::send(served.get("/health")).0 == status));
    }
}
