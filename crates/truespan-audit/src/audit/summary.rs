//! `report.md` and `junit.xml`, for CI. They are posted where the data may not go, so they quote none of it.

use std::io::{self, Write};

use minijinja::{AutoEscape, Environment, context};
use truespan_core::text::printable;

use super::report::{GateOutcome, Report};

pub(super) const UNFINISHED_MARKDOWN: &str = "## truespan: The audit did not finish.\n\nIts log says why.\n";
pub(super) const UNFINISHED_JUNIT: &str = r#"<testsuites><testsuite name="truespan" tests="1" errors="1">
<testcase classname="truespan" name="audit"><error message="The audit did not finish. Its log says why."/></testcase>
</testsuite></testsuites>
"#;

pub(super) fn write_markdown(report: &Report, out: &mut dyn Write) -> io::Result<()> {
    render(include_str!("../../assets/report.md"), as_markdown, report, out)
}

pub(super) fn write_junit(report: &Report, out: &mut dyn Write) -> io::Result<()> {
    render(include_str!("../../assets/junit.xml"), as_xml, report, out)
}

/// Every value goes through `escape`, unless the template calls it safe.
fn render(
    template: &str,
    escape: fn(&str) -> String,
    report: &Report,
    out: &mut dyn Write,
) -> io::Result<()> {
    let mut environment = Environment::new();
    environment.set_trim_blocks(true);
    environment.set_keep_trailing_newline(true);
    environment.set_auto_escape_callback(|_| AutoEscape::None);
    environment.set_formatter(move |out, _, value| {
        let text = printable(&value.to_string());
        Ok(out.write_str(&if value.is_safe() { text } else { escape(&text) })?)
    });
    environment.add_filter("fixed", |value: f64| format!("{value:.1}"));
    let values = context! {
        report,
        gates => report.gates.iter().map(GateOutcome::summary).collect::<Vec<_>>(),
        gate_names => report.gates.iter().map(GateOutcome::name).collect::<Vec<_>>(),
        // A warning can quote a server's reply, which can repeat the data.
        warnings => report.warnings.iter().map(|warning| warning.split_once('"').map_or(warning.clone(), |(start, _)| format!("{start}…"))).collect::<Vec<_>>(),
        names => report.model_names(),
        sets => report.set_names(),
    };
    out.write_all(environment.render_str(template, values).map_err(io::Error::other)?.as_bytes())
}

/// No markup, and on GitHub no mention of a user or an issue, which a joiner of no width breaks.
fn as_markdown(text: &str) -> String {
    let mut escaped = String::new();
    for c in text.chars() {
        match c {
            '\\' | '`' | '*' | '_' | '[' | ']' | '<' | '>' | '|' | '~' | '&' | '$' => {
                escaped.extend(['\\', c])
            }
            '@' | '#' => escaped.extend([&c.to_string(), "&#8288;"]),
            _ => escaped.push(c),
        }
    }
    escaped
}

fn as_xml(text: &str) -> String {
    minijinja::HtmlEscape(&text.replace(['\u{fffe}', '\u{ffff}'], "")).to_string()
}
