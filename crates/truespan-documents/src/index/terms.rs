//! The words that are searched: folded, and with English stems.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use regex::{Matches, Regex};
use tantivy::tokenizer::{
    AsciiFoldingFilter, LowerCaser, RemoveLongFilter, Stemmer, TextAnalyzer, Token, TokenStream, Tokenizer,
};
use unicode_normalization::UnicodeNormalization;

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
    matches: Matches<'static, 'a>,
    token: &'a mut Token,
}

impl Tokenizer for Words {
    type TokenStream<'a> = WordStream<'a>;

    fn token_stream<'a>(&'a mut self, text: &'a str) -> WordStream<'a> {
        static PATTERN: LazyLock<Regex> = LazyLock::new(|| Regex::new(WORD).expect("the pattern is valid"));
        self.0.reset();
        WordStream { matches: PATTERN.find_iter(text), token: &mut self.0 }
    }
}

impl TokenStream for WordStream<'_> {
    fn advance(&mut self) -> bool {
        let Some(word) = self.matches.next() else { return false };
        word.as_str().clone_into(&mut self.token.text);
        (self.token.offset_from, self.token.offset_to) = (word.start(), word.end());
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

/// A passage after its file's name, in one form of each character, and without soft hyphens or accents that stay loose.
/// A name such as `maxIdleSeconds` is also searched by its words.
pub(super) fn searchable(name: &str, text: &str) -> String {
    let mut whole = format!("{name} {text}");
    if !whole.is_ascii() {
        whole =
            whole.nfkc().filter(|character| !matches!(character, '\u{ad}' | '\u{300}'..='\u{36f}')).collect();
    }
    let mut parts = String::new();
    for word in
        whole.as_bytes().split(|byte| !byte.is_ascii_alphanumeric()).filter(|word| word.len() < LONGEST_NAME)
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
