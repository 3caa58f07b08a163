//! Scores of one answer, equal to those of the official SQuAD scripts, and intervals.

mod bootstrap;
mod compare;
mod language;
mod sequential;
mod share;

pub use bootstrap::interval;
pub use compare::{RowScore, Rules};
pub use language::{Language, normalize};
pub use share::{Sampling, Share, wilson};
