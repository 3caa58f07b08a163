//! A model on Burn as something that answers.

use rayon::prelude::*;
use truespan_core::reader::ReadError;
use truespan_engine::{Forward, Logits, Sequence};

use crate::passes::passes;
use crate::{Device, NnError, Parameters};

/// Tokens in one pass.
const PASS_TOKENS: usize = 4096;
/// Tokens in each of the passes that run side by side.
const SMALL_PASS_TOKENS: usize = 1024;

/// An encoder with its head. Its weights are kept apart, because training replaces them.
pub trait Network: Clone + Send + Sync {
    /// What it reads.
    type Token: Sync;
    /// Whether its products are too small to share among cores, which then each take a pass.
    const IS_NARROW: bool;

    /// Where it computes.
    fn device(&self) -> &Device;

    /// The logits of each sequence, in one pass.
    fn logits(
        &self,
        weights: &Parameters,
        sequences: &[Sequence<Self::Token>],
    ) -> Result<Vec<Logits>, NnError>;
}

/// A model with its weights, ready to answer.
pub struct Answering<N>(pub N, pub Parameters);

impl<N: Network> Forward<N::Token> for Answering<N> {
    fn forward(&self, sequences: &[Sequence<N::Token>]) -> Result<Vec<Logits>, ReadError> {
        let passes = |most| passes(sequences, most, |sequence| sequence.ids.len());
        let run = |pass| self.0.logits(&self.1, pass);
        let found: Result<Vec<_>, _> = if N::IS_NARROW && self.0.device().fused {
            passes(SMALL_PASS_TOKENS).into_par_iter().with_max_len(1).map(run).collect()
        } else {
            passes(PASS_TOKENS).into_iter().map(run).collect()
        };
        found.map(|passes| passes.concat()).map_err(|cause| ReadError::Fatal(cause.into()))
    }
}
