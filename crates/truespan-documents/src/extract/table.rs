//! A table as sentences. Each cell is read with its column's name, and with what heads its row.

use truespan_core::span::Span;

use crate::passage::{Passage, Run};

/// A column's name is repeated up to this length. A first row with a longer cell is no header, unless it says so.
const NAME_BYTES: usize = 80;
/// Word's limit is 63. A wider table is read without names.
const MOST_COLUMNS: usize = 256;
const MOST_HEADER_ROWS: usize = 3;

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

/// Rewrites `table`, which ends `passage`. Gives false if the text grew too large.
pub(super) fn rewrite(
    passage: &mut Passage,
    table: Span,
    rows: &[Row],
    Style { has_header, is_foreign }: Style,
    most_bytes: usize,
) -> bool {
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
    if first == rows.len() || is_wide || (has_heading && marked == 0) {
        return true;
    }
    let header_rows = match marked {
        0 => usize::from(looks_like_header(text, &rows[first..], has_header)),
        count if count > MOST_HEADER_ROWS || first + count == rows.len() => 1,
        count => count,
    };
    let tail = passage.split_off(table.start);
    let (mut slots, mut names, mut done) = (Vec::new(), Vec::<Vec<Span>>::new(), 0);
    for (number, row) in rows.iter().enumerate() {
        let moved = |span: Span| {
            if span.is_empty() {
                Span::default()
            } else {
                Span::new(span.start - table.start, span.end - table.start)
            }
        };
        let cells: Row = row.iter().map(|cell| Cell { span: moved(cell.span), ..*cell }).collect();
        lay_out(&cells, &mut slots);
        // A caption, or stray text between the cells.
        for cell in cells.iter().filter(|cell| !cell.span.is_empty()) {
            write_row(
                passage,
                &tail,
                &[Slot { span: Span::new(done, cell.span.start).trimmed(&tail.text), ..Slot::default() }],
                None,
                true,
            );
            done = cell.span.end;
        }
        let is_body = number >= first + header_rows;
        write_row(passage, &tail, &slots, is_body.then_some(&names[..]), is_foreign);
        if number >= first && !is_body {
            names.resize(names.len().max(slots.len()), Vec::new());
            for (name, slot) in
                names.iter_mut().zip(&slots).filter(|(_, slot)| !slot.is_repeated && !slot.span.is_empty())
            {
                name.push(tail.shortened(slot.span, NAME_BYTES));
            }
        }
        if !fits(passage, most_bytes) {
            return false;
        }
    }
    write_row(
        passage,
        &tail,
        &[Slot { span: Span::new(done, tail.text.len()).trimmed(&tail.text), ..Slot::default() }],
        None,
        true,
    );
    true
}

/// Names, which have no digits or are years, over a column of figures. Words over words can as well be keys beside their values.
fn looks_like_header(text: &str, rows: &[Row], has_header: bool) -> bool {
    let [first, body @ ..] = rows else { return false };
    let is_year =
        |cell: &Cell| cell.span.of(text).parse().is_ok_and(|year: u32| (1900..2100).contains(&year));
    let is_name = |cell: &Cell| {
        let own = cell.span.of(text);
        own.len() <= NAME_BYTES
            && !own.ends_with(':')
            && (!own.contains(|c: char| c.is_ascii_digit()) || (first.len() > 2 && is_year(cell)))
    };
    let is_figure = |cell: &Cell| {
        cell.span
            .of(text)
            .trim_start_matches(|c: char| !c.is_alphanumeric())
            .starts_with(|c: char| c.is_ascii_digit())
    };
    let has_figures = |column: usize| {
        body.iter().all(|row| row.get(column).is_some_and(|cell| is_figure(cell) && !is_year(cell)))
    };
    let is_wordy = has_header && first.len() > 2 && body.len() > 1 && !first.iter().any(is_year);
    body.len() + first.len() > 3
        && !body.is_empty()
        && first.iter().all(is_name)
        && (is_wordy || (1..first.len()).any(has_figures))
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

/// "For the Team Plan, the Price is $79, the Seats is 25." A reader answers from that far more
/// often than from names and colons, which are left for other languages.
fn write_row(
    out: &mut Passage,
    table: &Passage,
    slots: &[Slot],
    names: Option<&[Vec<Span>]>,
    is_foreign: bool,
) {
    let (is_body, names) = (names.is_some(), names.unwrap_or_default());
    let mut cells: Vec<(usize, &Slot)> = slots.iter().enumerate().collect();
    // A cell of several columns belongs to each, unless it starts the row.
    let is_named = |column: usize, slot: &Slot| {
        !names.is_empty() && slot.span != slots[0].span && names.get(column) != names.get(column - 1)
    };
    cells.retain(|&(column, slot)| !slot.span.is_empty() && (!slot.is_spill || is_named(column, slot)));
    if cells.iter().all(|(_, slot)| slot.is_repeated) {
        return;
    }
    if !out.text.is_empty() && !out.text.ends_with('\n') {
        out.text.push_str("\n\n");
    }
    let is_alone = cells.len() == 1 && cells[0].0 == 0;
    for (number, &(column, slot)) in cells.iter().enumerate() {
        let name = names.get(column).filter(|_| !is_alone).map_or(&[][..], Vec::as_slice);
        let write_name = |out: &mut Passage, before: &str, after: &str| {
            for (at, &part) in name.iter().enumerate() {
                out.text.push_str(if at == 0 { before } else { " " });
                out.append(table, part, true);
            }
            out.text.push_str(if name.is_empty() { "" } else { after });
        };
        let is_repeated = slot.is_repeated || slot.is_spill;
        let value = if is_repeated { table.shortened(slot.span, NAME_BYTES) } else { slot.span };
        let is_key =
            is_body && names.is_empty() && number == 1 && cells.len() == 2 && !out.text.ends_with(':');
        match number {
            0 => {}
            _ if is_key => out.text.push_str(": "),
            _ if out.text.ends_with([':', '.']) => out.text.push(' '),
            _ => out.text.push_str(", "),
        }
        let heads_row =
            column == 0 && !is_foreign && !names.is_empty() && !is_alone && value.range().len() <= NAME_BYTES;
        if heads_row {
            out.text.push_str("For the ");
            out.append(table, value, is_repeated);
            write_name(out, " ", "");
        } else {
            if is_foreign {
                write_name(out, "", ": ")
            } else {
                write_name(out, "the ", " is ")
            }
            out.append(table, value, is_repeated);
        }
    }
    if !is_alone && !out.text.ends_with(['.', '!', '?', '。']) {
        out.text.push('.');
    }
}
