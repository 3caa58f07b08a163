//! From printed lines to headings, paragraphs and tables.

use std::collections::{BTreeMap, HashSet};

use super::lines::Line;
use crate::extract::flow::{Flow, Group};
use crate::extract::table::Shape;
use crate::passage::Place;

/// A heading's type is this much larger than the body's, or is bold.
const LARGER: f32 = 1.15;
const HEADING_BYTES: usize = 120;
/// Lines that are this much further apart than the page's closest are in two paragraphs.
const PARAGRAPH_GAP: f32 = 1.3;
const LEAST_TABLE_ROWS: usize = 3;
const BULLETS: [char; 6] = ['•', '◦', '▪', '●', '–', '\u{f0b7}'];
/// Rows that are more ems apart than this are in two tables.
const ROW_GAP: f32 = 3.0;

struct Writer<'a> {
    flow: &'a mut Flow,
    /// In the page's text, in which a blank line follows each paragraph.
    place: Place,
    body_size: f32,
    /// The document's words that have a hyphen within a line.
    compounds: &'a HashSet<String>,
}

pub(super) fn write(pages: &BTreeMap<u32, Vec<Line>>, flow: &mut Flow) {
    let (mut sizes, mut compounds) = (BTreeMap::<u32, usize>::new(), HashSet::new());
    for (line, cell) in
        pages.values().flatten().flat_map(|line| line.cells.iter().map(move |cell| (line, cell)))
    {
        *sizes.entry((2.0 * line.size).round() as u32).or_default() += cell.len();
        compounds.extend(
            cell.split(ends_word).filter(|word| word.trim_matches('-').contains('-')).map(str::to_lowercase),
        );
    }
    let body_size =
        sizes.into_iter().max_by_key(|&(_, bytes)| bytes).map_or(0.0, |(size, _)| size as f32 / 2.0);
    for (&page, lines) in pages {
        let place = Place { offset: 0, line: page as usize };
        Writer { flow, place, body_size, compounds: &compounds }.page(lines);
    }
}

fn ends_word(character: char) -> bool {
    !character.is_alphanumeric() && character != '-'
}

impl Writer<'_> {
    fn page(&mut self, lines: &[Line]) {
        let step = |above: &Line, below: &Line| (above.y - below.y) / below.size.max(1.0);
        let steps = lines.windows(2).map(|pair| step(&pair[0], &pair[1]));
        let closest = steps.filter(|&step| step >= 1.0).fold(2.0, f32::min);
        for run in
            lines.chunk_by(is_next_row).collect::<Vec<_>>().chunk_by(|a, b| !is_table(a) && !is_table(b))
        {
            if is_table(run[0]) {
                self.table(run[0]);
                continue;
            }
            let lines: Vec<&Line> = run.iter().copied().flatten().collect();
            // A line that starts with a small letter goes on from the last, across a gap or a column.
            let goes_on = |above: &&Line, below: &&Line| {
                let is_close = (0.0..PARAGRAPH_GAP * closest).contains(&step(above, below));
                let is_alike = (above.size - below.size).abs() < 1.0 && above.is_bold == below.is_bold;
                let is_tabulated = above.cells.len() > 1 && below.cells.len() > 1;
                below.cells[0].starts_with(char::is_lowercase) && (is_close || is_alike)
                    || (is_close && is_alike && !is_tabulated && !is_item(&below.cells[0]))
            };
            let paragraphs: Vec<_> =
                lines.chunk_by(goes_on).map(|lines| (self.joined(lines), lines[0])).collect();
            for alike in paragraphs.chunk_by(|a, b| is_item(&a.0) && is_item(&b.0)) {
                self.paragraphs(alike);
            }
        }
    }

    /// One paragraph, or the items of a list.
    fn paragraphs(&mut self, paragraphs: &[(String, &Line)]) {
        let (text, line) = &paragraphs[0];
        let stands_out =
            line.size > LARGER * self.body_size || (line.is_bold && line.size > self.body_size - 0.5);
        let is_title = text.len() <= HEADING_BYTES
            && text.contains(char::is_alphabetic)
            && !text.ends_with(['.', ',', ':']);
        if is_item(text) {
            self.flow.open();
            paragraphs.iter().for_each(|(text, _)| {
                self.text(text.trim_start_matches(BULLETS).trim_start(), Some(Group::Item))
            });
            self.flow.close(Group::List);
        } else {
            let level = (255.0 - line.size.round().clamp(0.0, 254.0)) as u8;
            self.text(text, (stands_out && is_title).then_some(Group::Heading(level)));
        }
    }

    fn table(&mut self, rows: &[Line]) {
        self.flow.open();
        for row in rows {
            self.flow.open();
            let shape = Shape { is_header: row.is_bold, ..Shape::PLAIN };
            row.cells.iter().for_each(|cell| self.text(cell, Some(Group::Cell(shape))));
            self.flow.close(Group::Row);
        }
        // A page can start in the middle of a table.
        self.flow.close(Group::Table { has_header: false });
    }

    fn text(&mut self, text: &str, group: Option<Group>) {
        self.flow.paragraph();
        group.iter().for_each(|_| self.flow.open());
        self.flow.words(text, self.place);
        group.into_iter().for_each(|group| self.flow.close(group));
        self.place.offset += text.chars().count() + "\n\n".len();
    }

    /// A word that a line's end has cut is mended. Its hyphen stays if the document has it so elsewhere.
    fn joined(&self, lines: &[&Line]) -> String {
        let mut text = String::new();
        for line in lines.iter().map(|line| line.cells.join(" ")) {
            let stem = text
                .strip_suffix(['-', '\u{ad}', '\u{2010}'])
                .filter(|stem| stem.ends_with(char::is_alphanumeric));
            match stem {
                Some(stem) if stem.ends_with(char::is_alphabetic) && line.starts_with(char::is_lowercase) => {
                    let near = &stem[stem.ceil_char_boundary(stem.len().saturating_sub(64))..];
                    let [start, end] = [near.rsplit(ends_word).next(), line.split(ends_word).next()]
                        .map(Option::unwrap_or_default);
                    if !self.compounds.contains(&format!("{start}-{end}").to_lowercase())
                        && !start.contains('-')
                    {
                        text.truncate(stem.len());
                    }
                }
                None if !text.is_empty() => text.push(' '),
                _ => {}
            }
            text.push_str(&line);
        }
        text
    }
}

fn is_table(rows: &[Line]) -> bool {
    rows.len() >= LEAST_TABLE_ROWS && rows[0].cells.len() > 1
}

/// Its cells stand under those above.
fn is_next_row(above: &Line, below: &Line) -> bool {
    above.cells.len() == below.cells.len()
        && (0.0..ROW_GAP * below.size).contains(&(above.y - below.y))
        && above.edges.iter().zip(&below.edges).all(|(a, b)| a[0] <= b[1] && b[0] <= a[1])
}

/// A dash with no space after it is a minus.
fn is_item(text: &str) -> bool {
    text.starts_with(BULLETS) && (!text.starts_with('–') || text.starts_with("– "))
}
