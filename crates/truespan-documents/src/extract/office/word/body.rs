//! The paragraphs, tables and embedded parts of one part of a Word file.

use super::runs::Runs;
use super::styles::Styles;
use crate::extract::flow::Group;
use crate::extract::html;
use crate::extract::left_out::Reason;
use crate::extract::office::drawing;
use crate::extract::office::package::{Package, Part};
use crate::extract::pen::Pen;
use crate::extract::table::Shape;
use crate::extract::unreadable::Unreadable;
use crate::extract::xml::Node;

/// A paragraph that is all bold and shorter than this is a heading, under those that have a style.
const BOLD_HEADING_BYTES: usize = 80;
const BOLD_HEADING_LEVEL: u8 = 12;

type Result = std::result::Result<(), Unreadable>;

pub(super) struct Body<'x, 'p> {
    part: &'x Part,
    styles: &'x Styles,
    package: &'x mut Package<'p>,
    pen: &'x mut Pen,
    /// What stands before a paragraph's mark that is deleted, and so goes on in the next.
    unfinished: Runs<'x>,
    /// For each table's cell that is open, whether any of its text is not bold.
    cells: Vec<bool>,
    is_in_list: bool,
    /// Whether a picture, a shape or a colour can lie behind white text.
    has_backdrop: bool,
}

impl<'x, 'p> Body<'x, 'p> {
    pub fn write(
        part: &'x Part,
        styles: &'x Styles,
        package: &'x mut Package<'p>,
        pen: &'x mut Pen,
    ) -> Result {
        let (unfinished, cells, is_in_list) = Default::default();
        let has_backdrop = ["anchor", "pict", "background", "txbxContent"]
            .iter()
            .any(|name| part.xml.root().all(name).next().is_some());
        Self { part, styles, package, pen, unfinished, cells, is_in_list, has_backdrop }
            .story(part.xml.root())
    }

    /// Text that ends with its element, as a cell's or a text box's does.
    fn story(&mut self, node: Node<'x>) -> Result {
        self.blocks(node)?;
        self.end_paragraphs();
        Ok(())
    }

    fn end_paragraphs(&mut self) {
        self.end_list();
        let rest = std::mem::take(&mut self.unfinished).text;
        if !rest.plain().is_empty() {
            self.pen.paragraph(&rest, None);
        }
    }

    fn blocks(&mut self, node: Node<'x>) -> Result {
        for child in node.children() {
            match child.name() {
                "p" => self.paragraph(child)?,
                "tbl" => self.table(child)?,
                "altChunk" => self.chunk(child)?,
                "del" | "moveFrom" => self.pen.leave_out(Reason::Struck, &child.texts("delText")),
                "sectPr" | "tcPr" | "sdtPr" | "Fallback" => {}
                _ => self.blocks(child)?,
            }
        }
        Ok(())
    }

    fn paragraph(&mut self, paragraph: Node<'x>) -> Result {
        let mut format = self.styles.format(paragraph.at("pPr"), "pStyle");
        if self.has_backdrop || !self.cells.is_empty() {
            format.is_shaded = Some(true);
        }
        let mut runs = std::mem::take(&mut self.unfinished);
        runs.read(paragraph, format, self.styles, self.pen);
        for drawing in std::mem::take(&mut runs.drawings) {
            self.drawing(drawing)?;
        }
        let mark = paragraph.at("pPr/rPr");
        if mark.is_some_and(|mark| mark.at("del").or(mark.at("moveFrom")).is_some()) {
            self.unfinished = runs;
            return Ok(());
        }
        let plain = runs.text.plain();
        let is_title = (1..BOLD_HEADING_BYTES).contains(&plain.trim().len())
            && !plain.trim_end().ends_with(['.', '!', ':']);
        let group = match format.level {
            Some(level @ 1..) => Some(Group::Heading(level)),
            _ if format.is_item == Some(true) => Some(Group::Item),
            _ if !runs.has_plain_text && is_title && self.cells.is_empty() => {
                Some(Group::Heading(BOLD_HEADING_LEVEL))
            }
            _ => None,
        };
        if let Some(has_plain_text) = self.cells.last_mut() {
            *has_plain_text |= runs.has_plain_text;
        }
        if !matches!(group, Some(Group::Item)) {
            self.end_list();
        } else if !std::mem::replace(&mut self.is_in_list, true) {
            self.pen.flow.open();
        }
        self.pen.paragraph(&runs.text, group);
        Ok(())
    }

    fn end_list(&mut self) {
        if std::mem::take(&mut self.is_in_list) {
            self.pen.flow.close(Group::List);
        }
    }

    /// The text boxes, diagrams and charts within `node`.
    fn drawing(&mut self, node: Node<'x>) -> Result {
        for child in node.children() {
            match child.name() {
                "txbxContent" => self.story(child)?,
                "graphicData" if child.at("relIds").or(child.at("chart")).is_some() => {
                    self.end_list();
                    drawing::graphic(child, self.part, self.package, self.pen)?;
                }
                "txBody" => drawing::paragraphs(child, None, self.pen),
                "OLEObject" | "objectEmbed" | "control" => {
                    self.pen.leave_out(Reason::Embedded, &child.attribute("ProgID").unwrap_or_default())
                }
                "pic" | "imagedata" => self.pen.leave_out(Reason::Picture, ""),
                "Fallback" => {}
                _ => self.drawing(child)?,
            }
        }
        Ok(())
    }

    fn table(&mut self, table: Node<'x>) -> Result {
        self.end_paragraphs();
        // Word sets `firstRow` on every table. It shows only where the table's style has a look for that row.
        let has_header = table.at("tblPr/tblLook").is_some_and(|look| look.has("firstRow"))
            && table.at("tblPr/tblStyle").is_some_and(|style| self.styles.marks_first_row(&style.value()));
        self.pen.flow.paragraph();
        self.pen.flow.open();
        for (number, row) in table.all("tr").enumerate() {
            if row.at("trPr/del").is_some() {
                self.pen.leave_out(Reason::Struck, &(row.texts("delText") + &row.texts("t")));
            } else {
                self.row(
                    row,
                    (has_header && number == 0) || row.at("trPr/tblHeader").is_some_and(Node::is_on),
                )?;
            }
        }
        self.pen.flow.close(Group::Table { has_header: true });
        Ok(())
    }

    fn row(&mut self, row: Node<'x>, is_header: bool) -> Result {
        let columns =
            |span: Option<Node<'_>>| Some(span?.number("val")?.min(1000)).filter(|&count| count > 0);
        self.pen.flow.open();
        if let Some(columns) = columns(row.at("trPr/gridBefore")) {
            self.pen.flow.block("", self.pen.place, Some(Group::Cell(Shape { columns, ..Shape::PLAIN })));
        }
        for cell in row.all("tc") {
            self.pen.flow.open();
            self.cells.push(false);
            self.story(cell)?;
            self.pen.flow.close(Group::Cell(Shape {
                columns: columns(cell.at("tcPr/gridSpan")).unwrap_or(1),
                rows: 1,
                is_header: self.cells.pop() == Some(false) || is_header,
                continues: cell.at("tcPr/vMerge").is_some_and(|merge| merge.value() != "restart"),
            }));
        }
        self.pen.flow.close(Group::Row);
        Ok(())
    }

    /// A file of another format, which Word converts when it opens the document.
    fn chunk(&mut self, chunk: Node<'_>) -> Result {
        self.end_paragraphs();
        let name = self.part.target(chunk, "id").unwrap_or("");
        let text = match (name.rsplit('.').next(), String::from_utf8(self.package.bytes(name)?)) {
            (Some("html" | "htm" | "xhtml"), Ok(page)) => {
                let (passage, left_out) = html::read(&page, self.pen.flow.inner()).finish()?;
                left_out.iter().for_each(|own| self.pen.leave_out(own.reason, &own.text));
                passage.text
            }
            (Some("txt"), Ok(text)) => text,
            _ => {
                self.pen.leave_out(Reason::Embedded, name);
                String::new()
            }
        };
        text.lines().filter(|line| !line.is_empty()).for_each(|line| self.pen.paragraph(&line.into(), None));
        Ok(())
    }
}
