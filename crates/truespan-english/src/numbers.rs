//! Numbers and dates, and others like them.

use rand::RngExt;
use rand::seq::IndexedRandom;
use truespan_core::random::Random;

/// The months, in order.
pub const MONTHS: &[&str] = &[
    "January", "February", "March", "April", "May", "June", "July", "August", "September", "October",
    "November", "December",
];
pub(crate) const WEEKDAYS: &[&str] =
    &["Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday"];
/// A word is swapped within the first series that has it, so that no "one-second" or "$2 hundred" arises.
const SERIES: &[&[&str]] = &[
    MONTHS,
    WEEKDAYS,
    &["two", "three", "four", "five", "six", "seven", "eight", "nine", "ten", "eleven", "twelve"],
    &[
        "thirteen", "fourteen", "fifteen", "sixteen", "seventeen", "eighteen", "nineteen", "twenty",
        "thirty", "forty", "fifty", "sixty", "seventy", "eighty", "ninety",
    ],
    &["third", "fourth", "fifth", "sixth", "seventh", "eighth", "ninth", "tenth"],
    &["second", "third", "fourth", "fifth"],
    &[
        "eleventh", "twelfth", "thirteenth", "fourteenth", "fifteenth", "sixteenth", "seventeenth",
        "eighteenth", "nineteenth", "twentieth",
    ],
    &["thousand", "million", "billion"],
    &["hundred", "thousand"],
    &["hundreds", "thousands", "millions", "dozens"],
    &["II", "III", "IV", "VI", "VII", "VIII", "IX", "XI", "XII", "XIV", "XV", "XX", "XXXIII"],
];

fn series(word: &str) -> Option<&'static [&'static str]> {
    SERIES.iter().copied().find(|series| series.contains(&word))
}

/// Whether a word holds a digit, or is a number, month or weekday spelled out. "R200", "twenty-one" and "May"
/// all count.
pub fn is_number(word: &str) -> bool {
    word.contains(|c: char| c.is_ascii_digit()) || word.split('-').any(|part| series(part).is_some())
}

/// Another number of the same form and about the same size: "1874" can become "1861", and "21st" "13th". It
/// can happen to be the same.
pub fn another(word: &str, random: &mut Random) -> String {
    let Some(start) = word.find(|c: char| c.is_ascii_digit()) else {
        let part = |part| series(part).and_then(|series| series.choose(random).copied()).unwrap_or(part);
        return word.split('-').map(part).collect::<Vec<_>>().join("-");
    };
    let end = word[start..].find(|c: char| !c.is_ascii_digit()).map_or(word.len(), |length| start + length);
    let (digits, rest) = (&word[start..end], &word[end..]);
    let value: u64 = digits[..digits.len().min(15)].parse().unwrap_or(1);
    let other = match value {
        1000..=2100 if ["s", "'s"].contains(&rest) => value - 10 * random.random_range(1..=5),
        1000..=2100 => value - random.random_range(1..=30),
        0..=9 => random.random_range(2..=9),
        // An hour stays an hour, a century a past one, and a day one of every month.
        10..=12 => random.random_range(7..=12),
        13..=21 => random.random_range(11..=20),
        22..=28 => random.random_range(15..=28),
        _ => {
            let unit = 10u64.pow(value.ilog10() - 1).min(if value.is_multiple_of(10) { u64::MAX } else { 1 });
            let most = (value * 3 / 2).min(10u64.pow(value.ilog10() + 1) - 1);
            random.random_range(value / 2 / unit..=most / unit) * unit
        }
    };
    let ordinal = ["st", "nd", "rd", "th"].iter().find_map(|ending| rest.strip_prefix(ending));
    let ending = match (ordinal, other % 100, other % 10) {
        (None, ..) => "",
        (_, 11..=13, _) => "th",
        (_, _, 1) => "st",
        (_, _, 2) => "nd",
        (_, _, 3) => "rd",
        _ => "th",
    };
    let rest = ordinal.unwrap_or(rest);
    // The far end of a range moves with the near one.
    let far =
        rest.strip_prefix(['-', '–']).and_then(|far| far.parse::<u64>().ok()).filter(|&far| far > value);
    match far {
        Some(far) => format!("{}{other}–{}", &word[..start], other.saturating_add(far - value)),
        None => format!("{}{other}{ending}{rest}", &word[..start]),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::cases::{check, random};

    #[test]
    fn digits_and_spelled_numbers_count() {
        let rule = |text: &str| is_number(text);
        let cases =
            [("R200", "true"), ("twenty-one", "true"), ("May", "true"), ("may", "false"), ("one", "false")];
        check(rule, &cases);
    }

    #[test]
    fn another_number_keeps_its_form() {
        let rule = |text: &str| another(text, &mut random());
        let cases = [
            ("1874", "1853"),
            ("1920s", "1880s"),
            ("21st", "17th"),
            ("1914-1918", "1893–1897"),
            ("Monday", "Saturday"),
            ("R200", "R240"),
        ];
        check(rule, &cases);
    }
}
