//! A checkpoint as a [`Reader`].

use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use rayon::ThreadPool;
use truespan_core::reader::{Outcome, Query, ReadError, Reader};

use crate::encoder::Encoder;
use crate::head::SpanHead;
use crate::layers::Source;
use crate::schedule::Scheduler;
use crate::{
    CallSettings, Checkpoint, Config, EngineError, Forward, Logits, Pipeline, Precision, Sequence, Tokenise,
    Tokenizer, Weights, WindowOptions, WindowSettings,
};

/// A loaded question-answering checkpoint.
pub struct Engine<T: Tokenise = Tokenizer> {
    /// Its tokenizer and windows.
    pub pipeline: Pipeline<T>,
    /// Its encoder and head.
    pub model: Box<dyn Forward<T::Token>>,
}

/// A loaded model of any kind, whose settings can change from call to call.
pub trait Adjustable: Send + Sync {
    /// Window sizes that fit the model.
    fn resolve(&self, options: WindowOptions) -> Result<WindowSettings, EngineError>;

    /// The tokens of all the windows of a query.
    fn cost(&self, windows: WindowSettings, query: Query<'_>) -> Result<usize, ReadError>;

    /// As [`Forward::detach`].
    fn detach(&self) -> Result<(), ReadError>;

    /// As [`Reader::read`].
    fn read_as(&self, call: &CallSettings, queries: &[Query<'_>], top_k: usize) -> Vec<Outcome>;
}

struct OnCpu {
    encoder: Encoder,
    head: SpanHead,
    scheduler: Scheduler,
}

struct OnPool<M>(M, Arc<ThreadPool>);

impl Engine {
    /// Loads the checkpoint in `folder`, to run on `threads` threads of the CPU.
    pub fn load(folder: &Path, options: WindowOptions, threads: usize) -> Result<Self, EngineError> {
        Self::load_as(folder, options, threads, Precision::F32)
    }

    /// As [`Self::load`], in any precision.
    pub fn load_as<'a>(
        checkpoint: impl Into<Checkpoint<'a>>,
        options: WindowOptions,
        threads: usize,
        precision: Precision,
    ) -> Result<Self, EngineError> {
        let checkpoint @ Checkpoint { folder, .. } = checkpoint.into();
        let config = Config::load(folder)?;
        let weights = Weights::open(checkpoint)?;
        let source = Source { config: &config, weights: &weights };
        let head = SpanHead::load(source)?;
        let scheduler = Scheduler::new(threads.max(1))?;
        let (pipeline, encoder) = scheduler.pool.join(
            || Pipeline::on_pool(folder, &config, options, Arc::clone(&scheduler.pool)),
            || Encoder::load(source, precision),
        );
        Ok(Self { model: Box::new(OnCpu { encoder: encoder?, head, scheduler }), pipeline: pipeline? })
    }
}

impl<T: Tokenise> Engine<T> {
    /// A model that computes elsewhere, held to the threads of `pipeline`.
    pub fn new(pipeline: Pipeline<T>, model: impl Forward<T::Token> + 'static) -> Self {
        Self { model: Box::new(OnPool(model, Arc::clone(&pipeline.pool))), pipeline }
    }
}

impl<Token: Sync, M: Forward<Token>> Forward<Token> for OnPool<M> {
    fn forward(&self, sequences: &[Sequence<Token>]) -> Result<Vec<Logits>, ReadError> {
        self.1.install(|| self.0.forward(sequences))
    }
}

impl Forward for OnCpu {
    fn forward(&self, sequences: &[Sequence]) -> Result<Vec<Logits>, ReadError> {
        self.forward_until(sequences, &AtomicBool::new(false))
    }

    fn forward_until(&self, sequences: &[Sequence], stop: &AtomicBool) -> Result<Vec<Logits>, ReadError> {
        self.scheduler.run(&self.encoder, &self.head, sequences, stop)
    }

    fn detach(&self) -> Result<(), ReadError> {
        self.encoder.embeddings.detach().map_err(|cause| ReadError::Fatal(cause.into()))
    }
}

impl<T: Tokenise> Adjustable for Engine<T> {
    fn resolve(&self, options: WindowOptions) -> Result<WindowSettings, EngineError> {
        self.pipeline.resolve(options)
    }

    fn cost(&self, windows: WindowSettings, query: Query<'_>) -> Result<usize, ReadError> {
        self.pipeline.cost(windows, query)
    }

    fn detach(&self) -> Result<(), ReadError> {
        self.model.detach()
    }

    fn read_as(&self, call: &CallSettings, queries: &[Query<'_>], top_k: usize) -> Vec<Outcome> {
        self.pipeline.read_as(call, &*self.model, queries, top_k)
    }
}

impl<T: Tokenise> Reader for Engine<T> {
    fn read(&self, queries: &[Query<'_>], top_k: usize) -> Vec<Outcome> {
        self.pipeline.read(&*self.model, queries, top_k)
    }
}
