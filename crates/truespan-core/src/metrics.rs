//! Scores of one answer, equal to those of the official SQuAD scripts, and intervals.

mod bootstrap;
mod compare;

pub use bootstrap::interval;
pub use compare::{RowScore, Rules, normalize};
