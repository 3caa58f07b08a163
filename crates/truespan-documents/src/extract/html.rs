//! A web page as a browser shows it. Only the tokenizer runs, so nesting costs nothing.

pub(super) mod charset;
mod elements;
mod hidden;

use std::cell::RefCell;

use html5ever::tokenizer::{BufferQueue, Token, TokenSink, TokenSinkResult, Tokenizer};

pub(super) use self::elements::Page;
use super::flow::Flow;
use crate::passage::Place;

/// Gives a page the tokens of its source.
pub(super) struct Markup(Tokenizer<Sink>);

struct Sink {
    page: RefCell<Page>,
    /// The text of the piece that is being fed.
    text: RefCell<String>,
}

pub(super) fn read(source: &str, flow: Flow) -> Flow {
    let markup = Markup::new(flow);
    markup.feed(source, Place::START);
    markup.finish()
}

impl Markup {
    pub fn new(flow: Flow) -> Self {
        let sink = Sink { page: RefCell::new(Page::new(flow)), text: RefCell::default() };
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
            let _ = self.0.feed(&input);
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
        match token {
            Token::TagToken(tag) => return self.page.borrow_mut().tag(&tag),
            Token::CharacterTokens(text) => self.text.borrow_mut().push_str(&text),
            _ => {}
        }
        TokenSinkResult::Continue
    }
}
