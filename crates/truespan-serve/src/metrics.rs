//! What `/metrics` counts.

use std::time::Duration;

use prometheus_client::metrics::counter::Counter;
use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::gauge::Gauge;
use prometheus_client::metrics::histogram::{Histogram, exponential_buckets};
use prometheus_client::registry::Registry;

type Labels = Vec<(&'static str, String)>;

pub(crate) struct Metrics {
    registry: Registry,
    requests: Family<Labels, Counter>,
    seconds: Family<Labels, Histogram>,
    pub queue: Gauge,
    pub answered: Counter,
    pub dropped: Counter,
    pub batch_tokens: Histogram,
}

impl Metrics {
    pub fn new() -> Self {
        let mut metrics = Self {
            registry: Registry::with_prefix("truespan"),
            requests: Family::default(),
            seconds: Family::new_with_constructor(|| Histogram::new(exponential_buckets(0.005, 2.0, 15))),
            queue: Gauge::default(),
            answered: Counter::default(),
            dropped: Counter::default(),
            batch_tokens: Histogram::new(exponential_buckets(32.0, 2.0, 12)),
        };
        let Self { registry, requests, seconds, queue, answered, dropped, batch_tokens } = &mut metrics;
        registry.register("requests", "Finished requests, by route and status", requests.clone());
        registry.register(
            "request_duration_seconds",
            "Time to a successful reply, by route",
            seconds.clone(),
        );
        registry.register("queue_depth", "Questions that wait or are being answered", queue.clone());
        registry.register("questions_answered", "Questions that the model has read", answered.clone());
        registry.register(
            "questions_dropped",
            "Questions given up because their client had gone",
            dropped.clone(),
        );
        registry.register("batch_tokens", "Tokens in each of the model's batches", batch_tokens.clone());
        metrics
    }

    pub fn observe(&self, route: &str, status: axum::http::StatusCode, time: Duration) {
        let route = ("route", route.to_owned());
        self.requests.get_or_create(&vec![route.clone(), ("status", status.as_str().into())]).inc();
        if status.is_success() {
            self.seconds.get_or_create(&vec![route]).observe(time.as_secs_f64());
        }
    }

    pub fn text(&self) -> Result<String, std::fmt::Error> {
        let mut text = String::new();
        prometheus_client::encoding::text::encode(&mut text, &self.registry).map(|()| text)
    }
}
