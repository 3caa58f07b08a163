//! One prediction against its gold answers, as the official scripts score it.

use std::collections::HashMap;

use super::Language;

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
    pub fn compare<'a>(
        self,
        language: Language,
        prediction: &str,
        golds: impl IntoIterator<Item = &'a str>,
    ) -> RowScore {
        let normalize = |text| language.normalize(text);
        let prediction = language.normalize(prediction);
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
