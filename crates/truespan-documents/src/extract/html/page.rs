//! A page's elements as a tree, for selectors to match, and its tags and text in order. Markdown builds the same.

use std::collections::HashMap;
use std::ops::Range;

use ego_tree::{NodeId, Tree};
use html5ever::tokenizer::states::RawKind;
use html5ever::tokenizer::{Tag, TagKind, TokenSinkResult};
use html5ever::{Attribute, LocalName, QualName, ns};
use scraper::node::{Element, Text};
use scraper::{ElementRef, Node};

use super::elements::{HEADINGS, implied_ends, is_raw, is_void};
use crate::extract::left_out::Reason;
use crate::extract::unreadable::Unreadable;
use crate::passage::Place;

/// Each takes about 200 bytes.
const MOST_EVENTS: usize = 5_000_000;

pub(in crate::extract) enum Event {
    Start(Start),
    End,
    /// `spelled` is the length of the source, if that is an entity.
    Text {
        text: Range<usize>,
        from: Place,
        spelled: Option<usize>,
    },
    /// What Markdown's dialects have, and HTML does not.
    Tab(String, Place),
    EndTab,
    LeftOut(Reason, String, Place),
}

pub(in crate::extract) struct Start {
    node: NodeId,
    pub from: Place,
    /// Its own position among the events, and that of its end.
    pub position: usize,
    pub end: usize,
    text: Range<usize>,
}

pub(in crate::extract) struct Page {
    pub events: Vec<Event>,
    /// Where the tag that is being read stands.
    pub from: Place,
    pub refusal: Option<Unreadable>,
    tree: Tree<Node>,
    text: String,
    /// The open elements: the name, the node and the position of the start among the events.
    open: Vec<(LocalName, NodeId, usize)>,
    /// The positions in `open` of the elements of each name.
    positions: HashMap<LocalName, Vec<usize>>,
    /// The position among the events of the text that the last tag shows by an attribute.
    unplaced: Option<usize>,
}

impl Page {
    pub fn new() -> Self {
        let (events, refusal, text, open, positions, unplaced) = Default::default();
        let tree = Tree::new(Node::Document);
        Self { events, from: Place::START, refusal, tree, text, open, positions, unplaced }
    }

    fn is_full(&mut self) -> bool {
        if self.events.len() > MOST_EVENTS && self.refusal.is_none() {
            let why = format!("it has over {MOST_EVENTS} tags and lines; split it into several files");
            self.refusal = Some(Unreadable::Faulty(why));
        }
        self.refusal.is_some()
    }

    pub fn finish(&mut self) {
        self.close_from(0);
    }

    /// The elements that start within some of the events.
    pub(super) fn starts(&self, within: Range<usize>) -> impl Iterator<Item = (&Start, ElementRef<'_>)> {
        self.events[within].iter().filter_map(|event| match event {
            Event::Start(start) => Some((start, self.element(start)?)),
            _ => None,
        })
    }

    pub(super) fn element(&self, start: &Start) -> Option<ElementRef<'_>> {
        ElementRef::wrap(self.tree.get(start.node)?)
    }

    /// Whether it has an element of this name.
    pub(super) fn has(&self, name: &str) -> bool {
        self.positions.contains_key(&name.into())
    }

    /// All the text that an element holds.
    pub(super) fn text_in(&self, start: &Start) -> &str {
        self.text_at(&start.text)
    }

    /// Where an element's text starts, or else its tag.
    pub(super) fn first_word(&self, start: &Start) -> Place {
        let place = |event: &Event| match event {
            Event::Text { text, from, .. } if !self.text_at(text).trim().is_empty() => Some(*from),
            _ => None,
        };
        self.events[start.position..start.end].iter().find_map(place).unwrap_or(start.from)
    }

    pub(super) fn text_at(&self, range: &Range<usize>) -> &str {
        &self.text[range.clone()]
    }

    /// Confluence stores a page as XML within HTML, with its code as character data.
    pub fn is_in_xml(&self) -> bool {
        self.open.last().is_some_and(|(name, ..)| name.contains(':'))
    }

    pub fn text(&mut self, text: &str, from: Place, spelled: Option<usize>) {
        if text.is_empty() || self.is_full() {
            return;
        }
        // The tree needs to know only that the element is not `:empty`.
        if let Some(mut parent) = self.open.last().and_then(|open| self.tree.get_mut(open.1))
            && !parent.has_children()
        {
            parent.append(Node::Text(Text { text: Default::default() }));
        }
        let start = self.text.len();
        self.text.push_str(text);
        self.events.push(Event::Text { text: start..self.text.len(), from, spelled });
    }

    /// Finds the text that an attribute shows in the source of its tag.
    pub fn place_attribute(&mut self, source: &str, source_from: Place) {
        if let Some(Event::Text { text, from, .. }) =
            self.unplaced.take().and_then(|at| self.events.get_mut(at))
        {
            *from = source_from.after(&source[..source.find(&self.text[text.clone()]).unwrap_or(0)]);
        }
    }

    pub fn tag(&mut self, tag: Tag) -> TokenSinkResult<()> {
        let name = tag.name;
        if tag.kind == TagKind::EndTag {
            self.end(&name);
            return TokenSinkResult::Continue;
        }
        self.start_with(name.clone(), tag.attrs);
        match &*name {
            name if is_void(name) => {}
            _ if tag.self_closing => self.end(&name),
            "script" => return TokenSinkResult::RawData(RawKind::ScriptData),
            "textarea" => return TokenSinkResult::RawData(RawKind::Rcdata),
            name if is_raw(name) => return TokenSinkResult::RawData(RawKind::Rawtext),
            _ => {}
        }
        TokenSinkResult::Continue
    }

    pub fn start(&mut self, name: &str) {
        self.start_with(name.into(), Vec::new());
    }

    fn start_with(&mut self, name: LocalName, attributes: Vec<Attribute>) {
        if self.is_full() {
            return;
        }
        for [ended, scope] in implied_ends(&name) {
            self.close(ended, scope);
        }
        let element = Element::new(QualName::new(None, ns!(html), name.clone()), attributes);
        let shown = match &*name {
            "input" => element.attr("value").map(String::from),
            "img" => element.attr("alt").map(String::from),
            _ => None,
        };
        let parent = self.open.last().map_or(self.tree.root().id(), |open| open.1);
        let Some(node) =
            self.tree.get_mut(parent).map(|mut parent| parent.append(Node::Element(element)).id())
        else {
            return;
        };
        let (is_void, text) = (is_void(&name), self.text.len()..self.text.len());
        self.positions.entry(name.clone()).or_default().push(self.open.len());
        self.open.push((name, node, self.events.len()));
        self.events.push(Event::Start(Start {
            node,
            from: self.from,
            position: self.events.len(),
            end: 0,
            text,
        }));
        if let Some(shown) = shown {
            self.unplaced = Some(self.events.len());
            self.text(&shown, self.from, None);
        }
        if is_void {
            self.close_from(self.open.len() - 1);
        }
    }

    pub fn end(&mut self, name: &str) {
        if self.open.last().is_some_and(|(own, ..)| &**own == name) {
            return self.close_from(self.open.len() - 1);
        }
        let names = if HEADINGS.contains(&name) { &HEADINGS[..] } else { &[name] };
        // A browser takes these two for empty elements, if none is open.
        if !self.close(names, if name == "table" { &[] } else { &["table"] }) && ["p", "br"].contains(&name) {
            self.start(if name == "p" { "hr" } else { name });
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
        for (name, _, start) in self.open.drain(position..).rev() {
            self.positions.entry(name).or_default().pop();
            let end = self.events.len();
            if let Event::Start(start) = &mut self.events[start] {
                (start.end, start.text.end) = (end, self.text.len());
            }
            self.events.push(Event::End);
        }
    }
}
