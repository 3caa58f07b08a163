//! From pieces to rows of cells, in reading order. A paragraph is a row of one cell.
//!
//! Programs paint a table cell by cell and prose column by column, so the order of painting tells a cell
//! that wraps from the row below it, and a table from two columns of prose.

use std::collections::BTreeMap;

use hayro_interpret::kurbo::Rect;

use super::grids::{Grid, Rules};
use super::pieces::{Piece, is_marker, is_right_to_left};
use crate::extract::table::{MOST_COLUMNS, is_figure};

/// The most ems from one line of a cell to its next.
const LINE_STEP: f64 = 1.75;
/// A label or a value has no more words.
const SHORT_WORDS: usize = 7;
/// More blocks than this are left in the order of painting.
const MOST_BLOCKS: usize = 200;
/// A grid with a longer cell frames the page.
const MOST_CELL_LINES: usize = 40;

#[derive(Clone, Default)]
pub(super) struct Cell {
    pub lines: Vec<Piece>,
    pub left: f64,
    pub right: f64,
    /// Whether it is the lower part of the cell above.
    pub continues: bool,
}

/// At least one cell has text.
#[derive(Clone, Default)]
pub(super) struct Row {
    /// From left to right.
    pub cells: Vec<Cell>,
    /// The number on its page of the grid that draws it.
    pub grid: Option<usize>,
}

impl Cell {
    fn of(lines: Vec<Piece>) -> Self {
        let left = lines.iter().map(|line| line.left).fold(f64::MAX, f64::min);
        Self {
            left,
            right: lines.iter().map(|line| line.right).fold(f64::MIN, f64::max),
            lines,
            continues: false,
        }
    }

    pub fn is_figure(&self) -> bool {
        self.lines.first().is_some_and(|line| is_figure(&line.text))
    }

    pub fn starts_small(&self) -> bool {
        self.lines.first().is_some_and(|line| line.text.starts_with(char::is_lowercase))
    }
}

impl Row {
    pub fn lines(&self) -> impl Iterator<Item = &Piece> + Clone {
        self.cells.iter().flat_map(|cell| &cell.lines)
    }

    pub fn first(&self) -> &Piece {
        self.lines().next().expect("a row has text")
    }

    /// The heights of its first and its last baseline.
    pub fn heights(&self) -> [f64; 2] {
        let ends = self.cells.iter().filter_map(|cell| cell.lines.first().zip(cell.lines.last()));
        ends.fold([f64::MAX, f64::MIN], |[top, bottom], (first, last)| [top.min(first.y), bottom.max(last.y)])
    }

    pub fn is_right_to_left(&self) -> bool {
        2 * self.lines().filter(|line| is_right_to_left(&line.text)).count()
            > self.lines().filter(|line| line.text.contains(char::is_alphabetic)).count()
    }
}

pub(super) fn of_page(pieces: Vec<Piece>, rules: &Rules) -> Vec<Row> {
    let (asides, pieces): (Vec<Piece>, Vec<Piece>) = pieces.into_iter().partition(|piece| piece.is_aside);
    // A grid's rows are read where its first piece was painted.
    let (mut pieces, mut ruled): (Vec<Option<Piece>>, _) =
        (pieces.into_iter().map(Some).collect(), BTreeMap::new());
    for (number, grid) in rules.grids().iter().enumerate().take(MOST_BLOCKS) {
        ruled.extend(take_ruled(&mut pieces, grid, number));
    }
    let (mut rows, mut loose) = (Vec::new(), Vec::new());
    for (position, piece) in beside_their_labels(pieces) {
        if let Some(own) = ruled.remove(&position) {
            rows.extend(unruled(std::mem::take(&mut loose)).into_iter().chain(own));
        }
        loose.extend(piece);
    }
    rows.extend(unruled(loose));
    in_reading_order(rows).into_iter().chain(unruled(asides)).collect()
}

/// Takes the pieces that a grid holds, unless it is no table. Gives the position of the first, and the rows.
fn take_ruled(pieces: &mut [Option<Piece>], grid: &Grid<'_>, number: usize) -> Option<(usize, Vec<Row>)> {
    let (mut bands, mut taken) = (BTreeMap::<usize, Vec<([usize; 2], &Piece)>>::new(), Vec::new());
    for (position, piece) in pieces.iter().enumerate() {
        if let Some((piece, (row, span))) = piece.as_ref().and_then(|own| Some((own, grid.cell_of(own)?))) {
            bands.entry(row).or_default().push((span, piece));
            taken.push(position);
        }
    }
    let (mut rows, mut crowded) = (Vec::new(), 0);
    for (&band, own) in &bands {
        for (part, own) in within_band(own).into_iter().enumerate() {
            let (mut cells, mut column) = (Vec::new(), 0);
            while column + 1 < grid.columns.len() {
                let [first, last] = [column, grid.span(band, column)[1]];
                let lines: Vec<Piece> = own
                    .iter()
                    .filter(|own| (first..=last).contains(&own.0[0]))
                    .map(|own| own.1.clone())
                    .collect();
                crowded += usize::from(lines.windows(2).any(|pair| {
                    pair[0].is_level_with(&pair[1]) && pair.iter().all(|own| is_figure(&own.text))
                }));
                // A label that is written once holds for all the rows between two rules.
                let leads = cells.iter().all(|cell: &Cell| cell.lines.is_empty());
                let continues =
                    if part > 0 { leads } else { band > 0 && !grid.is_closed_above(band, column) };
                cells.push(Cell {
                    lines,
                    left: grid.columns[first] + 1.0,
                    right: grid.columns[last + 1] - 1.0,
                    continues,
                });
                column = last + 1;
            }
            rows.push(Row { cells, grid: Some(number) });
        }
    }
    let filled = |row: &Row| row.cells.iter().filter(|cell| !cell.lines.is_empty()).count();
    let is_table = 2 * rows.iter().filter(|row| filled(row) > 1).count() >= rows.len().max(1)
        && 3 * crowded < rows.len().max(1)
        && rows.iter().flat_map(|row| &row.cells).all(|cell| cell.lines.len() <= MOST_CELL_LINES);
    is_table.then(|| {
        taken.iter().for_each(|&position| pieces[position] = None);
        (taken[0], rows)
    })
}

/// Some tables have no rules between their rows. Those are painted in turn, each from its first column.
fn within_band<'a, 'p>(pieces: &'a [([usize; 2], &'p Piece)]) -> Vec<&'a [([usize; 2], &'p Piece)]> {
    let parts: Vec<_> = pieces.chunk_by(|a, b| b.0[0] >= a.0[0] || b.1.y < a.1.y + 0.5 * a.1.size).collect();
    let is_row = |own: &&[([usize; 2], &Piece)]| own.iter().any(|other| other.0 != own[0].0);
    let has_figures = |own: &&[([usize; 2], &Piece)]| own.iter().any(|own| is_figure(&own.1.text));
    let is_new =
        |own: &&[([usize; 2], &Piece)]| has_figures(own) || !own[0].1.text.starts_with(char::is_lowercase);
    if parts.iter().filter(|own| is_row(own) && is_new(own)).count() * 3 > 2 * parts.len() {
        parts
    } else {
        vec![pieces]
    }
}

/// Forms and invoices are often painted column by column, or their values last. This moves each value
/// after the label to its left. Each piece keeps its first position.
fn beside_their_labels(mut pieces: Vec<Option<Piece>>) -> Vec<(usize, Option<Piece>)> {
    let mut all: Vec<(usize, &Piece)> =
        pieces.iter().enumerate().filter_map(|(at, own)| Some((at, own.as_ref()?))).collect();
    all.sort_by(|a, b| a.1.y.total_cmp(&b.1.y));
    let mut pairs = BTreeMap::new();
    for line in all.chunk_by_mut(|a, b| b.1.y - a.1.y < 0.2 * a.1.size) {
        line.sort_by(|a, b| a.1.left.total_cmp(&b.1.left));
        let is_short = |own: &(usize, &Piece)| {
            own.1.words() <= SHORT_WORDS
                && !own
                    .1
                    .text
                    .split(' ')
                    .next()
                    .is_some_and(|first| is_marker(first) && !first.starts_with(['$', '£', '€']))
        };
        pairs.extend(
            line.windows(2)
                .filter(|pair| pair.iter().all(is_short))
                .map(|pair| (pair[0].0, [pair[0], pair[1]])),
        );
    }
    let pairs: Vec<[(usize, &Piece); 2]> =
        pairs.into_values().filter(|[label, value]| label.0.abs_diff(value.0) > 1).collect();
    let (mut next, mut is_moved) = (vec![None; pieces.len()], vec![false; pieces.len()]);
    for column in pairs.chunk_by(|a, b| b[0].0 == a[0].0 + 1 && b[1].0 == a[1].0 + 1 && b[0].1.y > a[0].1.y) {
        let is_wrapped =
            2 * column.iter().flatten().filter(|own| own.1.text.starts_with(char::is_lowercase)).count()
                >= column.len();
        for [label, value] in column {
            let is_pair = (label.1.text.ends_with(':') || is_figure(&value.1.text))
                && !label.1.text.ends_with('.')
                && !is_number(label.1);
            let is_stray = column.len() > 1 || label.0.abs_diff(value.0) > SHORT_WORDS;
            if (column.len() > 2 && !is_wrapped) || (is_pair && is_stray) {
                (next[label.0], is_moved[value.0]) = (Some(value.0), true);
            }
        }
    }
    let firsts = (0..pieces.len()).filter(|&at| !is_moved[at]);
    firsts
        .flat_map(|first| std::iter::successors(Some(first), |&at| next[at]))
        .map(|at| (at, pieces[at].take()))
        .collect()
}

fn unruled(pieces: Vec<Piece>) -> Vec<Row> {
    let mut rows = Vec::<Row>::new();
    for piece in pieces {
        match rows.last_mut() {
            Some(row) if goes_on_below(row, &piece) => {
                let Some(cell) = row.cells.last_mut() else { continue };
                (cell.left, cell.right) = (cell.left.min(piece.left), cell.right.max(piece.right));
                cell.lines.push(piece);
            }
            Some(row) if let Some(above) = lines_above(row, &piece) => {
                if above == 0 {
                    row.cells.push(Cell::of(vec![piece]));
                } else {
                    let own = Cell::of(row.cells[0].lines.split_off(above));
                    row.cells[0] = Cell::of(std::mem::take(&mut row.cells[0].lines));
                    rows.push(Row { cells: vec![own, Cell::of(vec![piece])], grid: None });
                }
            }
            _ => rows.push(Row { cells: vec![Cell::of(vec![piece])], grid: None }),
        }
    }
    rows.iter_mut().for_each(|row| row.cells.sort_by(|a, b| a.left.total_cmp(&b.left)));
    rows
}

fn is_number(piece: &Piece) -> bool {
    is_figure(&piece.text) && !piece.text.contains(char::is_alphabetic)
}

/// Whether a piece is the next line of the cell that was painted last.
fn goes_on_below(row: &Row, piece: &Piece) -> bool {
    let Some((cell, others)) = row.cells.split_last() else { return false };
    let Some(last) = cell.lines.last() else { return false };
    (0.5..LINE_STEP).contains(&((piece.y - last.y) / piece.size))
        && (piece.size - last.size).abs() < 0.25 * last.size
        && piece.overlaps(last.left, last.right)
        && !(is_number(last) && is_number(piece))
        && others.iter().all(|other| !piece.overlaps(other.left, other.right))
}

/// If a piece starts a further cell of a row: how many lines of the first cell are not in that row, but above it.
fn lines_above(row: &Row, piece: &Piece) -> Option<usize> {
    let ([top, bottom], lines) = (row.heights(), &row.cells[0].lines);
    // A cell that wraps can start above one that is centred beside it.
    let rise = if piece.size < 1.3 * lines[0].size { 2.5 } else { 0.3 };
    let is_beside = (top - rise * piece.size..bottom + 0.9 * piece.size).contains(&piece.y);
    if !is_beside || row.cells.len() >= MOST_COLUMNS {
        return None;
    } else if row.cells.len() > 1 {
        return row.cells.iter().all(|cell| !piece.overlaps(cell.left, cell.right)).then_some(0);
    }
    let near = lines.len().saturating_sub(MOST_CELL_LINES);
    let too_wide = lines[near..]
        .iter()
        .rposition(|line| line.overlaps(piece.left, piece.right))
        .map_or(near, |last| near + last + 1);
    let level = lines[too_wide..].iter().position(|line| line.is_level_with(piece)).map(|at| too_wide + at);
    let is_centred = |at: usize| at - too_wide == lines.len() - 1 - at;
    let starts = level.filter(|&at| !is_centred(at) && !lines[at].text.starts_with(char::is_lowercase));
    Some(starts.unwrap_or(too_wide))
        .filter(|&above| lines.get(above).is_some_and(|first| piece.y > first.y - 2.5 * piece.size))
}

/// The order of painting, but for a block that stands above, or to the left of, one that was painted before it.
fn in_reading_order(rows: Vec<Row>) -> Vec<Row> {
    let bounds = |row: &Row| {
        let [top, bottom] = row.heights();
        let right = row.cells.iter().map(|cell| cell.right).fold(f64::MIN, f64::max);
        Rect::new(row.cells[0].left, top - 0.5 * row.first().size, right, bottom)
    };
    let is_mirrored = 2 * rows.iter().filter(|row| row.is_right_to_left()).count() > rows.len();
    let mut blocks = Vec::<(Rect, Vec<Row>)>::new();
    for row in rows {
        let own = bounds(&row);
        let is_close = |all: &Rect| (-1.0..4.0).contains(&((own.y0 - all.y1) / row.first().size));
        match blocks.last_mut().filter(|(all, rows)| {
            is_close(all) || (row.grid.is_some() && rows[rows.len() - 1].grid == row.grid)
        }) {
            Some((all, rows)) => {
                *all = all.union(own);
                rows.push(row);
            }
            None => blocks.push((own, vec![row])),
        }
    }
    let mut ordered = Vec::new();
    while (1..=MOST_BLOCKS).contains(&blocks.len()) {
        let precedes = |a: usize, b: usize| {
            let (a, b) = (blocks[a].0, blocks[b].0);
            let is_before = if is_mirrored { a.x0 >= b.x1 } else { a.x1 <= b.x0 };
            // Only a whole column is moved. Blocks that merely stand side by side are in the order that was meant.
            let is_column = a.y1.min(b.y1) - a.y0.max(b.y0) > 100.0;
            (a.x0 < b.x1 && b.x0 < a.x1 && a.y1 <= b.y0) || (is_before && is_column)
        };
        let first = (0..blocks.len()).find(|&own| (0..blocks.len()).all(|other| !precedes(other, own)));
        ordered.extend(blocks.remove(first.unwrap_or(0)).1);
    }
    ordered.into_iter().chain(blocks.into_iter().flat_map(|(_, rows)| rows)).collect()
}
