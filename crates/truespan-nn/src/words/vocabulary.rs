//! The words that have a vector.

use indexmap::IndexSet;

/// Words in the order of their rows. Row 0 is for every other word.
#[derive(Default)]
pub(super) struct Vocabulary(pub IndexSet<Box<str>>);

impl Vocabulary {
    pub fn rows(&self) -> usize {
        1 + self.0.len()
    }

    /// The row of `word` as written, in lower case, capitalised or in upper case, or else 0.
    pub fn row(&self, word: &str) -> usize {
        let find = |form: &str| self.0.get_index_of(form);
        let (first, rest) = word.split_at(word.ceil_char_boundary(1));
        find(word)
            .or_else(|| find(&word.to_lowercase()))
            .or_else(|| find(&(first.to_uppercase() + &rest.to_lowercase())))
            .or_else(|| find(&word.to_uppercase()))
            .map_or(0, |index| 1 + index)
    }
}

/// A table of vectors, as it is read. It keeps every word, whether training will see it or not.
#[derive(Default)]
pub struct Vectors {
    pub(super) vocabulary: Vocabulary,
    pub(super) values: Vec<f32>,
}

impl Vectors {
    /// Adds a word, unless it came before. All vectors have one size.
    pub fn push(&mut self, word: &str, vector: &[f32]) {
        if self.values.is_empty() {
            self.values.resize(vector.len(), 0.0);
        }
        if self.vocabulary.0.insert(word.into()) {
            self.values.extend_from_slice(vector);
        }
    }
}
