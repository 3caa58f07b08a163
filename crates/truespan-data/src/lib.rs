//! Question-answering data: its formats, its faults, the published sets, and scores on it.
//!
//! This crate is internal and its API can change in any release. Depend on `truespan` instead.

pub mod catalog;
pub mod check;
pub mod dataset;
mod error;
pub mod fetch;
pub mod formats;
pub mod open;
pub mod score;
pub mod scores;
pub mod selection;

pub use dataset::DataSet;
pub use error::{DataError, Limit};
