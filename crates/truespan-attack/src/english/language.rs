use truespan_data::dataset::Example;
use whatlang::{Lang, Script};

/// Words that are common in English and in no other language.
const MARKERS: [&str; 12] =
    ["the", "and", "with", "that", "from", "this", "what", "which", "who", "when", "where", "how"];

/// Whether the question or the passage is plainly in another language.
pub(crate) fn is_foreign(example: &Example) -> bool {
    let unmarked = |text: &str| {
        !text.split(' ').any(|word| MARKERS.iter().any(|marker| marker.eq_ignore_ascii_case(word)))
    };
    let opening = &example.passage[..example.passage.floor_char_boundary(500)];
    let other_language = |text: &str| {
        whatlang::detect(text).is_some_and(|found| {
            found.script() != Script::Latin || (found.lang() != Lang::Eng && found.is_reliable())
        })
    };
    (unmarked(opening) && other_language(opening))
        || (unmarked(&example.question) && other_language(&example.question))
        || (unmarked(opening)
            && unmarked(&example.question)
            && whatlang::detect_lang(opening) != Some(Lang::Eng))
}
