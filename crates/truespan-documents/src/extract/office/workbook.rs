//! A workbook's sheets, each under its name, with each cell as the sheet shows it. The library that reads data sets
//! does not tell which rows are hidden, or which part of a cell is struck out.

use std::collections::HashMap;

use ssfmt::{DateSystem, FormatOptions};

use super::formatted;
use super::package::Package;
use crate::extract::flow::{Flow, Group};
use crate::extract::left_out::Reason;
use crate::extract::pen::Pen;
use crate::extract::raised;
use crate::extract::sheet::{self, Cell};
use crate::extract::table::Shape;
use crate::extract::unreadable::Unreadable;
use crate::extract::xml::Node;

/// Excel's own limit.
const COLUMNS: usize = 16_384;

#[derive(Clone, Default)]
struct Style {
    code: String,
    is_bold: bool,
    is_struck: bool,
    /// Whether its type is white, with no fill behind it.
    is_white: bool,
}

struct Workbook<'a> {
    strings: Vec<Node<'a>>,
    styles: Vec<Style>,
    options: FormatOptions,
    /// A small file can name one long string any number of times.
    bytes_left: u64,
}

pub(in crate::extract) fn read(
    bytes: &[u8],
    flow: Flow,
    most_bytes: u64,
    is_named: bool,
) -> Result<Flow, Unreadable> {
    let (mut package, main) = Package::open(bytes, most_bytes, "Excel", "workbook")?;
    let strings = package.xml(main.of_type("sharedStrings").unwrap_or(""))?;
    let is_from_1904 = main.xml.root().at("workbookPr").is_some_and(|properties| properties.has("date1904"));
    let date_system = if is_from_1904 { DateSystem::Date1904 } else { DateSystem::Date1900 };
    let mut workbook = Workbook {
        strings: strings.root().named("si").collect(),
        styles: styles(package.xml(main.of_type("styles").unwrap_or(""))?.root()),
        options: FormatOptions { date_system, ..FormatOptions::default() },
        bytes_left: most_bytes,
    };
    let mut pen = Pen::new(flow);
    for listed in main.xml.root().all("sheet") {
        let name = listed.attribute("name").unwrap_or_default();
        pen.place.line = 1;
        if listed.attribute("state").is_some_and(|state| state != "visible") {
            pen.leave_out(Reason::Hidden, &format!("the sheet {name}"));
            continue;
        }
        let part = package.part(main.target(listed, "id").unwrap_or(""))?;
        if let Some(drawing) = part.of_type("drawing")
            && let text = package.xml(drawing)?.root().texts("t")
            && !text.trim().is_empty()
        {
            pen.leave_out(Reason::Embedded, &text);
        }
        pen.paragraph(&(&*name).into(), Some(Group::Heading(1)));
        let rows = workbook.rows(part.xml.root(), &mut pen)?;
        sheet::write(&rows, is_named, &mut pen.flow);
    }
    Ok(pen.flow)
}

fn styles(part: Node<'_>) -> Vec<Style> {
    let listed = |name| part.at(name).into_iter().flat_map(Node::children);
    let own_code =
        |format: Node<'_>| Some((format.number("numFmtId")?, format.attribute("formatCode")?.into()));
    let codes: HashMap<usize, String> = listed("numFmts").filter_map(own_code).collect();
    let has = |font: Node<'_>, name| font.at(name).is_some_and(Node::is_on);
    let fonts: Vec<_> = listed("fonts")
        .map(|font| (has(font, "b"), has(font, "strike"), font.at("color").is_some_and(is_white)))
        .collect();
    let style = |format: Node<'_>| {
        let id = format.number("numFmtId").unwrap_or(0);
        let code = match id {
            // Each country's Excel shows these in its own order.
            14 => "yyyy-mm-dd",
            22 => "yyyy-mm-dd hh:mm",
            _ => codes
                .get(&id)
                .map(String::as_str)
                .or(ssfmt::format_code_from_id(id as u32))
                .unwrap_or("General"),
        };
        let (is_bold, is_struck, is_white) =
            fonts.get(format.number("fontId").unwrap_or(0)).copied().unwrap_or_default();
        // Excel allows no longer code.
        Style {
            code: if code.len() > 255 { "General" } else { code }.into(),
            is_bold,
            is_struck,
            is_white: is_white && format.number("fillId").unwrap_or(0) == 0,
        }
    };
    listed("cellXfs").map(style).collect()
}

fn is_white(colour: Node<'_>) -> bool {
    colour.attribute("rgb").is_some_and(|rgb| rgb.ends_with("FFFFFF"))
        || (colour.number("theme") == Some(0) && colour.attribute("tint").is_none())
}

/// The column from 0 and the row from 1 of a name such as `C12`.
fn position(name: &str) -> Option<(usize, usize)> {
    let (letters, digits) =
        name.split_at(name.find(|c: char| !c.is_ascii_uppercase()).filter(|&at| at <= 3)?);
    let column = letters.bytes().fold(0, |column, letter| 26 * column + usize::from(letter - b'A') + 1);
    Some((column.checked_sub(1)?, digits.parse().ok()?))
}

impl Workbook<'_> {
    fn rows(&mut self, sheet: Node<'_>, pen: &mut Pen) -> Result<Vec<Vec<Cell>>, Unreadable> {
        // What a filter hides, or a folded group, is a click away.
        let is_filtered = sheet.at("autoFilter/filterColumn").is_some() || sheet.at("tableParts").is_some();
        let is_hidden = |own: Node<'_>| own.has("hidden") && own.number("outlineLevel").unwrap_or(0) == 0;
        // A table's style or a condition can fill a cell that has no fill of its own.
        let is_plain = sheet.at("tableParts").or(sheet.at("conditionalFormatting")).is_none();
        let mut hidden_columns = vec![false; COLUMNS];
        for own in
            sheet.at("cols").into_iter().flat_map(Node::children).take(COLUMNS).filter(|&own| is_hidden(own))
        {
            let [first, last] = ["min", "max"].map(|name| own.number(name).unwrap_or(0).clamp(1, COLUMNS));
            hidden_columns[first - 1..last.max(first)].fill(true);
        }
        let area = |own: Node<'_>| {
            let name = own.attribute("ref")?;
            name.split_once(':').and_then(|(first, last)| position(first).zip(position(last)))
        };
        let merged: HashMap<_, _> =
            sheet.at("mergeCells").into_iter().flat_map(Node::children).filter_map(area).collect();
        let (mut rows, mut line) = (Vec::new(), 0_usize);
        for row in sheet.at("sheetData").into_iter().flat_map(Node::children) {
            line = row.number("r").unwrap_or(line.saturating_add(1));
            pen.place.line = line;
            let (mut cells, mut next, is_hidden_row) = (Vec::new(), 0, is_hidden(row) && !is_filtered);
            for cell in row.children() {
                let column =
                    cell.attribute("r").and_then(|name| position(&name)).map_or(next, |own| own.0.max(next));
                next = column + 1;
                let (text, is_bold) = self.shown(cell, pen)?;
                let is_white = is_plain
                    && self.styles.get(cell.number("s").unwrap_or(0)).is_some_and(|own| own.is_white);
                if is_hidden_row || is_white || hidden_columns.get(column) == Some(&true) {
                    pen.leave_out(Reason::Hidden, &text);
                } else if !text.trim().is_empty() {
                    let (right, bottom) = merged.get(&(column, line)).copied().unwrap_or_default();
                    let (columns, rows) =
                        (1 + right.saturating_sub(column), 1 + bottom.saturating_sub(line).min(1 << 20));
                    let (from, shape) =
                        (pen.place, Shape { columns, rows, is_header: is_bold, continues: false });
                    pen.place.offset += text.chars().count() + 1;
                    cells.push(Cell { column, text: text.replace('\n', " "), from, shape });
                }
            }
            rows.extend((!cells.is_empty()).then_some(cells));
        }
        Ok(rows)
    }

    /// A cell's text, and whether it is bold.
    fn shown(&mut self, cell: Node<'_>, pen: &mut Pen) -> Result<(String, bool), Unreadable> {
        let plain = Style { code: "General".into(), ..Style::default() };
        let style = self.styles.get(cell.number("s").unwrap_or(0)).unwrap_or(&plain);
        let value = cell.at("v").map(Node::text).unwrap_or_default();
        let kind = cell.attribute("t").unwrap_or_default();
        let string = match &*kind {
            "s" => value.parse().ok().and_then(|at: usize| self.strings.get(at)).copied(),
            _ => cell.at("is"),
        };
        let mut parts = Vec::new();
        if let Some(string) = string {
            self.bytes_left = self.bytes_left.checked_sub(string.bytes()).ok_or(Unreadable::TooLarge)?;
            parts.extend(string.named("t").map(|text| (text.text(), style.is_struck)));
            for run in string.named("r") {
                let is_struck =
                    run.at("rPr").map_or(style.is_struck, |own| own.at("strike").is_some_and(Node::is_on));
                let text = run.texts("t");
                let is_raised = run.at("rPr/vertAlign").is_some_and(|own| own.value() == "superscript");
                let before = parts.last().map_or("", |(before, _)| before);
                let text = if is_raised { raised::read(before, &text).unwrap_or_default() } else { text };
                parts.push((text.into(), is_struck));
            }
        } else if kind == "e" || (value.is_empty() && kind != "str" && cell.at("f").is_some()) {
            pen.leave_out(Reason::Cell, &value);
        } else {
            let text = match (&*kind, value.parse::<f64>()) {
                ("b", _) => if value == "0" { "FALSE" } else { "TRUE" }.into(),
                ("" | "n", Ok(number)) if number.is_finite() => {
                    formatted(number, &style.code, &self.options).into()
                }
                _ => value,
            };
            parts.push((text, style.is_struck));
        }
        let mut shown = String::new();
        for (text, is_struck) in parts {
            if is_struck { pen.leave_out(Reason::Struck, &text) } else { shown.push_str(&text) }
        }
        // Excel stores a carriage return so.
        Ok((shown.replace("_x000D_", ""), style.is_bold))
    }
}
