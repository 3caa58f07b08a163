//! The verdict, derived once from the tallies.
//!
//! The grade follows how a system does, and never how much it loses, since it could close that gap by
//! getting worse on clean questions. The loss only says what is to blame.

mod grading;
#[cfg(test)]
mod tests;

pub use grading::{Grade, Verdict, Weakness};
