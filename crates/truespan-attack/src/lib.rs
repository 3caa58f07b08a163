//! truespan's attacks, and the guard that answers them. A model is seen only as a `Reader`.
//!
//! This crate is internal and its API can change in any release. Depend on `truespan` instead.

mod attacks;
mod edit;
mod english;
mod garble;
pub mod guard;
mod options;
mod passage;
mod run;

pub use attacks::addsent::why_unreached;
pub use attacks::control::mix_in_unanswerable;
pub use attacks::trigger::{Trigger, Triggers};
pub use attacks::unanswerable::without_answer;
pub use attacks::{Attack, Context, Target, all, by_name, names};
pub use edit::Position;
pub use english::fake::AnswerPool;
pub use english::vectors::Vectors;
pub use garble::{garble_passage, garble_question};
pub use options::AttackOptions;
pub use passage::Passage;
pub use run::{Attacked, run};
