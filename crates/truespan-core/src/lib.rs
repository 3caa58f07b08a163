//! What every part of truespan shares: spans, sentences, the [`Reader`](reader::Reader) trait, span
//! decoding, errors, events and safe output.
//!
//! This crate is internal and its API can change in any release. Depend on `truespan` instead.

pub mod cache;
pub mod decode;
mod error;
pub mod events;
pub mod fields;
pub mod hash;
pub mod interrupts;
mod message;
pub mod options;
pub mod output;
pub mod panics;
pub mod questions;
pub mod random;
pub mod reader;
pub mod sentences;
pub mod span;
pub mod template;
pub mod terminal;
pub mod text;

pub use error::{Error, ErrorKind, Result, root_cause};
pub use events::Events;
pub use message::{Message, Spelling};
