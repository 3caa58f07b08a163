//! Near misses: fluent sentences about something slightly different from what a question asks.
//!
//! One detail changes, and so does the answer. [`generator`] starts from the question as a statement, or from
//! the sentence that holds the answer. [`neighbours`] takes a true sentence from another passage. The grammar
//! is in `truespan_english`; these modules choose the replacements.

mod atrocity;
mod details;
mod generator;
mod neighbours;
mod other_answer;
mod other_name;
mod other_quantity;
mod sentence;
mod siblings;
mod sources;
mod stand_ins;

pub(crate) use atrocity::{ABOUT_AN_ATROCITY, mentions_atrocity};
pub(crate) use generator::NearMissGenerator;
pub(crate) use neighbours::Neighbours;
pub(crate) use sentence::NearMiss;
pub(crate) use siblings::Siblings;
