//! A checkpoint as a [`Reader`].

use std::path::Path;
use std::sync::Arc;

use truespan_core::reader::{Outcome, Query, ReadError, Reader};

use crate::encoder::Encoder;
use crate::schedule::Scheduler;
use crate::{Config, EngineError, Forward, Logits, Pipeline, Sequence, Weights, WindowOptions};

/// A loaded question-answering checkpoint.
pub struct Engine {
    /// Its tokenizer and windows.
    pub pipeline: Pipeline,
    /// Its transformer.
    pub model: Box<dyn Forward>,
}

struct OnCpu {
    encoder: Encoder,
    scheduler: Scheduler,
}

impl Engine {
    /// Loads the checkpoint in `folder`, to run on `threads` threads of the CPU.
    pub fn load(folder: &Path, options: WindowOptions, threads: usize) -> Result<Self, EngineError> {
        let config = Config::load(folder)?;
        let weights = Weights::open(folder)?;
        let scheduler = Scheduler::new(threads.max(1))?;
        let (pipeline, encoder) = scheduler.pool.join(
            || Pipeline::on_pool(folder, config.clone(), options, Arc::clone(&scheduler.pool)),
            || Encoder::load(&config, &weights),
        );
        Ok(Self { model: Box::new(OnCpu { encoder: encoder?, scheduler }), pipeline: pipeline? })
    }
}

impl Forward for OnCpu {
    fn forward(&self, sequences: &[Sequence]) -> Result<Vec<Logits>, ReadError> {
        Ok(self.scheduler.run(&self.encoder, sequences))
    }
}

impl Reader for Engine {
    fn read(&self, queries: &[Query<'_>], top_k: usize) -> Vec<Outcome> {
        self.pipeline.read(&*self.model, queries, top_k)
    }
}
