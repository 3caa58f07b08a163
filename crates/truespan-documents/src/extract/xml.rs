//! XML as a tree, with names that have lost their prefixes. An element takes 16 bytes, since a workbook has millions.

use std::borrow::Cow;

use quick_xml::events::Event;
use quick_xml::events::attributes::Attributes;
use quick_xml::{Reader, escape};

/// Word itself opens far less.
const DEEPEST: usize = 1000;
/// More than real files have within the default limit on a document's size.
const MOST_ELEMENTS: usize = 16_000_000;

pub(super) struct Xml {
    source: String,
    /// In the order of their start tags.
    elements: Vec<Element>,
}

/// Offsets in the source.
#[derive(Clone, Copy)]
struct Element {
    name: u32,
    content: u32,
    content_end: u32,
    /// The position of the first element that it does not hold.
    next: u32,
}

#[derive(Clone, Copy)]
pub(super) struct Node<'a> {
    xml: &'a Xml,
    position: usize,
}

impl Xml {
    pub fn parse(source: String) -> Result<Self, Box<dyn std::error::Error>> {
        let length = u32::try_from(source.len())?;
        // The first element stands for the whole.
        let mut elements = vec![Element { name: length, content: length, content_end: length, next: 0 }];
        let skipped = source.len() - source.trim_start_matches('\u{feff}').len();
        let (mut reader, mut open) = (Reader::from_str(&source[skipped..]), vec![0]);
        loop {
            let start = (skipped as u64 + reader.buffer_position()) as u32;
            let event = reader.read_event()?;
            let end = (skipped as u64 + reader.buffer_position()) as u32;
            match &event {
                Event::Start(_) if open.len() > DEEPEST => {
                    return Err(format!("it nests more than {DEEPEST} deep").into());
                }
                Event::Start(_) | Event::Empty(_) if elements.len() > MOST_ELEMENTS => {
                    return Err(format!("a part has over {MOST_ELEMENTS} elements").into());
                }
                Event::Start(tag) | Event::Empty(tag) => {
                    let prefix = tag.name().as_ref().len() - tag.local_name().as_ref().len();
                    let (name, next) = (start + 1 + prefix as u32, elements.len() as u32 + 1);
                    open.extend(matches!(event, Event::Start(_)).then_some(elements.len()));
                    elements.push(Element { name, content: end, content_end: end, next });
                }
                Event::Eof if open.len() > 1 => return Err("its text is cut off".into()),
                Event::End(_) | Event::Eof => {
                    let Some(position) = open.pop() else { return Ok(Self { source, elements }) };
                    elements[position].content_end = start.max(elements[position].content);
                    elements[position].next = elements.len() as u32;
                }
                _ => {}
            }
        }
    }

    /// The outermost element. In an empty part, it has no name and holds nothing.
    pub fn root(&self) -> Node<'_> {
        Node { xml: self, position: usize::from(self.elements.len() > 1) }
    }
}

impl<'a> Node<'a> {
    /// The start tag from its name on.
    fn tag(self) -> &'a str {
        let Element { name, content, .. } = self.xml.elements[self.position];
        self.xml.source.get(name as usize..content as usize).unwrap_or("").trim_end_matches(['>', '/'])
    }

    pub fn name(self) -> &'a str {
        let tag = self.tag();
        &tag[..tag.bytes().position(|byte| byte.is_ascii_whitespace()).unwrap_or(tag.len())]
    }

    /// Each attribute's name, with its prefix, and its value as it is written.
    fn attributes(self) -> impl Iterator<Item = (&'a str, Cow<'a, str>)> {
        let mut attributes = Attributes::new(self.tag(), self.name().len());
        attributes.with_checks(false);
        attributes.map_while(Result::ok).map(|own| (own.key.into_inner(), own.value))
    }

    pub fn attribute(self, name: &str) -> Option<Cow<'a, str>> {
        let (_, value) = self.attributes().find(|(key, _)| key.rsplit(':').next() == Some(name))?;
        Some(if value.contains('&') { unescaped(&value).into_owned().into() } else { value })
    }

    /// The id of a relationship, as `r:id`. A slide also has an `id` of its own.
    pub fn reference(self, name: &str) -> Option<Cow<'a, str>> {
        let is_named = |key: &str| key.split_once(':').is_some_and(|(_, own)| own == name);
        self.attributes().find(|(key, _)| is_named(key)).map(|(_, value)| value)
    }

    pub fn number(self, name: &str) -> Option<usize> {
        self.attribute(name)?.parse().ok()
    }

    pub fn value(self) -> Cow<'a, str> {
        self.attribute("val").unwrap_or_default()
    }

    /// A switch is on unless its value says otherwise.
    pub fn is_on(self) -> bool {
        !["0", "false", "off"].contains(&&*self.value())
    }

    /// Whether an attribute is there, and says yes.
    pub fn has(self, name: &str) -> bool {
        self.attribute(name).is_some_and(|value| ["1", "true", "on"].contains(&&*value))
    }

    /// The length of what it holds, in the source.
    pub fn bytes(self) -> u64 {
        let Element { content, content_end, .. } = self.xml.elements[self.position];
        (content_end - content).into()
    }

    /// The text of an element that holds no other.
    pub fn text(self) -> Cow<'a, str> {
        let Element { content, content_end, next, .. } = self.xml.elements[self.position];
        let text = self.xml.source.get(content as usize..content_end as usize).unwrap_or("");
        match text.strip_circumfix("<![CDATA[", "]]>") {
            _ if next as usize > self.position + 1 => "".into(),
            Some(plain) => plain.into(),
            None => unescaped(text),
        }
    }

    pub fn children(self) -> impl Iterator<Item = Self> {
        let next = move |position: usize| self.xml.elements[position].next as usize;
        let within = move |position: usize| (position < next(self.position)).then_some(position);
        std::iter::successors(within(self.position + 1), move |&position| within(next(position)))
            .map(move |position| Self { position, ..self })
    }

    pub fn named(self, name: &str) -> impl Iterator<Item = Self> {
        self.children().filter(move |child| child.name() == name)
    }

    /// The first element at the end of a path of names, as `pPr/rPr/del`.
    pub fn at(self, path: &str) -> Option<Self> {
        path.split('/').try_fold(self, |node, name| node.named(name).next())
    }

    /// The elements of one name that it holds, at any depth, and not those within them.
    pub fn all(self, name: &str) -> impl Iterator<Item = Self> {
        let (mut position, end) = (self.position + 1, self.xml.elements[self.position].next as usize);
        std::iter::from_fn(move || {
            let found =
                (position..end).map(|position| Self { position, ..self }).find(|own| own.name() == name)?;
            position = self.xml.elements[found.position].next as usize;
            Some(found)
        })
    }

    /// The text of all the elements of one name that it holds.
    pub fn texts(self, name: &str) -> String {
        self.all(name).map(Self::text).collect()
    }
}

/// An entity that XML does not know stays as it is written.
fn unescaped(text: &str) -> Cow<'_, str> {
    escape::unescape(text).unwrap_or(text.into())
}
