use std::path::PathBuf;

use truespan_core::reader::ReadError;
use truespan_engine::EngineError;

/// Why training, or a model on a device, cannot go on.
#[derive(Debug, thiserror::Error)]
#[allow(missing_docs, reason = "each message says what its variant means")]
pub enum TrainError {
    #[error(transparent)]
    Model(#[from] EngineError),

    #[error(transparent)]
    Read(#[from] ReadError),

    #[error("no GPU can be used ({0}); install its Vulkan, Metal or DirectX 12 driver, or use --device cpu")]
    NoGpu(String),

    #[error("the device failed ({0}); if it is out of memory, lower run.pass_tokens or use --device cpu")]
    Device(String),

    #[error("the {what} is not a finite number at step {step}")]
    NotFinite { what: &'static str, step: usize },

    #[error("cannot resume from {}: {why}", path.display())]
    Checkpoint { path: PathBuf, why: String },
}
