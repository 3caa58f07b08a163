//! From an audit's tallies to the results in `report.json`.

mod comparison;
mod result;

pub(crate) use comparison::standings;
pub(crate) use result::{breakdown, labelled, unlabelled};
