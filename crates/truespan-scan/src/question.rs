//! A question for a fact, by rule. It is the fact's own sentence with a question word in place of the value, which is
//! always grammatical and always has that value as its answer. In front stands the sibling that it is about.

use truespan_core::span::Span;
use truespan_english::words::capitalised;

use crate::corpus::Placed;
use crate::telling::Telling;
use crate::terms::{Terms, placed_terms, terms};
use crate::value::Sort;

const MOST_WORDS: usize = 28;
const MOST_PREVIOUS_WORDS: usize = 16;
/// "The daily cap is £7" becomes "What is the daily cap?" if its subject is no longer than this.
const MOST_SUBJECT_WORDS: usize = 8;
/// A title's parts, as in "Fares and tickets, 2026 edition".
const TITLE_JOINTS: [&str; 6] = [": ", ", ", " | ", " - ", " – ", " — "];

/// The part of a document's title that says which sibling it is: "2026 edition". With no siblings, it is the whole.
pub(crate) fn title_part(telling: &Telling<'_>, document: usize) -> String {
    let (title, subject) = (&telling.corpus.documents[document].title, &telling.subjects[document]);
    let parted = TITLE_JOINTS.iter().fold(title.clone(), |title, joint| title.replace(joint, "\n"));
    let parts: Vec<&str> = parted.lines().filter(|part| !terms(part).is_disjoint(subject)).collect();
    if parts.is_empty() || telling.siblings[document].is_empty() { title.clone() } else { parts.join(", ") }
}

/// The words that set `fact` apart from the others of its `group`, where they are a name in one piece.
pub(crate) fn sibling_name(telling: &Telling<'_>, fact: usize, group: &[usize]) -> Option<String> {
    let own = telling.corpus.placed(fact);
    let others = || group.iter().filter(|&&other| other != fact).map(|&other| telling.corpus.placed(other));
    let (text, differing) = if others().all(|other| other.fact.document != own.fact.document) {
        (&own.document.title, telling.subjects[own.fact.document].clone())
    } else if let Some(cell) = own.cell().filter(|_| others().all(|other| other.shares_table(&own))) {
        let is_by_row = others().all(|other| other.cell().is_some_and(|other| other.row != cell.row));
        return Some(if is_by_row { cell.row.clone() } else { cell.column.clone() });
    } else if others().all(|other| other.fact.document == own.fact.document) {
        (
            own.headings().last()?,
            others().fold(own.heading_terms().clone(), |left, other| &left - other.heading_terms()),
        )
    } else {
        return None;
    };
    let mut places = placed_terms(text).filter(|(_, term)| differing.contains(term)).map(|(span, _)| span);
    let first = places.next()?;
    let run = places.fold(first, |run, next| {
        if &text[run.end..next.start] == " " { Span::new(run.start, next.end) } else { run }
    });
    Some(run.of(text).into())
}

/// "Commuter Pass, Cancelling: To cancel, give us how many days' notice?"
pub(crate) fn about(telling: &Telling<'_>, fact: usize) -> Option<String> {
    let own = telling.corpus.placed(fact);
    let (asked, mut subject) = (without_subject(own)?, Vec::new());
    let mut said: Terms = terms(&asked);
    let nearest = own.headings().len().saturating_sub(1);
    // A heading further out is needed only for a name in it.
    let is_needed = |&(at, heading): &(usize, &String)| {
        (at == nearest && !heading.ends_with('?'))
            || terms(heading).iter().any(|term| telling.corpus.names.has(term))
    };
    let headings = own.headings().iter().enumerate().filter(is_needed).map(|(_, heading)| heading.as_str());
    let title = title_part(telling, own.fact.document);
    // A heading that has only some of the title's words, as "Basic" in "Basic and Standard tiers", still says which one is meant.
    let title = without_numbering(&title).trim_end_matches([':', '.']);
    subject.extend((!terms(title).is_subset(&said)).then_some(title));
    for part in headings.chain(own.label()) {
        let part = without_numbering(part).trim_end_matches([':', '.']);
        if !terms(part).is_subset(&said) && terms(part) != terms(title) {
            said.extend(terms(part));
            subject.push(part);
        }
    }
    let question = if subject.is_empty() { asked } else { format!("{}: {asked}", subject.join(", ")) };
    (!gives_away(&question, own)).then_some(question)
}

fn gives_away(question: &str, own: Placed<'_>) -> bool {
    truespan_core::span::whole_word_matches(question, own.fact.value.span.of(own.text())).next().is_some()
}

/// "Holidays" of "5. Holidays", and "Claims are due" of "2.1 Claims are due".
fn without_numbering(text: &str) -> &str {
    let is_numbering = |(number, rest): &(&str, &str)| {
        number.contains('.')
            && number.chars().skip(1).all(|c| c.is_ascii_digit() || c == '.')
            && rest.starts_with(char::is_uppercase)
    };
    text.split_once(' ').filter(is_numbering).map_or(text, |(_, rest)| rest)
}

/// The question alone. There is none if it would not be clear.
pub(crate) fn without_subject(own: Placed<'_>) -> Option<String> {
    let (text, value) = (own.text().trim_end_matches(['.', '!', ';', ',']), &own.fact.value);
    let (before, after) =
        (without_numbering(text.get(..value.span.start)?), text.get(value.span.end..).unwrap_or(""));
    // "200 milliseconds (200ms)" would give its answer away.
    let is_restated = own.fact.other_values.contains(&value.key);
    let after = if is_restated { after.strip_prefix(" (")?.split_once(')')?.1 } else { after };
    let is_an_aside = before.matches('(').count() > before.matches(')').count();
    // One of "2, 4, 6" or a part of a pattern such as "{1,63}" is no answer by itself.
    let is_a_part = before.trim_end_matches([',', ' ']).ends_with(|c: char| c.is_numeric() || c == '{')
        || after.trim_start_matches([',', ' ']).starts_with(|c: char| c.is_numeric() || c == '}');
    let is_fragment = is_an_aside
        || is_a_part
        || (own.cell().is_none()
            && (own.fact.terms.is_empty() || text.ends_with(':') || text.starts_with(char::is_lowercase)));
    if !own.document.is_english || is_fragment || text.split(' ').count() > MOST_WORDS {
        return None;
    }
    if let Some(cell) = own.cell() {
        let names = [&*cell.row, &*cell.column].join(", ");
        let names = names.trim_matches([',', ' ', ':', '?']);
        let is_whole_cell = before.is_empty() && own.fact.other_values.is_empty();
        return match is_whole_cell {
            _ if names.is_empty() || cell.row.split(' ').count() > MOST_WORDS => None,
            true => Some(format!("{names}?")),
            false => Some(format!("{names}: {before}{}{after}?", question_words(own, before)?)),
        };
    }
    let echoed = || {
        let words = question_words(own, before)?;
        let before =
            if before == "There is " && words.starts_with("how many") { "There are " } else { before };
        Some(capitalised(&format!("{before}{words}{after}?")))
    };
    let asked =
        turned(before, after, own.is_name() && is_two_names(value.span.of(own.text()))).or_else(echoed)?;
    if !own.leans_back() {
        return Some(asked);
    }
    let previous = own.previous().filter(|previous| previous.split(' ').count() <= MOST_PREVIOUS_WORDS)?;
    Some(format!("{previous} {asked}"))
}

/// Whether `value` could be a person's name.
fn is_two_names(value: &str) -> bool {
    value.contains(' ') && value.split(' ').all(|word| word.starts_with(char::is_uppercase))
}

/// "What is the daily cap?" for "The daily cap is _".
fn turned(before: &str, after: &str, may_be_a_person: bool) -> Option<String> {
    let (subject, verb) = before.strip_prefix("The ")?.trim_end().rsplit_once(' ')?;
    let is_plain = after.is_empty()
        && !subject.contains([',', ':', ';'])
        && subject.split(' ').count() <= MOST_SUBJECT_WORDS;
    let asks = if may_be_a_person { "Who or what" } else { "What" };
    (is_plain && ["is", "are"].contains(&verb)).then(|| format!("{asks} {verb} the {subject}?"))
}

/// What takes the value's place: "how many days" for "14 days".
fn question_words(own: Placed<'_>, before: &str) -> Option<String> {
    let (text, value) = (own.text(), &own.fact.value);
    let (unit, is_range) = (
        own.unit(),
        [" to ", " and "]
            .iter()
            .any(|joint| value.key.contains(joint) || value.core.of(text).contains(joint)),
    );
    let previous = before.trim_end().rsplit(' ').next().unwrap_or("").to_lowercase();
    // "A 14-day trial" and "a $5 fee" have no place for a question word.
    if ["a", "an"].contains(&&*previous)
        || unit.starts_with('-')
        || (is_range && previous == "between" && value.sort == Sort::Money)
    {
        return None;
    }
    let is_singular = value.core.of(text).eq_ignore_ascii_case("one") || value.core.of(text) == "1";
    Some(match value.sort {
        Sort::Money => "how much".into(),
        Sort::Percentage => "what percentage".into(),
        Sort::TimeOfDay if is_range => "what times".into(),
        Sort::TimeOfDay => "what time".into(),
        Sort::Date if is_range => "what dates".into(),
        Sort::Date => "what date".into(),
        Sort::Ordinal => return None,
        Sort::Name if previous == "the" || !is_two_names(value.span.of(text)) => return None,
        Sort::Name if ["at", "in", "from", "near"].contains(&&*previous) => "what place".into(),
        Sort::Name => "who or what".into(),
        _ if unit.is_empty() && is_range && previous == "from" => "what to what".into(),
        _ if unit.is_empty() && is_range && previous == "between" => "what and what".into(),
        _ if unit.is_empty() && is_range => "what range".into(),
        _ if unit.is_empty() => "what number".into(),
        _ if is_singular && unit.starts_with(char::is_lowercase) => {
            format!("how many {}", truespan_english::nouns::plural(unit))
        }
        _ => format!("how many {}", unit.trim_start_matches("and a half ")),
    })
}
