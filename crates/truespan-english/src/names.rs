//! Finds names, and the part of each that tells it from others of its kind.

use std::ops::Range;

use crate::lexicon::{SwapKind, lexicon};
use crate::quantities::is_quantity;
use crate::words::{Word, is_function_word};

/// Words that open a name and are no first name, although WordNet lists them as such.
pub const TITLES: &[&str] = &[
    "Roman", "Jesus", "Saint", "Sir", "Lady", "Lord", "King", "Queen", "Prince", "General", "Madame",
    "Christian", "Black", "Red", "Great", "Old", "Little", "San", "El", "La", "Le", "Mother", "Father",
    "Pope", "Emperor", "President", "Duke", "Virgin", "First", "Mrs", "Mr", "Dr", "Tsar",
];
/// The runs of capitalised words: "Ada Oak" and "Leeds" in "When did Ada Oak leave Leeds?" An ordinary word
/// that opens the sentence is no name, unless the text is the middle of one and so `has_no_opening`.
pub fn runs(text: &[Word], has_no_opening: bool) -> Vec<Range<usize>> {
    let mut runs: Vec<Range<usize>> = Vec::new();
    for (at, word) in text.iter().enumerate() {
        let lower = word.text.to_lowercase();
        let opens = at == 0 && !has_no_opening && is_common(word);
        if !word.is_capitalised()
            || opens
            || is_quantity(word)
            || (is_function_word(&lower) && word.text != "US")
        {
            continue;
        }
        let joins = |last: &Word| (last.after.is_empty() || last.text.len() == 1) && word.before.is_empty();
        match runs.last_mut() {
            Some(run) if run.end == at && joins(&text[at - 1]) => run.end += 1,
            _ => runs.push(at..at + 1),
        }
    }
    runs
}

/// Whether a word of a name is an ordinary word too, as "University" is in "Harvard University".
pub fn is_common(word: &Word) -> bool {
    let lower = word.text.to_lowercase();
    lexicon().knows(&lower) && !is_listed(word)
}

/// Whether the tables know it as a name and list its neighbours, as for "London".
pub fn is_listed(word: &Word) -> bool {
    !lexicon().swaps(&word.text.to_lowercase(), SwapKind::Name).is_empty()
}

/// Whether a name is a known first name and a surname, as "Mary Adams" is and "King Street" is not.
pub fn is_person(name: &[Word]) -> bool {
    matches!(name, [first, .., last] if name.len() <= 3 && !first.among(TITLES) && lexicon().lists("first name", &first.text)
        && (!is_common(last) || lexicon().lists("last name", &last.text)))
}

/// Whether a name is only whole words, so that it can be copied to another sentence. "Ada Oak" is, and "A.
/// Oak" is not.
pub fn is_plain(name: &[Word]) -> bool {
    name.iter().all(|word| {
        word.text.len() > 1 && word.text.chars().all(char::is_alphanumeric) && word.before.is_empty()
    }) && name[..name.len() - 1].iter().all(|word| word.after.is_empty())
}

/// The words without their punctuation: "Oak's mill," gives "Oak mill".
pub fn phrase(text: &[Word]) -> String {
    text.iter().map(|word| word.text.as_str()).collect::<Vec<_>>().join(" ")
}

/// The part of a name that can be replaced, and a key that it shares with the names that can replace it. In
/// "the Tessock office" the part is "Tessock" and the key `before office`; in "the R200" the key is `code
/// R000`.
pub fn frame(text: &[Word], run: Range<usize>) -> Option<(Range<usize>, String)> {
    let (name, last) = (&text[run.clone()], run.end - 1);
    let previous = run.start.checked_sub(1).map_or("", |at| &text[at].text).to_lowercase();
    let noun = text.get(run.end).filter(|next| next.is_noun() && text[last].after.is_empty());
    if let Some(at) = run.clone().find(|&at| text[at].text.contains(|c: char| c.is_ascii_digit())) {
        return Some((
            at..at + 1,
            format!("code {}", text[at].text.replace(|c: char| c.is_ascii_digit(), "0")),
        ));
    }
    Some(match name {
        _ if is_person(name) => (run, "person".into()),
        [_, .., head] if is_common(head) => (run.start..last, format!("before {}", head.text)),
        [title, _, ..] if is_common(title) => (run.start + 1..run.end, format!("after {}", title.text)),
        [only] if is_listed(only) => (run, "listed".into()),
        _ if noun.is_some() => (run, format!("before {}", noun?.text)),
        [only] if is_common(only) => (run, "common".into()),
        _ => {
            let is_acronym = !name[0].text.contains(char::is_lowercase);
            let previous = if is_function_word(&previous) { &previous } else { "" };
            (run, format!("unknown {} {is_acronym} {previous}", name.len()))
        }
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::cases::check;
    use crate::words::words;

    #[test]
    fn names_are_runs_of_capitals() {
        let rule = |text: &str| {
            let text = words(text);
            let names: Vec<_> = runs(&text, false).into_iter().map(|run| phrase(&text[run])).collect();
            names.join("; ")
        };
        let cases = [
            ("When did Ada Oak leave Leeds?", "Ada Oak; Leeds"),
            ("Boats left Leeds, York in May.", "Leeds; York"),
        ];
        check(rule, &cases);
    }

    #[test]
    fn a_name_has_a_part_to_replace_and_a_key() {
        let rule = |text: &str| {
            let text = words(text);
            let (part, key) = frame(&text, runs(&text, true).remove(0)).unwrap();
            format!("{}: {key}", phrase(&text[part]))
        };
        let cases = [
            ("the Tessock office", "Tessock: before office"),
            ("the R200", "R200: code R000"),
            ("by Mary Adams", "Mary Adams: person"),
            ("at Tessock University", "Tessock: before University"),
            ("in London", "London: listed"),
        ];
        check(rule, &cases);
    }

    #[test]
    fn a_person_has_a_first_name() {
        let rule = |text: &str| is_person(&words(text));
        let cases = [("Mary Adams", "true"), ("King Street", "false"), ("Mary", "false")];
        check(rule, &cases);
    }

    #[test]
    fn initials_are_not_plain() {
        let rule = |text: &str| is_plain(&words(text));
        let cases = [("Ada Oak", "true"), ("A. Oak", "false")];
        check(rule, &cases);
    }
}
