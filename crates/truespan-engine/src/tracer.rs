//! A question-answering checkpoint that shows its last layer, for a student to match.

use std::sync::atomic::AtomicBool;

use truespan_core::reader::ReadError;

use crate::encoder::Encoder;
use crate::head::{Head, SpanHead};
use crate::layers::Source;
use crate::schedule::Scheduler;
use crate::{Checkpoint, Config, EngineError, Logits, Precision, Sequence, Weights};

/// What a model makes of every token of a sequence.
#[derive(Clone)]
pub struct Trace {
    /// The last layer: `[tokens, width]`.
    pub states: Vec<f32>,
    /// The start and end logits.
    pub logits: Logits,
}

/// A loaded checkpoint, without its tokenizer.
pub struct Tracer {
    encoder: Encoder,
    head: TracingHead,
    scheduler: Scheduler,
}

struct TracingHead {
    span: SpanHead,
    width: usize,
}

impl Tracer {
    /// Loads `checkpoint`. It reads nothing from there afterwards.
    pub fn load<'a>(
        checkpoint: impl Into<Checkpoint<'a>>,
        threads: usize,
        precision: Precision,
    ) -> Result<Self, EngineError> {
        let checkpoint = checkpoint.into();
        let source =
            Source { config: &Config::load(checkpoint.folder)?, weights: &Weights::open(checkpoint)? };
        let head = TracingHead { span: SpanHead::load(source)?, width: source.config.hidden_size };
        let scheduler = Scheduler::new(threads.max(1))?;
        let encoder = scheduler.pool.install(|| Encoder::load(source, precision))?;
        encoder.embeddings.detach()?;
        Ok(Self { encoder, head, scheduler })
    }

    /// The trace of each sequence.
    pub fn trace(&self, sequences: impl Iterator<Item = Sequence>) -> Result<Vec<Trace>, ReadError> {
        let whole: Vec<_> =
            sequences.map(|sequence| Sequence { passage: 1..sequence.ids.len(), ..sequence }).collect();
        self.scheduler.run(&self.encoder, &self.head, &whole, &AtomicBool::new(false))
    }
}

impl Head for TracingHead {
    type Output = Trace;

    fn apply(&self, batch: &[Sequence], states: &[f32], spare: &mut Vec<f32>) -> Vec<Trace> {
        let mut rest = states;
        let trace = |logits: Logits| {
            let own;
            (own, rest) = rest.split_at(logits.len() * self.width);
            Trace { states: own.into(), logits }
        };
        self.span.apply(batch, states, spare).into_iter().map(trace).collect()
    }
}
