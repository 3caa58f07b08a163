//! The four ways to write a table in reStructuredText. Each gives `None` if its cells cannot be placed.

use std::collections::BTreeSet;

use super::items;
use crate::extract::source_lines::Line;
use crate::extract::table::{MOST_COLUMNS, Shape};

/// Each cell's lines.
pub(super) type Row<'a> = Vec<(Vec<Line<'a>>, Shape)>;

/// The number of lines of a table that is drawn with `+---+` or with `=== ===`, and its rows.
pub(super) fn drawn<'a>(lines: &[Line<'a>]) -> Option<(usize, Option<Vec<Row<'a>>>)> {
    if lines[0].text.starts_with("+-") && lines[0].text.ends_with("-+") {
        let taken = lines.iter().take_while(|line| line.text.starts_with(['+', '|'])).count();
        return Some((taken, grid(&lines[..taken])));
    } else if !is_border(&lines[0]) {
        return None;
    }
    let is_last =
        |&at: &usize| is_border(&lines[at]) && lines.get(at + 1).is_none_or(|line| line.text.is_empty());
    let taken = (1..lines.len()).find(is_last).map_or(lines.len(), |last| last + 1);
    Some((taken, simple(&lines[..taken])))
}

fn is_border(line: &Line<'_>) -> bool {
    line.text.starts_with('=') && line.text.contains(' ') && line.text.chars().all(|c| c == '=' || c == ' ')
}

/// What stands between each two `edges`, which count columns from `indent`.
fn cut<'a>(line: Line<'a>, indent: usize, edges: &[usize]) -> Vec<Line<'a>> {
    let bytes: Vec<usize> = line.text.char_indices().map(|(at, _)| at).collect();
    let byte = |edge: usize| {
        bytes.get(edge.saturating_add(indent).saturating_sub(line.indent)).copied().unwrap_or(line.text.len())
    };
    edges.windows(2).map(|pair| line.part(byte(pair[0])..byte(pair[1]))).collect()
}

fn mark_header(rows: &mut [Row<'_>]) {
    let unmarked = rows.iter_mut().flatten().rev().take_while(|(_, shape)| !shape.is_header);
    unmarked.for_each(|(_, shape)| shape.is_header = true);
}

fn grid<'a>(lines: &[Line<'a>]) -> Option<Vec<Row<'a>>> {
    let is_border = |line: &Line<'_>| line.text.contains("+--") || line.text.contains("+==");
    let borders = lines.iter().filter(|line| line.text.starts_with('+') && line.text.is_ascii());
    let corners: BTreeSet<usize> =
        borders.flat_map(|line| line.text.match_indices('+')).map(|(at, _)| at).collect();
    // Characters of double width do not line up when they are counted.
    if corners.len() > MOST_COLUMNS
        || lines.iter().any(|line| line.text.chars().count() != lines[0].text.len())
    {
        return None;
    }
    let mut rows = Vec::new();
    for own in lines.chunk_by(|_, below| !is_border(below)) {
        let (border, content) = own.split_first()?;
        if border.text.contains("+==") {
            mark_header(&mut rows);
        }
        let Some(first) = content.first() else { continue };
        let characters: Vec<char> = first.text.chars().collect();
        let walls: Vec<usize> =
            corners.iter().copied().filter(|&at| characters.get(at) == Some(&'|')).collect();
        let mut row = Row::new();
        for (above, pair) in cut(*border, border.indent, &walls).iter().zip(walls.windows(2)) {
            // A cell that reaches down has no border above its lower part, and can have text there.
            let continues = !above.text.starts_with("+-") && !above.text.starts_with("+=");
            let text =
                if continues { vec![above.skip(above.text.ceil_char_boundary(1))] } else { Vec::new() };
            row.push((
                text,
                Shape { columns: corners.range(pair[0]..pair[1]).count(), continues, ..Shape::PLAIN },
            ));
        }
        for line in content {
            for ((lines, _), part) in row.iter_mut().zip(cut(*line, line.indent, &walls)) {
                lines.push(part.skip(part.text.ceil_char_boundary(1)));
            }
        }
        rows.push(row);
    }
    Some(rows)
}

fn simple<'a>(lines: &[Line<'a>]) -> Option<Vec<Row<'a>>> {
    let starts = lines[0].text.match_indices(" =").map(|(at, _)| at + 1);
    let edges: Vec<usize> = [0].into_iter().chain(starts).chain([usize::MAX]).collect();
    let mut rows = Vec::<Row<'a>>::new();
    for (number, line) in lines.iter().enumerate().skip(1).filter(|(_, line)| !line.text.is_empty()) {
        if is_border(line) {
            (number + 1 < lines.len()).then(|| mark_header(&mut rows));
            continue;
        } else if edges.len() > MOST_COLUMNS || line.text.starts_with("---") {
            return None;
        }
        let cells = cut(*line, lines[0].indent, &edges);
        match rows.last_mut() {
            // A line with nothing in its first column goes on from the last.
            Some(row) if cells[0].text.is_empty() => {
                row.iter_mut().zip(cells).for_each(|((lines, _), more)| lines.push(more))
            }
            _ => rows.push(cells.into_iter().map(|cell| (vec![cell], Shape::PLAIN)).collect()),
        }
    }
    Some(rows)
}

fn option<'a>(options: &[Line<'a>], name: &str) -> Option<Line<'a>> {
    options.iter().find(|line| line.text.starts_with(name)).map(|line| line.skip(name.len()))
}

fn with_header_rows<'a>(mut rows: Vec<Row<'a>>, options: &[Line<'_>]) -> Vec<Row<'a>> {
    let count = option(options, ":header-rows:")
        .and_then(|count| count.text.parse().ok())
        .unwrap_or(0)
        .min(rows.len());
    mark_header(&mut rows[..count]);
    rows
}

pub(super) fn of_list<'a>(options: &[Line<'a>], content: &[Line<'a>]) -> Option<Vec<Row<'a>>> {
    let whole = |lines: &[Line<'a>]| {
        Some(items(lines)).filter(|(_, taken)| *taken == lines.len()).map(|(items, _)| items)
    };
    let row =
        |lines: &Vec<Line<'a>>| Some(whole(lines)?.into_iter().map(|cell| (cell, Shape::PLAIN)).collect());
    Some(with_header_rows(whole(content)?.iter().map(row).collect::<Option<_>>()?, options))
}

pub(super) fn of_csv<'a>(options: &[Line<'a>], content: &[Line<'a>]) -> Option<Vec<Row<'a>>> {
    let separator = option(options, ":delim:").map_or(Some(','), |own| own.text.parse().ok())?;
    let row = |line: &Line<'a>, separator: char| {
        let (mut row, mut rest) = (Row::new(), *line);
        while !rest.text.is_empty() {
            let quote = usize::from(rest.text.starts_with('"'));
            let length = if quote == 1 {
                rest.text[1..].find('"')? + 1
            } else {
                rest.text.find(separator).unwrap_or(rest.text.len())
            };
            row.push((vec![rest.part(quote..length)], Shape::PLAIN));
            rest = rest.skip(length + quote);
            rest = if rest.text.is_empty() {
                rest
            } else {
                rest.skip(rest.text.starts_with(separator).then_some(separator.len_utf8())?)
            };
        }
        Some(row)
    };
    let mut header = option(options, ":header:")
        .iter()
        .map(|line| row(line, if line.text.contains(separator) { separator } else { ',' }))
        .collect::<Option<Vec<_>>>()?;
    mark_header(&mut header);
    let body = content
        .iter()
        .filter(|line| !line.text.is_empty())
        .map(|line| row(line, separator))
        .collect::<Option<_>>()?;
    Some([header, with_header_rows(body, options)].concat())
}
