//! The words that are searched: folded, and with English stems.

use std::collections::BTreeSet;
use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;
use tantivy::tokenizer::{
    AsciiFoldingFilter, LowerCaser, RemoveLongFilter, Stemmer, TextAnalyzer, Token, TokenStream, Tokenizer,
};
use unicode_normalization::{IsNormalized, UnicodeNormalization, is_nfkc_quick};

/// A script without spaces, or that joins particles to its words, is searched character by character.
const WORD: &str = r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Hangul}]|[\w--[_\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Hangul}]]+";
/// These are rare in documents, so BM25 would take them for the point of the question.
const QUESTION_WORDS: &str = "what who whom whose when where which why how do does did many much";

/// A longer word of letters and digits is a key or encoded data.
const LONGEST_NAME: usize = 64;

/// tantivy's own `RegexTokenizer` clones its pattern for each text, which throws away the automaton built so far.
#[derive(Clone, Default)]
struct Words(Token);

struct WordStream<'a> {
    text: &'a str,
    /// Where the last word ended.
    end: usize,
    token: &'a mut Token,
}

impl Tokenizer for Words {
    type TokenStream<'a> = WordStream<'a>;

    fn token_stream<'a>(&'a mut self, text: &'a str) -> WordStream<'a> {
        self.0.reset();
        WordStream { text, end: 0, token: &mut self.0 }
    }
}

impl WordStream<'_> {
    /// Most words are ASCII, and are found far sooner without the pattern.
    fn next_word(&self) -> Option<Range<usize>> {
        static PATTERN: LazyLock<Regex> = LazyLock::new(|| Regex::new(WORD).expect("the pattern is valid"));
        let bytes = self.text.as_bytes();
        let start =
            (self.end..bytes.len()).find(|&at| bytes[at].is_ascii_alphanumeric() || !bytes[at].is_ascii())?;
        let end = (start..bytes.len()).find(|&at| !bytes[at].is_ascii_alphanumeric()).unwrap_or(bytes.len());
        match bytes.get(end).is_none_or(u8::is_ascii) {
            true => Some(start..end),
            false => PATTERN.find_at(self.text, start).map(|word| word.range()),
        }
    }
}

impl TokenStream for WordStream<'_> {
    fn advance(&mut self) -> bool {
        let Some(word) = self.next_word() else { return false };
        (self.token.offset_from, self.token.offset_to, self.end) = (word.start, word.end, word.end);
        self.text[word].clone_into(&mut self.token.text);
        self.token.position = self.token.position.wrapping_add(1);
        true
    }

    fn token(&self) -> &Token {
        self.token
    }

    fn token_mut(&mut self) -> &mut Token {
        self.token
    }
}

pub(super) fn analyser() -> TextAnalyzer {
    let words = TextAnalyzer::builder(Words::default()).filter(RemoveLongFilter::limit(128));
    words.filter(LowerCaser).filter(AsciiFoldingFilter).filter(Stemmer::default()).build()
}

/// One word as the index has it.
pub(crate) fn stem(word: &str) -> String {
    let mut analyser = analyser();
    let mut stream = analyser.token_stream(word);
    stream.next().map_or(word, |token| &token.text).into()
}

/// A passage after its file's name, in one form of each character, and without soft hyphens or accents that stay loose.
/// A name such as `maxIdleSeconds` is also searched by its words.
pub(super) fn searchable(name: &str, text: &str) -> String {
    let mut whole = format!("{name} {text}");
    let is_dropped = |character: &char| matches!(character, '\u{ad}' | '\u{300}'..='\u{36f}');
    if !whole.is_ascii()
        && (is_nfkc_quick(whole.chars()) != IsNormalized::Yes || whole.chars().any(|own| is_dropped(&own)))
    {
        whole = whole.nfkc().filter(|character| !is_dropped(character)).collect();
    }
    let mut parts = String::new();
    for word in whole
        .as_bytes()
        .split(|byte| !byte.is_ascii_alphanumeric())
        .filter(|word| word.len() < LONGEST_NAME && word.iter().skip(2).any(u8::is_ascii_uppercase))
    {
        // "HTTPServer" parts before its last capital, and "iOS" and "APIs" do not part.
        let starts_part = |&at: &usize| {
            word[at].is_ascii_uppercase()
                && word.get(at + 1..at + 3).is_some_and(|next| {
                    word[at - 1].is_ascii_lowercase() || next.iter().all(u8::is_ascii_lowercase)
                })
        };
        let mut start = 0;
        for end in (2..word.len()).filter(starts_part).chain([word.len()]) {
            if end - start < word.len() {
                parts.push(' ');
                parts.extend(word[start..end].iter().copied().map(char::from));
            }
            start = end;
        }
    }
    whole + &parts
}

pub(super) fn of_text(analyser: &mut TextAnalyzer, name: &str, text: &str) -> Vec<String> {
    let mut terms = Vec::new();
    analyser.token_stream(&searchable(name, text)).process(&mut |token| terms.push(token.text.clone()));
    terms
}

pub(super) fn of_question(analyser: &mut TextAnalyzer, question: &str) -> BTreeSet<String> {
    let (question, mut terms) = (searchable("", question), BTreeSet::new());
    analyser.token_stream(&question).process(&mut |token| {
        // By the word as it is written, since "does" and "Doe" have one stem.
        let word = &question[token.offset_from..token.offset_to];
        if !QUESTION_WORDS.split(' ').any(|listed| listed.eq_ignore_ascii_case(word)) {
            terms.insert(token.text.clone());
        }
    });
    terms
}
