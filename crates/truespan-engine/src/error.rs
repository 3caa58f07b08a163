use std::path::{Path, PathBuf};

use truespan_core::{Error, ErrorKind, Message, message};

/// Why a checkpoint cannot be used.
#[derive(Debug, thiserror::Error)]
#[allow(missing_docs, reason = "each message says what its variant means")]
pub enum EngineError {
    #[error("{} has no {file}; give a folder written by transformers' save_pretrained, with the weights and the tokenizer", folder.display())]
    MissingFile { folder: PathBuf, file: String },

    #[error("{} is damaged or cut off ({cause}); download or save the model again", path.display())]
    Damaged {
        path: PathBuf,
        #[source]
        cause: Box<dyn std::error::Error + Send + Sync>,
    },

    #[error(
        "unsupported architecture: {what}; use a {} question-answering checkpoint",
        crate::architectures::names()
    )]
    Unsupported { what: String },

    #[error(
        "the checkpoint has no question-answering head; use a model fine-tuned for extractive question answering"
    )]
    NoHead,

    #[error(
        "the checkpoint has no head that scores a pair of texts as BERT does; use a BERT, RoBERTa, ELECTRA, DistilBERT or DeBERTa cross-encoder for reranking"
    )]
    NoRelevanceHead,

    #[error(
        "unsupported tokenizer: {what}; use a model whose tokenizer is WordPiece, byte-level BPE or SentencePiece's unigram"
    )]
    UnsupportedTokenizer { what: String },

    #[error("{} is from before PyTorch 1.6, or is no file of weights; load the model in transformers, call save_pretrained, and give that folder", path.display())]
    OldPickle { path: PathBuf },

    #[error("tensor {name} {problem}; check that config.json and the weights come from the same model")]
    Tensor { name: String, problem: String },

    #[error("{} has version {version}, which is newer than this truespan; upgrade truespan", path.display())]
    Newer { path: PathBuf, version: u64 },

    #[error("{} changed while the model was in use; run again", path.display())]
    Changed { path: PathBuf },

    #[error("{0}")]
    Windows(Message),

    #[error("cannot start {threads} threads ({cause})")]
    Threads {
        threads: usize,
        #[source]
        cause: rayon::ThreadPoolBuildError,
    },
}

impl EngineError {
    /// The error for a file that cannot be understood.
    pub fn damaged(path: &Path, cause: impl Into<Box<dyn std::error::Error + Send + Sync>>) -> Self {
        Self::Damaged { path: path.into(), cause: cause.into() }
    }

    pub(crate) fn missing(folder: &Path, file: &str) -> Self {
        Self::MissingFile { folder: folder.into(), file: file.into() }
    }
}

impl From<EngineError> for Error {
    fn from(cause: EngineError) -> Self {
        let (kind, message) = match &cause {
            EngineError::Windows(why) => {
                (ErrorKind::Usage, message!("impossible window settings: "(why.clone())))
            }
            EngineError::Threads { .. } => (ErrorKind::System, message!("{cause}; lower "[threads])),
            EngineError::Changed { .. } => (ErrorKind::System, message!("{cause}")),
            _ => (ErrorKind::Model, message!("{cause}")),
        };
        Self::new(kind, message).because(cause)
    }
}
