//! From rows to headings, paragraphs, lists and tables.

use std::collections::{BTreeMap, HashSet, VecDeque};

use super::body_type::BodyType;
use super::pieces::{Piece, is_marker};
use super::rows::{Cell, Row};
use super::tables::{self, Block};
use crate::extract::flow::{Flow, Group};
use crate::extract::left_out::Reason;
use crate::extract::pen::Pen;

const HEADING_BYTES: usize = 120;
/// Lines that are this much further apart than the closest are in two paragraphs.
const PARAGRAPH_GAP: f64 = 1.3;
const BULLETS: [char; 6] = ['•', '◦', '▪', '●', '–', '■'];
const HYPHENS: [char; 3] = ['-', '\u{ad}', '\u{2010}'];

/// A printed line, which wide gaps can part.
struct Line {
    whole: Piece,
    is_parted: bool,
}

struct Writer {
    pen: Pen,
    body: BodyType,
    /// The document's words that have a hyphen within a line.
    compounds: HashSet<String>,
    /// What stands outside the flow is written after the last paragraph or table that starts on its page.
    asides: VecDeque<Row>,
    /// How far each page's text has been written.
    offsets: BTreeMap<usize, usize>,
}

pub(super) fn write(rows: Vec<Row>, body: BodyType, pen: Pen) -> Flow {
    let words = rows
        .iter()
        .flat_map(Row::lines)
        .filter(|line| line.text.contains('-'))
        .flat_map(|line| line.text.split(ends_word));
    let compounds =
        words.filter(|word| word.trim_matches('-').contains('-')).map(str::to_lowercase).collect();
    let (asides, rows): (Vec<Row>, Vec<Row>) = rows.into_iter().partition(|row| row.first().is_aside);
    let mut writer = Writer { pen, body, compounds, asides: asides.into(), offsets: BTreeMap::new() };
    for block in tables::blocks(rows, body) {
        writer.block(block);
    }
    writer.asides_before(usize::MAX);
    writer.pen.flow
}

fn ends_word(character: char) -> bool {
    !character.is_alphanumeric() && character != '-'
}

/// A dash with no space after it is a minus.
fn is_item(text: &str) -> bool {
    (text.starts_with(BULLETS) && !text.starts_with('–'))
        || ["– ", "\u{fffd} ", "☐ ", "☑ "].iter().any(|own| text.starts_with(own))
}

fn lines(rows: Vec<Row>) -> Vec<Line> {
    let mut lines = Vec::<Line>::new();
    for mut row in rows {
        if row.is_right_to_left() {
            row.cells.reverse();
        }
        for piece in row.cells.into_iter().flat_map(|cell| cell.lines) {
            match lines.last_mut().filter(|last| {
                last.whole.is_level_with(&piece) && !piece.overlaps(last.whole.left, last.whole.right)
            }) {
                Some(Line { whole, is_parted }) => {
                    *is_parted |= !is_marker(&whole.text)
                        && (piece.left - whole.right).max(whole.left - piece.right) > 2.0 * piece.size;
                    if piece.text.len() > whole.text.len() {
                        (whole.size, whole.weight) = (piece.size, piece.weight);
                    }
                    (whole.left, whole.right) = (whole.left.min(piece.left), whole.right.max(piece.right));
                    whole.text.extend([" ", &piece.text]);
                }
                None => lines.push(Line { whole: piece, is_parted: false }),
            }
        }
    }
    lines
}

impl Writer {
    fn block(&mut self, block: Block) {
        match block {
            Block::Prose { rows, looks_tabular } => {
                if let Some(row) =
                    rows.iter().find(|row| looks_tabular && row.cells.iter().skip(1).any(Cell::is_figure))
                {
                    self.turn_to(row.first().page);
                    self.pen.leave_out(Reason::Table, &row.first().text);
                }
                self.prose(&lines(rows));
            }
            Block::Table { rows, is_ruled } => {
                let first = rows.iter().flatten().find_map(|(cell, _)| cell.lines.first());
                self.asides_before(first.map_or(0, |line| line.page));
                self.pen.flow.open();
                for row in &rows {
                    self.pen.flow.open();
                    row.iter().for_each(|(cell, shape)| {
                        self.paragraph(cell.lines.iter(), Some(Group::Cell(*shape)))
                    });
                    self.pen.flow.close(Group::Row);
                }
                self.pen.flow.close(Group::Table { has_header: is_ruled });
            }
        }
    }

    fn asides_before(&mut self, page: usize) {
        let count = self.asides.iter().take_while(|row| row.first().page < page).count();
        for row in self.asides.drain(..count).collect::<Vec<_>>() {
            self.paragraph(row.lines(), None);
        }
    }

    fn prose(&mut self, lines: &[Line]) {
        let step = |above: &Piece, below: &Piece| (below.y - above.y) / below.size.max(1.0);
        let mut closest = BTreeMap::<usize, f64>::new();
        for pair in lines.windows(2).filter(|pair| step(&pair[0].whole, &pair[1].whole) >= 1.0) {
            let least = closest.entry(pair[1].whole.page).or_insert(2.0);
            *least = least.min(step(&pair[0].whole, &pair[1].whole));
        }
        let body = self.body;
        let goes_on = |first: &Line, second: &Line| {
            let (above, below) = (&first.whole, &second.whole);
            let usual = closest.get(&below.page).copied().unwrap_or(2.0);
            let is_close =
                above.page == below.page && (0.0..PARAGRAPH_GAP * usual).contains(&step(above, below));
            let is_alike =
                (above.size - below.size).abs() < 1.0 && body.is_bold(above) == body.is_bold(below);
            // A sentence goes on in the next column, or on the next page.
            let is_turn = (above.page < below.page
                || (below.y < above.y && !below.overlaps(above.left, above.right)))
                && above.words() > 4
                && !is_item(&above.text);
            let is_open = !above.text.ends_with(['.', '!', '?', ':', '。', '"', '”', ')']);
            let is_tabulated = first.is_parted || second.is_parted;
            below.text.starts_with(char::is_lowercase) && (is_close || (is_alike && !is_tabulated))
                || ((is_close || (is_turn && is_open)) && is_alike && !is_tabulated && !is_item(&below.text))
        };
        let paragraphs: Vec<&[Line]> = lines.chunk_by(goes_on).collect();
        for alike in paragraphs.chunk_by(|a, b| is_item(&a[0].whole.text) && is_item(&b[0].whole.text)) {
            self.paragraphs(alike);
        }
    }

    /// One paragraph, or the items of a list.
    fn paragraphs(&mut self, paragraphs: &[&[Line]]) {
        let (lines, first) = (paragraphs[0], &paragraphs[0][0].whole);
        self.asides_before(first.page);
        if is_item(&first.text) {
            self.pen.flow.open();
            paragraphs
                .iter()
                .for_each(|item| self.paragraph(item.iter().map(|line| &line.whole), Some(Group::Item)));
            return self.pen.flow.close(Group::List);
        }
        let stands_out =
            self.body.is_larger(first) || (self.body.is_bold(first) && first.size > self.body.size - 0.5);
        let is_title = lines.iter().map(|line| line.whole.text.len()).sum::<usize>() <= HEADING_BYTES
            && first.text.contains(char::is_alphabetic)
            && lines.last().is_some_and(|last| !last.whole.text.ends_with(['.', ',', ':']));
        let level = (255.0 - first.size.round().clamp(0.0, 254.0)) as u8;
        self.paragraph(
            lines.iter().map(|line| &line.whole),
            (stands_out && is_title).then_some(Group::Heading(level)),
        );
    }

    fn turn_to(&mut self, page: usize) {
        if page != self.pen.place.line {
            self.offsets.insert(self.pen.place.line, self.pen.place.offset);
            self.pen.turn_to(page);
            self.pen.place.offset = self.offsets.get(&page).copied().unwrap_or(0);
        }
    }

    /// A word that a line's end has cut is mended, on the page where it starts.
    fn paragraph<'a>(&mut self, lines: impl Iterator<Item = &'a Piece>, group: Option<Group>) {
        let mut pages = Vec::<(usize, String)>::new();
        for line in lines {
            let mut rest = &*line.text;
            if let Some((_, text)) = pages.last_mut() {
                if self.mends(text, rest) {
                    let (end, after) = rest.split_at(rest.find(' ').unwrap_or(rest.len()));
                    text.push_str(end);
                    rest = after.trim_start();
                }
                text.push_str(if rest.is_empty() { "" } else { " " });
            } else if matches!(group, Some(Group::Item)) {
                rest = rest.trim_start_matches(BULLETS).trim_start();
            }
            match pages.last_mut().filter(|(page, _)| *page == line.page) {
                Some((_, text)) => text.push_str(rest),
                None => pages.push((line.page, rest.into())),
            }
        }
        self.pen.flow.paragraph();
        group.iter().for_each(|_| self.pen.flow.open());
        for (page, text) in &pages {
            self.turn_to(*page);
            self.pen.words(text);
        }
        group.into_iter().for_each(|group| self.pen.flow.close(group));
        self.pen.end_paragraph();
    }

    /// Whether the word that ends `text` goes on in `line`. Its hyphen stays if the document has it so elsewhere.
    fn mends(&self, text: &mut String, line: &str) -> bool {
        let Some(stem) = text.strip_suffix(HYPHENS).filter(|stem| stem.ends_with(char::is_alphanumeric))
        else {
            return false;
        };
        if stem.ends_with(char::is_alphabetic) && line.starts_with(char::is_lowercase) {
            let near = &stem[stem.ceil_char_boundary(stem.len().saturating_sub(64))..];
            let [start, end] =
                [near.rsplit(ends_word).next(), line.split(ends_word).next()].map(Option::unwrap_or_default);
            if !self.compounds.contains(&format!("{start}-{end}").to_lowercase()) && !start.contains('-') {
                text.truncate(stem.len());
            }
        }
        true
    }
}
