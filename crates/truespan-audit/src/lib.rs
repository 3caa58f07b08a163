//! An audit, as typed figures: a trial for each question, a tally of the trials, and the gates, comparisons
//! and verdict that follow from it. The words for them are in `truespan-report`.
//!
//! This crate is internal and its API can change in any release. Depend on `truespan` instead.

mod asking;
pub mod attack;
mod blame;
pub mod breakdown;
mod case;
mod chance;
pub mod citations;
pub mod compare;
mod decisions;
mod doubts;
mod drafting;
mod estimate;
mod examine;
pub mod failures;
mod file_name;
pub mod gate;
mod judging;
mod measured;
mod misleading;
mod own_answers;
mod passage_check;
mod past;
mod plan;
mod planting;
mod prepared;
mod question;
mod reply_source;
mod request;
mod resumed;
pub mod review;
mod rounds;
mod run;
pub mod scores;
mod siblings;
pub mod stage;
mod step;
pub mod stored;
mod trial;
pub mod verdict;

pub use blame::is_blamed;
pub use case::{Abstaining, Case, Counting};
pub use estimate::Estimate;
pub use measured::{
    AttackResult, AttackRun, Chance, ENOUGH_QUESTIONS, Gaps, IgnoredPassage, LEAST_CLEAN_CORRECT, Measured,
    MisleadingFile, Reference, SetTrials, Unplanted, clean_correct,
};
pub use past::{NotCompared, Past};
pub use request::{AuditRequest, Baseline};
pub use run::Findings;
pub use step::Step;
pub use trial::{JudgedBy, Role, Row, Trial};
