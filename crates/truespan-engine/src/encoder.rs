//! The BERT encoder (Devlin et al. 2019) and its kin, without a head.
//!
//! A batch is its sequences end to end, so there is no padding and no mask.

use rayon::prelude::*;
use truespan_kernels::gemm::Plus;
use truespan_kernels::reuse;

use crate::attention::{Attention, Positions};
use crate::convolution::Convolution;
use crate::embeddings::Embeddings;
use crate::feed_forward::FeedForward;
use crate::layers::{LayerNorm, Linear, ROWS_A_TASK, Source, add};
use crate::product::{Packing, Precision};
use crate::{Config, EngineError, Relative, Sequence};

/// Buffers that one forward pass leaves to the next.
#[derive(Default)]
pub(crate) struct Scratch {
    hidden: Vec<f32>,
    residual: Vec<f32>,
    /// Holds Q, K and V, and then the feed-forward block's activations.
    wide: Vec<f32>,
    context: Vec<f32>,
    /// Holds each head's result, and then the feed-forward block's gates.
    parts: Vec<f32>,
}

pub(crate) struct Encoder {
    config: Config,
    pub(crate) embeddings: Embeddings,
    convolution: Option<Convolution>,
    layers: Vec<Layer>,
}

/// Each block is followed by a norm. Where norms stand before their blocks, that is the next block's.
struct Layer {
    qkv: Linear,
    attention: Attention,
    attention_out: Linear,
    attention_norm: LayerNorm,
    feed_forward: FeedForward,
    output_norm: LayerNorm,
}

/// The states between two blocks. Both are `[rows, width]`.
struct Stream<'a> {
    /// What the next block reads.
    normed: &'a mut [f32],
    /// What its result is added to, if that is not the same.
    residual: Option<&'a mut [f32]>,
}

impl Encoder {
    pub(crate) fn load(source: Source<'_>, precision: Precision) -> Result<Self, EngineError> {
        let (config, width) = (source.config, source.config.hidden_size);
        let embeddings = Embeddings::load(source)?;
        let mut table = Vec::new();
        if let Some(relative) = config.particulars.relative {
            table = source.weights.values(Relative::TABLE, &[relative.rows(), width])?;
            if relative.is_normed {
                source.norm(Relative::NORM, width)?.apply(&mut table);
            }
        }
        let layers = (0..source.weights.layers(config)?).into_par_iter();
        let layers: Vec<_> = layers.map(|index| Layer::load(source, index, precision, &table)).collect();
        Ok(Self {
            config: config.clone(),
            embeddings,
            convolution: config
                .particulars
                .convolution
                .map(|settings| Convolution::load(source, settings))
                .transpose()?,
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
        let width = self.config.hidden_size;
        let Scratch { hidden, residual, wide, context, parts } = scratch;
        let normed = self.embeddings.apply(&self.config, batch, wide, hidden)?; // [tokens, width]
        let residual = self.config.architecture.final_norm.map(|_| {
            normed.clone_into(residual);
            &mut residual[..]
        });
        let mut convolved =
            self.convolution.as_ref().map(|convolution| (convolution, convolution.apply(batch, normed)));
        let (mut context, mut stream) = (reuse(context, normed.len()), Stream { normed, residual });
        for (index, layer) in self.layers.iter().enumerate() {
            let qkv = layer.qkv.apply(stream.normed, wide); // [tokens, 3 × width]
            let mut start = 0;
            for sequence in batch {
                let end = start + sequence.ids.len() * width;
                layer.attention.apply(&mut qkv[3 * start..3 * end], parts, &mut context[start..end]);
                start = end;
            }
            if index + 1 == self.layers.len() {
                // Nothing reads the question's rows after the last attention.
                let keep = |rows| keep_wanted_rows(batch, rows, width);
                stream = Stream { normed: keep(stream.normed), residual: stream.residual.map(keep) };
                context = keep(context);
                if let Some((_, rows)) = &mut convolved {
                    keep_wanted_rows(batch, rows, width);
                }
            }
            layer.attention_out.product.run(context, stream.sum(), Plus::Output);
            stream.close_block(&layer.attention_out.bias, &layer.attention_norm);
            let input = layer.feed_forward.input(stream.normed, context);
            layer.feed_forward.add_to(stream.sum(), &input, [wide, parts]);
            stream.close_block(&layer.feed_forward.bias, &layer.output_norm);
            if let Some((convolution, rows)) = convolved.take() {
                convolution.join(stream.normed, &rows);
            }
        }
        Ok((stream.normed, wide))
    }
}

impl Stream<'_> {
    fn sum(&mut self) -> &mut [f32] {
        self.residual.as_deref_mut().unwrap_or(self.normed)
    }

    /// Adds the block's last bias, and norms each row while it is in the first-level cache.
    fn close_block(&mut self, bias: &[f32], norm: &LayerNorm) {
        let rows = self.normed.par_chunks_mut(bias.len()).with_min_len(ROWS_A_TASK);
        match &mut self.residual {
            None => rows.for_each(|row| {
                add(row, bias);
                norm.apply_to_row(row);
            }),
            Some(residual) => rows.zip(residual.par_chunks_mut(bias.len())).for_each(|(row, sum)| {
                add(sum, bias);
                row.copy_from_slice(sum);
                norm.apply_to_row(row);
            }),
        }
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
    /// `table` has the relative positions, if the model does.
    fn load(
        source: Source<'_>,
        index: usize,
        precision: Precision,
        table: &[f32],
    ) -> Result<Self, EngineError> {
        let Config { architecture, hidden_size: width, heads, ref particulars, .. } = *source.config;
        let [query, key, value, attention_out, attention_norm, expand, contract, mut output_norm] =
            architecture.layer_names(index);
        if let Some(last) = architecture.final_norm {
            let [.., next] = architecture.layer_names(index + 1);
            output_norm = if index + 1 == source.config.layers { last.into() } else { next };
        }
        let packing = Packing { precision, has_outliers: true };
        let qkv = match query == key {
            true => source.linear(&[&query], [width, 3 * width], packing)?,
            false => source.linear(&[&query, &key, &value], [width; 2], packing)?,
        };
        let positions = match (particulars.relative, &particulars.rotary) {
            (Some(relative), _) => {
                let mut projected = Vec::new();
                source.linear(&[&query, &key], [width; 2], Packing::default())?.apply(table, &mut projected);
                Positions::Relative(relative, projected)
            }
            (_, Some(rotary)) => Positions::Rotary(rotary.of_layer(index, width / heads)),
            _ => Positions::Embedded,
        };
        Ok(Self {
            qkv,
            attention: Attention { width, heads, positions, is_rounded: precision.rounds_attention() },
            attention_out: source.linear(
                &[&attention_out],
                [width; 2],
                Packing { precision, has_outliers: false },
            )?,
            attention_norm: source.norm(&attention_norm, width)?,
            feed_forward: FeedForward::load(source, [&expand, &contract], precision)?,
            output_norm: source.norm(&output_norm, width)?,
        })
    }
}
