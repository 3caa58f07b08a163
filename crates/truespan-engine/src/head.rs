//! What turns the encoder's states into a result. Any head goes on any encoder.

use crate::kernels::Linear;
use crate::product::Packing;
use crate::{Config, EngineError, Logits, Sequence, Weights};

pub(crate) trait Head: Send + Sync {
    /// What it gives for one sequence.
    type Output: Clone + Send;

    /// `states` is `[rows, width]`: each sequence's first token and then its passage. `spare` is a free buffer.
    fn apply(&self, batch: &[Sequence], states: &[f32], spare: &mut Vec<f32>) -> Vec<Self::Output>;
}

/// A start and an end logit for each token.
pub(crate) struct SpanHead(Linear);

impl SpanHead {
    pub(crate) fn load(config: &Config, weights: &Weights) -> Result<Self, EngineError> {
        if !weights.has("qa_outputs.weight") {
            return Err(EngineError::NoHead);
        }
        Linear::load(weights, &["qa_outputs".into()], [config.hidden_size, 2], Packing::default()).map(Self)
    }
}

impl Head for SpanHead {
    type Output = Logits;

    fn apply(&self, batch: &[Sequence], states: &[f32], spare: &mut Vec<f32>) -> Vec<Logits> {
        let mut logits = self.0.apply(states, spare).as_chunks().0.iter().copied(); // [rows, 2]
        batch.iter().map(|sequence| logits.by_ref().take(1 + sequence.passage.len()).collect()).collect()
    }
}
