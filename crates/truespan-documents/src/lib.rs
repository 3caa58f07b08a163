//! Answers from many documents: find the files, search their passages, read the best.
//!
//! This crate is internal and its API can change in any release. Depend on `truespan` instead.

mod ask;
pub mod cached;
mod draft;
mod excerpt;
mod extract;
mod html;
mod index;
mod markdown;
mod passage;
mod pdf;
mod search;
mod split;
mod walk;

pub use ask::{Found, ask};
pub use draft::{Draft, Drafted, DraftedQuestion};
pub use excerpt::{Citation, Excerpt};
pub use search::{Documents, SearchOptions};
