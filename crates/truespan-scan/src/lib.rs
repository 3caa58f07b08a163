//! Finds the facts in a folder of documents that look alike and differ in value.
//!
//! | Step | Modules |
//! |---|---|
//! | Each value of each statement is a fact | `quantity`, `name`, `corpus` |
//! | Facts that state the same attribute are grouped | `similarity`, `neighbours`, `pairing`, `support`, `tables`, `grouping` |
//! | What tells them apart, and which files are copies | `telling`, `copies` |
//! | A question for each fact, and for each that a sibling lacks | `question`, `lacking`, `question_file` |
//!
//! This crate is internal and its API can change in any release. Depend on `truespan` instead.

mod accepted;
mod copies;
mod corpus;
mod editions;
mod findings;
mod grouping;
mod lacking;
mod name;
mod neighbours;
mod pairing;
mod quantity;
mod question;
mod question_file;
mod restating;
mod scan;
mod similarity;
mod support;
mod surroundings;
mod tables;
mod telling;
mod terms;
#[doc(hidden)]
pub mod training;
mod value;

pub use accepted::Accepted;
pub use findings::{Copies, Fact, Group, Kind, Mark, Marked, Question, Scanned};
pub use question_file::is_made_by_rule;
pub use scan::{Finding, Scan};
