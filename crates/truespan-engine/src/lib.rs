//! truespan's CPU engine for BERT-family question-answering checkpoints.
//!
//! This crate is internal and its API can change in any release. Depend on `truespan` instead.

mod attention;
mod config;
mod encoder;
mod error;
mod kernels;
mod pipeline;
mod reader;
mod schedule;
mod tokenizer;
mod weights;
mod windows;

pub use config::{Activation, Config, Family};
pub use encoder::{Logits, Sequence};
pub use error::EngineError;
pub use kernels::{matrix, multiply};
pub use pipeline::{Forward, NOT_A_NUMBER, Pipeline, Window};
pub use reader::Engine;
pub use tokenizer::{TOKENIZER_FILE, VOCABULARY_FILES};
pub use weights::{WEIGHTS_FILE, WEIGHTS_INDEX_FILE, Weights, weight_files};
pub use windows::{WindowOptions, WindowSettings};
