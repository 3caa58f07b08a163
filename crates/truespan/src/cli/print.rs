//! Results, on standard output.

use std::io::{ErrorKind, Write};

use serde::Serialize;

use crate::{Error, Result, Shares};

/// Prints `text` and a line break. A reader that has gone away is no error.
pub(super) fn line(text: impl std::fmt::Display) -> Result<()> {
    match writeln!(std::io::stdout().lock(), "{text}") {
        Err(cause) if cause.kind() != ErrorKind::BrokenPipe => {
            Err(Error::writing("standard output".as_ref(), cause))
        }
        _ => Ok(()),
    }
}

pub(super) fn json(value: &impl Serialize) -> Result<()> {
    let text = serde_json::to_string_pretty(value)
        .map_err(|cause| Error::writing("standard output".as_ref(), cause.into()))?;
    // JSON allows these controls raw, and a terminal obeys some of them.
    let is_control = |c: char| ('\u{7f}'..='\u{9f}').contains(&c);
    let escape = |part: &str| match part.chars().next_back().filter(|&last| is_control(last)) {
        Some(last) => format!("{}\\u{:04x}", &part[..part.len() - last.len_utf8()], u32::from(last)),
        None => part.into(),
    };
    line(text.split_inclusive(is_control).map(escape).collect::<String>())
}

/// The columns from `first_number` on are set to the right.
pub(super) fn table(
    header: &[&str],
    rows: impl IntoIterator<Item = Vec<String>>,
    first_number: usize,
) -> Result<()> {
    line(truespan_report::terminal::table(header, rows, first_number))
}

/// "69.4 (66.7 to 72.1)"
pub(super) fn with_interval(value: f64, interval: Option<[f64; 2]>) -> String {
    interval
        .map_or_else(|| format!("{value:.1}"), |[low, high]| format!("{value:.1} ({low:.1} to {high:.1})"))
}

pub(super) fn shares_header(title: &str) -> [&str; 5] {
    [title, "correct", "wrong", "withheld", "precision"]
}

/// A row under [`shares_header`].
pub(super) fn shares(name: &str, shares: Option<Shares>) -> Vec<String> {
    let figures = shares.map_or([None; 4], |shares| {
        [Some(shares.correct), Some(shares.wrong), Some(shares.withheld), shares.precision]
    });
    let cells = figures
        .map(|share| share.map_or("-".into(), |share| with_interval(share.value, Some(share.interval))));
    [name.into()].into_iter().chain(cells).collect()
}
