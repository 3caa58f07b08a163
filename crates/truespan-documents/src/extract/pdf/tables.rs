//! Which rows make a table, and under which column each cell stands. A table can go on over a page's end.

use std::ops::Range;

use super::body_type::BodyType;
use super::pieces::{Piece, is_marker};
use super::rows::{Cell, Row};
use crate::extract::table::{MOST_COLUMNS, Shape, is_year};

/// Rows that are more ems apart than this are in two tables.
pub(super) const ROW_GAP: f64 = 3.6;
const MOST_HEADER_ROWS: usize = 3;

pub(super) enum Block {
    /// Each cell of each row, with the empty ones.
    Table { rows: Vec<Vec<(Cell, Shape)>>, is_ruled: bool },
    /// `looks_tabular` if it has rows of figures that could not be placed.
    Prose { rows: Vec<Row>, looks_tabular: bool },
}

/// Their left and right edges, in order.
#[derive(Default)]
struct Columns(Vec<[f64; 2]>);

impl Columns {
    /// Those that a cell overlaps. If there are none, the range is empty and says where one would stand.
    fn under(&self, cell: &Cell) -> Range<usize> {
        let first = self.0.partition_point(|column| column[1] <= cell.left);
        first..self.0.partition_point(|column| column[0] < cell.right).max(first)
    }

    /// A cell of several columns changes none.
    fn add(&mut self, cell: &Cell) {
        match self.under(cell) {
            own if own.is_empty() => self.0.insert(own.start, [cell.left, cell.right]),
            own if own.len() == 1 => {
                self.0[own.start] =
                    [self.0[own.start][0].min(cell.left), self.0[own.start][1].max(cell.right)]
            }
            _ => {}
        }
    }

    /// The narrowest cells come first, so that a wide one cannot join two columns.
    fn of(rows: &[Row]) -> Self {
        let mut cells: Vec<&Cell> =
            rows.iter().filter(|row| row.cells.len() > 1).flat_map(|row| &row.cells).collect();
        cells.sort_by(|a, b| (a.right - a.left).total_cmp(&(b.right - b.left)));
        let mut columns = Self::default();
        cells.into_iter().for_each(|cell| columns.add(cell));
        columns
    }

    fn fit(&self, row: &Row) -> bool {
        let spans: Vec<Range<usize>> = row.cells.iter().map(|cell| self.under(cell)).collect();
        let single = spans.iter().filter(|span| span.len() == 1).count();
        // "$" can stand apart from its figure.
        let shared = spans
            .windows(2)
            .zip(&row.cells)
            .filter(|(pair, cell)| pair[0].end > pair[1].start && has_words(cell))
            .count();
        2 * single >= spans.len() && shared == 0 && self.0.len() + spans.len() < MOST_COLUMNS
    }
}

fn has_words(cell: &Cell) -> bool {
    cell.lines.iter().any(|line| line.text.contains(char::is_alphanumeric))
}

fn has_figure(row: &Row) -> bool {
    row.cells.iter().any(Cell::is_figure)
}

fn has_cells(row: &Row) -> bool {
    row.grid.is_some() || (row.cells.len() > 1 && !(row.cells.len() == 2 && is_marker(&row.first().text)))
}

fn is_close(above: &Row, below: &Row) -> bool {
    let step = (below.heights()[0] - above.heights()[1]) / below.first().size;
    below.first().page == above.first().page + 1
        || (below.first().page == above.first().page && (0.3..ROW_GAP).contains(&step))
}

fn says_the_same(a: &Row, b: &Row) -> bool {
    a.lines().map(|line| &line.text).eq(b.lines().map(|line| &line.text))
}

pub(super) fn blocks(mut rows: Vec<Row>, body: BodyType) -> Vec<Block> {
    let (mut blocks, mut start) = (Vec::new(), 0);
    let mut tables = Vec::new();
    // Where the last table ended.
    let mut free = 0;
    while start < rows.len() {
        let length = if has_cells(&rows[start]) { length(&rows[start..], body) } else { 1 };
        let own = &rows[start..start + length];
        let above = names_above(&rows[free..start], own, body);
        if is_table(&rows[start - above..start + length], body) {
            tables.push((start - above..start + length, above));
            free = start + length;
        }
        start += length;
    }
    for (range, above) in tables.into_iter().rev() {
        blocks.push(prose(rows.split_off(range.end)));
        blocks.push(table(rows.split_off(range.start), above, body));
    }
    blocks.push(prose(rows));
    blocks.reverse();
    blocks
}

fn prose(rows: Vec<Row>) -> Block {
    let is_figures = |row: &Row| {
        row.cells.len() > 2 && 2 * row.cells.iter().filter(|cell| cell.is_figure()).count() > row.cells.len()
    };
    Block::Prose { looks_tabular: rows.windows(3).any(|own| own.iter().all(is_figures)), rows }
}

/// How many rows stand in the columns of the first.
fn length(rows: &[Row], body: BodyType) -> usize {
    let (mut columns, mut length) = (Columns::of(&rows[..1]), 1);
    for (at, pair) in rows.windows(2).enumerate() {
        let (above, row) = (&pair[0], &pair[1]);
        let is_turn = row.first().page != above.first().page;
        let starts_another = is_bold(row, body)
            && !has_figure(row)
            && !is_bold(above, body)
            && has_cells(row)
            && !rows.iter().take(MOST_HEADER_ROWS).any(|name| says_the_same(name, row));
        let goes_on = match (rows[0].grid, row.grid) {
            (Some(_), Some(_)) if !is_turn => above.grid == row.grid,
            (Some(_), Some(_)) => {
                let is_aligned =
                    |cell: &Cell| columns.0.iter().any(|column| (column[0] - cell.left).abs() < 3.0);
                row.cells.iter().all(is_aligned) && !starts_another
            }
            (None, None) if has_cells(row) => is_close(above, row) && columns.fit(row) && !starts_another,
            // A short line within a table heads some of its rows, or is all that one of them has.
            (None, None) => {
                is_close(above, row)
                    && at < length
                    && row.lines().count() <= 2
                    && row.first().words() < 8
                    && !body.is_larger(row.first())
            }
            _ => false,
        };
        if !goes_on {
            break;
        } else if has_cells(row) {
            row.cells.iter().for_each(|cell| columns.add(cell));
            length = at + 2;
        } else if !is_turn && is_rest_of(above, row) {
            length = at + 2;
        }
    }
    length
}

fn is_bold(row: &Row, body: BodyType) -> bool {
    row.lines().filter(|line| line.weight > 0.0).map(|line| body.is_bold(line)).reduce(|a, b| a && b)
        == Some(true)
}

/// Some programs paint a table line by line, so that the second lines of its cells look like a row.
fn is_rest_of(above: &Row, row: &Row) -> bool {
    let is_under_one = |cell: &Cell| {
        above.cells.iter().filter(|own| own.left < cell.right && cell.left < own.right).count() == 1
    };
    let step = (row.heights()[0] - above.heights()[1]) / row.first().size;
    row.grid.is_none()
        && (0.5..1.4).contains(&step)
        && row.cells.len() < above.cells.len()
        && row.cells.iter().all(|cell| cell.starts_small() && is_under_one(cell))
}

/// How many rows of names stand close above a table's rows, without fitting their columns.
fn names_above(before: &[Row], rows: &[Row], body: BodyType) -> usize {
    if rows.len() < 2 || rows[0].grid.is_some() {
        return 0;
    }
    // The lowest row of names has one for each column, or for all but the first.
    let width = rows.iter().map(|row| row.cells.len()).max().unwrap_or(0);
    let (mut below, mut count) = (&rows[0], 0);
    let mut has_names = is_names(below, body) && below.cells.len() + 1 >= width;
    for row in before.iter().rev().take(MOST_HEADER_ROWS - usize::from(has_names)) {
        let is_over_figures =
            row.cells.last().is_some_and(|last| last.left > rows[rows.len() - 1].cells[0].right);
        let fits = if has_names {
            count == 0 || has_cells(row)
        } else {
            has_cells(row) && row.cells.len() + 1 >= width
        };
        let is_above =
            is_close(row, below) && row.first().page == below.first().page && !body.is_larger(row.first());
        if !(fits && is_over_figures && is_above && is_names(row, body) && row.grid.is_none()) {
            break;
        }
        (below, count, has_names) = (row, count + 1, true);
    }
    count
}

fn is_names(row: &Row, body: BodyType) -> bool {
    let is_name = |line: &Piece| {
        line.words() < 7 && !line.text.ends_with(':') && (row.cells.len() > 1 || !line.text.ends_with('.'))
    };
    let has_digit = |line: &Piece| line.text.contains(char::is_numeric) && !is_year(&line.text);
    row.lines().all(is_name) && (is_bold(row, body) || !row.lines().any(has_digit))
}

fn is_table(rows: &[Row], body: BodyType) -> bool {
    let full = rows.iter().filter(|row| has_cells(row)).count();
    // Two columns of prose that were painted line by line.
    let cells = || rows.iter().flat_map(|row| &row.cells);
    let is_prose =
        2 * cells().filter(|cell| cell.starts_small() && cell.lines[0].words() > 3).count() > cells().count();
    let is_short_table = full == 2
        && (rows[0].grid.is_some()
            || is_bold(&rows[0], body)
            || (has_figure(&rows[1]) && rows[1].cells.len() > 2));
    (full > 2 || is_short_table) && (rows[0].grid.is_some() || !is_prose)
}

/// The first `above` rows are names that stand in no one column.
fn table(all: Vec<Row>, above: usize, body: BodyType) -> Block {
    let mut rows = Vec::<Row>::new();
    let mut has_repeat = false;
    for row in all {
        let is_later = rows.first().is_some_and(|first| first.first().page < row.first().page);
        if is_later
            && rows
                .iter()
                .take(MOST_HEADER_ROWS)
                .any(|name| says_the_same(name, &row) && (!has_figure(name) || is_bold(name, body)))
        {
            has_repeat = true;
        } else if let Some(last) = rows.last_mut().filter(|last| is_rest_of(last, &row)) {
            for cell in row.cells {
                let own = last.cells.iter_mut().find(|own| own.left < cell.right && cell.left < own.right);
                own.into_iter().for_each(|own| own.lines.extend(cell.lines.iter().cloned()));
            }
        } else {
            rows.push(row);
        }
    }
    // A table in another typeface is bold only against its own rows.
    let lightest = rows
        .iter()
        .skip(1)
        .flat_map(Row::lines)
        .map(|line| line.weight)
        .filter(|&weight| weight > 0.0)
        .reduce(f64::min);
    let own_type = BodyType { weight: lightest.unwrap_or(body.weight), ..body };
    let is_ruled = rows[0].grid.is_some();
    let is_mirrored = 2 * rows.iter().filter(|row| row.is_right_to_left()).count() > rows.len();
    let has_two_levels = above > 0
        && rows
            .get(above)
            .is_some_and(|row| is_names(row, body) && rows[above - 1].cells.len() < row.cells.len());
    // In a grid, a name that spans columns stands over further names, beside those that reach down.
    let is_split =
        |row: &Row| !has_figure(row) && row.cells.len() > rows[0].cells.len() && row.cells[0].continues;
    let header_rows = if has_two_levels || rows.get(1).is_some_and(is_split) {
        above.max(1) + 1
    } else {
        above.max(usize::from(has_repeat))
    };
    let names =
        if is_ruled { 0 } else { header_rows.max(usize::from(!has_figure(&rows[0]))).min(rows.len() - 1) };
    let mut columns = Columns::of(&rows[names..]);
    add_empty_columns(&mut columns, &rows[..names]);
    // Figures that stand across columns, row after row, show that the columns are not the real ones.
    let is_astride =
        |row: &&Row| row.cells.iter().any(|cell| cell.is_figure() && columns.under(cell).len() > 1);
    let is_doubtful = !is_ruled && 3 * rows[names..].iter().filter(is_astride).count() > rows.len();
    if is_doubtful {
        return Block::Prose { rows, looks_tabular: true };
    }
    let place = |(number, row): (usize, Row)| {
        let is_header = number < header_rows || (is_bold(&row, own_type) && !row.cells[0].is_figure());
        let mut cells = placed(row, &columns, is_header, !is_ruled && number + 1 < header_rows);
        if is_mirrored {
            cells.reverse();
        }
        cells
    };
    Block::Table { rows: rows.into_iter().enumerate().map(place).collect(), is_ruled }
}

/// A name that stands over no figures has a column of its own, unless it is only aligned otherwise than they are.
fn add_empty_columns(columns: &mut Columns, names: &[Row]) {
    for row in names.iter().rev().take(1) {
        for cell in &row.cells {
            let own = columns.under(cell);
            let is_free = |at: &usize| {
                *at < columns.0.len() && row.cells.iter().all(|other| !columns.under(other).contains(at))
            };
            match [own.start, own.start.wrapping_sub(1)].into_iter().find(is_free).filter(|_| own.is_empty())
            {
                Some(at) => {
                    columns.0[at] = [columns.0[at][0].min(cell.left), columns.0[at][1].max(cell.right)]
                }
                None => columns.add(cell),
            }
        }
    }
}

/// A cell for each column, or for several. A name in an upper row `is_centred` over all that it names.
fn placed(row: Row, columns: &Columns, is_header: bool, is_centred: bool) -> Vec<(Cell, Shape)> {
    let (mut cells, mut next, all) = (Vec::<(Cell, Shape)>::new(), 0, &columns.0);
    let limits: Vec<usize> =
        row.cells.iter().skip(1).map(|cell| columns.under(cell).start).chain([all.len()]).collect();
    for (cell, limit) in row.cells.into_iter().zip(limits) {
        let mut span = columns.under(&cell);
        if is_centred {
            let is_middle = |own: &Range<usize>| {
                (all[own.start][0] + all[own.end - 1][1] - cell.left - cell.right).abs()
                    < 3.0 * cell.lines[0].size
            };
            let starts = next.max(1)..=span.start;
            let wider = starts.flat_map(|start| (span.end.max(start + 1)..=limit).map(move |end| start..end));
            span = wider.filter(is_middle).max_by_key(Range::len).unwrap_or(span);
        }
        let start = span.start.min(all.len().saturating_sub(1));
        match cells.last_mut().filter(|_| start < next) {
            Some((last, _)) => last.lines.extend(cell.lines),
            None => {
                cells.extend((next..start).map(|_| (Cell::default(), Shape { is_header, ..Shape::PLAIN })));
                next = span.end.max(start + 1);
                let shape = Shape { columns: next - start, rows: 1, is_header, continues: cell.continues };
                cells.push((cell, shape));
            }
        }
    }
    cells.extend((next..all.len()).map(|_| (Cell::default(), Shape { is_header, ..Shape::PLAIN })));
    cells
}
