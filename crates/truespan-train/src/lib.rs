//! truespan's models with gradients, on Burn: objectives, the optimiser, checkpoints and GPUs.
//!
//! This crate is internal and its API can change in any release. Depend on `truespan` instead.

pub mod bert;
pub mod checkpoint;
mod device;
mod error;
mod ops;
mod optimiser;
mod parameters;
mod trainer;

pub use device::Device;
pub use error::TrainError;
pub use optimiser::OptimiserSettings;
pub use parameters::Parameters;
pub use trainer::{Loss, Objective, Step, Trainer};

/// Every tensor here is a matrix. A bias is one row.
pub(crate) type Matrix = burn::tensor::Tensor<2>;
