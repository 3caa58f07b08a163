//! Text with places such as `{question}`. What is filled in is never read again, so it stays text.

use crate::reader::Query;

/// The place of a question.
pub const QUESTION: &str = "question";
/// That of its passage, which can also be written `{passage}`.
pub const CONTEXT: &str = "context";
/// The ways to write a place. Doubled braces come first, since they hold the single ones.
const BRACES: [[&str; 2]; 3] = [["{{ ", " }}"], ["{{", "}}"], ["{", "}"]];

/// `template` with the query in its places.
pub fn filled(template: &str, query: Query<'_>) -> String {
    filled_by(template, |name| match name {
        QUESTION => Some(query.question.into()),
        CONTEXT => Some(query.passage.into()),
        _ => None,
    })
}

/// `template` with the value of each place that has one. `value_of` gets a name in lower case.
pub fn filled_by(template: &str, value_of: impl Fn(&str) -> Option<String>) -> String {
    let (mut text, mut rest) = (String::new(), template);
    while let Some(brace) = rest.find('{') {
        let (before, from) = rest.split_at(brace);
        let found = place_at(from).and_then(|(name, after)| Some((value_of(&name)?, after)));
        let (value, after) = found.unwrap_or(("{".into(), &from[1..]));
        text.extend([before, &value]);
        rest = after;
    }
    text + rest
}

/// The name of each place in `template`.
pub fn places(template: &str) -> impl Iterator<Item = String> {
    template.match_indices('{').filter_map(|(at, _)| Some(place_at(&template[at..])?.0))
}

/// Whether `template` has the place of this name.
pub fn has_place(template: &str, name: &str) -> bool {
    places(template).any(|place| place == name)
}

/// The name of the place that opens `text`, and what follows it.
fn place_at(text: &str) -> Option<(String, &str)> {
    BRACES.iter().find_map(|[open, close]| {
        let inside = text.strip_prefix(open)?;
        let (name, rest) = inside.split_at(inside.find(|c: char| !c.is_ascii_alphanumeric() && c != '_')?);
        let after = rest.strip_prefix(close).filter(|_| !name.is_empty())?;
        Some((if name.eq_ignore_ascii_case("passage") { CONTEXT.into() } else { name.to_lowercase() }, after))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_is_filled_in_stays_text() {
        let query = Query { question: "{context}?", passage: "é {question} }" };
        assert_eq!(
            filled("{\"q\": {Question}} {{context}} {é", query),
            "{\"q\": {context}?} é {question} } {é"
        );
        assert_eq!(["{question}", "{{ passage }}"].map(|text| has_place(text, CONTEXT)), [false, true]);
    }
}
