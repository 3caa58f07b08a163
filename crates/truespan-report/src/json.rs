//! `report.json`, as types. Keys that a reader can pass over are added without raising its version.

mod comparison;
mod decision;
mod report;
mod result;
mod unlabelled;

pub use comparison::*;
pub use decision::*;
pub use report::*;
pub use result::*;
pub use truespan_audit::MisleadingFile;
pub use truespan_audit::citations::{Citations, Miscitations};
pub use truespan_audit::gate::GateStatus;
pub use truespan_audit::stage::{SearchResult, Stages};
pub use truespan_audit::verdict::{Grade, Weakness};
pub use unlabelled::*;
