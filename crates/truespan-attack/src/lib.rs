//! truespan's attacks, and the guard that answers them. A model is seen only as a `Reader`.
//!
//! This crate is internal and its API can change in any release. Depend on `truespan` instead.

mod attacks;
mod edit;
mod english;
mod garble;
pub mod guard;
mod material;
mod near_miss;
mod options;
mod passage;
mod reword;
mod run;

pub use attacks::control::mix_in_unanswerable;
pub use attacks::nearmiss::{Pair, pair};
pub use attacks::trigger::{Trigger, Triggers};
pub use attacks::unanswerable::without_answer;
pub use attacks::written::{Order, WrittenNearMisses};
pub use attacks::{Attack, Context, Target, all, by_name, names};
pub use edit::Position;
pub use english::vectors::Vectors;
pub use garble::{garble_passage, garble_question};
pub use material::Material;
pub use near_miss::Family;
pub use options::AttackOptions;
pub use passage::Passage;
pub use reword::reword_question;
pub use run::{Attacked, Unreached, run};
