//! Finds the amounts, dates and times in a statement. A number that only names something, as in "Line 4", is none.

use std::sync::LazyLock;

use regex::{Captures, Regex};
use truespan_core::span::Span;
use truespan_english::lexicon::{Form, lexicon};
use truespan_english::numbers::MONTHS;
use truespan_english::words::is_function_word;
use truespan_judge::{unit_named, values_in};

use crate::terms::Terms;
use crate::value::{Sort, Value};

const SPELLED: &str = "(?:twenty|thirty|forty|fifty|sixty|seventy|eighty|ninety)(?:-[a-z]+)?|eleven|twelve|\
    (?:thir|four|fif|six|seven|eigh|nine)teen|one|two|three|four|five|six|seven|eight|nine|ten";
/// What stands between the two ends of a range.
const RANGE_JOINTS: [&str; 6] = ["-", "–", " - ", " – ", " to ", " until "];
/// A number after one of these is a place in the document.
const PLACES: [&str; 9] =
    ["step", "section", "figure", "table", "page", "chapter", "clause", "example", "line"];
/// So many words can describe what is counted, as in "five full working days".
const MOST_UNIT_WORDS: usize = 3;
/// The longest statements in which a bare number, and a count in words, are taken as values.
const MOST_WORDS_WITH_NO_UNIT: usize = 16;
const MOST_WORDS_IF_SPELLED: usize = 20;

static NUMBER: LazyLock<Regex> = LazyLock::new(|| {
    let short: Vec<&str> = MONTHS.iter().map(|month| &month[..3]).collect();
    let month = format!(r"(?:{}|{})\b", MONTHS.join("|"), short.join("|"));
    let (day, year) = ("[0-3]?[0-9](?:st|nd|rd|th)?", r"(?:,? [12][0-9]{3}\b)?");
    let date = format!(
        r"\b(?:(?:{day}(?: to | and |-|–))?{day} (?:of )?{month}{year}|{month} {day}\b{year}|{month} [12][0-9]{{3}}\b|[0-9]{{4}}-[0-9]{{2}}-[0-9]{{2}}\b)"
    );
    let currency = r"(?:[A-Z]{0,2}[$£€¥₹] ?|\b(?:USD|EUR|GBP|CHF|CAD|AUD) )";
    let telephone = r"(?:\+|\b0)[0-9]{1,4}(?:[ -][0-9]{2,6}){2,4}\b";
    let pattern = format!(
        r"(?P<date>{date})|{currency}?(?P<number>{telephone}|[-−]?[0-9]+(?:[.,:][0-9]+)*|\b(?i:{SPELLED})\b)(?: and a half| hundred| thousand| million| billion)*(?P<suffix> ?%| ?[€£$]| per cent\b| percent\b| ?[ap]\.?m\b| ?°[CF]|[A-Za-zµ]+)?"
    );
    Regex::new(&pattern.replace(r"\b", r"(?-u:\b)")).expect("the pattern is valid")
});

/// The quantities of `text`. `subject` has the terms of its title and headings.
pub(crate) fn quantities(text: &str, subject: &Terms) -> Vec<Value> {
    let (mut values, mut weak): (Vec<Value>, Vec<Value>) = Default::default();
    let words = text.split(' ').count();
    for found in NUMBER.captures_iter(text) {
        let Some((value, is_weak)) = quantity(text, &found, values.last()) else { continue };
        match values.last_mut() {
            Some(last) if value.span.start < last.span.end => {}
            Some(last) if is_range(text, last, &value) => {
                let [span, core] = [[last.span, value.span], [last.core, value.core]]
                    .map(|[from, to]| Span::new(from.start, to.end));
                let sort = if value.sort == Sort::Amount { last.sort } else { value.sort };
                *last = Value { span, core, sort, key: format!("{} to {}", last.key, value.key), ..value };
            }
            _ if !is_weak => values.push(value),
            _ => weak.extend((!subject.contains(value.core.of(text))).then_some(value)),
        }
    }
    // "Since 2019 it costs $5" is about the price, and "It opened in 2019" about the year.
    let mut values = if values.is_empty() && words <= MOST_WORDS_WITH_NO_UNIT { weak } else { values };
    // In a long sentence, "two" in "the similarity of two strings" or a bare "0" is seldom what anyone would ask for.
    let is_incidental = |value: &Value| {
        let is_spelled = value.core.of(text).starts_with(char::is_alphabetic);
        value.sort == Sort::Amount
            && words
                > if value.span == value.core {
                    MOST_WORDS_WITH_NO_UNIT
                } else if is_spelled {
                    MOST_WORDS_IF_SPELLED
                } else {
                    usize::MAX
                }
    };
    values.retain(|value| !is_incidental(value));
    values
}

fn is_range(text: &str, from: &Value, to: &Value) -> bool {
    let joint = &text[from.span.end..to.span.start];
    let is_between = joint == " and " && text[..from.span.start].to_lowercase().ends_with("between ");
    let is_bare = from.sort == Sort::Amount && from.span == from.core;
    (RANGE_JOINTS.contains(&joint) || is_between) && (from.sort == to.sort || is_bare)
}

/// The value, and whether it is more likely to say what the statement is about, as a year or a version does.
fn quantity(text: &str, found: &Captures<'_>, last: Option<&Value>) -> Option<(Value, bool)> {
    let place = |found: regex::Match<'_>| Span::new(found.start(), found.end());
    let mut span = place(found.get(0)?);
    if found.name("date").is_some() {
        return Some((valued(text, span, span, Sort::Date), false));
    }
    let (mut core, suffix) =
        (place(found.name("number")?), found.name("suffix").map_or("", |own| own.as_str().trim()));
    // The hyphen of "10-20" is no sign.
    if core.of(text).starts_with('-') && last.is_some_and(|last| last.span.end == core.start) {
        (core.start, span.start) = (core.start + 1, span.start + 1);
    }
    let (before, after) = (&text[..span.start], &text[span.end..]);
    let is_part_of_code = before.ends_with(|c: char| c.is_alphanumeric() || "_/.#=:@[+".contains(c))
        || before.strip_suffix('(').is_some_and(|name| name.ends_with(char::is_alphanumeric))
        || after.starts_with(|c: char| c.is_alphanumeric() || "_]".contains(c))
        || after
            .strip_prefix(['/', '.'])
            .is_some_and(|rest| rest.starts_with(char::is_alphanumeric) && suffix.is_empty() && span == core)
        || (before.is_empty() && after.starts_with([')', '.']) && after.len() > 2);
    let sort = match &*suffix.to_lowercase().replace('.', "") {
        _ if is_part_of_code => return None,
        _ if span.start < core.start => Sort::Money,
        "%" | "per cent" | "percent" => Sort::Percentage,
        "am" | "pm" => Sort::TimeOfDay,
        "st" | "nd" | "rd" | "th" => Sort::Ordinal,
        "" if core.of(text).split_once(':').is_some_and(|(_, minutes)| minutes.len() == 2) => Sort::TimeOfDay,
        "" => return counted(text, span, core),
        _ => sort_of_unit(suffix),
    };
    Some((valued(text, span, core, sort), false))
}

/// A number with no sign of its own, whose unit is in the words after it.
fn counted(text: &str, mut span: Span, core: Span) -> Option<(Value, bool)> {
    let (number, before) = (core.of(text), &text[..span.start]);
    let previous = before
        .strip_suffix(' ')
        .and_then(|before| before.rsplit(' ').next())
        .filter(|word| word.ends_with(char::is_alphabetic));
    let (previous, is_first) =
        (previous.unwrap_or(""), previous.is_some_and(|word| word.len() + 1 == before.len()));
    let (lower, unit) = (previous.to_lowercase(), unit_after(&text[span.end..]));
    let sort = unit.map_or(Sort::Amount, |unit| sort_of_unit(unit.rsplit([' ', '-']).next().unwrap_or(unit)));
    let has_known_unit = unit.and_then(|unit| unit_named(unit.rsplit([' ', '-']).next()?)).is_some();
    let is_after_noun =
        !previous.is_empty() && !is_function_word(&lower) && lexicon().entry(&lower).verb < 50;
    let is_label = previous.starts_with(char::is_uppercase) && (is_after_noun || !is_first);
    let is_clause_number =
        before.is_empty() && text[span.end..].trim_start_matches(['.', ' ']).starts_with(char::is_uppercase);
    let is_spelled = number.starts_with(char::is_alphabetic);
    if (!has_known_unit && (is_label || is_clause_number || PLACES.contains(&&*lower)))
        || (number.eq_ignore_ascii_case("one")
            && (unit.is_none() || ["each", "no", "which", "this", "that"].contains(&&*lower)))
        || (is_spelled && text[span.end..].starts_with('-') && !has_known_unit)
    {
        return None;
    }
    let is_year = number.parse().is_ok_and(|year: u32| (1900..2100).contains(&year)) && !has_known_unit;
    if is_year {
        return Some((valued(text, span, core, Sort::Date), true));
    }
    span.end += unit.map_or(0, str::len);
    let is_version = unit.is_none() && is_after_noun && lexicon().entry(&lower).noun >= 60;
    // The "one" of "$7 in one day" is little more than an article.
    Some((valued(text, span, core, sort), is_version || number.eq_ignore_ascii_case("one")))
}

/// The start of `rest`, up to the end of the word that says what a number counts: " working days".
fn unit_after(rest: &str) -> Option<&str> {
    let (mut end, mut first_noun) = (0, None);
    for position in 0..MOST_UNIT_WORDS {
        let Some(next) = rest[end..].strip_prefix([' ', '-']) else { break };
        let word = next.split(|c: char| !c.is_alphabetic() && c != '/').next().unwrap_or("");
        let (lower, is_joined) = (word.to_lowercase(), rest.starts_with('-'));
        let entry = lexicon().entry(&lower);
        if word.is_empty() || is_function_word(&lower) || (position > 0 && is_joined) {
            break;
        }
        end += 1 + word.len();
        let is_symbol = !lexicon().knows(&lower) && position == 0 && word.len() <= 12;
        if unit_named(word).is_some()
            || is_symbol
            || (entry.can_be(Form::Plural) && (entry.noun >= 30 || first_noun.is_none()))
            || lower == "people"
        {
            return Some(&rest[..end]);
        } else if entry.noun >= 60 {
            first_noun = Some(&rest[..end]);
        } else if first_noun.is_some() {
            break;
        }
    }
    first_noun
}

fn sort_of_unit(word: &str) -> Sort {
    match unit_named(word) {
        Some("s" | "month") => Sort::Period,
        Some("$" | "€" | "£" | "¥") => Sort::Money,
        _ if word.starts_with("night") => Sort::Period,
        _ => Sort::Amount,
    }
}

fn valued(text: &str, span: Span, core: Span, sort: Sort) -> Value {
    // The words between a number and its unit are left out, so that "five working days" is a period too.
    let (whole, unit) = (span.of(text), text[core.end..span.end].rsplit([' ', '-']).next().unwrap_or(""));
    let is_plain = sort != Sort::Period || whole.contains(" and a half");
    let values = values_in(&if is_plain {
        in_words(whole).unwrap_or_else(|| whole.into())
    } else {
        format!("{} {unit}", core.of(text))
    });
    let size = values.first().and_then(|[number, _]| number.parse().ok());
    let key = if values.is_empty() { whole.to_lowercase() } else { values.concat().join(" ") };
    Value { span, core, sort, key, size }
}

/// "1 March 2026" for "2026-03-01".
fn in_words(date: &str) -> Option<String> {
    let parts: Vec<usize> = date.split('-').map(|part| part.parse().ok()).collect::<Option<_>>()?;
    let [year @ 1000..=9999, month, day] = parts[..] else { return None };
    Some(format!("{day} {} {year}", MONTHS.get(month.checked_sub(1)?)?))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::terms::terms;

    #[test]
    fn a_quantity_has_its_unit_and_a_label_is_none() {
        for (text, expected) in [
            ("It is £30 if paid within 14 days.", "Money £30, Period 14 days"),
            ("Allow five working days for post.", "Period five working days"),
            ("Every bus on Line 12 has 33 seats.", "Amount 33 seats"),
            ("It is open from 08:00 to 18:00.", "TimeOfDay 08:00 to 18:00"),
            ("Choose between 10 and 20 MB.", "Amount 10 and 20 MB"),
            ("It takes 3-5 days, or 20% longer.", "Period 3-5 days, Percentage 20%"),
            ("Since 2019 it costs 60p.", "Money 60p"),
            ("It opened in 2019.", "Date 2019"),
            ("It holds until 2026.", ""),
            ("It shuts from 8 to 19 March.", "Date 8 to 19 March"),
            ("It is due on the 3rd of each month.", "Ordinal 3rd"),
            ("There is a 14-day trial.", "Period 14-day"),
            ("Store it at -18 °C.", "Amount -18 °C"),
            ("See step 3 for S3 in us-east-1.", ""),
            ("No one may enter.", ""),
            ("4.3 Staff may refuse.", ""),
            ("Call us on 0117 496 0123.", "Amount 0117 496 0123"),
        ] {
            let shown = |value: &Value| format!("{:?} {}", value.sort, value.span.of(text));
            let found: Vec<String> = quantities(text, &terms("Fares for 2026")).iter().map(shown).collect();
            assert_eq!(found.join(", "), expected, "{text}");
        }
    }

    #[test]
    fn one_value_in_two_forms_has_one_key() {
        let key = |text: &str| quantities(text, &Terms::new())[0].key.clone();
        assert_eq!(
            [key("two hours"), key("$5.00"), key("ten seats")],
            [key("120 minutes"), key("$5"), key("10 people")]
        );
        assert_eq!(key("2026-03-01"), key("1 March 2026"));
        assert_ne!(key("four hours"), key("four and a half hours"));
    }
}
