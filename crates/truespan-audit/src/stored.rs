//! An earlier audit, as a baseline. It is a record of trials, and is asked nothing.

mod audit;
mod file;
mod pairing;

pub use audit::StoredAudit;
pub use file::{REPLIES_FILE, write_replies};
pub(crate) use pairing::recall;
