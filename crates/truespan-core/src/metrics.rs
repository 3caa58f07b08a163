//! Scores, equal to those of the official SQuAD scripts and Jia and Liang's.

mod bootstrap;
mod compare;
mod scores;
mod threshold;

pub use bootstrap::interval;
pub use compare::{RowScore, Rules, normalize};
pub use scores::{Graded, Scores};
pub use threshold::Thresholds;
