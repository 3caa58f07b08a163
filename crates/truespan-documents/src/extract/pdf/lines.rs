//! A page's printed lines, from the pieces of text that the library finds on it.

use pdf_inspector::TextItem;
use pdf_inspector::extractor::{ItemType, TextLine, group_into_lines_preserving_all_text};

use crate::extract::raised;

const LIGATURES: [(char, &str); 5] = [('ﬀ', "ff"), ('ﬁ', "fi"), ('ﬂ', "fl"), ('ﬃ', "ffi"), ('ﬄ', "ffl")];
/// A gap of this many ems parts two cells of a table.
const CELL_GAP: f32 = 1.1;
/// Only so many fields of a page look for their label.
const MOST_PLACED_FIELDS: usize = 1000;

pub(super) struct Line {
    /// Its text, in the parts that wide gaps set apart.
    pub cells: Vec<String>,
    /// The left and right edge of each.
    pub edges: Vec<[f32; 2]>,
    /// Its baseline's height on the page, and its type's size, in points.
    pub y: f32,
    pub size: f32,
    pub is_bold: bool,
}

pub(super) fn of_items(items: Vec<TextItem>) -> Vec<Line> {
    let (fields, mut items): (Vec<_>, Vec<_>) =
        items.into_iter().partition(|item| matches!(item.item_type, ItemType::FormField));
    items.retain(|item| matches!(item.item_type, ItemType::Text) && !item.layout_strikeout);
    for (number, field) in fields.into_iter().enumerate() {
        add_field(&mut items, field, number < MOST_PLACED_FIELDS);
    }
    let mut lines: Vec<Line> =
        group_into_lines_preserving_all_text(items).into_iter().filter_map(line).collect();
    // A page's number would part a sentence that runs from one column into the next.
    let lowest = lines.iter().map(|line| line.y).fold(f32::MAX, f32::min);
    lines.sort_by_key(|line| {
        line.y == lowest && line.cells.concat().bytes().all(|byte| byte.is_ascii_digit())
    });
    lines
}

/// Text that has lost its places.
pub(super) fn of_text(text: &str) -> Vec<Line> {
    let lines = text.lines().map(tidied).filter(|line| !line.is_empty());
    lines
        .map(|line| Line { cells: vec![line], edges: Vec::new(), y: 0.0, size: 0.0, is_bold: false })
        .collect()
}

/// A filled field reads on from the label to its left. One that has none keeps its own name.
fn add_field(items: &mut Vec<TextItem>, mut field: TextItem, looks_for_label: bool) {
    let is_label = |(_, item): &(usize, &TextItem)| {
        item.x < field.x && (field.y - 2.0..field.y + field.height).contains(&item.y)
    };
    let candidates = items.iter().enumerate().take(if looks_for_label { usize::MAX } else { 0 });
    let label = candidates.filter(is_label).max_by(|a, b| a.1.x.total_cmp(&b.1.x));
    let mut at = items.len();
    (field.item_type, field.font_size) = (ItemType::Text, field.height.clamp(6.0, 10.0));
    if let Some((position, label)) = label {
        let value = field.text.split_once(": ").map_or(&*field.text, |(_, value)| value);
        field.text = format!(" {value}");
        (field.x, field.y, field.font_size) = (label.x + label.width, label.y, label.font_size);
        at = position + 1;
    }
    field.height = field.font_size;
    items.insert(at, field);
}

fn line(line: TextLine) -> Option<Line> {
    let shown = || line.items.iter().filter(|item| !item.text.trim().is_empty() && !item.is_script());
    let size = shown().max_by_key(|item| item.text.len()).map_or(0.0, |item| item.font_size);
    let is_bold = shown().all(|item| item.is_bold);
    let is_near =
        |a: &TextItem, b: &TextItem| (b.x - a.x - a.width).max(a.x - b.x - b.width) < CELL_GAP * size;
    let cell = |items: &[TextItem]| {
        let edges = items.iter().fold([f32::MAX, f32::MIN], |[left, right], item| {
            [left.min(item.x), right.max(item.x + item.width)]
        });
        (tidied(&TextLine { items: items.into(), ..line }.text()), edges)
    };
    let (cells, edges): (Vec<String>, _) =
        line.items.chunk_by(is_near).map(cell).filter(|(text, _)| !text.is_empty()).unzip();
    (!cells.is_empty()).then_some(Line { cells, edges, y: line.y, size, is_bold })
}

/// The library writes raised and lowered text between tags, or as Unicode's raised digits.
fn tidied(text: &str) -> String {
    let (mut plain, mut rest) = (String::new(), text);
    while let Some((before, (raised, after))) =
        rest.split_once("<sup>").and_then(|(before, rest)| Some((before, rest.split_once("</sup>")?)))
    {
        plain.push_str(before);
        plain.extend(raised::read(&plain, raised.trim()));
        rest = after;
    }
    let text = raised::without_marks(&(plain + rest)).replace("<sub>", "").replace("</sub>", "");
    let text = LIGATURES.iter().fold(text, |text, &(joined, letters)| text.replace(joined, letters));
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}
