//! The encoding that a page declares.

use std::cell::Cell;

use html5ever::tokenizer::{BufferQueue, Token, TokenSink, TokenSinkResult, Tokenizer};
use truespan_data::formats::Encoding;

/// The standard asks for the declaration within 1,024 bytes, and browsers look further.
pub(in crate::extract) const OPENING_BYTES: u64 = 8192;

struct Sink(Cell<Option<Encoding>>);

/// That of the first `<meta>` or XML declaration that names one.
pub(in crate::extract) fn declared(opening: &[u8]) -> Option<Encoding> {
    let (tokenizer, input) =
        (Tokenizer::new(Sink(Cell::new(None)), Default::default()), BufferQueue::default());
    input.push_back(String::from_utf8_lossy(opening).as_ref().into());
    let _ = tokenizer.feed(&input);
    tokenizer.sink.0.get()
}

impl TokenSink for Sink {
    type Handle = ();

    fn process_token(&self, token: Token, _line: u64) -> TokenSinkResult<()> {
        let found = match &token {
            Token::TagToken(tag) if &*tag.name == "meta" => {
                tag.attrs.iter().find_map(|own| match &*own.name.local {
                    "charset" => named(&own.value),
                    "content" => value_of("charset", &own.value),
                    _ => None,
                })
            }
            Token::CommentToken(text) if text.starts_with("?xml") => value_of("encoding", text),
            _ => None,
        };
        self.0.set(self.0.get().or(found));
        TokenSinkResult::Continue
    }
}

fn value_of(key: &str, text: &str) -> Option<Encoding> {
    let text = text.to_ascii_lowercase();
    let value = text.split_once(key)?.1.trim_start().strip_prefix('=')?;
    named(value.split(['"', '\'', ';', ' ']).find(|word| !word.is_empty())?)
}

/// A declaration that could be read as ASCII is not in UTF-16, whatever it says.
fn named(label: &str) -> Option<Encoding> {
    if label.to_ascii_lowercase().starts_with("utf-16") { "utf-8" } else { label }.parse().ok()
}
