//! An answer as the terms that the judge compares: words, whole numbers and units.

use unicode_normalization::UnicodeNormalization;
use unicode_properties::{GeneralCategory, GeneralCategoryGroup, UnicodeGeneralCategory};

use truespan_core::text::is_unspaced;

const ARTICLES: [&str; 3] = ["a", "an", "the"];
const NUMBER_WORDS: [&str; 21] = [
    "zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten", "eleven",
    "twelve", "thirteen", "fourteen", "fifteen", "sixteen", "seventeen", "eighteen", "nineteen", "twenty",
];
const TENS: [&str; 7] = ["thirty", "forty", "fifty", "sixty", "seventy", "eighty", "ninety"];
const NEGATIONS: [&str; 12] =
    ["not", "no", "non", "never", "without", "nicht", "kein", "keine", "不", "没", "无", "未"];
const SIGNS: [&str; 10] = ["minus", "negative", "<", ">", "≤", "≥", "≠", "√", "❌", "✗"];
const SCALES: [&str; 8] = ["hundred", "thousand", "million", "billion", "trillion", "k", "mn", "bn"];
const LONGEST_UNIT: usize = 4;
const CHINESE_DIGITS: &str = "〇零一二两三四五六七八九十百千万亿";
/// Other spellings of the same terms. "No." and "No," negate nothing that follows.
const SPELLINGS: [(&str, &str); 7] = [
    ("’", "'"),
    ("cannot", "can not"),
    ("can't", "can not"),
    ("n't", " not"),
    ("per cent", "%"),
    ("No. ", "# "),
    ("No, ", " "),
];

/// Words with which a reply frames its answer, and which claim nothing.
const FRAMING: &str = "a about according also an and answer are as at based be been by called can context could did \
    do document does during for from given had has have he her his i in is it its known may must named of on or \
    passage provided question s says she should stated states text that the their there these they this to was we \
    were which who will with would you your";

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Term {
    pub text: String,
    pub role: Role,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Role {
    Word,
    /// A number, a code such as "R300", or a closing letter as in "grade A". A right answer has each of the gold answer's.
    Value,
    /// A negation, a sign or a scale. A right answer has the gold answer's, and no other.
    Modifier,
}

impl Term {
    /// The "A" of "Plan A" is not.
    pub fn is_framing(&self) -> bool {
        self.role == Role::Word && is_framing(&self.text)
    }
}

pub(crate) fn terms(text: &str) -> Vec<Term> {
    let pieces = pieces(text);
    let mut terms: Vec<Term> = Vec::with_capacity(pieces.len());
    for (at, piece) in pieces.iter().enumerate() {
        let (lower, next) = (piece.to_lowercase(), pieces.get(at + 1));
        let previous = at.checked_sub(1).map_or("", |before| &pieces[before]);
        let follows_number = previous.ends_with(char::is_numeric);
        let tens = spelled(&previous.to_lowercase()).unwrap_or(0);
        let is_grade = next.is_none()
            && piece.trim_end_matches(['+', '-', '#']).len() == 1
            && piece.starts_with(char::is_uppercase);
        let (text, role) =
            match spelled(&lower).filter(|_| lower != "one" || next.is_none_or(|next| next != "of")) {
                Some(units @ 1..10) if tens >= 20 => {
                    terms.pop();
                    ((tens + units).to_string(), Role::Value)
                }
                Some(number) => (number.to_string(), Role::Value),
                None if is_number(piece) || is_grade || lower == "half" => (lower, Role::Value),
                // "Vitamin A is" has no article.
                None if piece == "A" && previous.starts_with(char::is_uppercase) => (lower, Role::Word),
                None if ARTICLES.contains(&&*lower) && next.is_some() => continue,
                None if [&NEGATIONS[..], &SIGNS, &SCALES].iter().any(|class| class.contains(&&*lower)) => {
                    (lower, Role::Modifier)
                }
                None if lower == "m"
                    && follows_number
                    && pieces.iter().take(at).rev().take(2).any(|piece| piece.starts_with(is_currency)) =>
                {
                    ("million".into(), Role::Modifier)
                }
                // "mW" is not "MW".
                None if follows_number && piece.starts_with('m') && piece.ends_with(char::is_uppercase) => {
                    (piece.clone(), Role::Word)
                }
                None if lower == "percent" => ("%".into(), Role::Word),
                None => (lower, Role::Word),
            };
        terms.push(Term { text, role });
    }
    terms
}

pub(crate) fn is_framing(word: &str) -> bool {
    FRAMING.split(' ').any(|known| known == word)
}

fn spelled(word: &str) -> Option<usize> {
    let position = |words: &[&str]| words.iter().position(|&known| known == word);
    position(&NUMBER_WORDS).or_else(|| Some(30 + 10 * position(&TENS)?))
}

fn is_number(piece: &str) -> bool {
    piece.contains(|c: char| c.is_ascii_digit())
        || piece.trim_start_matches('-').starts_with(|c: char| c.is_numeric() || CHINESE_DIGITS.contains(c))
}

/// The words, numbers and signs of `text`, without its punctuation.
fn pieces(text: &str) -> Vec<String> {
    let narrow =
        |c: char| if ('！'..='～').contains(&c) { char::from((c as u32 - 0xfee0) as u8) } else { c };
    let text: String = text.nfc().map(narrow).collect();
    let text: Vec<char> =
        SPELLINGS.iter().fold(text, |text, (from, to)| text.replace(from, to)).chars().collect();
    let (mut pieces, mut at) = (Vec::new(), 0);
    while let Some(&first) = text.get(at) {
        let follows_word = at > 0 && (text[at - 1].is_alphanumeric() || ".%-".contains(text[at - 1]));
        let (piece, length) = match number(&text[at..]) {
            Some(number) if first.is_numeric() || !follows_word => number,
            _ if CHINESE_DIGITS.contains(first) => {
                let digits = || text[at..].iter().take_while(|&&c| CHINESE_DIGITS.contains(c));
                (digits().collect(), digits().count())
            }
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
    "%‰<>≤≥≠√❌✗".contains(c) || is_currency(c)
}

fn is_currency(c: char) -> bool {
    c.general_category() == GeneralCategory::CurrencySymbol
}

/// The word that opens `text`, and its length there. "U.S" is "US", and "mg/kg", "m²", "C2" and "B+" are one word each.
fn word(text: &[char]) -> (String, usize) {
    let (mut word, mut at) = (String::new(), 0);
    loop {
        match text[at..] {
            [letter, ..] if is_letter(letter) || letter.is_ascii_digit() => word.push(letter),
            ['.', next, ..] if is_letter(next) => {}
            ['/', next, ..] if is_letter(next) && at <= LONGEST_UNIT => word.push('/'),
            [mark @ ('²' | '³' | '+' | '#'), ..] if at <= LONGEST_UNIT => word.push(mark),
            ['-'] | ['-', ' ' | '.' | ',', ..] if at == 1 => word.push('-'),
            _ => return (word, at),
        }
        at += 1;
    }
}

/// The number that opens `text`, with its sign and without separators of thousands, and its length there.
fn number(text: &[char]) -> Option<(String, usize)> {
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
            // "16:00" is a time of day, and the same as "4 pm".
            [':', '0', '0', ..] if number.parse().is_ok_and(|hour: u8| hour > 12) => number.push(':'),
            // "$5.00" is "$5", and "7:00" is "7".
            ['.' | ':', '0', '0', ..] | ['.', '0', ..] if is_whole(&text[at + 1..]) => at += digits_after(),
            [',' | '\u{a0}' | '\u{202f}', ..] if digits_after() == 3 => {}
            [',', next, ..] if next.is_numeric() => number.push('.'),
            [joint @ ('.' | ':' | '/'), next, ..] if next.is_numeric() => number.push(joint),
            _ => return Some((number, at)),
        }
        at += 1;
    }
}

/// Whether these decimals are one or two zeros, and end the number.
fn is_whole(decimals: &[char]) -> bool {
    let zeros = decimals.iter().take(2).take_while(|&&c| c == '0').count();
    !decimals[zeros..].iter().take(2).skip_while(|c| ".:".contains(**c)).take(1).any(|c| c.is_numeric())
}
