//! What an audit would send, worked out without sending anything.

use std::path::PathBuf;

use serde::Serialize;
use serde_json::Value;
use truespan_attack::Order;
use truespan_core::Result;
use truespan_core::reader::{Query, Reader};
use truespan_data::dataset::Example;
use truespan_model::{Journaled, Model, Writer};

use super::noise::sample;
use super::plan::{Means, Plan, Step};

/// The usual figure for English in OpenAI's tokenizers.
const BYTES_A_TOKEN: usize = 4;
/// A near miss and its two controls.
const ROWS_A_NEAR_MISS: usize = 3;

/// The requests that one model, or the writer, would get.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Estimate {
    /// Its name.
    pub model: String,
    /// Whether it is behind HTTP. Any other reads that many rows here.
    pub is_remote: bool,
    /// Those that are not stored yet, without any retries.
    pub requests: usize,
    /// Whether that is only the most, since rows depend on replies.
    pub at_most: bool,
    /// The tokens in them, at four bytes each. Replies come on top.
    pub input_tokens: usize,
    /// The body of the first.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub first_request: Option<Value>,
}

/// `models` come with the files of their answers. The first is asked `repeats` clean rows of each set twice.
pub(super) fn of(
    plans: &[Plan<'_>],
    models: &[(&Model, Option<PathBuf>)],
    means: &Means<'_>,
    repeats: usize,
) -> Result<Vec<Estimate>> {
    let (mut attacked, mut unknown_rows) = (Vec::new(), 0);
    for plan in plans {
        let material = plan.material();
        for &step in &plan.steps {
            let rows = match step {
                Step::Generated(kind) if kind.info().needs_reader => {
                    means.options.query_budget.saturating_add(1)
                }
                Step::Generated(kind) if plan.is_unlabelled => kind.info().most_variants(&means.options),
                Step::Generated(kind) if kind.info().can_be_written && means.writer.is_some() => {
                    ROWS_A_NEAR_MISS * kind.info().most_variants(&means.options)
                }
                _ => {
                    attacked.push(plan.attack(step, &material, &[models[0].0], means)?);
                    0
                }
            };
            unknown_rows = rows.saturating_mul(plan.questions).saturating_add(unknown_rows);
        }
    }
    let sets: Vec<_> = plans.iter().map(|plan| plan.clean(means.gatherer)).collect::<Result<_>>()?;
    let clean = || sets.iter().flat_map(|set| &set.examples).map(Example::query);
    let mut estimates = Vec::new();
    for (number, (model, file)) in
        models.iter().enumerate().filter(|(_, (model, _))| !model.is_stored_audit())
    {
        let known = attacked.iter().flat_map(|rows| &rows.for_model(0).set.examples).map(Example::query);
        let mut queries = Journaled::unread(model, file.as_deref(), clean().chain(known))?;
        if number == 0 && model.abilities().free_text {
            queries.extend(sets.iter().flat_map(|set| sample(set, repeats)).map(Example::query));
        }
        let size = |query: Query<'_>| {
            model.request(query).map_or(query.question.len() + query.passage.len(), |body| bytes(&body))
        };
        let usual = clean().map(size).sum::<usize>() / clean().count().max(1);
        estimates.push(Estimate {
            model: model.id().into(),
            is_remote: clean().next().and_then(|query| model.request(query)).is_some(),
            requests: queries.len().saturating_add(unknown_rows),
            at_most: unknown_rows > 0,
            input_tokens: usual
                .saturating_mul(unknown_rows)
                .saturating_add(queries.iter().copied().map(size).sum())
                / BYTES_A_TOKEN,
            first_request: queries.first().and_then(|&query| model.request(query)),
        });
    }
    estimates.extend(means.writer.map(|writer| of_writer(writer, plans, means)));
    Ok(estimates)
}

fn of_writer(writer: &Writer, plans: &[Plan<'_>], means: &Means<'_>) -> Estimate {
    let mut prompts = Vec::new();
    for plan in plans.iter().filter(|plan| plan.has_attack(|kind| kind.info().can_be_written)) {
        prompts.extend(Order::all(&plan.set, &means.options).into_iter().map(|order| order.prompt));
    }
    let stored = writer.recall(&prompts, &means.store);
    let open = || prompts.iter().zip(&stored).filter(|(_, reply)| reply.is_none()).map(|(prompt, _)| prompt);
    Estimate {
        model: format!("{} as the writer", writer.id()),
        is_remote: true,
        requests: open().count(),
        at_most: plans.iter().any(|plan| plan.is_unlabelled),
        input_tokens: open().map(String::len).sum::<usize>() / BYTES_A_TOKEN,
        first_request: open().next().map(|prompt| writer.request(prompt)),
    }
}

/// Those of its texts.
fn bytes(body: &Value) -> usize {
    match body {
        Value::String(text) => text.len(),
        Value::Array(items) => items.iter().map(bytes).sum(),
        Value::Object(fields) => fields.values().map(bytes).sum(),
        _ => 0,
    }
}
