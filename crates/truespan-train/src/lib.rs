//! The jobs that need gradients: training from a recipe, hardening, and the search for triggers.
//!
//! This crate is internal and its API can change in any release. Depend on `truespan` instead.

mod built_in_near_misses;
mod card;
mod crop;
mod folder;
mod harden;
mod job;
mod log;
mod mix;
mod questions;
mod recipe;
mod sampler;
mod session;
mod split;
mod teacher;
mod training_loop;
mod transformer;
mod trigger;
mod words;

pub use folder::Existing;
pub use harden::{Harden, Hardened, Measure, Method, harden_rows};
pub use job::Train;
pub use recipe::Recipe;
pub use session::{TrainingOptions, TrainingSummary};
pub use trigger::{FoundTriggers, SearchEffort, TriggerOutcome, TriggerSearch};
