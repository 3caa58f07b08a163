//! The HTTP server and its page.
//!
//! This crate is internal and its API can change in any release. Depend on `truespan` instead.

mod admission;
mod connections;
mod folder;
mod fool;
mod metrics;
mod options;
mod parameters;
mod queue;
mod refusal;
mod routes;
mod schema;
mod server;
mod service;
mod signals;

pub use options::ServeOptions;
pub use server::Server;
