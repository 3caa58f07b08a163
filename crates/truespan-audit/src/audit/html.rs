//! `report.html`: one file that needs nothing else. The template escapes every value.

use std::io::{self, Write};

use minijinja::{Environment, Value, context};

use super::Report;
use super::attacked_rows::Details;
use super::verdict::verdict;

pub(super) fn write(report: &Report, details: &[Details], out: &mut dyn Write) -> io::Result<()> {
    let failures: Vec<_> = details.iter().map(|details| &details.failures).collect();
    // Inside a script element only "<" can end the data, and in JSON it stands only in strings.
    let failures = serde_json::to_string(&failures)?.replace('<', "\\u003c");
    let verdict = verdict(report);
    let values = context! {
        report,
        headline => verdict.headline,
        findings => verdict.findings,
        types => details.iter().map(|details| &details.types).collect::<Vec<_>>(),
        changed => details.iter().map(|details| &details.changed).collect::<Vec<_>>(),
        failures => Value::from_safe_string(failures),
        style => Value::from_safe_string(include_str!("../../assets/report.css").into()),
        script => Value::from_safe_string(include_str!("../../assets/report.js").into()),
    };
    let mut environment = Environment::new();
    environment.set_trim_blocks(true);
    environment.add_filter("fixed", |value: f64| format!("{value:.1}"));
    environment.add_filter("signed", |value: f64| format!("{value:+.1}").replace('-', "−"));
    environment
        .add_filter("basename", |path: String| path.rsplit(['/', '\\']).next().unwrap_or("").to_owned());
    let page = environment.render_named_str("report.html", include_str!("../../assets/report.html"), values);
    out.write_all(page.map_err(io::Error::other)?.as_bytes())
}
