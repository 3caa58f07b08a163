//! truespan's models with gradients, on Burn: objectives, the optimiser, checkpoints and GPUs.
//!
//! This crate is internal and its API can change in any release. Depend on `truespan` instead.

mod answering;
pub mod bert;
pub mod checkpoint;
mod device;
mod divergence;
mod error;
mod head;
mod net;
mod ops;
mod optimiser;
mod parameters;
mod passes;
mod row;
pub mod timing;
mod trainer;
pub mod words;

pub use answering::{Answering, Network};
pub use device::Device;
pub use error::NnError;
pub use head::DecoderSettings;
pub use optimiser::{OptimiserKind, OptimiserSettings, Schedule};
pub use parameters::Parameters;
pub use row::{Guide, Row};
pub use trainer::{Loss, Objective, Step, Trainer};

/// A setting's key, whether its value is within its bounds, and the bounds in words.
pub type Rule = (&'static str, bool, &'static str);

/// What is wrong with the first setting that is out of its bounds.
pub fn broken_rule(rules: Vec<Rule>) -> Option<String> {
    rules.into_iter().find(|(_, holds, _)| !holds).map(|(key, _, bounds)| format!("{key} must be {bounds}"))
}

/// Every tensor here is a matrix. A bias is one row.
pub(crate) type Matrix = burn::tensor::Tensor<2>;
