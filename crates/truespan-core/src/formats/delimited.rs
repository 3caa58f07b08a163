//! CSV and TSV. The separator is the one that makes a header row appear.

use std::cell::Cell;
use std::io::{self, Read};

use super::Source;
use super::builder::Builder;
use super::table::{self, Table};
use crate::{DataError, Limit};

const SEPARATORS: [u8; 4] = [b',', b';', b'\t', b'|'];
/// Appended to the text. It comes out as a row of its own unless a quote was left open.
const LAST_LINE: &str = "\n\u{10ffff}";

pub(super) fn read(source: &Source, builder: &mut Builder<'_>) -> Result<(), DataError> {
    let options = builder.options;
    let opening = source.opening(options)?;
    let header_row = |separator| {
        parser(&opening[..], separator).into_byte_records().flatten().position(|record| {
            let cells: Vec<_> = record.iter().map(String::from_utf8_lossy).collect();
            table::is_header(&cells.iter().map(|cell| &**cell).collect::<Vec<_>>(), &options.columns)
        })
    };
    let Some((header_row, separator)) = SEPARATORS.iter().filter_map(|&s| Some((header_row(s)?, s))).min()
    else {
        let first_line =
            opening.trim_ascii_start().split(|byte| b"\r\n".contains(byte)).next().unwrap_or_default();
        return Err(str::from_utf8(first_line).map_or_else(
            |_| source.bad_encoding("line 1"),
            |line| source.malformed(table::no_header(line)),
        ));
    };

    let row_bytes = Cell::new(0);
    let text =
        RowLimit { inner: source.text(options)?, row_bytes: &row_bytes, most: options.limits.text_bytes() };
    let mut records = parser(text.chain(LAST_LINE.as_bytes()), separator).into_records().peekable();
    let mut reading: Option<(Table, usize)> = None;
    for index in 0.. {
        let Some(record) = records.next() else { break };
        let record = record.map_err(|error| match error.into_kind() {
            csv::ErrorKind::Utf8 { pos: Some(at), .. } => source.bad_encoding(&format!("line {}", at.line())),
            csv::ErrorKind::Io(cause) if cause.kind() != io::ErrorKind::FileTooLarge => {
                source.unreadable(cause)
            }
            _ => options.limits.exceeded(source.name(), "a row", Limit::Passage),
        })?;
        row_bytes.set(0);
        let place = || format!("line {}", record.position().map_or(0, csv::Position::line));
        let malformed = |problem: &str| source.malformed(format!("{}: {problem}", place()));
        let cells: Vec<&str> = record.iter().collect();
        let filled = cells.iter().rposition(|cell| !cell.trim().is_empty()).map_or(0, |last| last + 1);
        match &mut reading {
            _ if records.peek().is_none() && cells == [&LAST_LINE[1..]] => {}
            _ if records.peek().is_none() => {
                return Err(malformed(
                    "a quote opens here and never closes; close it, or double it if it is text",
                ));
            }
            None if index < header_row => {}
            None => {
                reading =
                    Some((Table::new(&cells, &options.columns).map_err(|e| malformed(&e))?, cells.len()))
            }
            Some((table, width)) if filled > *width || (filled > 0 && cells.len() < table.cells_needed()) => {
                return Err(malformed(&format!(
                    "the row has {} cells and the header has {width}; give each row every cell, and quote any that holds a separator or a line break",
                    cells.len()
                )));
            }
            Some((table, _)) => table.read_row(&cells, &place, builder)?,
        }
    }
    if let Some((table, _)) = reading {
        table.finish(builder);
    }
    Ok(())
}

fn parser<R: Read>(text: R, separator: u8) -> csv::Reader<R> {
    csv::ReaderBuilder::new().delimiter(separator).has_headers(false).flexible(true).from_reader(text)
}

/// Stops a row that grows past `most` bytes, before the parser stores all of it.
struct RowLimit<'a, R> {
    inner: R,
    row_bytes: &'a Cell<u64>,
    most: u64,
}

impl<R: Read> Read for RowLimit<'_, R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.inner.read(buffer)?;
        self.row_bytes.update(|bytes| bytes + count as u64);
        if self.row_bytes.get() > self.most { Err(io::ErrorKind::FileTooLarge.into()) } else { Ok(count) }
    }
}
