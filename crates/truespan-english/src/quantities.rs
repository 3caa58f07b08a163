//! Finds amounts, years and dates.

use crate::numbers::{MONTHS, WEEKDAYS, is_number};
use crate::words::Word;

const YEARS: std::ops::RangeInclusive<i32> = 1000..=2100;
/// The year that a word names: "1874" is one, and "$1874" is not.
pub fn year(word: &Word) -> Option<i32> {
    word.text.parse().ok().filter(|year| YEARS.contains(year) && word.before != "$")
}

/// Whether a word is a year, a decade, a month or a weekday: "1874", "1870s", "May" or "Monday".
pub fn is_date(word: &Word) -> bool {
    let is_decade = word.text.len() == 5 && word.text.ends_with("0s");
    year(word).is_some() || is_decade || word.among(MONTHS) || word.among(WEEKDAYS)
}

/// Whether a word is a quantity, and not a code such as "R200".
pub fn is_quantity(word: &Word) -> bool {
    let is_code =
        word.text.starts_with(char::is_alphabetic) && word.text.contains(|c: char| c.is_ascii_digit());
    (is_number(&word.text) || is_number(&word.text.to_lowercase())) && !is_code
}

/// Whether the word at `at` numbers a century, as "19th" does in "the 19th century".
pub fn is_century(question: &[Word], at: usize) -> bool {
    question.get(at + 1).is_some_and(|next| next.is("century"))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::cases::{check, marked_word, or_dash};

    #[test]
    fn quantities_and_dates_are_told_apart() {
        let rule = |text: &str| {
            let (text, at) = marked_word(text);
            let word = &text[at];
            format!(
                "{} {} {} {}",
                is_quantity(word),
                is_date(word),
                or_dash(year(word)),
                is_century(&text, at)
            )
        };
        let cases = [
            ("[1874]", "true true 1874 false"),
            ("[$1874]", "true false - false"),
            ("[1870s]", "true true - false"),
            ("[R200]", "false false - false"),
            ("the [19th] century", "true false - true"),
        ];
        check(rule, &cases);
    }
}
