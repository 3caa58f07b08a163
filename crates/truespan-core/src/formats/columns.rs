//! Which column or key holds what.

use std::str::FromStr;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Field {
    Id,
    Title,
    Context,
    Question,
    Answer,
    AnswerStart,
    IsImpossible,
    VariantOf,
}

impl Field {
    pub const ALL: [Self; 8] = [
        Self::Id,
        Self::Title,
        Self::Context,
        Self::Question,
        Self::Answer,
        Self::AnswerStart,
        Self::IsImpossible,
        Self::VariantOf,
    ];

    /// The field's usual names. The first is its own, and an earlier one wins over a later one.
    pub fn names(self) -> &'static [&'static str] {
        match self {
            Self::Id => &["id", "qid", "question_id", "q_review_id", "example_id"],
            Self::Title => &["title"],
            Self::Context => &["context", "passage", "paragraph", "document", "review", "text"],
            Self::Question => &["question", "query", "questions", "question_text"],
            Self::Answer => &[
                "answer", "answers", "answer_text", "answers.text", "gold", "gold_answer", "human_ans_spans",
            ],
            Self::AnswerStart => {
                &["answer_start", "answers.answer_start", "answer_starts", "start", "human_ans_indices"]
            }
            Self::IsImpossible => &["is_impossible"],
            Self::VariantOf => &["variant_of"],
        }
    }
}

/// The columns that a user has named, as in `question=Q,context=Body`.
#[derive(Clone, Debug, Default)]
pub struct Columns(Vec<(Field, String)>);

impl FromStr for Columns {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let pair = |pair: &str| {
            let (field, column) =
                pair.split_once('=').ok_or("write FIELD=COLUMN, as in question=Q,context=Body")?;
            let known =
                Field::ALL.into_iter().find(|known| known.names().iter().any(|name| same_name(name, field)));
            let fields = Field::ALL.map(|field| field.names()[0]).join(", ");
            Ok((known.ok_or(format!("{field:?} is not a field; use {fields}"))?, column.trim().to_owned()))
        };
        text.split(',').map(pair).collect::<Result<_, _>>().map(Self)
    }
}

impl Columns {
    /// The positions among `headers` of the best name for `field`. More than one is a repeated header.
    pub(super) fn find(&self, field: Field, headers: &[&str]) -> Vec<usize> {
        let named = self.named(field);
        let claimed =
            |header: &str| named.is_none() && self.0.iter().any(|(_, column)| same_name(column, header));
        let positions = |name: &&str| -> Vec<usize> {
            (0..headers.len()).filter(|&at| same_name(name, headers[at]) && !claimed(headers[at])).collect()
        };
        let names = if named.is_some() { named.as_slice() } else { field.names() };
        names.iter().map(positions).find(|found| !found.is_empty()).unwrap_or_default()
    }

    /// The first column that the user named and `headers` lack.
    pub(super) fn absent(&self, headers: &[&str]) -> Option<&str> {
        let mut named = self.0.iter().map(|(_, column)| column.as_str());
        named.find(|column| !headers.iter().any(|header| same_name(column, header)))
    }

    pub(super) fn named(&self, field: Field) -> Option<&str> {
        self.0.iter().rev().find(|(named, _)| *named == field).map(|(_, column)| column.as_str())
    }
}

/// Equal but for case, spaces and separators.
pub(super) fn same_name(a: &str, b: &str) -> bool {
    fn letters(name: &str) -> impl Iterator<Item = char> + '_ {
        name.chars()
            .filter(|&c| !c.is_whitespace() && !"_-.\u{feff}".contains(c))
            .flat_map(char::to_lowercase)
    }
    letters(a).eq(letters(b))
}
