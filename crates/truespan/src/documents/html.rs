//! The visible text of a web page. Only the tokenizer runs, so nesting costs nothing.

use std::cell::RefCell;

use html5ever::tokenizer::states::RawKind;
use html5ever::tokenizer::{BufferQueue, Tag, TagKind, Token, TokenSink, TokenSinkResult, Tokenizer};

use super::passage::{Mark, Passage};

/// Elements that do not break a line of text.
const INLINE: [&str; 27] = [
    "a", "abbr", "b", "bdi", "bdo", "cite", "code", "data", "del", "dfn", "em", "font", "i", "img", "ins",
    "kbd", "mark", "q", "s", "samp", "small", "span", "strong", "sub", "sup", "time", "u",
];
/// Elements whose content is not markup, and is not shown.
const RAW: [&str; 5] = ["script", "style", "noscript", "iframe", "noframes"];

#[derive(Default)]
struct Page {
    passage: Passage,
    characters: usize,
    /// What goes before the next word.
    gap: &'static str,
    /// The hidden elements that are open.
    hidden: usize,
}

struct Sink(RefCell<Page>);

pub(super) fn read(source: &str) -> Passage {
    let (tokenizer, input) =
        (Tokenizer::new(Sink(RefCell::default()), Default::default()), BufferQueue::default());
    input.push_back(source.into());
    let _ = tokenizer.feed(&input);
    tokenizer.end();
    tokenizer.sink.0.into_inner().passage
}

impl TokenSink for Sink {
    type Handle = ();

    fn process_token(&self, token: Token, last_line: u64) -> TokenSinkResult<()> {
        let mut page = self.0.borrow_mut();
        match token {
            Token::TagToken(tag) => return page.tag(&tag),
            Token::CharacterTokens(text) if page.hidden == 0 => {
                let first_line = (last_line as usize).saturating_sub(text.matches('\n').count()).max(1);
                (first_line..)
                    .zip(text.split_inclusive('\n'))
                    .for_each(|(line, text)| page.words(text, line));
            }
            _ => {}
        }
        TokenSinkResult::Continue
    }
}

impl Page {
    fn tag(&mut self, tag: &Tag) -> TokenSinkResult<()> {
        let (name, opens) = (&*tag.name, tag.kind == TagKind::StartTag);
        match name {
            "td" | "th" if !opens => self.gap = ", ",
            "td" | "th" | "wbr" => {}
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

    fn words(&mut self, text: &str, line: usize) {
        for piece in text.split_inclusive(char::is_whitespace) {
            let (word, Passage { text, marks, .. }) = (piece.trim_end(), &mut self.passage);
            if !word.is_empty() {
                let gap = Some(std::mem::take(&mut self.gap)).filter(|_| !text.is_empty()).unwrap_or("");
                text.push_str(gap);
                self.characters += gap.len();
                if gap.contains('\n') || marks.last().is_none_or(|last| last.line != line) {
                    marks.push(Mark { at: text.len(), offset: self.characters, line });
                }
                text.push_str(word);
                self.characters += word.chars().count();
            }
            if word.len() < piece.len() {
                self.space();
            }
        }
    }
}
