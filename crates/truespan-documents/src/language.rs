//! Whether a text is English, which the search's models and the wording of a table's rows assume.

use whatlang::{Lang, Script};

const SAMPLED_BYTES: usize = 1000;

/// In doubt, a text in Latin letters is not foreign.
pub(crate) fn is_foreign(text: &str) -> bool {
    whatlang::detect(&text[..text.floor_char_boundary(SAMPLED_BYTES)]).is_some_and(|found| {
        found.lang() != Lang::Eng && (found.is_reliable() || found.script() != Script::Latin)
    })
}
