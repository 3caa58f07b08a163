//! As much English as the attacks need, with no tagger or parser behind it.

pub(crate) mod fake;
pub(crate) mod language;
pub(crate) mod lexicon;
pub(crate) mod mutate;
pub(crate) mod numbers;
pub(crate) mod parse;
pub(crate) mod statement;
pub(crate) mod vectors;
pub(crate) mod verbs;
pub(crate) mod words;
