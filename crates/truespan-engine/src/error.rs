use std::path::{Path, PathBuf};

/// Why a checkpoint cannot be used.
#[derive(Debug, thiserror::Error)]
#[allow(missing_docs, reason = "each message says what its variant means")]
pub enum EngineError {
    #[error("{} has no {file}; give a folder written by transformers' save_pretrained, with safetensors weights and the tokenizer", folder.display())]
    MissingFile { folder: PathBuf, file: String },

    #[error("{} is damaged or cut off ({cause}); download or save the model again", path.display())]
    Damaged { path: PathBuf, cause: String },

    #[error(
        "unsupported architecture: {what}; use a BERT, RoBERTa, XLM-R, DistilBERT or ELECTRA question-answering checkpoint"
    )]
    Unsupported { what: String },

    #[error(
        "the checkpoint has no question-answering head (no tensor qa_outputs.weight); use a model fine-tuned for extractive question answering"
    )]
    NoHead,

    #[error("tensor {name} {problem}; check that config.json and the weights come from the same model")]
    Tensor { name: String, problem: String },

    #[error("{} has version {version}, which is newer than this truespan; upgrade truespan", path.display())]
    Newer { path: PathBuf, version: u64 },

    #[error("impossible window settings: {0}")]
    Windows(String),

    #[error("cannot start {threads} threads ({cause}); lower --threads")]
    Threads { threads: usize, cause: String },
}

impl EngineError {
    /// The error for a file that cannot be understood.
    pub fn damaged(path: &Path, cause: impl ToString) -> Self {
        Self::Damaged { path: path.into(), cause: cause.to_string() }
    }

    pub(crate) fn missing(folder: &Path, file: &str) -> Self {
        Self::MissingFile { folder: folder.into(), file: file.into() }
    }
}
