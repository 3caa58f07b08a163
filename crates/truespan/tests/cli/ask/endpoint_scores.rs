//! Whether an endpoint's scores are probabilities or logits.

use serde_json::json;

use crate::support::server::{Server, reply};
use crate::support::workspace::Workspace;

#[test]
fn positive_logits_are_told_from_a_pipelines_summed_scores() {
    let logistic = |lead: f64| 1.0 / (1.0 + (-lead).exp());
    for ([red, tan], expected) in [
        ([7.0, 6.0], logistic(1.0)),
        ([2.5, 0.5], logistic(2.0)),
        ([1.5, 1.4], logistic(0.1)),
        ([1.2, 0.1], 1.0),
        ([0.9, 0.8], 0.9),
    ] {
        let answer =
            |text, score, start| json!({"answer": text, "score": score, "start": start, "end": start + 3});
        let body = json!([answer("red", red, 0), answer("tan", tan, 7)]).to_string();
        let server = Server::start(move |_| reply(200, &[], body.clone()));
        let found = Workspace::new()
            .run_with("ask What? --json --top-k 2 --model", &[&server.url], "red or tan")
            .json();
        assert!((found[0]["score"].as_f64().unwrap() - expected).abs() < 1e-5, "{red} {tan}: {found}");
    }
}
