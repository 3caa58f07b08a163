//! Tells English from other languages.

use whatlang::{Lang, Script};

use crate::lexicon::lexicon;
use crate::words::is_function_word;

/// Words that are common in English and in no other language.
const MARKERS: [&str; 12] =
    ["the", "and", "with", "that", "from", "this", "what", "which", "who", "when", "where", "how"];

/// Whether the question or the passage is plainly in another language. "Wann wurde die Mühle gebaut?" on a
/// German passage is, and keywords such as "R200 max devices" on an English one are not.
pub fn is_foreign(question: &str, passage: &str) -> bool {
    let unmarked = |text: &str| {
        !text.split(' ').any(|word| MARKERS.iter().any(|marker| marker.eq_ignore_ascii_case(word)))
    };
    let opening = &passage[..passage.floor_char_boundary(500)];
    let other_language = |text: &str| {
        whatlang::detect(text).is_some_and(|found| {
            found.script() != Script::Latin
                || (found.lang() != Lang::Eng && found.is_reliable() && !has_english_words(text))
        })
    };
    (unmarked(opening) && other_language(opening))
        || (unmarked(question) && other_language(question))
        || (unmarked(opening)
            && unmarked(question)
            && whatlang::detect_lang(opening) != Some(Lang::Eng)
            && !has_english_words(opening))
}

/// Whether the lexicon knows over three quarters of the words. This settles texts that are too short, or too
/// technical, for the language detector.
pub fn has_english_words(text: &str) -> bool {
    let text = text.to_lowercase();
    let words: Vec<&str> = text.split(|c: char| !c.is_alphabetic()).filter(|word| word.len() > 2).collect();
    let known = words.iter().filter(|word| is_function_word(word) || lexicon().knows(word)).count();
    4 * known > 3 * words.len()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::cases::check;

    #[test]
    fn only_plainly_foreign_text_counts() {
        let rule = |text: &str| {
            let (question, passage) = text.split_once(" / ").unwrap();
            is_foreign(question, passage)
        };
        let cases = [
            ("Wann wurde die Mühle gebaut? / Die Mühle wurde im Jahr 1874 gebaut.", "true"),
            ("图书馆在哪里？ / It is on the third floor.", "true"),
            ("R200 max devices / The R200 supports 32 devices.", "false"),
        ];
        check(rule, &cases);
    }
}
