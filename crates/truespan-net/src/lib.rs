//! truespan's network: verified downloads, the Hugging Face Hub and its cache, HTTP services and chat models.
//!
//! This crate is internal and its API can change in any release. Depend on `truespan` instead.

mod body;
mod call;
mod chat;
mod client;
mod completion;
mod credentials;
mod download;
mod environment;
mod filter;
mod hub;
mod pace;
mod pause;
mod secrets;
mod service;

pub use body::Body;
pub use call::{Call, Field, Payload};
pub use chat::Chat;
pub use client::Fetcher;
pub use completion::Completion;
pub use credentials::{Credentials, origin, public_url};
pub use download::{Download, DownloadError};
pub use environment::offline;
pub use hub::{Lookup, Snapshot};
pub use reqwest::{Method, StatusCode, Url};
pub use secrets::is_credential;
pub use service::{NoReply, RawReply, Replied, Service, ServiceOptions};
