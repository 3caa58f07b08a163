//! The titles, notes and tables in a sheet of cells, which comes from a workbook or a CSV file.

use std::collections::{BTreeMap, BTreeSet};

use truespan_data::formats::Columns;

use super::flow::{Flow, Group};
use super::left_out::Reason;
use super::table::{MOST_COLUMNS, Shape, is_figure};
use crate::passage::Place;

const TITLE_BYTES: usize = 80;
const PREAMBLE_ROWS: usize = 20;

/// One that is not empty. Its line is its row.
pub(super) struct Cell {
    pub column: usize,
    pub text: String,
    pub from: Place,
    /// It counts as a header here if it is bold.
    pub shape: Shape,
}

/// No row is empty. A table of questions is read only if its file `is_named`: in a folder it can be
/// a test set, and a search that found its answers would pass any audit.
pub(super) fn write(mut rows: &[Vec<Cell>], is_named: bool, flow: &mut Flow) {
    let mut header = rows.iter().take(1).chain(rows.iter().find(|row| row.len() > 1)).flatten();
    if let Some(cell) = header.find(|cell| !is_named && Columns::default().is_for_questions(&cell.text)) {
        return flow.leave_out(Reason::Questions, cell.from, &cell.text);
    }
    while let [first, rest @ ..] = rows {
        if let [Cell { text, from, .. }] = &first[..] {
            let is_title = text.len() <= TITLE_BYTES
                && !text.ends_with('.')
                && rest.first().is_some_and(|row| row.len() > 1);
            flow.block(text, *from, is_title.then_some(Group::Heading(2)));
            rows = rest;
            continue;
        }
        let mut length = (1..rows.len()).find(|&at| starts_a_table(rows, at)).unwrap_or(rows.len());
        // Single cells at the end are notes, or the titles of the next table.
        while rows[length - 1].len() == 1 && rows[length - 1][0].column <= first[0].column {
            length -= 1;
        }
        for columns in side_by_side(&rows[..length]) {
            table(&rows[..length], &columns, flow);
        }
        rows = &rows[length..];
    }
}

fn has_figure(row: &[Cell]) -> bool {
    row.iter().any(|cell| is_figure(&cell.text))
}

fn is_number(cell: &Cell) -> bool {
    is_figure(&cell.text) && !cell.text.contains(char::is_alphabetic)
}

fn is_bold(row: &[Cell]) -> bool {
    row.iter().all(|cell| cell.shape.is_header)
}

/// An empty row or a title can also part the groups of one table. A new one starts with a row of names.
fn starts_a_table(rows: &[Vec<Cell>], at: usize) -> bool {
    let (above, row) = (&rows[at - 1], &rows[at]);
    let is_set_off = above.len() == 1 || above[0].from.line.saturating_add(1) < row[0].from.line;
    let heads_figures = || has_figure(&rows[1]) && rows.get(at + 1).is_some_and(|below| has_figure(below));
    // Lines such as "Account, 1234" stand above a wider table.
    let is_wider = at < PREAMBLE_ROWS
        && rows[..at]
            .iter()
            .all(|own| own.len() <= 2 && own[0].shape.columns == 1 && own[0].column == row[0].column)
        && row.len() > 2;
    let stands_out = is_bold(row) && (is_set_off || has_figure(above));
    let is_names = at > 1 && row.len() > 1 && !has_figure(row);
    (is_wider && !row.iter().any(is_number)) || (is_names && (stands_out || (is_set_off && heads_figures())))
}

/// The columns of each table. An empty column parts two tables if each has two columns or more.
fn side_by_side(rows: &[Vec<Cell>]) -> Vec<Vec<usize>> {
    let used: Vec<usize> =
        rows.iter().flatten().map(|cell| cell.column).collect::<BTreeSet<_>>().into_iter().collect();
    let is_spanned = rows.iter().flatten().any(|cell| cell.shape.columns > 1);
    let groups: Vec<Vec<usize>> = used.chunk_by(|left, right| left + 1 == *right).map(Vec::from).collect();
    // A second table has labels of its own. Figures after a spacer belong to the first.
    let has_labels = |group: &Vec<usize>| {
        let first = rows.iter().skip(1).flatten().filter(|cell| cell.column == group[0]);
        group.len() > 1 && first.map(|cell| if is_figure(&cell.text) { -1 } else { 1 }).sum::<i64>() > 0
    };
    if !is_spanned && used.len() <= MOST_COLUMNS && groups.iter().all(has_labels) {
        groups
    } else {
        vec![used]
    }
}

fn table(rows: &[Vec<Cell>], columns: &[usize], flow: &mut Flow) {
    if columns.len() > MOST_COLUMNS {
        flow.leave_out(Reason::Table, rows[0][0].from, "");
        return rows.iter().flatten().for_each(|cell| flow.block(&cell.text, cell.from, None));
    }
    // Two columns can as well be keys beside their values, and a plain number names nothing.
    let has_header = columns.len() > 2 && !rows[0].iter().any(is_number);
    let has_two_levels = has_header && rows[0].iter().any(|cell| cell.shape.columns > 1);
    // By column: the last row of a cell that is merged downwards, and its width.
    let mut reaching = BTreeMap::<usize, (usize, usize)>::new();
    flow.open();
    for (number, row) in rows.iter().enumerate() {
        let is_header = is_bold(row)
            || (has_header && number == 0)
            || (has_two_levels && number == 1 && !has_figure(row));
        let (line, mut next) = (row[0].from.line, 0);
        flow.open();
        for &column in columns {
            if column < next {
                continue;
            }
            let own = row.binary_search_by_key(&column, |cell| cell.column).ok().map(|at| &row[at]);
            let above = reaching.get(&column).copied().filter(|&(last, _)| own.is_none() && line <= last);
            let width = own.map(|cell| cell.shape.columns).or(above.map(|(_, width)| width)).unwrap_or(1);
            next = column + width;
            if let Some(cell) = own {
                reaching.insert(column, (line.saturating_add(cell.shape.rows - 1), width));
            }
            let covered = columns.partition_point(|&other| other < next)
                - columns.partition_point(|&other| other < column);
            let shape = Shape { columns: covered, rows: 1, is_header, continues: above.is_some() };
            flow.block(
                own.map_or("", |cell| &cell.text),
                own.unwrap_or(&row[0]).from,
                Some(Group::Cell(shape)),
            );
        }
        flow.close(Group::Row);
        if flow.is_refused() {
            return;
        }
    }
    flow.close(Group::Table { has_header: false });
}
