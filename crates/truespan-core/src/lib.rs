//! What every part of truespan shares: spans, sentences, data sets and their formats, metrics,
//! the [`Reader`](reader::Reader) trait and span decoding.
//!
//! This crate is internal and its API can change in any release. Depend on `truespan` instead.

pub mod calibration;
pub mod check;
pub mod dataset;
pub mod decision;
pub mod decode;
mod error;
pub mod formats;
pub mod metrics;
pub mod questions;
pub mod random;
pub mod reader;
pub mod sentences;
pub mod span;

pub use error::{DataError, Limit};
