//! The binary as a user runs it, with tiny models and servers on loopback.

mod ask;
mod audit;
mod calibrate;
mod chat;
mod ci;
mod data;
mod defaults;
mod documents;
mod endpoint;
#[cfg(feature = "train")]
mod harden;
mod hub;
mod library;
mod load;
mod mock_chat;
mod mock_hub;
mod near_miss;
mod over_documents;
mod predict;
mod reading;
#[cfg(all(feature = "train", unix))]
mod resume;
mod samples;
mod search;
mod serve;
mod server;
mod service;
mod stored;
#[cfg(feature = "train")]
mod train;
mod unlabelled;
mod verdicts;
#[cfg(feature = "train")]
mod words;
mod workspace;
mod writer;
