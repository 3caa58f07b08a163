//! A system beside a baseline, question by question.

mod comparison;
mod pairs;
mod ranking;

pub use comparison::{Comparison, Difference, Scope, Trend};
pub use pairs::{CasePair, Change, Paired, paired_cases};
pub use ranking::{Standing, ranking};
