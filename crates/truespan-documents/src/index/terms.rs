//! The words that are searched: folded, and with English stems.

use std::collections::BTreeSet;

use tantivy::tokenizer::{
    AsciiFoldingFilter, LowerCaser, RegexTokenizer, RemoveLongFilter, Stemmer, TextAnalyzer,
};
use unicode_normalization::UnicodeNormalization;

/// A script without spaces, or that joins particles to its words, is searched character by character.
const WORD: &str = r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Hangul}]|[\w--[_\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Hangul}]]+";
/// These are rare in documents, so BM25 would take them for the point of the question.
const QUESTION_WORDS: &str = "what who whom whose when where which why how do does did many much";

pub(super) fn analyser() -> tantivy::Result<TextAnalyzer> {
    let words = TextAnalyzer::builder(RegexTokenizer::new(WORD)?).filter(RemoveLongFilter::limit(128));
    Ok(words.filter(LowerCaser).filter(AsciiFoldingFilter).filter(Stemmer::default()).build())
}

/// A passage after its file's name, in one form of each character, and without soft hyphens or accents that stay loose.
pub(super) fn searchable(name: &str, text: &str) -> String {
    let whole = format!("{name} {text}");
    if whole.is_ascii() {
        return whole;
    }
    whole.nfkc().filter(|character| !matches!(character, '\u{ad}' | '\u{300}'..='\u{36f}')).collect()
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
