//! `report.md` and `junit.xml`, for CI. They are posted where the data may not go, so they quote none of it.

use std::io::{self, Write};

use minijinja::syntax::SyntaxConfig;
use minijinja::{AutoEscape, Environment, Value};
use truespan_core::text::printable;

use crate::failure::start_of;

/// No value is longer in a summary. The templates bound how many there are, so that GitHub, which takes
/// 65,536 characters, takes the whole.
const VALUE_BYTES: usize = 400;

pub(crate) fn write_markdown(values: &Value, out: &mut dyn Write) -> io::Result<()> {
    render(include_str!("../assets/report.md"), as_markdown, values, out)
}

pub(crate) fn write_junit(values: &Value, out: &mut dyn Write) -> io::Result<()> {
    render(include_str!("../assets/junit.xml"), as_xml, values, out)
}

/// The syntax and the filters that every template has.
pub(crate) fn environment() -> io::Result<Environment<'static>> {
    let mut environment = Environment::new();
    let syntax = SyntaxConfig::builder().trim_blocks(true).keep_trailing_newline(true).build();
    environment.set_syntax(syntax.map_err(io::Error::other)?);
    environment.add_filter("fixed", |value: f64| format!("{value:.1}"));
    // Jinja's own `round` takes 62.5 up, and the sentences beside it take it down.
    environment.add_filter("whole", |value: f64| format!("{value:.0}"));
    environment.add_filter("signed", |value: f64| {
        format!("{:+.1}", (10.0 * value).round() / 10.0 + 0.0).replace('-', "−")
    });
    environment.add_filter("counted", |count: usize, noun: &str| truespan_core::text::counted(count, noun));
    environment.add_filter("short", |text: &str, most: Option<usize>| start_of(text, most.unwrap_or(300)));
    Ok(environment)
}

/// Every value goes through `escape`, unless the template calls it safe.
fn render(template: &str, escape: fn(&str) -> String, values: &Value, out: &mut dyn Write) -> io::Result<()> {
    let mut environment = environment()?;
    environment.set_auto_escape_callback(|_| AutoEscape::None);
    environment.set_formatter(move |out, _, value| {
        let text = printable(&value.to_string());
        Ok(out.write_str(&if value.is_safe() { text } else { escape(&start_of(&text, VALUE_BYTES)) })?)
    });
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
