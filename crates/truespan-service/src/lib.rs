//! An HTTP service as `service.toml` describes it: asking it, planting in its store, and writing that file.
//!
//! This crate is internal and its API can change in any release. Depend on `truespan` instead.

mod answer;
mod client;
mod file;
pub mod init;
mod path;
pub mod plant;
mod request;
mod table;
mod variables;

pub use answer::Said;
pub use client::ServiceClient;
pub use variables::Variables;
