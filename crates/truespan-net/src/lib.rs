//! truespan's network: verified downloads, the Hugging Face Hub and its cache, and HTTP services.
//!
//! This crate is internal and its API can change in any release. Depend on `truespan` instead.

mod client;
mod download;
mod environment;
mod hub;
mod service;

pub use client::Fetcher;
pub use download::{Download, DownloadError};
pub use environment::offline;
pub use hub::{Lookup, Snapshot};
pub use service::{Service, ServiceOptions, origin};
