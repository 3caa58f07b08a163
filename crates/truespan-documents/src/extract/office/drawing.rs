//! What Word and slides draw in the same markup: shapes' text, tables, diagrams and charts.

use std::collections::{BTreeMap, BTreeSet};

use super::formatted;
use super::package::{Package, Part};
use crate::extract::equation;
use crate::extract::flow::Group;
use crate::extract::left_out::Reason;
use crate::extract::pen::{Pen, Text};
use crate::extract::symbols::SymbolFont;
use crate::extract::table::{MOST_COLUMNS, Shape};
use crate::extract::unreadable::Unreadable;
use crate::extract::xml::Node;

const HEADER: Shape = Shape { is_header: true, ..Shape::PLAIN };

/// Writes a `graphicData` element of `part` that holds a table, a diagram or a chart.
pub(super) fn graphic(
    data: Node<'_>,
    part: &Part,
    package: &mut Package<'_>,
    pen: &mut Pen,
) -> Result<(), Unreadable> {
    for own in data.children() {
        let mut related = |attribute| package.xml(part.target(own, attribute).unwrap_or(""));
        match own.name() {
            "tbl" => table(own, pen),
            "relIds" => paragraphs(related("dm")?.root(), None, pen),
            "chart" => chart(related("id")?.root(), pen),
            "pic" => pen.leave_out(Reason::Picture, ""),
            _ => pen.leave_out(Reason::Embedded, ""),
        }
    }
    Ok(())
}

/// Each paragraph within `node`.
pub(super) fn paragraphs(node: Node<'_>, group: Option<Group>, pen: &mut Pen) {
    for paragraph in node.all("p") {
        let mut text = Text::default();
        runs(paragraph, &mut text, pen);
        if !text.plain().trim().is_empty() {
            pen.paragraph(&text, group);
        }
    }
}

pub(super) fn runs(paragraph: Node<'_>, text: &mut Text, pen: &mut Pen) {
    for run in paragraph.children() {
        let property = |name| run.at("rPr")?.attribute(name);
        let font = |path| SymbolFont::named(&run.at(path)?.attribute("typeface")?);
        match run.name() {
            "br" => text.push(" ", false),
            "r" if property("strike").is_some_and(|kind| kind != "noStrike") => {
                pen.leave_out(Reason::Struck, &run.texts("t"))
            }
            "r" | "fld" => {
                let (latin, symbols) = (font("rPr/latin"), font("rPr/sym"));
                let shown = |c: char| {
                    if c < '\u{f000}' { latin } else { symbols.or(latin) }.map_or(c, |own| own.shown(c))
                };
                let is_raised = property("baseline").is_some_and(|shift| !shift.starts_with(['-', '0']));
                text.push(&run.texts("t").chars().map(shown).collect::<String>(), is_raised);
            }
            "m" => equation(run, text, pen),
            "AlternateContent" => run.children().take(1).for_each(|choice| runs(choice, text, pen)),
            _ => {}
        }
    }
}

pub(super) fn equation(node: Node<'_>, text: &mut Text, pen: &mut Pen) {
    let linear = equation::linear(node);
    if linear.is_none() {
        pen.leave_out(Reason::Equation, &node.texts("t"));
    }
    let (linear, before) =
        (linear.as_deref().unwrap_or(equation::MARK), text.ends_with(char::is_alphanumeric));
    text.push(if before { " " } else { "" }, false);
    text.push(linear.trim(), false);
}

fn table(table: Node<'_>, pen: &mut Pen) {
    let has_header = table.at("tblPr").is_some_and(|properties| properties.has("firstRow"));
    pen.flow.open();
    for (number, row) in table.named("tr").enumerate() {
        pen.flow.open();
        for cell in row.named("tc").filter(|cell| !cell.has("hMerge")) {
            pen.flow.open();
            paragraphs(cell, None, pen);
            pen.flow.close(Group::Cell(Shape {
                columns: cell.number("gridSpan").unwrap_or(1).clamp(1, 1000),
                rows: 1,
                is_header: has_header && number == 0,
                continues: cell.has("vMerge"),
            }));
        }
        pen.flow.close(Group::Row);
    }
    pen.flow.close(Group::Table { has_header: true });
}

/// A chart keeps a copy of the cells that it draws. They are read as a table, with a column for each series.
fn chart(chart: Node<'_>, pen: &mut Pen) {
    let (mut names, mut categories, mut columns) = (vec![String::new()], BTreeMap::new(), Vec::new());
    for series in chart.all("ser") {
        let (own, values) =
            (points(series.at("cat").or(series.at("xVal"))), series.at("val").or(series.at("yVal")));
        // Series with categories of their own cannot share a table.
        if (!categories.is_empty() && !own.is_empty() && own != categories) || columns.len() == MOST_COLUMNS {
            return pen.leave_out(Reason::Embedded, "");
        }
        categories.extend(own);
        names.push(series.at("tx").map(|name| name.texts("v")).unwrap_or_default());
        columns.push(points(values));
    }
    if columns.iter().all(BTreeMap::is_empty) {
        return pen.leave_out(Reason::Embedded, "");
    }
    chart.all("title").for_each(|title| paragraphs(title, None, pen));
    pen.flow.open();
    pen.row(names.iter().map(|name| (&**name, HEADER)));
    for position in columns.iter().flat_map(BTreeMap::keys).collect::<BTreeSet<_>>() {
        let cells = [&categories].into_iter().chain(&columns);
        pen.row(cells.map(|column| (column.get(position).map_or("", String::as_str), Shape::PLAIN)));
    }
    pen.flow.close(Group::Table { has_header: false });
}

/// The cells of one row or column, by their positions. Categories can have several levels.
fn points(cells: Option<Node<'_>>) -> BTreeMap<usize, String> {
    let mut points = BTreeMap::<usize, String>::new();
    let code = cells.map(|cells| cells.texts("formatCode")).filter(|code| !code.is_empty());
    for point in cells.into_iter().flat_map(|cells| cells.all("pt")) {
        let text = point.texts("v");
        let shown =
            code.as_ref().zip(text.parse().ok()).map(|(code, own)| formatted(own, code, &Default::default()));
        let cell = points.entry(point.number("idx").unwrap_or(0)).or_default();
        cell.extend([if cell.is_empty() { "" } else { " " }, &shown.unwrap_or(text)]);
    }
    points
}
