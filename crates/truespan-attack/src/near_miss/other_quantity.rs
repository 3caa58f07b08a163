//! Chooses years and amounts to stand in place of others.

use rand::RngExt;
use truespan_core::random::Random;
use truespan_english::nouns::plural;
use truespan_english::numbers::MONTHS;
use truespan_english::other_number::{COUNTS, other_quantity};
use truespan_english::quantities::{is_date, is_quantity, year};
use truespan_english::words::Word;

use super::sources::Sources;

/// A year moves by at most this much.
const MOST_SHIFT: i32 = 12;
/// A past year does not move beyond this one, which would put a past event in the future.
const LATEST_PAST: i32 = 2022;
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
            unit.text = plural(&unit.text);
        }
    }
    changed
}
