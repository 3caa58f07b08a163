//! A web page as a browser shows it. Of the parser only the tokenizer runs, so nesting costs nothing.

pub(super) mod charset;
mod css;
mod elements;
mod page;
mod reading;
mod styles;
mod tabs;

use std::cell::RefCell;

use html5ever::tokenizer::{BufferQueue, Token, TokenSink, TokenSinkResult, Tokenizer};

pub(super) use self::elements::needs_end_tag;
pub(super) use self::page::{Event, Page};
use super::flow::Flow;
use super::unreadable::Unreadable;
use crate::passage::Place;

const MOST_ATTRIBUTES: usize = 20_000;
const CDATA: [&str; 2] = ["<![CDATA[", "]]>"];

/// Gives a page the tokens of its source.
pub(super) struct Markup(Tokenizer<Sink>);

struct Sink {
    page: RefCell<Page>,
    /// The text of the piece that is being fed.
    text: RefCell<String>,
    tag: RefCell<OpenTag>,
}

/// The tokenizer compares each attribute of a tag with all those before it, so they are counted as they go in.
#[derive(Default)]
struct OpenTag {
    attributes: Option<usize>,
    quote: Option<u8>,
    last: u8,
}

impl OpenTag {
    fn is_crowded_after(&mut self, piece: &str) -> bool {
        let parts = |byte: u8| byte.is_ascii_whitespace() || b"/\"'".contains(&byte);
        for byte in piece.bytes() {
            match (&mut self.attributes, self.quote) {
                (None, _) => {
                    self.attributes =
                        (self.last == b'<' && (byte.is_ascii_alphabetic() || byte == b'/')).then_some(0)
                }
                (_, Some(quote)) => self.quote = Some(quote).filter(|&quote| quote != byte),
                (_, None) if self.last == b'=' && b"\"'".contains(&byte) => self.quote = Some(byte),
                (Some(count), None) => *count += usize::from(parts(self.last) && !parts(byte)),
            }
            self.last = byte;
        }
        self.attributes > Some(MOST_ATTRIBUTES)
    }
}

pub(super) fn read(source: &str, flow: Flow) -> Flow {
    let markup = Markup::new();
    markup.feed(source, Place::START);
    markup.write(flow)
}

impl Markup {
    pub fn new() -> Self {
        let sink =
            Sink { page: RefCell::new(Page::new()), text: RefCell::default(), tag: RefCell::default() };
        Self(Tokenizer::new(sink, Default::default()))
    }

    pub fn page(&self) -> std::cell::RefMut<'_, Page> {
        self.0.sink.page.borrow_mut()
    }

    /// Tokens do not say where they stand, so the source is fed in pieces whose places are known.
    pub fn feed(&self, mut source: &str, mut from: Place) {
        let (input, sink) = (BufferQueue::default(), &self.0.sink);
        while !source.is_empty() && self.page().refusal.is_none() {
            if let Some(data) = source.strip_prefix(CDATA[0]).filter(|_| self.page().is_in_xml()) {
                let (text, rest) = data.split_once(CDATA[1]).unwrap_or((data, ""));
                self.page().text(text, from.after(CDATA[0]), None);
                (from, source) = (from.after(&source[..source.len() - rest.len()]), rest);
                continue;
            }
            let piece = first_piece(source);
            if sink.tag.borrow_mut().is_crowded_after(piece) {
                let why = format!("a tag has over {MOST_ATTRIBUTES} attributes; save the page again");
                return self.page().refusal = Some(Unreadable::Faulty(why));
            }
            let is_entity = piece.starts_with('&') && sink.tag.borrow().attributes.is_none();
            input.push_back(piece.into());
            if is_entity {
                // The tokenizer holds an entity back until it sees what follows. A NUL is no text, or is U+FFFD.
                input.push_back("\0".into());
            }
            self.page().from = from;
            let _ = self.0.feed(&input);
            self.page().place_attribute(piece, from);
            let mut text = sink.text.borrow_mut();
            if is_entity
                && text.ends_with(char::REPLACEMENT_CHARACTER)
                && !piece.ends_with(char::REPLACEMENT_CHARACTER)
            {
                text.pop();
            }
            self.page().text(&text, from, is_entity.then(|| piece.chars().count()));
            text.clear();
            (from, source) = (from.after(piece), &source[piece.len()..]);
        }
    }

    pub fn write(self, mut flow: Flow) -> Flow {
        self.0.end();
        let mut page = self.0.sink.page.into_inner();
        page.finish();
        match page.refusal.take() {
            Some(why) => flow.refuse(why),
            None => reading::write(&page, &mut flow),
        }
        flow
    }
}

/// A piece is text, an entity, or a part of a tag, and never both text and the end of a tag.
fn first_piece(source: &str) -> &str {
    let ends = |pair: &[u8]| matches!(pair, [b'\r' | b'\n' | b'>' | b';', _] | [_, b'<' | b'&']);
    &source[..source.as_bytes().windows(2).position(ends).map_or(source.len(), |last| last + 1)]
}

impl TokenSink for Sink {
    type Handle = ();

    fn process_token(&self, token: Token, _line: u64) -> TokenSinkResult<()> {
        if !matches!(token, Token::ParseError(_)) {
            self.tag.take();
        }
        match token {
            Token::TagToken(tag) => return self.page.borrow_mut().tag(tag),
            Token::CharacterTokens(text) => self.text.borrow_mut().push_str(&text),
            _ => {}
        }
        TokenSinkResult::Continue
    }
}
