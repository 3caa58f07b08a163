//! The binary as a user runs it, with tiny models and servers on loopback.

mod ask;
mod audit;
mod data;
mod endpoint;
mod hub;
mod predict;
mod server;
mod stored;
mod workspace;
