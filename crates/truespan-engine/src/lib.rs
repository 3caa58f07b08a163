//! truespan's CPU engine for BERT-family question-answering checkpoints.
//!
//! This crate is internal and its API can change in any release. Depend on `truespan` instead.

pub mod architectures;
mod attention;
mod buffer;
mod config;
mod embeddings;
mod encoder;
mod error;
pub mod gemm;
mod head;
pub mod int8;
mod isa;
mod kernels;
mod kind;
mod lanes;
mod pipeline;
mod product;
mod reader;
mod retrieval;
mod schedule;
mod sequence;
mod tokenizer;
mod weights;
mod windows;
mod words;

pub use config::{Activation, Config};
pub use error::EngineError;
pub use isa::Isa;
pub use kind::ModelKind;
pub use pipeline::{CallSettings, Pipeline, Window};
pub use product::Precision;
pub use reader::{Adjustable, Engine};
pub use retrieval::{Embedder, Reranker};
pub use sequence::{Forward, Logits, Sequence, Tokenise};
pub use tokenizer::{TOKENIZER_FILE, Tokenizer, VOCABULARY_FILES, tokenizer_files};
pub use weights::{WEIGHTS_FILE, WEIGHTS_INDEX_FILE, Weights, weight_files};
pub use windows::{WindowOptions, WindowSettings};
pub use words::{Word, WordTokenizer};
