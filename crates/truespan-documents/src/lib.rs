//! Answers from many documents: find the files, search their passages, read the best.
//!
//! This crate is internal and its API can change in any release. Depend on `truespan` instead.

mod ask;
pub mod cached;
mod documents;
mod draft;
mod embedding;
mod excerpt;
mod extract;
mod index;
mod kind;
mod language;
mod meaning;
mod memo;
mod near_copies;
mod options;
mod outline;
mod passage;
mod retrieved;
mod retriever;
mod right_passage;
mod search;
mod shown;
mod siblings;
mod split;
mod vectors;
mod walk;

pub use ask::{ask, predict, read_each};
pub use documents::{Documents, Indexed};
pub use draft::{Draft, Drafted, DraftedQuestion};
pub use excerpt::{Excerpt, Match};
pub use options::{SearchKind, SearchOptions};
pub use outline::{Cell, Outline, Statement};
pub use retrieved::{Found, Retrieved};
pub use retriever::{Placed, Retriever, SOURCE};
pub use right_passage::RightPassage;
pub use shown::{Shown, ShownText};
