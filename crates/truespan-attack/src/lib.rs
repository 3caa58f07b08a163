//! truespan's attacks, and the guard that answers them. A model is seen only as a `Reader`.
//!
//! This crate is internal and its API can change in any release. Depend on `truespan` instead.

mod attacks;
mod edit;
mod fake_answer;
mod garble;
pub mod guard;
mod hashing;
mod info;
mod near_miss;
mod options;
mod pool;
mod real_siblings;
mod reword;
mod run;
mod vectors;

pub use attacks::control::mix_in_unanswerable;
pub use attacks::nearmiss::{Pair, pair};
pub use attacks::trigger::{Trigger, Triggers};
pub use attacks::unanswerable::without_answer;
pub use attacks::written::{Order, WrittenNearMisses};
pub use attacks::{Attack, Context, Target, all, by_name, names};
pub use edit::Position;
pub use garble::{garble_passage, garble_question};
pub use info::AttackInfo;
pub use options::AttackOptions;
pub use pool::ReplacementPool;
pub use real_siblings::{RealSiblings, Rivals, SiblingFact};
pub use reword::reword_question;
pub use run::{Attacked, Unreached, run};
pub use truespan_english::family::Family;
pub use vectors::Vectors;
