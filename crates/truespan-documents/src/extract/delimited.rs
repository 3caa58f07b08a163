//! A CSV or TSV file as a sheet of cells.

use std::collections::HashMap;

use truespan_data::formats::{Quoting, Records, SEPARATORS};

use super::flow::Flow;
use super::left_out::Reason;
use super::sheet::{self, Cell};
use super::table::Shape;
use crate::passage::Place;

/// The rows that tell the separator.
const SAMPLED_ROWS: usize = 50;
/// A cell is looked for this many bytes after the last. Empty cells and quotes stand between them.
const MOST_SKIPPED: usize = 1024;

pub(super) fn read(source: &str, mut flow: Flow, is_named: bool) -> Flow {
    let (separator, width) = layout(source);
    let mut records = Records::new(source.as_bytes(), separator, u64::MAX);
    let (mut rows, mut unread, mut next_offset) = (Vec::new(), source, 0);
    while let Ok(Some(record)) = records.read() {
        if !flow.admits(record.cells.len()) {
            return flow;
        }
        let blank = unread.len() - unread.trim_start_matches(['\r', '\n']).len();
        let (mut cells, mut rest, mut offset) = (Vec::new(), &*record.written, next_offset + blank);
        (unread, next_offset) =
            (unread.get(blank + rest.len()..).unwrap_or(""), offset + rest.chars().count());
        for (column, text) in
            record.cells.iter().map(str::trim).enumerate().filter(|(_, text)| !text.is_empty())
        {
            // The file doubles a cell's quotes, so only what stands before the first is looked for.
            let start = text.split('"').next().unwrap_or(text);
            let near = &rest[..rest.ceil_char_boundary(start.len() + MOST_SKIPPED)];
            let before = &rest[..near.find(start).unwrap_or(0)];
            offset += before.chars().count();
            let from = Place { offset, line: record.line };
            cells.push(Cell { column, text: text.replace('\n', " "), from, shape: Shape::PLAIN });
            rest = &rest[before.len()..];
            if let Some(after) = rest.strip_prefix(start) {
                (rest, offset) = (after, offset + start.chars().count());
            }
        }
        let (Some(first), Some(last)) = (cells.first(), cells.last()) else { continue };
        // A comma in a price that has no quotes moves the rest of its row.
        if (last.column >= width && width > 1) || matches!(record.quoting(separator), Quoting::Open) {
            flow.leave_out(Reason::Table, first.from, &first.text);
            let text = cells
                .iter()
                .map(|cell| &*cell.text)
                .collect::<Vec<_>>()
                .join(&char::from(separator).to_string());
            cells = vec![Cell { column: 0, text, from: first.from, shape: Shape::PLAIN }];
        }
        rows.push(cells);
    }
    sheet::write(&rows, is_named, &mut flow);
    flow
}

/// The separator that gives most rows one width, and that width. A comma
/// loses a tie, since it also stands within numbers.
fn layout(source: &str) -> (u8, usize) {
    let agreement = |separator: u8| {
        let mut records = Records::new(source.as_bytes(), separator, u64::MAX);
        let widths = std::iter::from_fn(|| Some(records.read().ok()??.cells.len())).take(SAMPLED_ROWS);
        let mut rows = HashMap::<usize, usize>::new();
        widths.filter(|&width| width > 1).for_each(|width| *rows.entry(width).or_default() += 1);
        let (width, count) = rows
            .into_iter()
            .max_by_key(|&(width, count)| (count, std::cmp::Reverse(width)))
            .unwrap_or((1, 0));
        (count, separator != b',', separator, width)
    };
    SEPARATORS
        .into_iter()
        .map(agreement)
        .max()
        .map_or((b',', 1), |(_, _, separator, width)| (separator, width))
}
