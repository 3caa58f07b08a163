//! The binary as a user runs it, with tiny models and servers on loopback.

mod ask;
mod audit;
mod calibrate;
mod data;
mod defaults;
mod documents;
mod endpoint;
#[cfg(feature = "train")]
mod harden;
mod hub;
mod library;
mod load;
mod mock_hub;
mod near_miss;
mod predict;
#[cfg(all(feature = "train", unix))]
mod resume;
mod serve;
mod server;
mod stored;
#[cfg(feature = "train")]
mod train;
mod verdicts;
#[cfg(feature = "train")]
mod words;
mod workspace;
