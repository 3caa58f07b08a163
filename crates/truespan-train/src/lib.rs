//! The jobs that need gradients: training from a recipe, hardening, and the search for triggers.
//!
//! This crate is internal and its API can change in any release. Depend on `truespan` instead.

mod card;
mod crop;
mod deck;
mod folder;
mod harden;
mod log;
mod mix;
mod questions;
mod recipe;
mod run;
mod split;
mod teacher;
mod train;
mod training;
mod transformer;
mod trigger;
mod words;
mod written;

pub use folder::Existing;
pub use harden::{Harden, Hardened, Measure, Method};
pub use recipe::Recipe;
pub use train::Train;
pub use training::{TrainingOptions, TrainingSummary};
pub use trigger::{FoundTriggers, SearchEffort, TriggerOutcome, TriggerSearch};
