//! The binary as a user runs it, with tiny models and servers on loopback.

mod ask;
mod audit;
mod calibrate;
mod data;
mod documents;
mod endpoint;
#[cfg(feature = "train")]
mod harden;
mod hub;
mod library;
mod mock_hub;
mod predict;
#[cfg(all(feature = "train", unix))]
mod resume;
mod serve;
mod server;
mod stored;
#[cfg(feature = "train")]
mod train;
#[cfg(feature = "train")]
mod words;
mod workspace;
