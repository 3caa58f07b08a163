//! `report.html`: one file of a bounded size that needs nothing else. The template escapes every value.

use std::io::{self, Write};

use indexmap::IndexSet;
use minijinja::{Environment, Value, context};
use serde::Serialize;
use truespan_core::span::Span;
use truespan_core::text::counted;
use truespan_judge::metrics::Share;

use super::assess::Details;
use super::failures::Failure;
use super::report::{GateOutcome, Report};

/// The page holds the most telling failures that fit in this. `failures.jsonl` has them all.
const FAILURE_BYTES: usize = 5 << 20;

/// A failure with its passage. Offsets are in UTF-16 units, as a browser counts.
#[derive(Serialize)]
struct Listed<'a> {
    #[serde(flatten)]
    failure: &'a Failure<'a>,
    result: usize,
    /// Its passage without the added text, which is then the same for many rows.
    passage: usize,
    /// The gold answer, the model's, and the added text.
    marks: [Option<[usize; 2]>; 3],
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    guessed: bool,
}

pub(super) fn write(report: &Report, details: &Details<'_>, out: &mut dyn Write) -> io::Result<()> {
    let values = context! {
        report,
        gates => report.gates.iter().map(GateOutcome::summary).collect::<Vec<_>>(),
        passes => report.passes(),
        names => report.model_names(),
        models => report.models().collect::<Vec<_>>(),
        sets => report.set_names(),
        failure_counts => report.results.iter().map(|result| result.failures.to_string()).collect::<Vec<_>>(),
        comparisons => report.results.iter().map(|result| result.comparisons().collect::<Vec<_>>()).collect::<Vec<_>>(),
        telling => details.failures.first(),
        types => details.types,
        unreached => details.unreached,
        changed => details.changed,
        // Inside a script element only "<" can end the data, and in JSON it stands only in strings.
        failures => Value::from_safe_string(listed(&details.failures)?.replace('<', "\\u003c")),
        style => Value::from_safe_string(include_str!("../../assets/report.css").into()),
        script => Value::from_safe_string(include_str!("../../assets/report.js").into()),
    };
    let mut environment = Environment::new();
    environment.set_trim_blocks(true);
    environment.add_filter("fixed", |value: f64| format!("{value:.1}"));
    environment.add_filter("signed", |value: f64| format!("{value:+.1}").replace('-', "−"));
    environment.add_filter("counted", |count: usize, noun: &str| counted(count, noun));
    environment.add_filter("interval", |value: f64, count: usize| Share::at(value, count).interval.to_vec());
    environment.add_filter("short", |text: &str| match text.char_indices().nth(300) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text.into(),
    });
    environment
        .add_template("parts.html", include_str!("../../assets/parts.html"))
        .map_err(io::Error::other)?;
    let page = environment.render_named_str("report.html", include_str!("../../assets/report.html"), values);
    out.write_all(page.map_err(io::Error::other)?.as_bytes())
}

/// `{total, failures, passages}` as JSON.
fn listed(failures: &[Failure<'_>]) -> io::Result<String> {
    let (mut passages, mut lines, mut bytes) = (IndexSet::new(), Vec::new(), 0);
    for failure in failures {
        let (example, passage) = (failure.example, &*failure.example.passage);
        let added = example.added().unwrap_or_default();
        let (number, is_new) =
            passages.insert_full([&passage[..added.start], &passage[added.end..]].concat());
        let units = |span: Span| [span.start, span.end].map(|edge| passage[..edge].encode_utf16().count());
        let marks = [example.gold_spans().next(), failure.span, example.added()].map(|span| span.map(units));
        let line = serde_json::to_string(&Listed {
            failure,
            result: failure.result,
            passage: number,
            marks,
            guessed: example.place_is_guessed,
        })?;
        bytes += line.len() + if is_new { passage.len() } else { 0 };
        if bytes > FAILURE_BYTES && !lines.is_empty() {
            passages.truncate(passages.len() - usize::from(is_new));
            break;
        }
        lines.push(line);
    }
    let passages = serde_json::to_string(&passages)?;
    Ok(format!(r#"{{"total":{},"failures":[{}],"passages":{passages}}}"#, failures.len(), lines.join(",")))
}
