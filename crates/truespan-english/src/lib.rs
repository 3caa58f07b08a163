//! As much English as truespan's attacks need, from word tables and rules, with no trained tagger or parser.
//!
//! | Part | Modules |
//! |---|---|
//! | Words and tables | [`words`], [`lexicon`], [`verbs`], [`numbers`], [`passage`], [`language`] |
//! | `addsent`'s rules | [`parse`], [`statement`], [`mutate`], [`shape`], [`similar_names`] |
//! | What a sentence is made of | [`names`], [`nouns`], [`quantities`], [`details`], [`answer`] |
//! | Statements with a gap for the answer | [`clause`], [`question_statement`], [`answer_sentence`] |
//! | Changes of one detail | [`family`], [`swap`], [`contrasts`], [`other_number`], [`stand_ins`], [`exchange`], [`reversal`], [`verb_rewrite`] |
//! | Changes that keep the meaning | [`paraphrase`], [`spelling`] |
//!
//! The first two parts are frozen, so that scores under `addsent` stay comparable. A better rule for near
//! misses goes on top of them, as [`question_statement`] does in refusing a doubtful parse.
//!
//! This crate is internal and its API can change in any release. Depend on `truespan` instead.

pub mod answer;
pub mod answer_sentence;
pub mod clause;
pub mod contrasts;
pub mod details;
pub mod exchange;
pub mod family;
mod fitting;
pub mod language;
pub mod lexicon;
pub mod mutate;
pub mod names;
pub mod nouns;
pub mod numbers;
pub mod other_number;
pub mod paraphrase;
pub mod parse;
pub mod passage;
pub mod quantities;
pub mod question_statement;
pub mod reversal;
pub mod shape;
pub mod similar_names;
pub mod spelling;
pub mod stand_ins;
pub mod statement;
pub mod swap;
pub mod verb_rewrite;
pub mod verbs;
pub mod words;

#[cfg(test)]
mod cases;
