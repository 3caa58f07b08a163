//! The BERT encoder and its span head (Devlin et al. 2019).
//!
//! A batch is its sequences end to end, so there is no padding and no mask.

use std::ops::Range;

use rayon::prelude::*;

use crate::attention::attend;
use crate::kernels::{FeedForward, LayerNorm, Linear, add, reuse};
use crate::product::{Packing, Precision};
use crate::weights::Tensor;
use crate::{Config, EngineError, Family, Weights};

/// One input to the encoder.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Sequence<Token = u32> {
    /// The tokens, special ones included.
    pub ids: Vec<Token>,
    /// The position from which tokens belong to the second segment.
    pub second_segment: usize,
    /// The tokens whose logits are wanted, besides the first, which stands for no answer.
    pub passage: Range<usize>,
}

/// Start and end logits: the first token's, then the passage's.
pub type Logits = Vec<[f32; 2]>;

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
    embeddings: Embeddings,
    layers: Vec<Layer>,
    head: Linear,
}

struct Embeddings {
    words: Tensor,
    positions: Tensor,
    segments: Option<Tensor>,
    norm: LayerNorm,
    projection: Option<Linear>,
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
        if !weights.has("qa_outputs.weight") {
            return Err(EngineError::NoHead);
        }
        let layers = weights.layers(config)?;
        let layers: Vec<_> =
            (0..layers).into_par_iter().map(|index| Layer::load(config, weights, index, precision)).collect();
        Ok(Self {
            config: config.clone(),
            embeddings: Embeddings::load(config, weights)?,
            layers: layers.into_iter().collect::<Result<_, _>>()?,
            head: Linear::load(weights, &["qa_outputs".into()], [config.hidden_size, 2], Packing::default())?,
        })
    }

    pub(crate) fn forward(&self, batch: &[Sequence], scratch: &mut Scratch) -> Vec<Logits> {
        let Config { hidden_size: width, heads, .. } = self.config;
        let Scratch { hidden, wide, context, by_head } = scratch;
        let mut hidden = self.embeddings.apply(&self.config, batch, wide, hidden); // [tokens, width]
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
        let mut logits = self.head.apply(hidden, wide).as_chunks().0.iter().copied();
        batch.iter().map(|sequence| logits.by_ref().take(1 + sequence.passage.len()).collect()).collect()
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

impl Embeddings {
    fn load(config: &Config, weights: &Weights) -> Result<Self, EngineError> {
        let width = config.embedding_size;
        let table = |kind: &str, rows| {
            weights.tensor(&format!("embeddings.{kind}_embeddings.weight"), &[rows, width]).cloned()
        };
        let project = || {
            Linear::load(
                weights,
                &["embeddings_project".into()],
                [width, config.hidden_size],
                Packing::default(),
            )
        };
        Ok(Self {
            words: table("word", config.vocab_size)?,
            positions: table("position", config.position_rows)?,
            segments: (config.segments > 0).then(|| table("token_type", config.segments)).transpose()?,
            norm: LayerNorm::load(weights, "embeddings.LayerNorm", width, config.layer_norm_eps)?,
            projection: (width != config.hidden_size).then(project).transpose()?,
        })
    }

    fn apply<'a>(
        &self,
        config: &Config,
        batch: &[Sequence],
        spare: &mut Vec<f32>,
        hidden: &'a mut Vec<f32>,
    ) -> &'a mut [f32] {
        let width = config.embedding_size;
        let tokens: usize = batch.iter().map(|sequence| sequence.ids.len()).sum();
        let sums = reuse(spare, tokens * width);
        let mut rows = sums.chunks_mut(width);
        for sequence in batch {
            for ((position, &id), row) in sequence.ids.iter().enumerate().zip(&mut rows) {
                row.copy_from_slice(&self.words.row(id as usize));
                if let Some(segments) = &self.segments {
                    add(
                        row,
                        &segments
                            .row(usize::from(config.segments > 1 && position >= sequence.second_segment)),
                    );
                }
                add(row, &self.positions.row(config.first_position + position));
                self.norm.apply_to_row(row);
            }
        }
        if let Some(projection) = &self.projection {
            return projection.apply(sums, hidden);
        }
        let hidden = reuse(hidden, sums.len());
        hidden.copy_from_slice(sums);
        hidden
    }
}

impl Layer {
    fn load(
        config: &Config,
        weights: &Weights,
        index: usize,
        precision: Precision,
    ) -> Result<Self, EngineError> {
        let [query, key, value, attention_out, attention_norm, expand, contract, output_norm] =
            config.family.layer_names(index);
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

impl Family {
    /// What a checkpoint calls the parts of a layer, in the order that they run.
    pub fn layer_names(self, index: usize) -> [String; 8] {
        match self {
            Self::DistilBert => [
                "attention.q_lin", "attention.k_lin", "attention.v_lin", "attention.out_lin",
                "sa_layer_norm", "ffn.lin1", "ffn.lin2", "output_layer_norm",
            ]
            .map(|part| format!("transformer.layer.{index}.{part}")),
            _ => [
                "attention.self.query",
                "attention.self.key",
                "attention.self.value",
                "attention.output.dense",
                "attention.output.LayerNorm",
                "intermediate.dense",
                "output.dense",
                "output.LayerNorm",
            ]
            .map(|part| format!("encoder.layer.{index}.{part}")),
        }
    }
}
