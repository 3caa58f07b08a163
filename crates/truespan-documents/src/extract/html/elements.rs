//! The elements that are open, and what each does to the text. Markdown opens the same ones.

use std::collections::HashMap;

use html5ever::LocalName;
use html5ever::tokenizer::states::RawKind;
use html5ever::tokenizer::{Tag, TagKind, TokenSinkResult};

use super::styles::{Attributes, Styles};
use crate::extract::flow::{Flow, Group};
use crate::extract::table::Shape;
use crate::passage::Place;

/// A browser takes every other element, known or not, as a part of its line.
const BLOCKS: [&str; 47] = [
    "address", "article", "aside", "blockquote", "body", "caption", "center", "dd", "details", "dialog",
    "dir", "div", "dl", "dt", "fieldset", "figcaption", "figure", "footer", "form", "h1", "h2", "h3", "h4",
    "h5", "h6", "header", "hgroup", "hr", "legend", "li", "main", "menu", "nav", "ol", "p", "pre", "section",
    "summary", "table", "tbody", "td", "tfoot", "th", "thead", "title", "tr", "ul",
];
/// Elements that stand apart from the words beside them.
const BOXES: [&str; 9] = ["br", "button", "img", "input", "label", "option", "select", "textarea", "text"];
const VOID: [&str; 14] = [
    "area", "base", "br", "col", "embed", "hr", "img", "input", "link", "meta", "param", "source", "track",
    "wbr",
];
/// Elements whose content is not markup, and is not shown.
const RAW: [&str; 5] = ["script", "style", "noscript", "iframe", "noframes"];
const HEADINGS: [&str; 6] = ["h1", "h2", "h3", "h4", "h5", "h6"];
/// An element of the first kinds ends one of the second that is open within one of the third.
const IMPLIED_ENDS: [[&[&str]; 3]; 7] = [
    [&BLOCKS, &["p"], &["table"]],
    [&["li"], &["li"], &["ul", "ol", "menu", "table"]],
    [&["dt", "dd"], &["dt", "dd"], &["dl", "table"]],
    [&["option"], &["option"], &["select", "table"]],
    [&["td", "th", "tr", "thead", "tbody", "tfoot"], &["td", "th", "caption"], &["table"]],
    [&["tr", "thead", "tbody", "tfoot"], &["tr"], &["table"]],
    [&["thead", "tbody", "tfoot"], &["thead", "tbody", "tfoot"], &["table"]],
];

struct Element {
    name: LocalName,
    group: Option<Group>,
    hides: bool,
    /// Whether it links to a place on the page.
    links_within: bool,
}

pub(in crate::extract) struct Page {
    pub flow: Flow,
    open: Vec<Element>,
    /// The positions in `open` of the elements of each name.
    positions: HashMap<LocalName, Vec<usize>>,
    /// How many of the open elements hide what they hold.
    hiding: usize,
    styles: Styles,
    /// The one that is being read, if it is for the screen.
    style_sheet: Option<String>,
    /// What the last tag shows by an attribute.
    pub attribute_text: Option<String>,
}

impl Page {
    pub fn new(flow: Flow) -> Self {
        Self {
            flow,
            open: Vec::new(),
            positions: HashMap::new(),
            hiding: 0,
            styles: Styles::default(),
            style_sheet: None,
            attribute_text: None,
        }
    }

    pub fn finish(mut self) -> Flow {
        self.close_from(0);
        self.flow
    }

    /// `spelled` is the length of the source, if that is an entity.
    pub fn text(&mut self, text: &str, from: Place, spelled: Option<usize>) {
        self.style_sheet.iter_mut().for_each(|sheet| sheet.push_str(text));
        match spelled {
            _ if self.hiding > 0 => {}
            Some(length) => self.flow.entity(text, from, length),
            None => self.flow.words(text, from),
        }
    }

    pub fn tag(&mut self, tag: &Tag) -> TokenSinkResult<()> {
        let name = &*tag.name;
        if tag.kind == TagKind::EndTag {
            self.end(name);
            return TokenSinkResult::Continue;
        }
        let attribute =
            |name: &str| tag.attrs.iter().find(|own| &*own.name.local == name).map(|own| &*own.value);
        self.start_with(name, &attribute);
        if tag.self_closing && !VOID.contains(&name) {
            self.end(name);
        } else if RAW.contains(&name) {
            return TokenSinkResult::RawData(if name == "script" {
                RawKind::ScriptData
            } else {
                RawKind::Rawtext
            });
        }
        TokenSinkResult::Continue
    }

    pub fn start(&mut self, name: &str) {
        self.start_with(name, &|_| None);
    }

    fn start_with(&mut self, name: &str, attribute: Attributes<'_, '_>) {
        for [_, ended, scope] in IMPLIED_ENDS.iter().filter(|[starts, ..]| starts.contains(&name)) {
            self.close(ended, scope);
        }
        let look = self.styles.look(name, attribute);
        let hides = RAW.contains(&name) || look.hides(name, attribute);
        if self.hiding == 0 && !hides {
            self.part_words(name);
        }
        if name == "a" && attribute("href").is_some_and(|target| target.contains('#')) {
            let raised = self.nearest(&["sup"]).and_then(|at| self.open[at].group.as_mut());
            raised.into_iter().for_each(|group| *group = Group::Reference);
        }
        if name == "style" && attribute("media").is_none_or(|media| ["all", "screen"].contains(&media.trim()))
        {
            self.style_sheet = Some(String::new());
        }
        // A filled field, or a tick in a table.
        let shown = match (name, attribute("type").unwrap_or("text")) {
            ("input", "text" | "number" | "date" | "email" | "tel" | "url") => attribute("value"),
            ("img", _) if self.nearest(&["td", "th"]).is_some() => attribute("alt"),
            _ => None,
        };
        self.attribute_text = shown.filter(|_| !hides).map(String::from);
        if VOID.contains(&name) {
            return;
        }
        let group = self
            .group(name, attribute)
            .or(look.is_raised.then_some(Group::Raised))
            .filter(|_| self.hiding == 0 && !hides);
        if group.is_some() {
            self.flow.open();
        }
        self.hiding += usize::from(hides);
        self.positions.entry(name.into()).or_default().push(self.open.len());
        let links_within = name == "a" && attribute("href").is_some_and(|target| target.starts_with('#'));
        self.open.push(Element { name: name.into(), group, hides, links_within });
    }

    pub fn end(&mut self, name: &str) {
        let names = if HEADINGS.contains(&name) { &HEADINGS[..] } else { &[name] };
        if !self.close(names, if name == "table" { &[] } else { &["table"] }) && self.hiding == 0 {
            self.part_words(name);
        }
    }

    fn group(&self, name: &str, attribute: Attributes<'_, '_>) -> Option<Group> {
        let count = |name| {
            attribute(name)
                .and_then(|count| count.trim().parse().ok())
                .map_or(1, |count: usize| count.clamp(1, 1000))
        };
        Some(match name {
            "ul" | "ol" => Group::List,
            "li" => Group::Item,
            "table" => Group::Table { has_header: true },
            "tr" => Group::Row,
            "td" | "th" => Group::Cell(Shape {
                columns: count("colspan"),
                rows: count("rowspan"),
                is_header: name == "th" || self.nearest(&["thead"]) > self.nearest(&["table"]),
                continues: false,
            }),
            "sup" if self.open.last().is_some_and(|parent| parent.links_within) => Group::Reference,
            "sup" => Group::Raised,
            "a" if [attribute("class"), attribute("role")]
                .iter()
                .flatten()
                .any(|own| own.contains("footnote-ref") || own.contains("noteref")) =>
            {
                Group::Reference
            }
            _ => Group::Heading(1 + HEADINGS.iter().position(|&heading| heading == name)? as u8),
        })
    }

    fn part_words(&mut self, name: &str) {
        if BLOCKS.contains(&name) {
            self.flow.paragraph();
        } else if BOXES.contains(&name) {
            self.flow.space();
        }
    }

    fn nearest(&self, names: &[&str]) -> Option<usize> {
        names.iter().filter_map(|&name| self.positions.get(&name.into())?.last().copied()).max()
    }

    /// Closes the nearest element of `names`, unless one of `scope` is nearer.
    fn close(&mut self, names: &[&str], scope: &[&str]) -> bool {
        let nearest = self.nearest(names).filter(|&at| Some(at) > self.nearest(scope));
        nearest.map(|at| self.close_from(at)).is_some()
    }

    fn close_from(&mut self, position: usize) {
        for Element { name, group, hides, .. } in self.open.split_off(position).into_iter().rev() {
            self.positions.entry(name.clone()).or_default().pop();
            if let Some(group) = group {
                self.flow.close(group);
            }
            if self.hiding == 0 {
                self.part_words(&name);
            }
            self.hiding -= usize::from(hides);
            if let Some(sheet) = self.style_sheet.take() {
                self.styles.add_sheet(&sheet);
            }
        }
    }
}
