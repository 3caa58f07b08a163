//! From glyphs to pieces: the stretches of one line that no wide gap or rule parts.

use std::collections::BTreeMap;

use hayro_interpret::kurbo::{Affine, Point};
use unicode_bidi::{BidiClass, ParagraphBidiInfo, bidi_class};
use unicode_normalization::UnicodeNormalization;

use super::Page;
use super::paint::{Glyph, Marks};
use crate::extract::raised;

/// In ems: the gap that parts two cells, that which parts what was painted at different times, and a space.
const CELL_GAP: f64 = 0.9;
const STRANGERS_GAP: f64 = 0.5;
const SPACE: f64 = 0.14;
/// On a page that paints its spaces, a gap that is as wide as one and holds none also parts two cells.
const BARE_GAP: f64 = 0.23;
/// So many dots lead from a label to its value.
const LEADER: usize = 5;
/// TeX paints an accent by itself, over its letter.
const ACCENTS: [(&str, char); 10] = [
    ("´", '\u{301}'),
    ("`", '\u{300}'),
    ("ˆ", '\u{302}'),
    ("˜", '\u{303}'),
    ("¨", '\u{308}'),
    ("¸", '\u{327}'),
    ("ˇ", '\u{30c}'),
    ("˘", '\u{306}'),
    ("˚", '\u{30a}'),
    ("˝", '\u{30b}'),
];

#[derive(Clone, Debug, Default)]
pub(super) struct Piece {
    pub text: String,
    pub left: f64,
    pub right: f64,
    /// The height of its baseline.
    pub y: f64,
    pub size: f64,
    /// That of its lightest word.
    pub weight: f64,
    pub page: usize,
    /// Whether it stands outside the flow of the text, as a watermark or a running header does.
    pub is_aside: bool,
}

impl Piece {
    pub fn is_level_with(&self, other: &Self) -> bool {
        self.page == other.page && (self.y - other.y).abs() < 0.45 * self.size.max(other.size)
    }

    pub fn overlaps(&self, left: f64, right: f64) -> bool {
        self.left < right && left < self.right
    }

    pub fn words(&self) -> usize {
        self.text.split(' ').count()
    }
}

/// Whether it is only the bullet or the number of an item, or that of a section.
pub(super) fn is_marker(text: &str) -> bool {
    if text.matches('.').count() > 1 && text.chars().all(|c| c.is_ascii_digit() || c == '.') {
        return true;
    }
    let label = text.strip_suffix(['.', ')']).map(|label| label.trim_start_matches('('));
    label.map_or(text.chars().count() == 1 && !text.contains(char::is_alphanumeric), |label| {
        label.len() == 1 || label.chars().all(|c| c.is_ascii_digit() || ".ivx".contains(c))
    })
}

/// Turns the page so that most of its glyphs are upright, and gives that turn.
pub(super) fn turn_upright(marks: &mut Marks) -> Affine {
    let count = |turn: i16| marks.glyphs.iter().filter(|glyph| glyph.turn == turn).count();
    let usual = [270, 180, 90, 0].into_iter().max_by_key(|&turn| count(turn)).unwrap_or(0);
    if usual == 0 {
        return Affine::IDENTITY;
    }
    let turn = Affine::rotate(-f64::from(usual).to_radians());
    let turn = turn.then_translate(-turn.transform_rect_bbox(marks.page).origin().to_vec2());
    for glyph in &mut marks.glyphs {
        (glyph.origin, glyph.turn) = (turn * glyph.origin, (glyph.turn - usual).rem_euclid(360));
    }
    marks.rules.iter_mut().chain([&mut marks.page]).for_each(|own| *own = turn.transform_rect_bbox(*own));
    turn
}

/// Glyphs of one line, in the frame of their own direction.
struct Run {
    glyphs: Vec<Glyph>,
    /// Its place in the order of painting.
    order: usize,
    left: f64,
    right: f64,
    /// Those of its largest glyph.
    y: f64,
    size: f64,
}

impl Run {
    fn of(glyph: Glyph, order: usize) -> Self {
        let Point { x, y } = glyph.origin;
        Self { order, left: x, right: x + glyph.advance, y, size: glyph.size, glyphs: vec![glyph] }
    }

    /// Whether what lies from `left` to `right` at the height `y` goes on from it, on either side, within `ems`.
    fn reaches(&self, [left, right]: [f64; 2], y: f64, size: f64, ems: f64, page: &Page) -> bool {
        let (gap, larger) = ((left - self.right).max(self.left - right), self.size.max(size));
        let has_wall = || {
            page.rules.parts(
                self.right.min(right) - 0.1 * size,
                self.left.max(left) + 0.1 * size,
                y - 0.3 * size,
            )
        };
        (y - self.y).abs() < 0.6 * larger
            && larger < 2.5 * self.size.min(size)
            && gap < ems * larger
            && (gap < SPACE * larger || !has_wall())
    }

    fn widen(&mut self, [left, right]: [f64; 2], y: f64, size: f64) {
        (self.left, self.right) = (self.left.min(left), self.right.max(right));
        if size > self.size + 0.1 {
            (self.y, self.size) = (y, size);
        }
    }
}

pub(super) fn of_glyphs(mut glyphs: Vec<Glyph>, page: &Page) -> Vec<Piece> {
    drop_leaders(&mut glyphs);
    let paints_spaces = 25 * glyphs.iter().filter(|glyph| glyph.is_space()).count() > glyphs.len();
    let mut by_turn = BTreeMap::<i16, Vec<Run>>::new();
    for (order, mut glyph) in glyphs.into_iter().enumerate().filter(|(_, glyph)| !glyph.text.is_empty()) {
        if glyph.turn != 0 {
            glyph.origin = Affine::rotate(-f64::from(glyph.turn).to_radians()) * glyph.origin;
        }
        let (runs, Point { x, y }) = (by_turn.entry(glyph.turn).or_default(), glyph.origin);
        // A space can end a cell, and so takes no room of its own.
        let span = [x, x + glyph.advance];
        let is_bare = |run: &Run| {
            let is_letter =
                |own: &Glyph| own.text.starts_with(|c: char| c.is_ascii_alphanumeric() || "£$€%".contains(c));
            paints_spaces
                && is_letter(&glyph)
                && run.glyphs.last().is_some_and(|last| {
                    is_letter(last)
                        && last.size == glyph.size
                        && x - last.origin.x - last.advance > BARE_GAP * glyph.size
                })
        };
        match runs.last_mut().filter(|run| run.reaches(span, y, glyph.size, CELL_GAP, page) && !is_bare(run))
        {
            Some(run) if glyph.is_space() => run.glyphs.push(glyph),
            // A cell's text that runs into the next cell is overprinted by that.
            Some(run)
                if !(run.left + run.size..run.right - run.size).contains(&x)
                    || is_right_to_left(&glyph.text) =>
            {
                run.widen(span, y, glyph.size);
                run.glyphs.push(glyph);
            }
            _ if glyph.is_space() => {}
            _ => runs.push(Run::of(glyph, order)),
        }
    }
    let mut runs: Vec<Run> = by_turn.into_values().flat_map(|runs| merged(runs, page)).collect();
    runs.sort_by_key(|run| run.order);
    let mut pieces = Vec::<Piece>::new();
    for own in runs.into_iter().map(|run| piece(run, page.number)).filter(|piece| !piece.text.is_empty()) {
        match pieces.last_mut().filter(|last| is_one_word(last, &own)) {
            Some(last) => {
                *last = Piece { text: format!("{}{}", last.text, own.text), left: last.left, ..own }
            }
            None => pieces.push(own),
        }
    }
    join_initial(&mut pieces);
    pieces
}

/// Accounts set a currency's sign and a closing bracket apart from their figure.
fn is_one_word(first: &Piece, second: &Piece) -> bool {
    let is_figure =
        |piece: &Piece| piece.text.contains(char::is_numeric) && !piece.text.contains(char::is_alphabetic);
    let has_sign = (["$", "£", "€"].contains(&&*first.text) && is_figure(second))
        || (is_figure(first) && second.text == ")");
    has_sign && second.left > first.left && first.is_level_with(second)
}

/// A chapter's first letter can be three lines tall.
fn join_initial(pieces: &mut Vec<Piece>) {
    let letters = pieces
        .iter()
        .enumerate()
        .filter(|(_, own)| own.text.len() == 1 && own.text.starts_with(char::is_uppercase));
    let Some((at, initial)) = letters.max_by(|a, b| a.1.size.total_cmp(&b.1.size)) else { return };
    let is_beside = |own: &Piece| {
        initial.size > 1.8 * own.size
            && (own.left - initial.right).abs() < own.size
            && (initial.y - initial.size..initial.y).contains(&own.y)
    };
    if let Some(first) =
        pieces.iter().position(is_beside).filter(|&first| pieces[first].text.starts_with(char::is_lowercase))
    {
        pieces[first].text = format!("{}{}", initial.text, pieces[first].text);
        pieces.remove(at);
    }
}

fn drop_leaders(glyphs: &mut [Glyph]) {
    let is_dot = |glyph: &Glyph| [".", "·", "…", " ", "_"].contains(&&*glyph.text);
    for own in glyphs.chunk_by_mut(|a, b| is_dot(a) && is_dot(b)) {
        if own.iter().filter(|glyph| !glyph.is_space()).count() >= LEADER {
            own.iter_mut().for_each(|glyph| glyph.text.clear());
        }
    }
}

/// Joins the runs that stand side by side, whenever they were painted.
fn merged(mut runs: Vec<Run>, page: &Page) -> Vec<Run> {
    runs.sort_by(|a, b| a.y.total_cmp(&b.y));
    for line in runs.chunk_by_mut(|a, b| b.y - a.y < 0.25 * a.size.min(b.size)) {
        line.sort_by(|a, b| a.left.total_cmp(&b.left));
    }
    let mut joined = Vec::<Run>::new();
    for run in runs {
        let is_beside = |last: &&mut Run| {
            (last.y - run.y).abs() < 0.25 * run.size
                && run.left > last.right - 0.3 * run.size
                && (run.left < last.right + BARE_GAP * run.size
                    || last.order + last.glyphs.len() != run.order)
                && last.reaches([run.left, run.right], run.y, run.size, STRANGERS_GAP, page)
        };
        match joined.last_mut().filter(is_beside) {
            Some(last) => {
                last.widen([run.left, run.right], run.y, run.size);
                last.order = last.order.min(run.order);
                last.glyphs.extend(run.glyphs);
            }
            None => joined.push(run),
        }
    }
    joined
}

fn piece(Run { mut glyphs, mut left, mut right, mut y, size, .. }: Run, page: usize) -> Piece {
    add_accents(&mut glyphs);
    glyphs.sort_by(|a, b| (a.origin.x + a.advance / 2.0).total_cmp(&(b.origin.x + b.advance / 2.0)));
    let text = text(&glyphs, y, size);
    let letters =
        glyphs.iter().filter(|glyph| glyph.weight > 0.0 && glyph.text.starts_with(char::is_alphanumeric));
    let weight = letters.map(|glyph| glyph.weight).reduce(f64::min).unwrap_or(0.0);
    let turn = glyphs[0].turn;
    if turn != 0 {
        let middle =
            Affine::rotate(f64::from(turn).to_radians()) * Point::new((left + right) / 2.0, y - 0.3 * size);
        (left, right, y) = (middle.x - size / 2.0, middle.x + size / 2.0, middle.y);
    }
    Piece { text, left, right, y, size, weight, page, is_aside: turn % 90 != 0 }
}

fn add_accents(glyphs: &mut Vec<Glyph>) {
    for at in 0..glyphs.len() {
        let own = &glyphs[at];
        let Some(&(_, mark)) = ACCENTS.iter().find(|(accent, _)| own.text == *accent) else { continue };
        let is_under = |&other: &usize| {
            glyphs.get(other).is_some_and(|letter| {
                letter.text.starts_with(char::is_alphabetic)
                    && (letter.origin.x..letter.origin.x + letter.advance)
                        .contains(&(own.origin.x + own.advance / 2.0))
            })
        };
        if let Some(letter) = [at + 1, at.wrapping_sub(1)].into_iter().find(is_under) {
            glyphs[letter].text = glyphs[letter].text.replace('ı', "i").chars().chain([mark]).nfc().collect();
            glyphs[at].text.clear();
        }
    }
    glyphs.retain(|glyph| !glyph.text.is_empty());
}

pub(super) fn is_right_to_left(text: &str) -> bool {
    let side = |character| match bidi_class(character) {
        BidiClass::R | BidiClass::AL => 1,
        BidiClass::L => -1,
        _ => 0,
    };
    !text.is_ascii() && text.chars().map(side).sum::<i64>() > 0
}

/// The words of glyphs that stand from left to right, on a line of this height and size.
fn text(glyphs: &[Glyph], y: f64, size: f64) -> String {
    let (mut parts, mut end, mut has_space) = (Vec::<(&str, bool)>::new(), f64::MAX, false);
    let spacing = letter_spacing(glyphs);
    for glyph in glyphs {
        if glyph.is_space() {
            has_space = true;
            continue;
        }
        let is_raised = glyph.size < 0.87 * size && y - glyph.origin.y > 0.18 * size;
        let gap = (glyph.origin.x - end) / size - spacing;
        if gap > if std::mem::take(&mut has_space) { 0.02 } else { SPACE } {
            parts.push((" ", is_raised && parts.last().is_some_and(|last| last.1)));
        }
        parts.push((&glyph.text, is_raised));
        end = if end == f64::MAX { f64::MIN } else { end }.max(glyph.origin.x + glyph.advance);
    }
    if parts.iter().any(|(text, _)| is_right_to_left(text)) {
        parts = in_reading_order(&parts);
    }
    let mut text = String::new();
    for own in parts.chunk_by(|a, b| a.1 == b.1) {
        let words: String = own.iter().map(|(text, _)| *text).collect();
        let shown = if own[0].1 { raised::read(&text, &words).unwrap_or_default() } else { words };
        text.push_str(&shown);
    }
    let text = if text.is_ascii() { text } else { without_unknown_symbols(&raised::without_marks(&text)) };
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

/// The gap in ems between the letters of a heading that is spaced out.
fn letter_spacing(glyphs: &[Glyph]) -> f64 {
    let is_letter = |glyph: &Glyph| glyph.text.starts_with(char::is_alphabetic);
    let pairs = glyphs.windows(2).filter(|pair| pair.iter().all(is_letter));
    let gaps = pairs.map(|pair| (pair[1].origin.x - pair[0].origin.x - pair[0].advance) / pair[0].size);
    let least = gaps.clone().fold(f64::MAX, f64::min);
    if gaps.count() >= 4 { least.max(0.0) } else { 0.0 }
}

/// The order that shows a line is its own inverse, near enough.
fn in_reading_order<'a>(parts: &[(&'a str, bool)]) -> Vec<(&'a str, bool)> {
    let firsts: String = parts.iter().map(|(text, _)| text.chars().next().unwrap_or(' ')).collect();
    let level = if is_right_to_left(&firsts) { unicode_bidi::RTL_LEVEL } else { unicode_bidi::LTR_LEVEL };
    let levels = ParagraphBidiInfo::new(&firsts, Some(level)).reordered_levels_per_char(0..firsts.len());
    ParagraphBidiInfo::reorder_visual(&levels).into_iter().map(|at| parts[at]).collect()
}

/// A font's private character that starts a line is a bullet or an icon. Elsewhere it says something that is not known.
fn without_unknown_symbols(text: &str) -> String {
    let is_private = |character| ('\u{e000}'..='\u{f8ff}').contains(&character);
    let rest = text.strip_prefix(is_private).filter(|rest| rest.is_empty() || rest.starts_with(' '));
    rest.map_or_else(|| text.into(), |rest| format!("•{rest}")).replace(is_private, "\u{fffd}")
}
