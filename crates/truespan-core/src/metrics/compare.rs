//! One prediction against its gold answers, with Python's ideas of word, space and lower case.

use std::collections::HashMap;

use unicode_properties::{GeneralCategoryGroup, UnicodeGeneralCategory};

/// The two official scripts differ where an answer normalises to nothing.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Rules {
    /// Such a gold answer is kept, and has F1 0 against anything.
    #[default]
    Squad1,
    /// Such a gold answer is dropped, and two empty answers have F1 1.
    Squad2,
}

/// Exact match and F1, each from 0 to 1.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct RowScore {
    /// 1 if the prediction equals a gold answer once both are normalised.
    pub exact: f64,
    /// The best overlap of words with any gold answer.
    pub f1: f64,
}

impl Rules {
    /// Scores `prediction`. With no gold answers, the right prediction is the empty one.
    pub fn compare<'a>(self, prediction: &str, golds: impl IntoIterator<Item = &'a str>) -> RowScore {
        let prediction = normalize(prediction);
        let kept = |gold: &String| self == Self::Squad1 || !gold.is_empty();
        let golds: Vec<String> = golds.into_iter().map(normalize).filter(kept).collect();
        if golds.is_empty() {
            let right = f64::from(prediction.is_empty());
            return RowScore { exact: right, f1: right };
        }
        RowScore {
            exact: f64::from(golds.contains(&prediction)),
            f1: golds.iter().map(|gold| overlap(&prediction, gold)).fold(0.0, f64::max),
        }
    }
}

fn overlap(prediction: &str, gold: &str) -> f64 {
    let mut unmatched: HashMap<&str, usize> = HashMap::new();
    let (mut gold_words, mut predicted_words, mut shared) = (0.0, 0.0, 0.0);
    for word in gold.split_terminator(' ') {
        *unmatched.entry(word).or_default() += 1;
        gold_words += 1.0;
    }
    for word in prediction.split_terminator(' ') {
        predicted_words += 1.0;
        if let Some(count @ 1..) = unmatched.get_mut(word) {
            *count -= 1;
            shared += 1.0;
        }
    }
    if shared == 0.0 {
        return 0.0;
    }
    let (precision, recall) = (shared / predicted_words, shared / gold_words);
    2.0 * precision * recall / (precision + recall)
}

/// Lower case, without ASCII punctuation or articles, with single spaces.
pub fn normalize(text: &str) -> String {
    let plain: Vec<char> = text.to_lowercase().chars().filter(|c| !c.is_ascii_punctuation()).collect();
    let mut spaced = String::with_capacity(text.len());
    for run in plain.chunk_by(|&a, &b| is_word(a) == is_word(b)) {
        match run {
            ['a'] | ['a', 'n'] | ['t', 'h', 'e'] => spaced.push(' '),
            _ => spaced.extend(run),
        }
    }
    spaced.split(is_space).filter(|word| !word.is_empty()).collect::<Vec<_>>().join(" ")
}

/// Python's `\w`: letters and numbers, `²` among them, and no combining marks.
fn is_word(c: char) -> bool {
    if c.is_ascii() {
        return c.is_ascii_alphanumeric();
    }
    matches!(c.general_category_group(), GeneralCategoryGroup::Letter | GeneralCategoryGroup::Number)
}

/// Python's `str.split` also splits at the four information separators.
fn is_space(c: char) -> bool {
    c.is_whitespace() || ('\u{1c}'..='\u{1f}').contains(&c)
}
