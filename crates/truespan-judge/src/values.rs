//! Amounts, dates and times as values, so that "900s" is "15 minutes" and "April 9th, 1962" is "9 April 1962".

use crate::terms::{Role, Term, terms};

const MONTHS: [&str; 12] = [
    "january", "february", "march", "april", "may", "june", "july", "august", "september", "october",
    "november", "december",
];
/// A unit's names in the singular, the unit that it is counted in, and how many of those it is. A month
/// has no fixed number of days, so the two are apart.
const UNITS: [(&str, &str, f64); 34] = [
    ("ms millisecond", "s", 0.001),
    ("s sec second", "s", 1.0),
    ("min minute", "s", 60.0),
    ("h hr hour", "s", 3600.0),
    ("d day", "s", 86_400.0),
    ("week", "s", 604_800.0),
    ("month", "month", 1.0),
    ("yr year", "month", 12.0),
    ("mm millimetre millimeter", "m", 0.001),
    ("cm centimetre centimeter", "m", 0.01),
    ("m metre meter", "m", 1.0),
    ("km kilometre kilometer", "m", 1000.0),
    ("ft foot feet", "ft", 1.0),
    ("mi mile", "mi", 1.0),
    ("mg milligram", "g", 0.001),
    ("g gram", "g", 1.0),
    ("kg kilo kilogram", "g", 1000.0),
    ("tonne", "g", 1e6),
    ("ml millilitre milliliter", "l", 0.001),
    ("l litre liter", "l", 1.0),
    ("c celsius", "c", 1.0),
    ("f fahrenheit", "f", 1.0),
    ("bc bce", "bc", 1.0),
    ("ad ce", "ad", 1.0),
    ("kb kilobyte", "kb", 1.0),
    ("mb megabyte", "mb", 1.0),
    ("gb gigabyte", "gb", 1.0),
    ("tb terabyte", "tb", 1.0),
    ("$ usd dollar", "$", 1.0),
    ("€ eur euro", "€", 1.0),
    ("£ gbp pound", "£", 1.0),
    ("p pence", "£", 0.01),
    ("¥ jpy yen", "¥", 1.0),
    ("%", "%", 1.0),
];
const SCALES: [(&str, f64); 7] = [
    ("hundred", 100.0),
    ("thousand", 1e3),
    ("k", 1e3),
    ("million", 1e6),
    ("mn", 1e6),
    ("billion", 1e9),
    ("bn", 1e9),
];

/// The values in `text`, each as a number and a unit in a fixed form: "15 minutes" gives `["900", "s"]`. A date has the
/// unit `date`, a time of day `clock`, and a bare number none.
pub fn values_in(text: &str) -> Vec<[String; 2]> {
    let values = as_values(&terms(text)).into_iter().filter(|term| term.role == Role::Value);
    values.map(|value| [value.text.split(' ').next().unwrap_or("").into(), unit_of(&value).into()]).collect()
}

/// What a word such as "minutes" or "kg" is counted in, if it is a known unit.
pub fn unit_named(word: &str) -> Option<&'static str> {
    unit(&word.to_lowercase()).map(|(unit, _)| unit)
}

/// `terms` with each value as one term in a fixed form, and each word in the singular.
pub(crate) fn as_values(terms: &[Term]) -> Vec<Term> {
    let words: Vec<&str> = terms.iter().map(|term| &*term.text).collect();
    let (mut values, mut at) = (Vec::new(), 0);
    while at < terms.len() {
        let rest = &words[at..];
        let (term, length) = match date(rest).or_else(|| time(rest)).or_else(|| amount(rest)) {
            Some((text, length)) => (Term { text, role: Role::Value }, length),
            None => (Term { text: singular(rest[0]).into(), role: terms[at].role }, 1),
        };
        values.push(term);
        at += length;
    }
    values
}

/// What a value is counted in: "s" for a time span, "date" for a date, and nothing for a bare number.
pub(crate) fn unit_of(value: &Term) -> &str {
    value.text.split_once(' ').map_or("", |(_, unit)| unit)
}

fn singular(word: &str) -> &str {
    word.strip_suffix('s')
        .filter(|stem| stem.len() >= 2 && !stem.ends_with(['s', 'i', 'u']) && word.len() > 3)
        .unwrap_or(word)
}

fn whole(word: &str, range: std::ops::RangeInclusive<u32>) -> Option<u32> {
    word.parse().ok().filter(|number| range.contains(number))
}

/// The day of a month that opens `words`, and its length with any "th" and "of".
fn day(words: &[&str]) -> Option<(u32, usize)> {
    let endings = words.iter().skip(1).take_while(|word| ["st", "nd", "rd", "th", "of"].contains(word));
    Some((whole(words.first()?, 1..=31)?, 1 + endings.count()))
}

fn month(word: &str) -> Option<usize> {
    MONTHS.iter().position(|name| word.len() >= 3 && name.starts_with(word)).map(|at| at + 1)
}

/// A day with its month. The year is a value of its own, so that a date with one holds the date without.
fn date(words: &[&str]) -> Option<(String, usize)> {
    let (day, month, length) = match month(words[0]) {
        Some(month) => day(&words[1..]).map(|(day, length)| (day, month, length))?,
        None => day(words).and_then(|(day, length)| Some((day, month(words.get(length)?)?, length)))?,
    };
    Some((format!("{month}-{day} date"), length + 1))
}

fn time(words: &[&str]) -> Option<(String, usize)> {
    let words = match words[0] {
        "noon" | "midday" => &["12:00"],
        "midnight" => &["0:00"],
        _ => words,
    };
    let half = words.get(1).filter(|word| ["am", "pm"].contains(word));
    let (hour, minute) = match half {
        Some(_) => words[0].split_once([':', '.']).unwrap_or((words[0], "0")),
        None => words[0].split_once(':')?,
    };
    let (hour, minute) = (whole(hour, 0..=24)?, whole(minute, 0..=59)?);
    let hour = half.map_or(hour, |&half| hour % 12 + if half == "pm" { 12 } else { 0 });
    Some((format!("{hour}:{minute:02} clock"), 1 + usize::from(half.is_some())))
}

fn unit(word: &str) -> Option<(&'static str, f64)> {
    let is_named = |names: &str| {
        names.split(' ').any(|name| name == word || (name.len() > 1 && word.strip_suffix('s') == Some(name)))
    };
    UNITS.iter().find(|(names, ..)| is_named(names)).map(|&(_, unit, size)| (unit, size))
}

/// A number with any scale, and with its unit or currency on either side.
fn amount(words: &[&str]) -> Option<(String, usize)> {
    let currency = Some(words[0]).filter(|word| ["$", "€", "£", "¥", "usd", "eur", "gbp"].contains(word));
    let mut at = usize::from(currency.is_some());
    // "3.10" is a version and "00123" a code, so only a number that is written the shortest way is a bare value.
    let written = words.get(at).filter(|word| word.ends_with(|c: char| c.is_ascii_digit()));
    let mut number: f64 = match written {
        Some(written) => written.parse().ok().filter(|number: &f64| number.is_finite())?,
        // "A hundred" has lost its article.
        None => words.get(at).filter(|&&word| word == "hundred" || word == "thousand").map(|_| 1.0)?,
    };
    at += usize::from(written.is_some());
    while let Some((_, scale)) = SCALES.iter().find(|(name, _)| words.get(at) == Some(name)) {
        (number, at) = (number * scale, at + 1);
    }
    // "Three hundred and forty"
    let rest = words.get(at + 1).and_then(|word| whole(word, 1..=99));
    if let Some(rest) = rest.filter(|_| words[at - 1] == "hundred" && words[at] == "and") {
        (number, at) = (number + f64::from(rest), at + 2);
    }
    // "The 1990s" is no time span.
    let is_decade = (1000.0..2100.0).contains(&number) && number % 10.0 == 0.0 && words.get(at) == Some(&"s");
    let after = words.get(at).and_then(|word| unit(word)).filter(|_| currency.is_none() && !is_decade);
    let rounded = |number: f64| (number * 1e6).round() / 1e6;
    match currency.and_then(unit).or(after) {
        Some((unit, size)) => {
            Some((format!("{} {unit}", rounded(number * size)), at + usize::from(after.is_some())))
        }
        None => (at > 1 || written.is_none()).then(|| (rounded(number).to_string(), at)),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::terms::terms;

    #[test]
    fn one_value_in_two_forms_is_the_same_and_a_near_one_is_not() {
        let same = |[a, b]: [&str; 2]| as_values(&terms(a)) == as_values(&terms(b));
        for pair in [
            ["900s", "15 minutes"],
            ["45 dollars", "$45"],
            ["a 14-day", "two weeks"],
            ["April 9th, 1962", "the 9th of April 1962"],
            ["5:30 pm", "17:30"],
            ["4 pm", "16:00"],
            ["midnight", "12 am"],
            ["a hundred and twenty", "120"],
            ["$1.5 million", "USD 1,500,000"],
            ["0.5 kg", "500 grams"],
            ["three hundred and forty km", "340 km"],
            ["cedar shingles", "cedar shingle"],
        ] {
            assert!(same(pair), "{pair:?}");
        }
        for pair in [
            ["€45", "$45"],
            ["30 days", "1 month"],
            ["3.10", "3.1"],
            ["5 am", "5 pm"],
            ["9 May", "5 September"],
        ] {
            assert!(!same(pair), "{pair:?}");
        }
    }
}
