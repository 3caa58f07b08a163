//! Another number of the same form and a believable size. Unlike [`another`], it knows what the words around
//! it say.

use rand::RngExt;
use truespan_core::random::Random;

use crate::numbers::{MONTHS, another, is_number};
use crate::words::Word;

/// The small numbers that are spelled out, from two.
pub const COUNTS: &[&str] =
    &["two", "three", "four", "five", "six", "seven", "eight", "nine", "ten", "eleven", "twelve"];

/// Another value for the word at `at`: "30 days" stays a multiple of five, "100%" falls, and "3 May" stays a
/// day of the month. It can happen to be the same.
pub fn other_quantity(text: &[Word], at: usize, random: &mut Random) -> String {
    let word = &text[at];
    let beside = |class: &[&str]| {
        text[at.saturating_sub(1)..text.len().min(at + 2)].iter().any(|word| word.among(class))
    };
    let is_share = word.after.starts_with('%') || beside(&["percent", "per"]);
    for series in [COUNTS, &["I", "II", "III", "IV", "V"]] {
        if let Some(at) = series.iter().position(|count| word.is(count)) {
            return series[random.random_range(at.saturating_sub(3)..series.len().min(at + 4))].into();
        }
    }
    if let Some((whole, fraction)) = word.text.split_once('.')
        && let Ok(whole @ ..10) = whole.parse::<u32>()
    {
        return format!("{}.{fraction}", whole + random.random_range(1..=2));
    } else if let Some((first, _)) =
        word.text.split_once(['–', '-']).filter(|(first, last)| first.len() == 4 && last.len() == 2)
    {
        return another(first, random);
    }
    match word.text.replace(',', "").parse::<u32>() {
        Ok(value @ 1000..1_000_000_000) if word.text.contains(',') => {
            let unit = 10u32.pow(value.ilog10() - 1);
            grouped(
                value - value / unit * unit
                    + random.random_range(value / unit * 6 / 10..=value / unit * 14 / 10) * unit,
            )
        }
        Ok(..=31) if beside(MONTHS) => random.random_range(2..=28).to_string(),
        Ok(value @ 1..=9) => random.random_range(value.max(5) - 3..=value + 3).to_string(),
        Ok(100) if is_share => (5 * random.random_range(14..=19)).to_string(),
        Ok(value @ 15..=95) if value % 5 == 0 => {
            (value - 15 + 5 * random.random_range(1..=if value < 85 { 6 } else { 3 })).to_string()
        }
        _ if is_number(&word.text) => another(&word.text, random),
        _ => another(&word.text.to_lowercase(), random),
    }
}

/// With commas between the thousands.
fn grouped(value: u32) -> String {
    if value < 1000 { value.to_string() } else { format!("{},{:03}", grouped(value / 1000), value % 1000) }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::cases::{check, marked_word, random};

    #[test]
    fn another_value_suits_its_surroundings() {
        let rule = |text: &str| {
            let (text, at) = marked_word(text);
            other_quantity(&text, at, &mut random())
        };
        let cases = [
            ("[30] days", "40"),
            ("[100]%", "90"),
            ("[3] May", "23"),
            ("[12,500] crates", "15,500"),
            ("[2.5] metres", "4.5"),
            ("[four] boats", "six"),
        ];
        check(rule, &cases);
    }
}
