//! Whether a set is in a script, or has quotes, that SQuAD's rules would score wrongly.

use truespan_judge::metrics::Language;
use whatlang::{Lang, Script};

use crate::dataset::Example;

const SAMPLED_ROWS: usize = 40;
const SAMPLED_BYTES: usize = 400;
/// English has none of these, and SQuAD's rules leave them on a word.
const MARKS: [char; 5] = ['„', '«', '»', '¿', '¡'];

pub(super) fn of(examples: &[Example]) -> Language {
    let mut sample = String::new();
    for Example { question, passage, .. } in examples.iter().step_by(examples.len().div_ceil(SAMPLED_ROWS)) {
        for text in [question.as_str(), passage] {
            sample.extend([&text[..text.floor_char_boundary(SAMPLED_BYTES)], " "]);
        }
    }
    let Some(found) = whatlang::detect(&sample) else { return Language::En };
    let has_marks = || {
        let mut passages = examples.chunk_by(|a, b| std::sync::Arc::ptr_eq(&a.passage, &b.passage));
        sample.contains(MARKS) || passages.any(|rows| rows[0].passage.contains(MARKS))
    };
    // A few words of English are easily taken for another language.
    let is_english =
        found.lang() == Lang::Eng || (!found.is_reliable() && sample.to_lowercase().contains("the "));
    match (found.script(), found.lang()) {
        (Script::Latin, _) if is_english || !has_marks() => Language::En,
        (Script::Arabic, _) => Language::Ar,
        (Script::Devanagari, _) => Language::Hi,
        (_, Lang::Cmn) => Language::Zh,
        (_, Lang::Deu) => Language::De,
        (_, Lang::Spa) => Language::Es,
        (_, Lang::Vie) => Language::Vi,
        _ => Language::Other,
    }
}
