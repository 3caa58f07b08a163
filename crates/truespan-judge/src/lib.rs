//! What a reply says and whether it is right; metrics, shares and intervals; and calibration's curve.
//!
//! This crate is internal and its API can change in any release. Depend on `truespan` instead.

mod agreement;
pub mod calibration;
pub mod decision;
mod declining;
pub mod evidence;
mod judgement;
mod marking;
pub mod metrics;
mod placing;
mod prose;
mod rule;
pub mod said;
pub mod tally;
mod terms;
mod values;

pub use declining::gives_no_answer;
pub use judgement::{Given, Judgement, Prose, Stance};
pub use marking::Marked;
pub use placing::place_of_reply;
pub use prose::{Referee, Reply};
pub use rule::Judge;
pub use values::{unit_named, values_in};
