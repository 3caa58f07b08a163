//! Numbers and dates that could stand where others do.

use rand::RngExt;
use truespan_core::random::Random;

use super::Sources;
use crate::english::numbers::{MONTHS, WEEKDAYS, another, is_number};
use crate::english::words::Word;

const YEARS: std::ops::RangeInclusive<i32> = 1000..=2100;
/// A year moves by at most this much.
const MOST_SHIFT: i32 = 12;
/// A past year does not move beyond this one, which would put a past event in the future.
const LATEST_PAST: i32 = 2022;
const COUNTS: &[&str] =
    &["two", "three", "four", "five", "six", "seven", "eight", "nine", "ten", "eleven", "twelve"];
const DRAWS: usize = 8;
/// A time can as well be a few of the next unit.
const UNITS: [[&str; 2]; 5] = [
    ["seconds", "minutes"],
    ["minutes", "hours"],
    ["days", "weeks"],
    ["weeks", "months"],
    ["months", "years"],
];
const SCALES: &[&str] = &["hundred", "thousand", "million", "billion"];

pub(super) fn year(word: &Word) -> Option<i32> {
    word.text.parse().ok().filter(|year| YEARS.contains(year) && word.before != "$")
}

pub(super) fn is_date(word: &Word) -> bool {
    let is_decade = word.text.len() == 5 && word.text.ends_with("0s");
    year(word).is_some() || is_decade || word.among(MONTHS) || word.among(WEEKDAYS)
}

/// Whether a word is a quantity, and not a code such as "R200".
pub(super) fn is_quantity(word: &Word) -> bool {
    let is_code =
        word.text.starts_with(char::is_alphabetic) && word.text.contains(|c: char| c.is_ascii_digit());
    (is_number(&word.text) || is_number(&word.text.to_lowercase())) && !is_code
}

/// Another year that is near, from the data if it has one.
pub(super) fn other_year(old: i32, later: Option<bool>, sources: Sources<'_>, random: &mut Random) -> i32 {
    let later = later.unwrap_or_else(|| random.random() && old + MOST_SHIFT <= LATEST_PAST);
    let room = if later && old < LATEST_PAST { MOST_SHIFT.min(LATEST_PAST - old) } else { MOST_SHIFT };
    let fits = |text: &str| {
        let shift = text.parse().map_or(0, |new: i32| if later { new - old } else { old - new });
        (1..=room).contains(&shift) && sources.is_new(text)
    };
    let own = sources
        .siblings
        .draw("year", &sources.example.title, &fits, random)
        .and_then(|year| year.parse().ok());
    own.unwrap_or_else(|| old + random.random_range(1..=room) * if later { 1 } else { -1 })
}

/// Another value for the word at `at`. It can happen to be the same.
pub(super) fn other_quantity(text: &[Word], at: usize, random: &mut Random) -> String {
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

/// `text` with every quantity changed. Its years move together, so that a range stays one.
pub(super) fn other_quantities(
    text: &[Word],
    later: Option<bool>,
    sources: Sources<'_>,
    random: &mut Random,
) -> Vec<Word> {
    let shift = text.iter().find_map(year).map(|old| other_year(old, later, sources, random) - old);
    let mut changed = text.to_vec();
    let is_range =
        text.iter().filter(|word| is_quantity(word) && !is_date(word) && !word.among(SCALES)).count() > 1
            && text.iter().any(|word| word.among(&["to", "and", "or"]))
            && !text.iter().any(|word| word.among(MONTHS));
    for (at, word) in text.iter().enumerate().filter(|(_, word)| is_quantity(word)) {
        changed[at].text = match (year(word), shift, word.text.replace(',', "").parse::<u32>()) {
            (Some(old), Some(shift), _) => (old + shift).to_string(),
            (.., Ok(value)) if is_range && value < 500 => (2 * value).to_string(),
            _ if at > 0 && word.among(SCALES) => continue,
            (_, _, Ok(old)) if later.is_some() => {
                let is_on_its_side = |new: &String| {
                    new.replace(',', "").parse().is_ok_and(|new: u32| Some(new > old) == later)
                };
                (0..DRAWS).map(|_| other_quantity(text, at, random)).find(is_on_its_side).unwrap_or_else(
                    || {
                        if later == Some(true) { old.saturating_add(old / 2 + 1) } else { old / 2 }
                            .to_string()
                    },
                )
            }
            _ if word.is("second") && at > 0 && text[at - 1].is("per") => continue,
            _ => other_quantity(text, at, random),
        };
        let unit = UNITS.iter().find(|[own, _]| text.get(at + 1).is_some_and(|next| next.is(own)));
        if let Some([_, larger]) =
            unit.filter(|_| !is_range && later.is_none() && text.len() <= at + 2 && random.random())
        {
            // "25 days" can be five weeks.
            let value = word.text.parse::<usize>().unwrap_or(0);
            let count = (random.random_range(2..=6)..)
                .find(|count| [4, 5, 7, 12, 60].iter().all(|ratio| count * ratio != value));
            changed[at].text = COUNTS[count.unwrap_or(2) - 2].into();
            changed[at + 1].text = (*larger).into();
        } else if let Some(unit) =
            changed.get_mut(at + 1).filter(|unit| word.text == "1" && unit.is_noun() && unit.text.len() > 2)
        {
            unit.text = super::contrasts::plural(&unit.text);
        }
    }
    changed
}

/// With commas between the thousands.
fn grouped(value: u32) -> String {
    if value < 1000 { value.to_string() } else { format!("{},{:03}", grouped(value / 1000), value % 1000) }
}
