//! The visible text of a web page. Only the tokenizer runs, so nesting costs nothing.

use std::cell::RefCell;

use html5ever::tokenizer::states::RawKind;
use html5ever::tokenizer::{BufferQueue, Tag, TagKind, Token, TokenSink, TokenSinkResult, Tokenizer};

use super::passage::{Mark, Passage};

/// Elements that do not break a line of text.
const INLINE: [&str; 34] = [
    "a", "abbr", "acronym", "b", "bdi", "bdo", "big", "cite", "code", "data", "del", "dfn", "em", "font",
    "i", "img", "ins", "kbd", "mark", "nobr", "q", "s", "samp", "small", "span", "strike", "strong", "sub",
    "sup", "time", "tt", "u", "var", "wbr",
];
/// Elements whose content is not markup, and is not shown.
const RAW: [&str; 5] = ["script", "style", "noscript", "iframe", "noframes"];

#[derive(Default)]
struct Page {
    passage: Passage,
    /// The place in the source of the next character that is shown.
    offset: usize,
    line: usize,
    /// The place in the source that the last mark gives to the end of the text.
    follows: Option<usize>,
    /// What goes before the next word.
    gap: &'static str,
    /// The hidden elements that are open.
    hidden: usize,
}

struct Sink(RefCell<Page>);

pub(super) fn read(source: &str) -> Passage {
    let (tokenizer, input) =
        (Tokenizer::new(Sink(RefCell::default()), Default::default()), BufferQueue::default());
    let (page, mut start) = (&tokenizer.sink.0, Mark::START);
    // Tokens do not say where they stand, so the source is fed in pieces whose places are known.
    for piece in pieces(source) {
        let is_entity = piece.starts_with('&');
        let marks = page.borrow_mut().move_to(start, is_entity);
        input.push_back(piece.into());
        if is_entity {
            // The tokenizer holds an entity back until it sees what follows. A NUL is no text.
            input.push_back("\0".into());
        }
        let _ = tokenizer.feed(&input);
        let (end, mut page) = (start.advanced(source, start.at + piece.len()), page.borrow_mut());
        let unshown = end.offset.saturating_sub(page.offset);
        if let Some(mark) = page.passage.marks.get_mut(marks).filter(|_| is_entity) {
            mark.wider = unshown;
        }
        start = end;
    }
    tokenizer.end();
    tokenizer.sink.0.into_inner().passage
}

/// Any text of a piece is at its start, and so is any entity.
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
        let mut page = self.0.borrow_mut();
        match token {
            Token::TagToken(tag) => return page.tag(&tag),
            Token::CharacterTokens(text) if page.hidden == 0 => page.words(&text),
            _ => {}
        }
        TokenSinkResult::Continue
    }
}

impl Page {
    /// Gives the number of the next mark.
    fn move_to(&mut self, start: Mark, needs_mark: bool) -> usize {
        (self.offset, self.line) = (start.offset, start.line);
        self.follows.take_if(|_| needs_mark);
        self.passage.marks.len()
    }

    fn tag(&mut self, tag: &Tag) -> TokenSinkResult<()> {
        let (name, opens) = (&*tag.name, tag.kind == TagKind::StartTag);
        match name {
            // A cell need not be closed.
            "td" | "th" if !opens || !self.gap.contains('\n') => self.gap = ", ",
            "td" | "th" => {}
            "br" => self.space(),
            _ if INLINE.contains(&name) => {}
            _ => self.gap = "\n\n",
        }
        if (RAW.contains(&name) || name == "template") && !tag.self_closing {
            self.hidden = if opens { self.hidden + 1 } else { self.hidden.saturating_sub(1) };
            if opens && name != "template" {
                return TokenSinkResult::RawData(if name == "script" {
                    RawKind::ScriptData
                } else {
                    RawKind::Rawtext
                });
            }
        }
        TokenSinkResult::Continue
    }

    fn space(&mut self) {
        self.gap = if self.gap.is_empty() { " " } else { self.gap };
    }

    fn words(&mut self, text: &str) {
        for piece in text.split_inclusive(char::is_whitespace) {
            let (word, Passage { text, marks, .. }) = (piece.trim_end(), &mut self.passage);
            if !word.is_empty() {
                let gap = Some(std::mem::take(&mut self.gap)).filter(|_| !text.is_empty()).unwrap_or("");
                text.push_str(gap);
                let in_step = self.follows.is_some_and(|end| end + gap.len() == self.offset);
                if !in_step || gap.contains('\n') || marks.last().is_some_and(|last| last.line != self.line) {
                    marks.push(Mark { at: text.len(), offset: self.offset, line: self.line, wider: 0 });
                }
                text.push_str(word);
                self.follows = Some(self.offset + word.chars().count());
            }
            self.offset += piece.chars().count();
            if word.len() < piece.len() {
                self.space();
            }
        }
    }
}
