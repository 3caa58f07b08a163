use truespan_data::dataset::Example;
use whatlang::{Lang, Script};

use super::lexicon::lexicon;
use super::words::is_function_word;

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
            && whatlang::detect_lang(opening) != Some(Lang::Eng)
            && !has_english_words(opening))
}

/// A line or two is too little for a detector, and enough for a dictionary.
fn has_english_words(text: &str) -> bool {
    let text = text.to_lowercase();
    let words: Vec<&str> = text.split(|c: char| !c.is_alphabetic()).filter(|word| word.len() > 2).collect();
    let known = words.iter().filter(|word| is_function_word(word) || lexicon().knows(word)).count();
    4 * known > 3 * words.len()
}
