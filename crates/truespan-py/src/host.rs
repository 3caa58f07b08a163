//! A reader whose work is done by the calling program.

use serde::de::DeserializeOwned;
use serde_json::json;
use truespan::{Outcome, Query, ReadError, Reader, Reading};
use truespan_model::reply::{Reply, reading};

/// Takes `{pairs, top_k}`, and gives a list with an entry for each pair. `None` ends the run.
pub type Callback = Box<dyn Fn(String) -> Option<String> + Send + Sync>;

pub struct Host {
    pub name: String,
    pub callback: Callback,
    /// A cluster's workers give whole readings. A function gives answers, as an endpoint does.
    pub gives_readings: bool,
}

impl Host {
    fn call<T: DeserializeOwned>(&self, queries: &[Query<'_>], top_k: usize) -> Result<Vec<T>, ReadError> {
        let pairs: Vec<_> = queries.iter().map(|query| [query.question, query.passage]).collect();
        let text =
            (self.callback)(json!({"pairs": pairs, "top_k": top_k}).to_string()).ok_or(ReadError::Stopped)?;
        let entries =
            serde_json::from_str::<Vec<T>>(&text).ok().filter(|entries| entries.len() == queries.len());
        entries.ok_or_else(|| {
            ReadError::invalid(format!("{} gave a reply that is no list of answers", self.name))
        })
    }
}

impl Reader for Host {
    fn read(&self, queries: &[Query<'_>], top_k: usize) -> Vec<Outcome> {
        let outcomes = if self.gives_readings {
            self.call::<Reading>(queries, top_k).map(|readings| readings.into_iter().map(Ok).collect())
        } else {
            let outcome =
                |(replies, query): (Vec<Reply>, &Query<'_>)| Ok(reading(query.passage, &replies, top_k));
            self.call(queries, top_k).map(|replies| replies.into_iter().zip(queries).map(outcome).collect())
        };
        outcomes.unwrap_or_else(|cause| vec![Err(cause); queries.len()])
    }
}
