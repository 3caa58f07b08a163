//! What an audit tests. A [`System`] takes probes and gives responses, whatever stands behind it.
//!
//! This crate is internal and its API can change in any release. Depend on `truespan` instead.

mod kinds;
mod planting;
mod probe;
mod response;
mod system;

pub use kinds::open;
pub use probe::{Context, Probe};
pub use response::{Answer, NoResponse, OwnSearch, Reply, Response, Scored, Source, Sources};
pub use system::{Request, System};
pub use truespan_model::Ask;
