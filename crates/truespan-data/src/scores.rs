//! From one score a row to the figures for a set.

mod figures;
mod graded;
mod means;
mod shares;
mod threshold;

pub use figures::{Scores, Thresholds};
pub use graded::Graded;
pub use means::{GradedQuestion, GradedRow, Scoring};
pub use shares::Shares;
