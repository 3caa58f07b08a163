//! Whether a text is English, which the search's models and the wording of a table's rows assume.

use truespan_english::language::has_english_words;
use whatlang::{Lang, Script};

const SAMPLED_BYTES: usize = 1000;

/// In doubt, a text in Latin letters is not foreign.
pub(crate) fn is_foreign(text: &str) -> bool {
    let text = &text[..text.floor_char_boundary(SAMPLED_BYTES)];
    whatlang::detect(text).is_some_and(|found| {
        found.lang() != Lang::Eng
            && ((found.is_reliable() && !has_english_words(text)) || found.script() != Script::Latin)
    })
}
