//! The job of calibrating a model. It needs no gradients, so a build without training has it too.
//!
//! This crate is internal and its API can change in any release. Depend on `truespan` instead.

mod calibrate;
mod card;
mod folder;
mod plots;
mod reading;
mod summary;

pub use calibrate::Calibrate;
pub use summary::Calibrated;
