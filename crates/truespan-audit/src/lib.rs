//! The jobs that measure a model: attack, audit and calibrate, and their reports.
//!
//! This crate is internal and its API can change in any release. Depend on `truespan` instead.

pub mod attack;
pub mod audit;
pub mod calibrate;
