//! The edits that attacks make. Each keeps every gold offset right, so no attack has to.

use rand::seq::IndexedRandom;
use truespan_core::Error;
use truespan_core::options::one_of;
use truespan_core::random::Random;
use truespan_core::span::Span;
use truespan_data::dataset::{Example, GoldOffset, Variant};
use truespan_english::passage::Passage;
use truespan_judge::metrics::normalize;

/// Where added text goes in a passage.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, strum::Display, strum::EnumString, strum::VariantNames,
)]
#[strum(serialize_all = "lowercase", ascii_case_insensitive, parse_err_ty = Error, parse_err_fn = one_of::<Position>)]
pub enum Position {
    /// At random for `nearmiss`, and at the end for the others.
    #[default]
    Auto,
    /// After the last sentence, as in the published sets.
    End,
    /// Before the first sentence.
    Start,
    /// At any sentence boundary that is not inside an answer.
    Random,
}

truespan_core::deserialize_from_text!(Position);

impl Position {
    /// The byte of the passage at which to insert.
    pub(crate) fn choose(self, example: &Example, passage: &Passage<'_>, random: &mut Random) -> usize {
        let end = example.passage.len();
        match self {
            Self::Auto | Self::End => end,
            Self::Start => 0,
            Self::Random => {
                let starts = passage.sentences().iter().map(|sentence| sentence.start);
                let outside_answers =
                    |&at: &usize| example.gold_spans().all(|gold| at <= gold.start || at >= gold.end);
                *starts
                    .chain([end])
                    .filter(outside_answers)
                    .collect::<Vec<_>>()
                    .choose(random)
                    .unwrap_or(&end)
            }
        }
    }
}

/// `example` with `text` at byte `at`, which is the passage's end or lies outside every answer.
pub(crate) fn with_added_text(example: &Example, at: usize, text: &str) -> Example {
    let (before, after) = example.passage.split_at(at);
    let lead = if after.is_empty() && !before.ends_with(char::is_whitespace) { " " } else { "" };
    let trail = if after.is_empty() { "" } else { " " };
    let mut row = blank_variant(example, Some(Span::at(at + lead.len(), text)));
    row.passage = [before, lead, text, trail, after].concat().into();
    for gold in &mut row.answers {
        if let GoldOffset::At(span) = &mut gold.offset
            && span.start >= at
        {
            *span = span.shifted(row.passage.len() - example.passage.len());
        }
    }
    row
}

/// `example` with another question, if it differs.
pub(crate) fn with_question(example: &Example, question: String) -> Option<Example> {
    (question.trim() != example.question.trim()).then(|| Example { question, ..blank_variant(example, None) })
}

/// A copy of `example` that has no id yet.
pub(crate) fn blank_variant(example: &Example, added: Option<Span>) -> Example {
    Example {
        id: String::new(),
        variant: Some(Box::new(Variant { added, ..Variant::default() })),
        ..example.clone()
    }
}

/// Tells whether a text holds any of a question's answers.
pub(crate) struct Answers(Vec<(String, String)>);

impl Answers {
    pub fn of(example: &Example) -> Self {
        let texts = example.answers.iter().map(|gold| gold.text.trim()).filter(|text| !text.is_empty());
        Self(texts.map(|text| (text.to_lowercase(), normalize(text))).collect())
    }

    /// In any letter case, even inside a word, or as the scorer would see it.
    pub fn appear_in(&self, text: &str) -> bool {
        let (lower, normal) = (text.to_lowercase(), format!(" {} ", normalize(text)));
        self.0.iter().any(|(plain, scored)| {
            lower.contains(plain) || (!scored.is_empty() && normal.contains(&format!(" {scored} ")))
        })
    }

    /// Whether `text` would earn any F1.
    pub fn share_a_word(&self, text: &str) -> bool {
        let normal = normalize(text);
        normal
            .split(' ')
            .any(|word| self.0.iter().any(|(_, scored)| scored.split(' ').any(|gold| gold == word)))
    }
}
