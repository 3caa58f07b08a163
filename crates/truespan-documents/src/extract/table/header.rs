//! Which rows of a table name its columns, and which head a group of its rows.

use truespan_core::span::Span;

use super::{Cell, NAME_BYTES, Row, is_figure};

const MOST_HEADER_ROWS: usize = 3;

/// How many of `rows` are names, if the file marks the first `marked`.
pub(super) fn depth(text: &str, rows: &[Row], marked: usize, has_header: bool) -> usize {
    // The corner above the labels of the rows is empty, however many rows of names there are.
    let has_corner = |row: &&Row| {
        let filled = || row.iter().filter(|cell| !cell.span.is_empty());
        row.first().is_some_and(|cell| cell.span.is_empty())
            && filled().next().is_some()
            && !filled().any(|cell| is_figure(cell.span.of(text)))
    };
    let cornered = Some(rows.iter().take_while(has_corner).count())
        .filter(|&count| count <= MOST_HEADER_ROWS && count < rows.len());
    cornered.unwrap_or(0).max(match marked {
        0 => usize::from(looks_like_header(text, rows, has_header)),
        _ => marked_depth(&rows[..marked.min(rows.len() - 1).max(1)]),
    })
}

/// A second row of names follows only a row that leaves some columns unnamed, or names several at once.
/// Any other marked row is a total, or heads a group of rows.
fn marked_depth(marked: &[Row]) -> usize {
    let goes_on = |pair: &&[Row]| {
        let is_open = pair[0].iter().any(|cell| cell.shape.columns > 1 || cell.shape.rows > 1)
            || pair[0].iter().skip(1).any(|cell| cell.span.is_empty())
            || pair[1].iter().any(|cell| cell.shape.continues);
        is_open && pair[1].iter().filter(|cell| !cell.span.is_empty()).count() > 1
    };
    1 + marked.windows(2).take(MOST_HEADER_ROWS - 1).take_while(goes_on).count()
}

/// Whether a marked row in the body is a header again, by a name that it shares with the last.
pub(super) fn renames(cells: &[Cell], names: &[Vec<Span>], text: &str) -> bool {
    let is_known =
        |(cell, name): (&Cell, &Vec<Span>)| name.iter().any(|part| part.of(text) == cell.span.of(text));
    cells.iter().all(|cell| cell.shape.is_header || cell.span.is_empty())
        && cells.iter().zip(names).any(is_known)
}

/// A short text that is alone in its row, and is marked or spans the table, holds for the rows below: "Spring".
pub(super) fn group_name(cells: &[Cell], columns: usize) -> Option<Span> {
    let [Cell { span, shape }, others @ ..] = cells else { return None };
    let is_alone = others.iter().all(|cell| cell.span.is_empty()) && shape.rows == 1;
    let stands_out = shape.is_header || shape.columns >= columns;
    (is_alone && stands_out && columns > 1 && (1..=NAME_BYTES).contains(&span.range().len())).then_some(*span)
}

/// Names, over a column of figures. Words over words can as well be keys beside their values.
fn looks_like_header(text: &str, rows: &[Row], has_header: bool) -> bool {
    let [first, body @ ..] = rows else { return false };
    let names: Vec<&str> = first.iter().map(|cell| cell.span.of(text)).collect();
    let has_digit = |name: &&str| name.contains(char::is_numeric);
    // Beside a key, "A12" or "2024" is a value. Among several names, it is one more.
    let is_name = |name: &&str| {
        name.len() <= NAME_BYTES
            && !name.ends_with(':')
            && (!has_digit(name) || (names.len() > 2 && !is_figure(name)))
    };
    let has_figures = |column: usize| {
        let cells = body.iter().filter_map(|row| row.get(column)).filter(|cell| !cell.span.is_empty());
        let figures = cells.clone().filter(|cell| is_figure(cell.span.of(text))).count();
        !names[column].is_empty() && 3 * figures > 2 * cells.count() && 2 * figures >= body.len()
    };
    // A form has its labels in bold, beside their values.
    let is_wordy = has_header
        && first.iter().all(|cell| !cell.shape.is_header || cell.span.is_empty())
        && names.len() > 2
        && body.len() > 1
        && !names.iter().any(has_digit);
    body.len() + names.len() > 3
        && !body.is_empty()
        && names.iter().all(is_name)
        && (is_wordy || (1..names.len()).any(has_figures))
}
