//! Text with places for a question and its passage. What is filled in is never read again, so it stays text.

use crate::reader::Query;

/// The ways to write each place. Doubled braces come first, since they hold the single ones.
const QUESTION: [&str; 3] = ["{{ question }}", "{{question}}", "{question}"];
const PASSAGE: [&str; 6] =
    ["{{ context }}", "{{context}}", "{context}", "{{ passage }}", "{{passage}}", "{passage}"];

/// `template` with the query in its places.
pub fn filled(template: &str, query: Query<'_>) -> String {
    let (mut text, mut rest) = (String::new(), template);
    while let Some(brace) = rest.find('{') {
        let (before, from) = rest.split_at(brace);
        let after = |places: &[&str]| {
            let opens = |place: &&&str| {
                from.get(..place.len()).is_some_and(|start| start.eq_ignore_ascii_case(place))
            };
            places.iter().find(opens).map(|place| &from[place.len()..])
        };
        let (value, after) = match (after(&QUESTION), after(&PASSAGE)) {
            (Some(after), _) => (query.question, after),
            (_, Some(after)) => (query.passage, after),
            _ => from.split_at(1),
        };
        text.extend([before, value]);
        rest = after;
    }
    text + rest
}

/// The place that `template` lacks, if it lacks one.
pub fn missing_place(template: &str) -> Option<&'static str> {
    let template = template.to_ascii_lowercase();
    let lacks = |places: &&[&str]| places.iter().all(|place| !template.contains(place));
    [&QUESTION[..], &PASSAGE].into_iter().find(lacks).map(|places| places[2])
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
        assert_eq!(
            [missing_place("{question}"), missing_place("{{ passage }}{QUESTION}")],
            [Some("{context}"), None]
        );
    }
}
