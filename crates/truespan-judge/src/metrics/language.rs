//! How an answer becomes words: by SQuAD's rules for English, and by MLQA's (Lewis et al. 2020) otherwise.

use serde::Serialize;
use unicode_properties::{GeneralCategoryGroup, UnicodeGeneralCategory};

use truespan_core::Error;
use truespan_core::options::one_of;
use truespan_core::text::is_unspaced;

/// The language whose rules score a set. It parses from its code.
#[derive(
    Clone,
    Copy,
    Debug,
    Default,
    PartialEq,
    Eq,
    Serialize,
    strum::Display,
    strum::EnumString,
    strum::VariantNames,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase", ascii_case_insensitive, parse_err_ty = Error, parse_err_fn = one_of::<Language>)]
#[non_exhaustive]
pub enum Language {
    /// English, by the official SQuAD scripts' rules.
    #[default]
    En,
    /// Arabic.
    Ar,
    /// German.
    De,
    /// Spanish.
    Es,
    /// Hindi.
    Hi,
    /// Vietnamese.
    Vi,
    /// Chinese.
    Zh,
    /// A language that MLQA lacks. It has no articles, and Japanese and Thai go by character.
    Other,
}

truespan_core::deserialize_from_text!(Language);

impl Language {
    /// Lower case, without punctuation or articles, with single spaces.
    pub fn normalize(self, text: &str) -> String {
        let mut plain: Vec<char> = text.to_lowercase().chars().collect();
        plain.retain(|&c| !self.is_punctuation(c));
        let mut spaced = String::with_capacity(text.len());
        for run in plain.chunk_by(|&a, &b| is_word(a) == is_word(b)) {
            if self.articles().iter().any(|article| article.chars().eq(run.iter().copied())) {
                spaced.push(' ');
                continue;
            }
            for &c in run {
                if self.stands_alone(c) { spaced.extend([' ', c, ' ']) } else { spaced.push(c) }
            }
        }
        if self == Self::Ar {
            // MLQA's script drops these two letters wherever they stand.
            spaced = spaced.replace("ال", " ");
        }
        spaced.split(is_space).filter(|word| !word.is_empty()).collect::<Vec<_>>().join(" ")
    }

    fn is_punctuation(self, c: char) -> bool {
        c.is_ascii_punctuation()
            || (self != Self::En && c.general_category_group() == GeneralCategoryGroup::Punctuation)
    }

    fn articles(self) -> &'static [&'static str] {
        match self {
            Self::En => &["a", "an", "the"],
            Self::De => {
                &["ein", "eine", "einen", "einem", "eines", "einer", "der", "die", "das", "den", "dem", "des"]
            }
            Self::Es => &["un", "una", "unos", "unas", "el", "la", "los", "las"],
            Self::Vi => &["của", "là", "cái", "chiếc", "những"],
            _ => &[],
        }
    }

    fn stands_alone(self, c: char) -> bool {
        match self {
            Self::Zh => ('\u{4e00}'..='\u{9fa5}').contains(&c),
            Self::Other => is_unspaced(c),
            _ => false,
        }
    }
}

/// [`Language::normalize`] for English.
pub fn normalize(text: &str) -> String {
    Language::En.normalize(text)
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
