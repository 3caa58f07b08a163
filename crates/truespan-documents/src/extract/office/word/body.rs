//! The paragraphs and tables of one part of a Word file.

use super::styles::{Format, Styles};
use super::xml::{self, Element, Event};
use crate::extract::flow::{Flow, Group};
use crate::extract::table::Shape;
use crate::passage::Place;

/// Deleted text, earlier formatting, a drawing's second copy, and the small readings above Japanese words.
const SKIPPED: [&str; 9] =
    ["del", "moveFrom", "pPrChange", "rPrChange", "tcPrChange", "trPrChange", "Fallback", "rt", "tabs"];
/// A paragraph that is all bold and shorter than this is a heading, under those that have a style.
const BOLD_HEADING_BYTES: usize = 80;
const BOLD_HEADING_LEVEL: u8 = 12;

#[derive(Default)]
struct Paragraph {
    format: Format,
    /// That of the run that is open, if one is.
    run: Option<Format>,
    texts: Vec<(String, Format)>,
}

struct Cell {
    shape: Shape,
    has_plain_text: bool,
}

pub(super) struct Body<'a> {
    pub flow: Flow,
    styles: &'a Styles,
    /// The offsets count in the text that is shown, with a line feed after each paragraph.
    place: Place,
    /// A text box holds paragraphs within a paragraph.
    paragraphs: Vec<Paragraph>,
    cells: Vec<Cell>,
    is_header_row: bool,
    is_in_list: bool,
    is_in_text: bool,
    skipping: usize,
}

impl<'a> Body<'a> {
    pub fn new(flow: Flow, styles: &'a Styles) -> Self {
        let (paragraphs, cells, is_header_row, is_in_list, is_in_text, skipping) = Default::default();
        Self {
            flow,
            styles,
            place: Place::START,
            paragraphs,
            cells,
            is_header_row,
            is_in_list,
            is_in_text,
            skipping,
        }
    }

    pub fn read(&mut self, part: &str) -> xml::Result<()> {
        xml::walk(part, |event| match event {
            Event::Start(element) if self.skipping > 0 || SKIPPED.contains(&element.name) => {
                self.skipping += 1
            }
            Event::End(_) if self.skipping > 0 => self.skipping -= 1,
            Event::Start(element) => self.start(element),
            Event::End(name) => self.end(name),
            Event::Text(text) if self.is_in_text => self.text(text),
            Event::Text(_) => {}
        })?;
        self.end_list();
        Ok(())
    }

    fn start(&mut self, element: &Element<'_>) {
        match (element.name, self.paragraphs.last_mut(), self.cells.last_mut()) {
            ("p", ..) => self.paragraphs.push(Paragraph::default()),
            ("t", ..) => self.is_in_text = true,
            ("tab" | "ptab" | "br" | "cr", ..) => self.text(" "),
            ("noBreakHyphen", ..) => self.text("-"),
            // The parts of an equation.
            ("den", ..) => self.text("/"),
            ("sup", ..) => self.text("^"),
            ("rad", ..) => self.text("√"),
            ("sym", ..) => self.text(&symbol(element).to_string()),
            ("tbl" | "tr" | "tc", ..) => {
                self.end_list();
                self.flow.paragraph();
                self.flow.open();
                self.is_header_row &= element.name == "tc";
                if element.name == "tc" {
                    let shape = Shape { is_header: self.is_header_row, ..Shape::PLAIN };
                    self.cells.push(Cell { shape, has_plain_text: false });
                }
            }
            ("tblHeader", ..) => self.is_header_row = element.is_on(),
            ("gridBefore", ..) => {
                self.flow.open();
                self.flow.close(Group::Cell(Shape { columns: columns(element), ..Shape::PLAIN }));
            }
            ("gridSpan", _, Some(cell)) => cell.shape.columns = columns(element),
            ("vMerge", _, Some(cell)) => cell.shape.continues = element.value() != "restart",
            ("r", Some(paragraph), _) => paragraph.run = Some(Format::default()),
            ("pStyle", Some(paragraph), _) => paragraph.format = self.styles.format(&element.value()),
            ("rStyle", Some(Paragraph { run: Some(run), .. }), _) => {
                *run = self.styles.format(&element.value())
            }
            (_, Some(Paragraph { run: Some(run), .. }), _) => run.set(element),
            // A paragraph's other properties of this kind are those of its mark alone.
            ("outlineLvl" | "numId", Some(paragraph), _) => paragraph.format.set(element),
            _ => {}
        }
    }

    fn end(&mut self, name: &str) {
        let group = match name {
            "tbl" => Group::Table { has_header: true },
            "tr" => Group::Row,
            "tc" => {
                let Some(Cell { shape, has_plain_text }) = self.cells.pop() else { return };
                Group::Cell(Shape { is_header: shape.is_header || !has_plain_text, ..shape })
            }
            "t" => return self.is_in_text = false,
            "r" => return self.paragraphs.last_mut().into_iter().for_each(|paragraph| paragraph.run = None),
            "p" => return self.paragraphs.pop().into_iter().for_each(|paragraph| self.write(&paragraph)),
            _ => return,
        };
        self.end_list();
        self.flow.close(group);
    }

    fn text(&mut self, text: &str) {
        let Some(paragraph) = self.paragraphs.last_mut() else { return };
        let format = paragraph.run.unwrap_or_default().over(paragraph.format);
        match paragraph.texts.last_mut() {
            _ if format.is_hidden == Some(true) || format.is_struck == Some(true) => {}
            Some((last, before))
                if (before.is_raised, before.is_bold) == (format.is_raised, format.is_bold) =>
            {
                last.push_str(text)
            }
            _ => paragraph.texts.push((text.into(), format)),
        }
    }

    fn write(&mut self, Paragraph { format, texts, .. }: &Paragraph) {
        let shown = || texts.iter().filter(|(text, _)| !text.trim().is_empty());
        let is_bold = shown().all(|(_, format)| format.is_bold == Some(true));
        let is_short = texts.iter().map(|(text, _)| text.len()).sum::<usize>() < BOLD_HEADING_BYTES;
        let is_sentence =
            shown().next_back().is_none_or(|(text, _)| text.trim_end().ends_with(['.', '!', ':']));
        let group = match format.level {
            Some(level @ 1..) => Some(Group::Heading(level)),
            _ if format.is_item == Some(true) => Some(Group::Item),
            _ if is_bold && is_short && !is_sentence && self.cells.is_empty() => {
                Some(Group::Heading(BOLD_HEADING_LEVEL))
            }
            _ => None,
        };
        if let Some(cell) = self.cells.last_mut() {
            cell.has_plain_text |= !is_bold;
        }
        if !matches!(group, Some(Group::Item)) {
            self.end_list();
        } else if !std::mem::replace(&mut self.is_in_list, true) {
            self.flow.open();
        }
        self.flow.paragraph();
        group.iter().for_each(|_| self.flow.open());
        for (text, format) in texts {
            let (text, raised) =
                (text.replace('\n', " "), (format.is_raised == Some(true)).then_some(Group::Raised));
            raised.iter().for_each(|_| self.flow.open());
            self.flow.words(&text, self.place);
            raised.into_iter().for_each(|group| self.flow.close(group));
            self.place = self.place.after(&text);
        }
        group.into_iter().for_each(|group| self.flow.close(group));
        self.place = self.place.after("\n");
    }

    fn end_list(&mut self) {
        if std::mem::take(&mut self.is_in_list) {
            self.flow.close(Group::List);
        }
    }
}

fn columns(element: &Element<'_>) -> usize {
    element.value().parse().map_or(1, |count: usize| count.clamp(1, 1000))
}

/// A character that was inserted from the Symbol font. One that is not known here still keeps its place.
fn symbol(element: &Element<'_>) -> char {
    let code =
        element.attribute("char").and_then(|code| u32::from_str_radix(&code, 16).ok()).unwrap_or(0) & 0xff;
    let known = [
        (0x2d, '−'),
        (0x44, 'Δ'),
        (0x57, 'Ω'),
        (0x61, 'α'),
        (0x62, 'β'),
        (0x6d, 'µ'),
        (0x70, 'π'),
        (0xa3, '≤'),
        (0xb0, '°'),
        (0xb1, '±'),
        (0xb3, '≥'),
        (0xb4, '×'),
        (0xbb, '≈'),
    ];
    let found = known
        .iter()
        .find(|(own, _)| *own == code)
        .filter(|_| element.attribute("font").as_deref() == Some("Symbol"));
    found.map_or(char::REPLACEMENT_CHARACTER, |&(_, character)| character)
}
