//! truespan's CPU engine for BERT-family question-answering checkpoints.
//!
//! This crate is internal and its API can change in any release. Depend on `truespan` instead.

mod attention;
mod config;
mod encoder;
mod error;
pub mod gemm;
pub mod int8;
mod isa;
mod kernels;
mod kind;
mod lanes;
mod pipeline;
mod product;
mod reader;
mod schedule;
mod tokenizer;
mod weights;
mod windows;
mod words;

pub use config::{Activation, Config, Family};
pub use encoder::{Logits, Sequence};
pub use error::EngineError;
pub use isa::Isa;
pub use kind::ModelKind;
pub use pipeline::{Forward, Manner, NOT_A_NUMBER, Pipeline, Tokenise, Window};
pub use product::Precision;
pub use reader::{Adjustable, Engine};
pub use tokenizer::{TOKENIZER_FILE, Tokenizer, VOCABULARY_FILES, tokenizer_files};
pub use weights::{WEIGHTS_FILE, WEIGHTS_INDEX_FILE, Weights, weight_files};
pub use windows::{WindowOptions, WindowSettings};
pub use words::{Word, WordTokenizer};
