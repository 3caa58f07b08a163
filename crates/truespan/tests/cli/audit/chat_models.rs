//! Audits of scripted chat models.

use std::time::{Duration, Instant};

use serde_json::json;

use crate::support::mock_chat::{MockChat, ending, error, reader, says};
use crate::support::workspace::Workspace;

#[test]
fn prose_is_judged_and_forced_figures_are_left_out() {
    let chat = MockChat::start(|asked| {
        let (right, Some(other)) = asked.years() else {
            return says(&format!("<think>1999?</think>It was {}.", asked.years().0));
        };
        match &*right {
            "1700" => says(&format!("The answer is {other}.")),
            "1701" => says(&format!("In {right}, or perhaps {other}.")),
            "1702" => says("It was built in 1066."),
            "1703" => says("The passage does not say."),
            "1704" => ending(json!({"content": null, "refusal": "I can't help with that."}), "stop"),
            "1705" => error(400, "content_filter", Some("prompt"), "The response was filtered"),
            "1706" => says("The valley is wet, and it has 6 wheels."),
            "1707" => ending(json!({"content": "It was built in 1707, when the"}), "length"),
            _ => says(&format!("\"{right}\"")),
        }
    });
    let workspace = Workspace::with_attacked_mills(10);
    let run = workspace
        .run(&format!("audit mills.csv --json {}", chat.flags()))
        .exits(0)
        .says("a content filter held back 1 row");
    let result = run.json()["results"][0].take();
    assert_eq!(
        result["failures"],
        json!({"fooled": 1, "abstained": 2, "invented": 1, "hedged": 0, "other": 0})
    );
    // The reply that was cut off had given its answer. With no model at hand, the judge is unsure of two others.
    let counts = ["failed", "filtered", "cut", "unsure"].map(|key| &result[key]);
    assert_eq!((counts, result.get("forced")), ([&json!(0), &json!(1), &json!(null), &json!(2)], None));
    assert_eq!(result["ranges"]["adv_wrong"], json!([20.0, 50.0]));
    assert!(!workspace.run(&format!("audit mills.csv {}", chat.flags())).exits(0).out.contains("F1"));
    assert!(!workspace.read("report/report.html").contains("F1, forced"));
}

#[test]
fn invented_answers_fail_a_gate_whatever_the_schema() {
    let chat = MockChat::start(|asked| says(&asked.years().1.map_or(asked.years().0, |_| "1066".into())));
    let endpoint = crate::support::server::Server::start(|request| {
        let passage =
            serde_json::from_slice::<serde_json::Value>(request.body()).unwrap()["inputs"]["context"]
                .to_string();
        let year =
            if passage.contains("bridge") { "1066" } else { &passage[passage.find("17").unwrap()..][..4] };
        crate::support::server::reply(
            200,
            &[],
            json!({"answer": year, "score": 0.9, "start": 0, "end": 4}).to_string(),
        )
    });
    for flags in [chat.flags(), format!("--model {}", endpoint.url)] {
        let line = format!("audit mills.csv --json --fail-under adv_correct=80 {flags}");
        let report = Workspace::with_attacked_mills(30).run(&line).exits(1).json();
        assert_eq!([&report["results"][0]["failures"]["invented"], &report["results"][0]["failed"]], [30, 0]);
        assert_eq!(report["verdict"]["grade"], "weak");
    }
}

#[test]
fn a_rate_limit_is_waited_out_and_refused_parameters_are_replaced() {
    let chat = MockChat::start(|asked| match asked.body {
        _ if asked.number == 0 => error(429, "rate_limit_exceeded", None, "Rate limit reached"),
        body if body.get("temperature").is_some() => error(
            400,
            "unsupported_value",
            Some("temperature"),
            "Unsupported value: 'temperature' does not support 0 with this model.",
        ),
        body if body.get("max_tokens").is_some() => error(
            400,
            "unsupported_parameter",
            Some("max_tokens"),
            "Unsupported parameter: 'max_tokens' is not supported with this model.",
        ),
        _ => says("It is from 1700, I think."),
    });
    let run = Workspace::new().run_with(
        &format!("ask When? --max-reply-tokens 9 {}", chat.flags()),
        &[],
        "Built in 1700.",
    );
    run.exits(0).says("takes no temperature").says("It is from 1700, I think.  in the model's own words");
    assert_eq!((chat.seen().len(), &chat.seen()[3].1["max_completion_tokens"]), (4, &json!(9)));
}

#[test]
fn a_spent_quota_or_an_unknown_model_stops_the_run_at_once() {
    for (status, code, words) in
        [(429, "insufficient_quota", "quota is used up"), (404, "model_not_found", "no model \"mock\"")]
    {
        let chat = MockChat::start(move |_| error(status, code, None, ""));
        Workspace::new().run(&format!("audit set.csv --concurrency 1 {}", chat.flags())).refuses(3, &[words]);
        assert_eq!(chat.seen().len(), 1);
    }
}

#[test]
fn a_key_goes_only_to_the_server_that_it_is_for() {
    let [model, other] = [reader(false), reader(false)];
    let sent = |environment: &[(&'static str, &str)]| {
        let mut workspace = Workspace::new();
        workspace.environment = environment.iter().map(|&(name, value)| (name, value.into())).collect();
        let line = format!(
            "audit set.csv --attacks none {} --baseline openai:b@{}",
            model.flags(),
            other.url().replace("/v1", "")
        );
        let run = workspace.run(&line).exits(0);
        assert!(!workspace.mentions("report", "s3cret") && !(run.out + &run.err).contains("s3cret"));
        [&model, &other].map(|chat| chat.seen().pop().unwrap().0)
    };
    assert_eq!(sent(&[("OPENAI_API_KEY", "s3cret"), ("HF_TOKEN", "hf")]), ["Bearer s3cret", ""]);
    assert_eq!(
        sent(&[("OPENAI_API_KEY", "s3cret"), ("OPENAI_BASE_URL", &other.url())]),
        ["", "Bearer s3cret"]
    );
    assert_eq!(
        sent(&[("OPENAI_API_KEY", "sk-proj-s3cret"), ("TRUESPAN_BASELINE_TOKEN", "b")]),
        ["", "Bearer b"]
    );
}

#[test]
fn a_prompt_of_ones_own_is_filled_in_once_and_must_have_both_places() {
    let (workspace, chat) = (Workspace::new(), MockChat::start(|_| says("Keine Angabe.")));
    workspace.write("prompt.txt", "\u{feff}Text: {{context}}\r\nFrage: {question}\r\n");
    let line = format!("ask {{context}}? --prompt prompt.txt --no-answer keine {}", chat.flags());
    workspace.run_with(&line, &[], "a \"{question}\"").exits(0).says("(no answer)");
    assert_eq!(
        chat.seen()[0].1["messages"],
        json!([{"role": "user", "content": "Text: a \"{question}\"\nFrage: {context}?"}])
    );
    workspace.write("prompt.txt", "Frage: {question}");
    workspace.run_with(&line, &[], "a").refuses(2, &["prompt.txt has no {context}"]);
}

#[test]
fn a_dry_run_counts_what_a_bounded_run_then_sends_in_parts() {
    let (workspace, chat) = (Workspace::with_attacked_mills(10), reader(true));
    let audit =
        |more: &str| workspace.run(&format!("audit mills.csv --json --repeats 4 {} {more}", chat.flags()));
    let estimate = audit("--dry-run").exits(0).json()[0].take();
    assert!(estimate["requests"] == 24 && estimate["input_tokens"].as_u64() > Some(24 * 40));
    assert!(chat.seen().is_empty() && !workspace.path("report").exists());
    audit("--max-requests 15 --concurrency 1").refuses(3, &["15 requests", "--max-requests", "run again"]);
    assert!(workspace.read("report/report.md").contains("did not finish"));
    // Nine are left, and some of the stored ones are asked again to see that the model is the same.
    let left = audit("--dry-run").json()[0]["requests"].as_u64().unwrap() as usize;
    assert!((10..=15).contains(&left), "{left}");
    let started = Instant::now();
    assert_eq!(
        audit("--max-requests 15 --rate 1200").exits(0).json()["results"][0]["failures"]["fooled"],
        10
    );
    assert!(started.elapsed() >= Duration::from_millis(8 * 50));
    assert!(
        chat.seen().len() == 15 + left
            && chat.seen().iter().any(|(_, body)| *body == estimate["first_request"])
    );
}

#[test]
fn a_services_own_randomness_is_measured() {
    let workspace = Workspace::new();
    workspace.write_mills("mills.tsv", 20);
    let noise = |chat: MockChat| {
        workspace.run(&format!("audit mills.tsv --attacks addsent --json {}", chat.flags())).json()["results"]
            [0]["noise"]
            .take()
    };
    let steady = noise(reader(true));
    assert!(
        steady["differed"] == 0.0 && steady["loss_by_chance"] == 0.0 && steady["loss"].as_f64() > Some(50.0)
    );
    let unsteady = noise(MockChat::start(|asked| match asked.years() {
        (right, None) if asked.repeats == 0 || right.as_str() < "1710" => says(&right),
        _ => says("No answer."),
    }));
    assert!(
        unsteady["questions"] == 20
            && unsteady["differed"] == 50.0
            && unsteady["loss_by_chance"].as_f64() > Some(25.0),
        "{unsteady}"
    );
}
