//! A web page as a browser shows it. Only the tokenizer runs, so nesting costs nothing.

pub(super) mod charset;
mod elements;
mod styles;

use std::cell::RefCell;

use html5ever::tokenizer::{BufferQueue, Token, TokenSink, TokenSinkResult, Tokenizer};

pub(super) use self::elements::Page;
use super::flow::Flow;
use super::unreadable::Unreadable;
use crate::passage::Place;

const MOST_ATTRIBUTES: usize = 20_000;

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
    let markup = Markup::new(flow);
    markup.feed(source, Place::START);
    markup.finish()
}

impl Markup {
    pub fn new(flow: Flow) -> Self {
        let sink =
            Sink { page: RefCell::new(Page::new(flow)), text: RefCell::default(), tag: RefCell::default() };
        Self(Tokenizer::new(sink, Default::default()))
    }

    pub fn page(&self) -> std::cell::RefMut<'_, Page> {
        self.0.sink.page.borrow_mut()
    }

    /// Tokens do not say where they stand, so the source is fed in pieces whose places are known.
    pub fn feed(&self, source: &str, mut from: Place) {
        let input = BufferQueue::default();
        for piece in pieces(source) {
            let is_entity = piece.starts_with('&');
            input.push_back(piece.into());
            if is_entity {
                // The tokenizer holds an entity back until it sees what follows. A NUL is no text.
                input.push_back("\0".into());
            }
            if self.0.sink.tag.borrow_mut().is_crowded_after(piece) {
                let why = format!("a tag has over {MOST_ATTRIBUTES} attributes; save the page again");
                return self.page().flow.refuse(Unreadable::Faulty(why));
            }
            let _ = self.0.feed(&input);
            let shown = self.page().attribute_text.take();
            if let Some(shown) = shown {
                let before = &piece[..piece.find(&shown).unwrap_or(0)];
                self.page().text(&shown, from.after(before), None);
                self.page().flow.space();
            }
            let text = self.0.sink.text.take();
            self.page().text(&text, from, is_entity.then(|| piece.chars().count()));
            from = from.after(piece);
        }
    }

    pub fn finish(self) -> Flow {
        self.0.end();
        self.0.sink.page.into_inner().finish()
    }
}

/// A piece is text, an entity, or a part of a tag, and never both text and the end of a tag.
fn pieces(mut rest: &str) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        let ends = |pair: &[u8]| matches!(pair, [b'\r' | b'\n' | b'>' | b';', _] | [_, b'<' | b'&']);
        let length = rest.as_bytes().windows(2).position(ends).map_or(rest.len(), |last| last + 1);
        let piece;
        (piece, rest) = rest.split_at(length);
        (!piece.is_empty()).then_some(piece)
    })
}

impl TokenSink for Sink {
    type Handle = ();

    fn process_token(&self, token: Token, _line: u64) -> TokenSinkResult<()> {
        if !matches!(token, Token::ParseError(_)) {
            self.tag.take();
        }
        match token {
            Token::TagToken(tag) => return self.page.borrow_mut().tag(&tag),
            Token::CharacterTokens(text) => self.text.borrow_mut().push_str(&text),
            _ => {}
        }
        TokenSinkResult::Continue
    }
}
