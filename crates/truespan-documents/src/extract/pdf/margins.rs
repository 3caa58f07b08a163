//! Running headers and footers, page numbers and footnotes. They would part a sentence or a table that goes on
//! over a page's end, and the same words on every page would crowd the search.

use std::collections::{HashMap, HashSet};

use super::Page;
use super::body_type::BodyType;
use super::pieces::Piece;
use super::tables::ROW_GAP;
use crate::extract::left_out::Reason;

/// The share of a page's height, at its top and at its foot, in which they stand.
const MARGIN: f64 = 0.13;
/// In ems, between their baselines and the body's.
const LEAST_GAP: f64 = 1.9;
const MOST_LINES: usize = 3;

/// The height of a line, and its text with any one number counted from the page's own.
type Key = (i64, String);

/// One that is repeated is read once, where it first stands.
pub(super) fn set_aside(pages: &mut [Page], body: BodyType) {
    let lines: Vec<Vec<Vec<usize>>> = pages.iter().map(|page| outer_lines(page, body)).collect();
    let mut counts = HashMap::<Key, usize>::new();
    for (page, lines) in pages.iter().zip(&lines) {
        lines.iter().flat_map(|line| keys(page, line)).for_each(|key| *counts.entry(key).or_default() += 1);
    }
    let mut seen = HashSet::new();
    for (page, lines) in pages.iter_mut().zip(lines) {
        for line in lines {
            let key =
                keys(page, &line).into_iter().max_by_key(|key| counts[key]).filter(|key| counts[key] > 1);
            let is_number = line.len() == 1
                && page.pieces[line[0]].text.trim_matches(['-', '–', ' ']).parse::<u16>().is_ok();
            let is_repeated = key.clone().is_some_and(|key| !seen.insert(key) || is_number);
            // A chapter's first page can be the only one with its footer. That is still in small type.
            let is_small = line.iter().all(|&at| page.pieces[at].size < body.size - 0.4);
            for at in line.into_iter().filter(|_| key.is_some() || is_number || is_small) {
                page.pieces[at].is_aside = true;
                if is_repeated {
                    let text = std::mem::take(&mut page.pieces[at].text);
                    page.leave_out(Reason::Running, &text);
                }
            }
        }
        page.pieces.retain(|piece| !piece.text.is_empty());
        set_footnotes_aside(page, body);
    }
}

/// The lines at each end of a page that a gap sets off from the rest, each as the positions of its pieces.
fn outer_lines(page: &Page, body: BodyType) -> Vec<Vec<usize>> {
    let piece = |at: usize| &page.pieces[at];
    let mut all: Vec<usize> = (0..page.pieces.len()).collect();
    all.sort_by(|&a, &b| piece(a).y.total_cmp(&piece(b).y));
    let mut lines: Vec<&[usize]> = all.chunk_by(|&a, &b| piece(a).is_level_with(piece(b))).collect();
    let mut outer = Vec::new();
    for edge in [0.0, page.height] {
        let is_number =
            |line: &[usize]| line.len() == 1 && edge > 0.0 && piece(line[0]).text.parse::<u16>().is_ok();
        let is_outer = |line: &&&[usize]| {
            ((piece(line[0]).y - edge).abs() < MARGIN * page.height || is_number(line))
                && line.iter().all(|&at| !body.is_larger(piece(at)))
        };
        let is_set_off = |&count: &usize| {
            let last = piece(lines[count - 1][0]);
            lines.get(count).is_some_and(|inner| {
                // The rows of a table can stand that far apart too.
                let least = if inner.len() > 1 && lines[count - 1].len() > 1 { ROW_GAP } else { LEAST_GAP };
                (piece(inner[0]).y - last.y).abs() > least * last.size.max(body.size)
            })
        };
        let count =
            (1..=lines.iter().take(MOST_LINES).take_while(is_outer).count()).find(is_set_off).unwrap_or(0);
        outer.extend(lines.drain(..count).map(Vec::from));
        lines.reverse();
    }
    outer
}

fn keys(page: &Page, line: &[usize]) -> Vec<Key> {
    let mut pieces: Vec<&Piece> = line.iter().map(|&at| &page.pieces[at]).collect();
    pieces.sort_by(|a, b| a.left.total_cmp(&b.left));
    let text = pieces.iter().map(|piece| &*piece.text).collect::<Vec<_>>().join(" ");
    let height = (pieces[0].y / 6.0).round() as i64;
    let counted = |digits: &str| {
        let at = text.substr_range(digits)?;
        let shift = digits.parse::<i32>().ok()?.checked_sub(page.number as i32)?;
        Some((height, format!("{}<{shift}>{}", &text[..at.start], &text[at.end..])))
    };
    let numbers = text.split(|c: char| !c.is_ascii_digit()).filter(|digits| !digits.is_empty());
    numbers.rev().take(8).filter_map(counted).chain([(height, text.clone())]).collect()
}

/// Small type under a last line of prose that has no full stop.
fn set_footnotes_aside(page: &mut Page, body: BodyType) {
    let Some(last) = page.pieces.iter().rposition(|piece| !piece.is_aside && piece.size > 0.92 * body.size)
    else {
        return;
    };
    let (before, after) = page.pieces.split_at_mut(last + 1);
    if before[last].words() > 5 && !before[last].text.ends_with(['.', '!', '?', ':']) {
        after
            .iter_mut()
            .filter(|piece| piece.y > before[last].y + body.size && piece.y > 0.7 * page.height)
            .for_each(|piece| piece.is_aside = true);
    }
}
