//! A table as sentences. Each cell is read with its column's name, and with what heads its row.

mod header;
mod sentence;

use truespan_core::span::Span;

use self::header::{group_name, renames};
use self::sentence::{Columns, write_plainly, write_row};
use crate::passage::{Passage, Run};

/// A column's name is repeated up to this length. A first row with a longer cell is no header, unless it says so.
const NAME_BYTES: usize = 80;
/// Word's limit is 63. A wider table is read without names.
pub(super) const MOST_COLUMNS: usize = 256;

#[derive(Clone, Copy)]
pub(super) struct Shape {
    pub columns: usize,
    pub rows: usize,
    pub is_header: bool,
    /// Whether it is the lower part of the cell above, as Word stores one of several rows.
    pub continues: bool,
}

impl Shape {
    pub const PLAIN: Self = Self { columns: 1, rows: 1, is_header: false, continues: false };
}

#[derive(Clone, Copy)]
pub(super) struct Cell {
    pub span: Span,
    pub shape: Shape,
}

#[derive(Clone, Copy)]
pub(super) struct Style {
    pub has_header: bool,
    pub is_foreign: bool,
}

pub(super) type Row = Vec<Cell>;

/// What stands in one column of one row.
#[derive(Clone, Copy, Default)]
struct Slot {
    span: Span,
    /// Whether it reaches down from a row above.
    is_repeated: bool,
    /// Whether it reaches over from the column before.
    is_spill: bool,
    rows_left: usize,
}

pub(super) fn fits(passage: &Passage, most_bytes: usize) -> bool {
    passage.text.len() + passage.runs.len() * size_of::<Run>() / 4 <= most_bytes
}

pub(super) enum Outcome {
    Read,
    /// Its cells stay as they were, without names.
    TooWide,
    TooLarge,
}

/// Whether a cell starts with a number, after any sign or symbol. A year more often names something.
pub(super) fn is_figure(cell: &str) -> bool {
    let is_roman = !cell.is_empty() && cell.chars().all(|c| "ivx".contains(c));
    is_roman
        || (cell.trim_start_matches(|c: char| !c.is_alphanumeric()).starts_with(char::is_numeric)
            && !is_year(cell))
}

pub(super) fn is_year(cell: &str) -> bool {
    cell.parse().is_ok_and(|year: u32| (1900..2100).contains(&year))
}

/// Rewrites `table`, which ends `passage`.
pub(super) fn rewrite(
    passage: &mut Passage,
    table: Span,
    rows: &[Row],
    Style { has_header, is_foreign }: Style,
    most_bytes: usize,
) -> Outcome {
    let text = &passage.text;
    let filled = |row: &&Row| row.iter().filter(|cell| !cell.span.is_empty()).count();
    // A row with one cell, above the header, is the table's title.
    let first = rows.iter().take_while(|row| filled(row) < 2 && row.len() < 2).count();
    let is_marked =
        |row: &&Row| row.iter().all(|cell| cell.shape.is_header || cell.span.is_empty()) && filled(row) > 0;
    let marked = rows[first..].iter().take_while(is_marked).count();
    let has_heading = passage.headings.last().is_some_and(|heading| heading.span.end > table.start);
    // Cells that reach down can widen a later row.
    let reaching: usize = rows
        .iter()
        .flatten()
        .filter(|cell| cell.shape.rows > 1)
        .map(|cell| cell.shape.columns * cell.shape.rows.min(rows.len()))
        .sum();
    let is_wide = reaching > MOST_COLUMNS * rows.len() / 8 + MOST_COLUMNS
        || rows.iter().any(|row| row.iter().map(|cell| cell.shape.columns).sum::<usize>() > MOST_COLUMNS);
    if first == rows.len() || (has_heading && marked == 0) {
        return Outcome::Read;
    } else if is_wide {
        return Outcome::TooWide;
    }
    let header_rows = header::depth(text, &rows[first..], marked, has_header);
    let tail = passage.split_off(table.start);
    let (mut slots, mut names, mut done) = (Vec::new(), Vec::<Vec<Span>>::new(), 0);
    let (mut group, mut has_figures) = (None, Vec::new());
    for (number, row) in rows.iter().enumerate() {
        let moved = |span: Span| {
            if span.is_empty() {
                Span::default()
            } else {
                Span::new(span.start - table.start, span.end - table.start)
            }
        };
        let cells: Row = row.iter().map(|cell| Cell { span: moved(cell.span), ..*cell }).collect();
        let above = slots.clone();
        lay_out(&cells, &mut slots);
        // A caption, or stray text between the cells.
        for cell in cells.iter().filter(|cell| !cell.span.is_empty()) {
            write_plainly(passage, &tail, Span::new(done, cell.span.start));
            done = cell.span.end;
        }
        let is_body = number >= first + header_rows && !renames(&cells, &names, &tail.text);
        if !is_body && number >= first + header_rows {
            (names, group) = (Vec::new(), None);
        }
        let heads_group = is_body.then(|| group_name(&cells, names.len())).flatten();
        let mut label = None;
        if is_body && !names.is_empty() {
            label = lead(
                &mut slots,
                (number > first + header_rows).then_some(&above),
                &mut has_figures,
                &tail.text,
            );
        }
        let columns = Columns { names: &names, group: group.filter(|_| heads_group.is_none()), label };
        write_row(passage, &tail, &slots, is_body.then_some(columns), is_foreign);
        group = heads_group.or(group);
        if number >= first && !is_body {
            names.resize(names.len().max(slots.len()), Vec::new());
            for (name, slot) in
                names.iter_mut().zip(&slots).filter(|(_, slot)| !slot.is_repeated && !slot.span.is_empty())
            {
                name.push(tail.shortened(slot.span, NAME_BYTES));
            }
        }
        if !fits(passage, most_bytes) {
            return Outcome::TooLarge;
        }
    }
    write_plainly(passage, &tail, Span::new(done, tail.text.len()));
    Outcome::Read
}

/// Turns the `slots` of the row above into those of this one.
fn lay_out(cells: &[Cell], slots: &mut Vec<Slot>) {
    let above = std::mem::take(slots);
    let reaching = |column: usize| above.get(column).filter(|slot| slot.rows_left > 0).copied();
    let repeated =
        |slot: Slot| Slot { is_repeated: true, rows_left: slot.rows_left.saturating_sub(1), ..slot };
    for Cell { span, shape } in cells {
        while let Some(slot) = reaching(slots.len()) {
            slots.push(repeated(slot));
        }
        for spill in 0..shape.columns {
            slots.push(match above.get(slots.len()) {
                Some(&slot) if shape.continues && span.is_empty() => repeated(slot),
                _ => Slot { span: *span, is_repeated: false, is_spill: spill > 0, rows_left: shape.rows - 1 },
            });
        }
    }
    for column in slots.len()..above.len().min(MOST_COLUMNS) {
        slots.push(reaching(column).map(repeated).unwrap_or_default());
    }
}

/// Settles what heads a row whose first cells are empty. Words under a column of figures are a label, as "Total" is,
/// and their column is given. Words under other words go on with the labels above, as in a pivot table.
fn lead(
    slots: &mut [Slot],
    above: Option<&Vec<Slot>>,
    has_figures: &mut Vec<bool>,
    text: &str,
) -> Option<usize> {
    has_figures.resize(has_figures.len().max(slots.len()), false);
    let first = slots.iter().position(|slot| !slot.span.is_empty())?;
    let has_value = slots[first..].iter().any(|slot| !slot.span.is_empty() && slot.span != slots[first].span);
    let is_label = first > 0 && has_value && slots[first].span.of(text).starts_with(char::is_alphabetic);
    if is_label && has_figures[first] {
        return Some(first);
    }
    for (slot, above) in slots[..first].iter_mut().zip(above.into_iter().flatten()).filter(|_| is_label) {
        *slot = Slot { is_repeated: true, rows_left: 0, ..*above };
    }
    has_figures.iter_mut().zip(slots).for_each(|(own, slot)| *own |= is_figure(slot.span.of(text)));
    None
}
