use std::path::PathBuf;

use truespan_core::reader::ReadError;
use truespan_core::{Error, ErrorKind, Message, message};
use truespan_engine::EngineError;

/// Why training, or a model on a device, cannot go on.
#[derive(Debug, thiserror::Error)]
#[allow(missing_docs, reason = "each message says what its variant means")]
pub enum NnError {
    #[error(transparent)]
    Model(#[from] EngineError),

    #[error(transparent)]
    Read(#[from] ReadError),

    #[error(
        "{0} answers on the CPU alone, and has no gradients; to train, to search for triggers or to use a GPU, take another architecture, such as DeBERTa-v3"
    )]
    EngineOnly(&'static str),

    #[error("no GPU can be used ({0})")]
    NoGpu(String),

    #[error("this truespan was built without GPU support")]
    NoGpuFeature,

    #[error("the device failed ({0})")]
    Device(String),

    #[error("the {what} is not a finite number at step {step}")]
    NotFinite { what: &'static str, step: usize },

    #[error("cannot resume from {}: {why}", path.display())]
    Checkpoint { path: PathBuf, why: String },

    #[error("cannot resume from {}: it has version {version}, which is newer than this truespan; upgrade truespan", path.display())]
    Newer { path: PathBuf, version: u64 },
}

impl From<NnError> for Error {
    fn from(cause: NnError) -> Self {
        let (kind, remedy) = match cause {
            NnError::Model(cause) => return cause.into(),
            NnError::Read(cause) => return cause.into(),
            NnError::NoGpu(_) => (
                ErrorKind::System,
                message!("; install its Vulkan, Metal or DirectX 12 driver, or use " [device] " cpu"),
            ),
            NnError::NoGpuFeature => (
                ErrorKind::System,
                message!("; install it again with `cargo install --features gpu`, or with `pip install -C maturin.build-args=--features=gpu`, or use " [device] " cpu"),
            ),
            NnError::Device(_) => (
                ErrorKind::System,
                message!("; if it is out of memory, lower run.pass_tokens or use " [device] " cpu"),
            ),
            NnError::EngineOnly(_) => (ErrorKind::Model, Message::default()),
            NnError::NotFinite { .. } => (ErrorKind::System, Message::default()),
            NnError::Checkpoint { .. } => (ErrorKind::Data, message!("; start again with "[overwrite])),
            NnError::Newer { .. } => (ErrorKind::Data, Message::default()),
        };
        Self::new(kind, message!("{cause}"(remedy))).because(cause)
    }
}
