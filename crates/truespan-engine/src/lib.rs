//! truespan's CPU engine for BERT-family question-answering checkpoints.
//!
//! This crate is internal and its API can change in any release. Depend on `truespan` instead.

mod activation;
pub mod architectures;
mod attention;
mod config;
mod convolution;
mod embeddings;
mod encoder;
mod error;
mod feed_forward;
mod head;
mod kind;
mod layers;
mod pipeline;
mod product;
mod reader;
mod relative;
mod retrieval;
mod rotary;
mod schedule;
mod sequence;
mod tokenizer;
mod tracer;
mod weights;
mod windows;
mod words;

pub use activation::Activation;
pub use config::Config;
pub use error::EngineError;
pub use kind::ModelKind;
pub use pipeline::{CallSettings, Pipeline, Window};
pub use product::Precision;
pub use reader::{Adjustable, Engine};
pub use relative::{Distances, Relative};
pub use retrieval::{Classifier, Embedder, Reranker};
pub use rotary::Rotary;
pub use sequence::{Forward, Logits, Sequence, Tokenise};
pub use tokenizer::{PIECE_FILES, TOKENIZER_FILE, Tokenizer, VOCABULARY_FILES, tokenizer_files};
pub use tracer::{Trace, Tracer};
pub use weights::{Checkpoint, WEIGHTS_FILE, WEIGHTS_FILES, Weights, weight_files};
pub use windows::{WindowOptions, WindowSettings};
pub use words::{Word, WordTokenizer};
