//! A part's XML as starts, ends and text, with names that have lost their prefixes.

use quick_xml::events::{BytesStart, Event as Parsed};
use quick_xml::{Reader, escape};

/// Word itself opens far less.
const DEEPEST: usize = 1000;

pub(super) type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

pub(super) enum Event<'a> {
    Start(&'a Element<'a>),
    End(&'a str),
    Text(&'a str),
}

pub(super) struct Element<'a> {
    pub name: &'a str,
    start: &'a BytesStart<'a>,
}

impl Element<'_> {
    pub fn attribute(&self, name: &str) -> Option<String> {
        let mut attributes = self.start.attributes();
        let own =
            attributes.with_checks(false).flatten().find(|own| own.key.local_name().as_ref() == name)?;
        Some(own.value.into())
    }

    pub fn value(&self) -> String {
        self.attribute("val").unwrap_or_default()
    }

    /// A switch is on unless its value says otherwise.
    pub fn is_on(&self) -> bool {
        !["0", "false", "off"].contains(&&*self.value())
    }
}

pub(super) fn walk(xml: &str, mut each: impl FnMut(Event<'_>)) -> Result<()> {
    let (mut reader, mut depth) = (Reader::from_str(xml), 0);
    reader.config_mut().expand_empty_elements = true;
    loop {
        match reader.read_event()? {
            Parsed::Start(_) if depth == DEEPEST => {
                return Err(format!("it nests more than {DEEPEST} deep").into());
            }
            Parsed::Start(start) => {
                depth += 1;
                each(Event::Start(&Element { name: start.local_name().as_ref(), start: &start }));
            }
            Parsed::End(end) => {
                depth -= 1;
                each(Event::End(end.local_name().as_ref()));
            }
            Parsed::Text(text) => each(Event::Text(&text)),
            Parsed::CData(text) => each(Event::Text(&text)),
            Parsed::GeneralRef(name) => each(Event::Text(&escape::unescape(&format!("&{};", &*name))?)),
            Parsed::Eof if depth > 0 => return Err("its text is cut off".into()),
            Parsed::Eof => return Ok(()),
            _ => {}
        }
    }
}
