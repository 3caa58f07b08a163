//! CSV and TSV. The separator is the one that makes a header row appear.

mod records;

use std::io;

use truespan_core::message;

use self::records::parser;
pub use self::records::{Quoting, Record, Records};
use super::Source;
use super::builder::Builder;
use super::table::{self, Table};
use crate::error::{DataError, Limit};

/// What can part the cells of a row.
pub const SEPARATORS: [u8; 4] = *b",;\t|";

pub(super) fn read(source: &Source, builder: &mut Builder<'_>) -> Result<(), DataError> {
    let options = builder.options;
    let (header_row, separator) = find_header(source, builder)?;
    let mut records = Records::new(source.text(options)?, separator, options.limits.text_bytes());
    let mut reading = match header_row {
        Some(_) => None,
        None => Some(Table::new(&["question"], builder).map_err(|problem| source.malformed(problem))?),
    };
    for index in 0.. {
        let record = match records.read() {
            Ok(None) => break,
            Ok(Some(record)) => record,
            Err((line, cause)) => {
                return Err(match cause.kind() {
                    io::ErrorKind::InvalidData => source.bad_encoding(&format!("line {line}")),
                    io::ErrorKind::FileTooLarge => {
                        let row = format!("the row at line {line}, where a quote may be left open,");
                        options.limits.exceeded(source.name(), row, Limit::Passage)
                    }
                    _ => source.unreadable(cause),
                });
            }
        };
        let malformed = |problem: &str| source.malformed(format!("line {}: {problem}", record.line));
        let cells: Vec<&str> = record.cells.iter().collect();
        let Some(table) = &reading else {
            if Some(index) == header_row {
                let at_line = |problem| source.malformed(message!("line " {record.line} ": " (problem)));
                reading = Some(Table::new(&cells, builder).map_err(at_line)?);
            }
            continue;
        };
        let rows = match record.quoting(separator) {
            Quoting::Sound => vec![cells],
            // Many writers of TSV quote nothing, so a quote there is text.
            _ if separator == b'\t' && record.unquoted().all(|row| row.len() == table.width()) => {
                record.unquoted().collect()
            }
            Quoting::Open => {
                return Err(malformed(
                    "a quote opens here and never closes; close it, or double it if it is text",
                ));
            }
            Quoting::Stray => {
                return Err(malformed(
                    "a cell opens with a quote and goes on after the next one; put the whole cell in quotes, and double those that are text",
                ));
            }
        };
        for (line, cells) in (record.line..).zip(rows) {
            let filled = cells.iter().rposition(|cell| !cell.trim().is_empty()).map_or(0, |last| last + 1);
            if filled > table.width() || (filled > 0 && cells.len() < table.cells_needed()) {
                return Err(malformed(&format!(
                    "the row has {} cells and the header has {}; give each row every cell, and quote any that holds a separator or a line break",
                    cells.len(),
                    table.width()
                )));
            }
            table.read_row(&cells, &|| format!("line {line}"), builder)?;
        }
    }
    if let Some(table) = reading {
        table.finish(builder);
    }
    Ok(())
}

/// The header's place among the rows, and the separator. A plain list of questions has no header.
fn find_header(source: &Source, builder: &Builder<'_>) -> Result<(Option<usize>, u8), DataError> {
    let (opening, options) = (source.opening(builder.options)?, builder.options);
    if opening.trim_ascii_start().starts_with(b"```") {
        return Err(
            source.malformed("it stands within a Markdown code fence; delete the lines that start with ```")
        );
    }
    let header_row = |separator, is_last_resort| {
        parser(&opening[..], separator).into_byte_records().flatten().position(|record| {
            let cells: Vec<_> = record.iter().map(String::from_utf8_lossy).collect();
            table::is_header(&cells.iter().map(|cell| &**cell).collect::<Vec<_>>(), options, is_last_resort)
        })
    };
    let best =
        SEPARATORS.iter().filter_map(|&separator| Some((header_row(separator, false)?, separator))).min();
    // In a list of questions, a comma is text.
    let alone = || {
        std::iter::once(b'\t')
            .chain(SEPARATORS)
            .find_map(|separator| Some((header_row(separator, true)?, separator)))
    };
    let lines = || {
        opening.split(|byte| b"\r\n".contains(byte)).map(<[u8]>::trim_ascii).filter(|line| !line.is_empty())
    };
    let is_asked = |line: &[u8]| line.trim_suffix(b"\"").ends_with(b"?");
    let is_list = options.has_documents
        && options.columns.is_empty()
        && lines().next().is_some_and(is_asked)
        && 2 * lines().filter(|line| is_asked(line)).count() > lines().count();
    let found = best.or_else(alone).map(|(row, separator)| (Some(row), separator));
    found.or(is_list.then_some((None, b'\t'))).ok_or_else(|| {
        let first_line =
            opening.trim_ascii_start().split(|byte| b"\r\n".contains(byte)).next().unwrap_or_default();
        str::from_utf8(first_line).map_or_else(
            |_| source.bad_encoding("line 1"),
            |line| source.malformed(table::no_header(line, options)),
        )
    })
}
