//! The words that one row of a table is read in.

use truespan_core::span::Span;

use super::{NAME_BYTES, Slot};
use crate::passage::{Block, BlockKind, Passage};

/// Accounts give these signs cells of their own, before and after a figure.
const OPENING: [&str; 5] = ["$", "£", "€", "¥", "("];
const CLOSING: [&str; 4] = [")", "%", ")%", "%)"];

/// What a row of the body is read with.
#[derive(Clone, Copy, Default)]
pub(super) struct Columns<'a> {
    pub names: &'a [Vec<Span>],
    pub group: Option<Span>,
    /// The column in which this row has a label, which the column's name does not fit.
    pub label: Option<usize>,
}

pub(super) fn write_plainly(out: &mut Passage, table: &Passage, span: Span) {
    write_row(out, table, &[Slot { span: span.trimmed(&table.text), ..Slot::default() }], None, true);
}

/// "For Team, the Price is $79, the Seats is 25." Of the wordings that `benchmarks/wording.py` tries, a reader does
/// about as well on this as on any. Names and colons are left for other languages.
pub(super) fn write_row(
    out: &mut Passage,
    table: &Passage,
    slots: &[Slot],
    columns: Option<Columns<'_>>,
    is_foreign: bool,
) {
    let (is_body, Columns { names, group, label }) = (columns.is_some(), columns.unwrap_or_default());
    let mut cells: Vec<(usize, &Slot)> = slots.iter().enumerate().collect();
    // A cell of several columns belongs to each, unless it starts the row.
    let is_named = |column: usize, slot: &Slot| {
        !names.is_empty()
            && slot.span != slots[label.unwrap_or(0)].span
            && names.get(column) != names.get(column - 1)
    };
    cells.retain(|&(column, slot)| !slot.span.is_empty() && (!slot.is_spill || is_named(column, slot)));
    if cells.iter().all(|(_, slot)| slot.is_repeated) {
        return;
    }
    if !out.text.is_empty() && !out.text.ends_with('\n') {
        out.text.push_str("\n\n");
    }
    let is_alone = cells.len() == 1 && cells[0].0 == 0;
    let (start, mut group_written, mut written) = (out.text.len(), Span::default(), Vec::new());
    if let Some(group) = group.filter(|_| !is_alone) {
        out.append(table, group, true);
        group_written = Span::new(start, out.text.len());
        out.text.push_str(if out.text.ends_with(':') { " " } else { ": " });
    }
    let text = |slot: &Slot| slot.span.of(&table.text);
    let is_one_value = |(_, a): &(usize, &Slot), (_, b): &(usize, &Slot)| {
        (OPENING.contains(&text(a)) && text(b).starts_with(|c: char| !c.is_alphabetic()))
            || (CLOSING.contains(&text(b)) && text(a).ends_with(char::is_numeric))
    };
    let values: Vec<&[(usize, &Slot)]> = cells.chunk_by(|a, b| is_body && is_one_value(a, b)).collect();
    for (number, parts) in values.iter().enumerate() {
        let (column, slot) = parts[0];
        let named = parts.iter().filter_map(|(column, _)| names.get(*column)).find(|name| !name.is_empty());
        let name = named.filter(|_| !is_alone && Some(column) != label).map_or(&[][..], Vec::as_slice);
        let write_name = |out: &mut Passage, before: &str, after: &str| {
            let start = out.text.len() + before.len();
            for (at, &part) in name.iter().enumerate() {
                out.text.push_str(if at == 0 { before } else { " " });
                out.append(table, part, true);
            }
            let span = Span::new(start.min(out.text.len()), out.text.len());
            out.text.push_str(if name.is_empty() { "" } else { after });
            span
        };
        let write_value = |out: &mut Passage| {
            let start = out.text.len();
            for (_, slot) in *parts {
                let is_repeated = slot.is_repeated || slot.is_spill;
                out.append(
                    table,
                    if is_repeated { table.shortened(slot.span, NAME_BYTES) } else { slot.span },
                    is_repeated,
                );
            }
            Span::new(start, out.text.len())
        };
        let is_key =
            is_body && names.is_empty() && number == 1 && values.len() == 2 && !out.text.ends_with(':');
        match number {
            0 => {}
            _ if is_key => out.text.push_str(": "),
            _ if out.text.ends_with([':', '.']) => out.text.push(' '),
            _ => out.text.push_str(", "),
        }
        let heads_row = column == label.unwrap_or(0)
            && !is_foreign
            && !names.is_empty()
            && !is_alone
            && slot.span.range().len() <= NAME_BYTES;
        let name = if heads_row {
            out.text.push_str("For ");
            // A bare number needs its column's name: "Room 12".
            if text(slot).contains(char::is_alphabetic) { Span::default() } else { write_name(out, "", " ") }
        } else if is_foreign {
            write_name(out, "", ": ")
        } else {
            write_name(out, "the ", " is ")
        };
        written.push([name, write_value(out)]);
    }
    if !is_alone && !out.text.ends_with(['.', '!', '?', '。']) {
        out.text.push('.');
    }
    if written.len() > 1 {
        let kind =
            if is_body { BlockKind::Row { group: group_written, cells: written } } else { BlockKind::Header };
        out.blocks.push(Block { span: Span::new(start, out.text.len()), kind });
    }
}
