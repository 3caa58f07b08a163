//! What each element does to the text that is read.

use quick_xml::escape::escape;
use scraper::ElementRef;

use super::css::{Display, Look};
use super::elements::{HEADINGS, is_block, is_box, is_raw};
use super::page::{Event, Page, Start};
use super::styles::{Styles, Surroundings, is_hidden};
use super::tabs::Tabs;
use crate::extract::equation;
use crate::extract::flow::{Flow, Group};
use crate::extract::left_out::Reason;
use crate::extract::symbols::tick;
use crate::extract::table::Shape;
use crate::extract::xml::Xml;
use crate::passage::Place;

/// What stands between an element's words and those around it.
#[derive(Clone, Copy, Default)]
enum Edge {
    #[default]
    Nothing,
    /// A space, where characters of this kind would meet.
    Between(fn(char) -> bool),
    Space,
    Paragraph,
}

/// An element that is open.
#[derive(Clone, Copy, Default)]
struct Open {
    group: Option<Group>,
    edge: Edge,
    is_tab: bool,
    /// That of each of its children, at least.
    child_edge: Edge,
    events: usize,
    added_after: Option<(usize, Place)>,
    /// Those below are handed down.
    is_invisible: bool,
    is_white: bool,
    has_background: bool,
    is_in_head: bool,
    is_in_cell: bool,
    is_in_link: bool,
    /// The position among the open elements of the `<sup>` that it is in.
    raised: Option<usize>,
}

impl Open {
    fn is_unseen(self) -> bool {
        self.is_invisible || (self.is_white && !self.has_background)
    }
}

struct Reader<'a> {
    page: &'a Page,
    flow: &'a mut Flow,
    styles: Styles,
    tabs: Tabs<'a>,
    open: Vec<Open>,
}

pub(super) fn write(page: &Page, flow: &mut Flow) {
    let mut styles = Styles::of(page);
    let tabs = Tabs::of(page, &mut styles);
    let whole = Open {
        events: page.events.len(),
        has_background: styles.is_incomplete || styles.has_backdrop,
        ..Open::default()
    };
    let (mut reader, mut position) = (Reader { page, flow, styles, tabs, open: vec![whole] }, 0);
    while let Some(event) = page.events.get(position) {
        match event {
            Event::Start(start) if !reader.start(start) => position = start.end,
            Event::Start(_) => {}
            Event::End => reader.end(),
            Event::Text { text, from, .. } if reader.parent().is_unseen() => {
                reader.flow.leave_out(Reason::Hidden, *from, page.text_at(text));
                reader.flow.space();
            }
            Event::Text { text, from, spelled: Some(length) } => {
                reader.flow.entity(page.text_at(text), *from, *length)
            }
            Event::Text { text, from, spelled: None } => reader.flow.words(page.text_at(text), *from),
            Event::Tab(label, from) => reader.flow.start_tab(label, *from),
            Event::EndTab => reader.flow.end_tab(),
            Event::LeftOut(reason, text, from) => reader.flow.leave_out(*reason, *from, text),
        }
        position += 1;
    }
}

/// Pages hold an equation twice: as MathML for screen readers, and as a picture of it that those are told to skip.
fn is_mathml(element: ElementRef<'_>) -> bool {
    let is_math = |own: ElementRef<'_>| own.value().name() == "math";
    is_math(element) || element.children().take(3).filter_map(ElementRef::wrap).any(is_math)
}

fn is_picture_of_mathml(element: ElementRef<'_>) -> bool {
    element.value().attr("aria-hidden") == Some("true")
        && [element.prev_sibling(), element.next_sibling()]
            .into_iter()
            .flatten()
            .filter_map(ElementRef::wrap)
            .any(is_mathml)
}

impl Reader<'_> {
    fn parent(&self) -> Open {
        self.open.last().copied().unwrap_or_default()
    }

    /// Gives false if what the element holds is not to be read in turn.
    fn start(&mut self, start: &Start) -> bool {
        let Some(element) = self.page.element(start) else { return false };
        let (own, parent, had_steps) = (element.value(), self.parent(), self.styles.steps_left.is_some());
        if is_raw(own.name()) || self.tabs.moved.contains(&start.position) || is_picture_of_mathml(element) {
            return false;
        }
        let look =
            self.styles.look(element, Surroundings { depth: self.open.len(), neighbours: parent.events });
        if had_steps && self.styles.steps_left.is_none() {
            self.flow.leave_out(Reason::Styles, start.from, "");
        }
        let label = self.tabs.labels.get(&start.position).copied();
        let has_picture =
            || element.next_sibling().and_then(ElementRef::wrap).is_some_and(is_picture_of_mathml);
        let is_transparent =
            look.is_transparent == Some(true) && !self.styles.has_script && own.name() != "input";
        if label.is_none() && (is_hidden(element, look) || is_transparent) && !has_picture() {
            self.flow.leave_out(Reason::Hidden, start.from, self.page.text_in(start));
            return false;
        } else if look.is_struck.unwrap_or(["del", "s", "strike"].contains(&own.name())) {
            self.flow.leave_out(Reason::Struck, start.from, self.page.text_in(start));
            return false;
        }
        let edge = self.edge(element, look);
        self.part(edge);
        if self.stands_in(start, element) {
            self.part(edge);
            return false;
        }
        if let Some(label) = label {
            self.flow.start_tab(
                self.page.text_in(label).trim_start_matches(['\n', '\r']),
                self.page.first_word(label),
            );
        }
        let target = own.attr("href").filter(|_| own.name() == "a");
        if let Some(raised) = parent.raised.filter(|_| target.is_some_and(|target| target.contains('#'))) {
            self.open[raised].group = Some(Group::Reference);
        }
        let is_raised =
            look.is_raised == Some(true) || (look.is_at_the_top == Some(true) && look.is_sized.is_some());
        let group = self.group(element).or(is_raised.then_some(Group::Raised));
        group.iter().for_each(|_| self.flow.open());
        self.open.push(Open {
            group,
            edge,
            is_tab: label.is_some(),
            added_after: look.added[1].map(|text| (text, start.from)),
            is_white: look.is_white.unwrap_or(parent.is_white),
            has_background: parent.has_background || look.has_background.is_some(),
            child_edge: match look.display {
                Some(Display::Boxes { .. }) => Edge::Between(char::is_alphanumeric),
                // A class of a style sheet that is not at hand can lay it out so. Two numbers must not become one.
                _ if self.styles.is_incomplete && own.attr("class").is_some() => {
                    Edge::Between(char::is_numeric)
                }
                _ => Edge::Nothing,
            },
            events: start.end - start.position,
            is_invisible: label.is_none()
                && !["html", "body"].contains(&own.name())
                && look.is_visible.map_or(parent.is_invisible, |is_visible| !is_visible),
            is_in_head: own.name() == "thead" || (parent.is_in_head && own.name() != "table"),
            is_in_cell: parent.is_in_cell || matches!(group, Some(Group::Cell(_))),
            is_in_link: target.is_some_and(|target| target.starts_with('#')),
            raised: if own.name() == "sup" { Some(self.open.len()) } else { parent.raised },
        });
        self.add(look.added[0].map(|text| (text, start.from)));
        true
    }

    /// Writes a text of the style sheet's.
    fn add(&mut self, added: Option<(usize, Place)>) {
        if let Some((text, from)) = added.filter(|_| !self.parent().is_unseen()) {
            self.flow.entity(&self.styles.texts[text], from, 0);
        }
    }

    fn end(&mut self) {
        self.add(self.parent().added_after);
        let Some(Open { group, edge, is_tab, .. }) = self.open.pop() else { return };
        group.into_iter().for_each(|group| self.flow.close(group));
        self.part(edge);
        if is_tab {
            self.flow.end_tab();
        }
    }

    fn edge(&self, element: ElementRef<'_>, look: Look) -> Edge {
        let name = element.value().name();
        match look.display {
            _ if is_block(name)
                || element.value().attr("role").is_some_and(|role| role.ends_with("cell")) =>
            {
                Edge::Paragraph
            }
            _ if is_box(name) => Edge::Space,
            Some(Display::Block | Display::Boxes { is_inline: false }) => Edge::Paragraph,
            _ if name == "math" || (look.is_apart == Some(true) && name != "sup") => {
                Edge::Between(char::is_alphanumeric)
            }
            _ if name == "sup" => Edge::Nothing,
            _ => self.parent().child_edge,
        }
    }

    fn part(&mut self, edge: Edge) {
        match edge {
            Edge::Nothing => {}
            Edge::Between(joins) => self.flow.space_between(joins),
            Edge::Space => self.flow.space(),
            Edge::Paragraph => self.flow.paragraph(),
        }
    }

    /// Writes what a control, an equation or a picture shows, if that is not the text that it holds.
    fn stands_in(&mut self, start: &Start, element: ElementRef<'_>) -> bool {
        let (own, page) = (element.value(), self.page);
        match (own.name(), &*own.attr("type").unwrap_or("text").to_ascii_lowercase()) {
            ("input", "checkbox" | "radio") => {
                self.flow.entity(tick(own.attr("checked").is_some()), start.from, 1)
            }
            ("input", "text" | "number" | "date" | "time" | "email" | "tel" | "url" | "search") => {
                return false;
            }
            ("input", _) => {}
            // A tick in a table.
            ("img", _) if self.parent().is_in_cell => return false,
            (_, _)
                if let Some(label) = own.attr("aria-label").filter(|_| {
                    self.parent().is_in_cell
                        && start.end - start.position < 100
                        && page.text_in(start).trim().is_empty()
                        && !matches!(own.name(), "td" | "th")
                }) =>
            {
                self.flow.entity(label, start.from, 0)
            }
            ("img", _) => self.flow.leave_out(Reason::Picture, start.from, page.text_in(start)),
            ("select", _) => {
                let options =
                    || page.starts(start.position..start.end).filter(|own| own.1.value().name() == "option");
                let mut chosen: Vec<_> =
                    options().filter(|own| own.1.value().attr("selected").is_some()).collect();
                chosen
                    .extend(options().take(usize::from(chosen.is_empty() && own.attr("multiple").is_none())));
                for (option, _) in chosen {
                    self.flow.words(page.text_in(option), page.first_word(option));
                    self.flow.space();
                }
            }
            ("math", _) => {
                let linear = self.mathml(start).and_then(|xml| equation::linear(xml.root()));
                if linear.is_none() {
                    self.flow.leave_out(Reason::Equation, start.from, page.text_in(start));
                }
                let text = linear.as_deref().unwrap_or(equation::MARK).trim().replace('\n', " ");
                self.flow.entity(&text, page.first_word(start), text.chars().count());
            }
            _ => return false,
        }
        true
    }

    fn mathml(&self, start: &Start) -> Option<Xml> {
        let (mut source, mut open) = (String::new(), Vec::new());
        for event in &self.page.events[start.position..=start.end] {
            match event {
                Event::Start(start) => {
                    let own = self.page.element(start)?.value();
                    let attributes =
                        own.attrs().map(|(name, value)| format!(" {name}=\"{}\"", escape(value)));
                    source += &format!("<{}{}>", own.name(), attributes.collect::<String>());
                    open.push(own.name());
                }
                Event::Text { text, .. } => source += &escape(self.page.text_at(text)),
                Event::End => source += &format!("</{}>", open.pop()?),
                _ => {}
            }
        }
        Xml::parse(source).ok()
    }

    fn group(&self, element: ElementRef<'_>) -> Option<Group> {
        let (own, parent) = (element.value(), self.parent());
        let count = |name| {
            own.attr(name)
                .and_then(|count| count.trim().parse().ok())
                .map_or(1, |count: usize| count.clamp(1, 1000))
        };
        let is_note =
            |name| own.attr(name).is_some_and(|own| own.contains("footnote-ref") || own.contains("noteref"));
        let is_drawn = || {
            element
                .parent()
                .and_then(ElementRef::wrap)
                .is_some_and(|own| !["head", "html"].contains(&own.value().name()))
        };
        // Elements of any name can have a table's roles.
        Some(match (own.name(), own.attr("role").unwrap_or("")) {
            ("ul" | "ol", _) => Group::List,
            ("li", _) => Group::Item,
            ("pre", _) => Group::Code,
            ("table", _) | (_, "table" | "grid") => Group::Table { has_header: true },
            ("tr", _) | (_, "row") => Group::Row,
            (name @ ("td" | "th"), role)
            | (name, role @ ("cell" | "gridcell" | "columnheader" | "rowheader")) => Group::Cell(Shape {
                columns: count("colspan"),
                rows: count("rowspan"),
                is_header: name == "th" || role.ends_with("header") || parent.is_in_head,
                continues: false,
            }),
            ("sup", _) if parent.is_in_link => Group::Reference,
            ("sup", _) => Group::Raised,
            ("a", _) if is_note("class") || is_note("role") => Group::Reference,
            // Beside a heading it says little, and would make each page's copy of a menu a passage of its own.
            ("title", _) if !is_drawn() && !self.page.has("h1") => Group::Heading(0),
            (name, _) => Group::Heading(1 + HEADINGS.iter().position(|&heading| heading == name)? as u8),
        })
    }
}
