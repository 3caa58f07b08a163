//! An answer as the terms that the judge compares: words, whole numbers and units.

use unicode_properties::{GeneralCategory, GeneralCategoryGroup, UnicodeGeneralCategory};

use crate::text::is_unspaced;

const ARTICLES: [&str; 3] = ["a", "an", "the"];
const NUMBER_WORDS: [&str; 21] = [
    "zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten", "eleven",
    "twelve", "thirteen", "fourteen", "fifteen", "sixteen", "seventeen", "eighteen", "nineteen", "twenty",
];
const TENS: [&str; 7] = ["thirty", "forty", "fifty", "sixty", "seventy", "eighty", "ninety"];
const MODIFIERS: [&str; 12] = [
    "not", "no", "non", "never", "cannot", "without", "minus", "hundred", "thousand", "million", "billion",
    "trillion",
];

#[derive(Debug, PartialEq, Eq)]
pub(super) struct Term {
    pub text: String,
    pub role: Role,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Role {
    Word,
    /// A number, or a closing letter as in "grade A". A right answer has each of the gold answer's.
    Value,
    /// A negation or a scale. A right answer has the gold answer's, and no other.
    Modifier,
}

pub(super) fn terms(text: &str) -> Vec<Term> {
    let pieces = pieces(text);
    let mut terms = Vec::with_capacity(pieces.len());
    for (at, piece) in pieces.iter().enumerate() {
        let (lower, is_last) = (piece.to_lowercase(), at + 1 == pieces.len());
        let is_letter = piece.len() == 1 && piece.starts_with(|c: char| c.is_ascii_uppercase());
        let is_pronoun = lower == "one" && pieces.get(at + 1).is_some_and(|next| next == "of");
        let spelled = NUMBER_WORDS.iter().position(|&word| word == lower).filter(|_| !is_pronoun);
        let spelled = spelled.or_else(|| Some(30 + 10 * TENS.iter().position(|&word| word == lower)?));
        let (text, role) = match spelled {
            Some(number) => (number.to_string(), Role::Value),
            None if piece.ends_with(char::is_numeric) || (is_letter && is_last) => (lower, Role::Value),
            None if ARTICLES.contains(&&*lower) && !is_last => continue,
            None if MODIFIERS.contains(&&*lower) => (lower, Role::Modifier),
            None if lower == "percent" => ("%".into(), Role::Word),
            None => (lower, Role::Word),
        };
        terms.push(Term { text, role });
    }
    terms
}

/// The words, numbers and signs of `text`, without its punctuation.
fn pieces(text: &str) -> Vec<String> {
    let text: Vec<char> = text.replace("n't", "n not").replace("n’t", "n not").chars().collect();
    let (mut pieces, mut at) = (Vec::new(), 0);
    while let Some(&first) = text.get(at) {
        let follows_word = at > 0 && (text[at - 1].is_alphanumeric() || ".%-".contains(text[at - 1]));
        let (piece, length) = match number(&text[at..]) {
            Some(number) if first.is_numeric() || !follows_word => number,
            _ if is_letter(first) => word(&text[at..]),
            _ if is_unspaced(first) || is_sign(first) => (first.into(), 1),
            _ => (String::new(), 1),
        };
        pieces.extend((!piece.is_empty()).then_some(piece));
        at += length;
    }
    pieces
}

fn is_letter(c: char) -> bool {
    !is_unspaced(c) && (c.is_alphabetic() || c.general_category_group() == GeneralCategoryGroup::Mark)
}

fn is_sign(c: char) -> bool {
    "%‰<>≤≥".contains(c) || c.general_category() == GeneralCategory::CurrencySymbol
}

/// The word that opens `text`, and its length there. "U.S" is "US".
fn word(text: &[char]) -> (String, usize) {
    let (mut word, mut at) = (String::new(), 0);
    loop {
        match text[at..] {
            [letter, ..] if is_letter(letter) => word.push(letter),
            ['.', next, ..] if is_letter(next) => {}
            _ => return (word, at),
        }
        at += 1;
    }
}

/// The number that opens `text`, with its sign and without separators of thousands, and its length there.
fn number(text: &[char]) -> Option<(String, usize)> {
    let is_currency = |c: char| c.general_category() == GeneralCategory::CurrencySymbol;
    let (mut number, mut at) = match *text {
        ['-' | '−' | '–', next, ..] => (String::from("-"), 1 + usize::from(is_currency(next))),
        _ => (String::new(), 0),
    };
    match text[at..] {
        [digit, ..] if digit.is_numeric() => {}
        ['.', digit, ..] if digit.is_numeric() => number.push('0'),
        _ => return None,
    }
    loop {
        let digits_after = || text[at + 1..].iter().take(4).take_while(|c| c.is_numeric()).count();
        match text[at..] {
            [digit, ..] if digit.is_numeric() => number.push(digit),
            [',' | '\u{a0}' | '\u{202f}', ..] if digits_after() == 3 => {}
            [',', next, ..] if next.is_numeric() => number.push('.'),
            [joint @ ('.' | ':' | '/'), next, ..] if next.is_numeric() => number.push(joint),
            _ => return Some((number, at)),
        }
        at += 1;
    }
}
