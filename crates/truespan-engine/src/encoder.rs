//! The BERT encoder (Devlin et al. 2019), without a head.
//!
//! A batch is its sequences end to end, so there is no padding and no mask.

use rayon::prelude::*;

use crate::attention::attend;
use crate::buffer::reuse;
use crate::embeddings::Embeddings;
use crate::kernels::{FeedForward, LayerNorm, Linear};
use crate::product::{Packing, Precision};
use crate::{Config, EngineError, Sequence, Weights};

/// Buffers that one forward pass leaves to the next.
#[derive(Default)]
pub(crate) struct Scratch {
    hidden: Vec<f32>,
    /// Holds Q, K and V, and then the feed-forward block's activations.
    wide: Vec<f32>,
    context: Vec<f32>,
    by_head: Vec<f32>,
}

pub(crate) struct Encoder {
    config: Config,
    pub(crate) embeddings: Embeddings,
    layers: Vec<Layer>,
}

struct Layer {
    qkv: Linear,
    attention_out: Linear,
    attention_norm: LayerNorm,
    feed_forward: FeedForward,
    output_norm: LayerNorm,
}

impl Encoder {
    pub(crate) fn load(
        config: &Config,
        weights: &Weights,
        precision: Precision,
    ) -> Result<Self, EngineError> {
        let layers = weights.layers(config)?;
        let layers: Vec<_> =
            (0..layers).into_par_iter().map(|index| Layer::load(config, weights, index, precision)).collect();
        Ok(Self {
            config: config.clone(),
            embeddings: Embeddings::load(config, weights)?,
            layers: layers.into_iter().collect::<Result<_, _>>()?,
        })
    }

    /// The last layer's states of each sequence's first token and passage, end to end: `[rows, width]`.
    /// The second buffer is free for a head to use.
    pub(crate) fn encode<'a>(
        &self,
        batch: &[Sequence],
        scratch: &'a mut Scratch,
    ) -> Result<(&'a [f32], &'a mut Vec<f32>), EngineError> {
        let Config { hidden_size: width, heads, .. } = self.config;
        let Scratch { hidden, wide, context, by_head } = scratch;
        let mut hidden = self.embeddings.apply(&self.config, batch, wide, hidden)?; // [tokens, width]
        let mut context = reuse(context, hidden.len());
        for (index, layer) in self.layers.iter().enumerate() {
            let qkv = layer.qkv.apply(hidden, wide); // [tokens, 3 × width]
            let mut start = 0;
            for sequence in batch {
                let end = start + sequence.ids.len() * width;
                attend(&qkv[3 * start..3 * end], width, heads, by_head, &mut context[start..end]);
                start = end;
            }
            if index + 1 == self.layers.len() {
                // Nothing reads the question's rows after the last attention.
                hidden = keep_wanted_rows(batch, hidden, width);
                context = keep_wanted_rows(batch, context, width);
            }
            layer.attention_out.add_and_norm(context, hidden, &layer.attention_norm);
            layer.feed_forward.add_and_norm(hidden, context, wide, &layer.output_norm);
        }
        Ok((hidden, wide))
    }
}

/// Moves each sequence's first row and passage rows to the front.
fn keep_wanted_rows<'a>(batch: &[Sequence], rows: &'a mut [f32], width: usize) -> &'a mut [f32] {
    let (mut from, mut to) = (0, 0);
    for sequence in batch {
        for wanted in [0..1, sequence.passage.clone()] {
            rows.copy_within((from + wanted.start) * width..(from + wanted.end) * width, to * width);
            to += wanted.len();
        }
        from += sequence.ids.len();
    }
    &mut rows[..to * width]
}

impl Layer {
    fn load(
        config: &Config,
        weights: &Weights,
        index: usize,
        precision: Precision,
    ) -> Result<Self, EngineError> {
        let [query, key, value, attention_out, attention_norm, expand, contract, output_norm] =
            config.architecture.layer_names(index);
        let width = config.hidden_size;
        let norm = |name: &str| LayerNorm::load(weights, name, width, config.layer_norm_eps);
        Ok(Self {
            qkv: Linear::load(
                weights,
                &[query, key, value],
                [width; 2],
                Packing { precision, after_norm: true },
            )?,
            attention_out: Linear::load(
                weights,
                &[attention_out],
                [width; 2],
                Packing { precision, after_norm: false },
            )?,
            attention_norm: norm(&attention_norm)?,
            feed_forward: FeedForward::load(weights, [expand, contract], config, precision)?,
            output_norm: norm(&output_norm)?,
        })
    }
}
