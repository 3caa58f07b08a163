//! The feed-forward block, cut into slices of its wide dimension.
//!
//! A slice's activations are still in cache when the second product reads them. And the usual
//! widths are multiples of 1,024, at which the rows that a kernel reads together share a cache set.

use rayon::prelude::*;
use truespan_kernels::gemm::Plus;
use truespan_kernels::int8::Strip;
use truespan_kernels::{ROWS, reuse};

use crate::layers::{Linear, ROWS_A_TASK, Source};
use crate::product::{Packing, Product, strips};
use crate::{Activation, EngineError, Precision};

const SLICE: usize = 768;

pub(crate) struct FeedForward {
    slices: Vec<Slice>,
    /// The second product's, which [`Self::add_to`] leaves out.
    pub bias: Vec<f32>,
    activation: Activation,
}

struct Slice {
    expand: Linear,
    gate: Option<Linear>,
    contract: Product,
}

/// A copy of the block's input, so that the result can be added to the original.
pub(crate) enum Input<'a> {
    Rows(&'a [f32]),
    Strips(Vec<Strip>),
}

impl FeedForward {
    pub fn load(
        source: Source<'_>,
        [expand, contract]: [&str; 2],
        precision: Precision,
    ) -> Result<Self, EngineError> {
        let (config, is_gated) = (source.config, source.config.architecture.is_gated);
        let (width, wide) = (config.hidden_size, config.intermediate_size);
        let outputs = wide.saturating_mul(if is_gated { 2 } else { 1 });
        let (expand_weight, expand_bias) =
            (source.weight(expand, &[outputs, width])?, source.bias(expand, outputs)?);
        let contract_weight = source.weight(contract, &[width, wide])?;
        let slice = |start: usize| {
            let size = SLICE.min(wide - start);
            let from = |row: usize| {
                let bias = expand_bias[row..row + size].to_vec();
                Linear::new(
                    &expand_weight[row * width..],
                    width,
                    bias,
                    Packing { precision, has_outliers: true },
                )
            };
            Slice {
                expand: from(start),
                gate: is_gated.then(|| from(wide + start)),
                contract: Product::pack(
                    &contract_weight[start..],
                    [size, width],
                    wide,
                    Packing { precision, has_outliers: is_gated },
                ),
            }
        };
        Ok(Self {
            slices: (0..wide).step_by(SLICE).map(slice).collect(),
            bias: source.bias(contract, width)?,
            activation: config.activation,
        })
    }

    /// `spare` is as long as `rows`.
    pub fn input<'a>(&self, rows: &[f32], spare: &'a mut [f32]) -> Input<'a> {
        if let Product::Int8(first) = &self.slices[0].expand.product {
            return Input::Strips(strips(first, rows));
        }
        spare.copy_from_slice(rows);
        Input::Rows(spare)
    }

    /// `sum += contract(activation(expand(input)) × gate(input))`.
    pub fn add_to(&self, sum: &mut [f32], input: &Input<'_>, buffers: [&mut Vec<f32>; 2]) {
        let [wide, gates] = buffers;
        for slice in &self.slices {
            match input {
                Input::Rows(rows) => {
                    let (expanded, task) =
                        (slice.expand.apply(rows, wide), ROWS_A_TASK * slice.expand.bias.len());
                    let gates = slice.gate.as_ref().map(|gate| &*gate.apply(rows, gates));
                    expanded
                        .par_chunks_mut(task)
                        .enumerate()
                        .for_each(|(at, rows)| self.activate(rows, gates.map(|all| &all[at * task..])));
                    slice.contract.run(expanded, sum, Plus::Output);
                }
                // The products' weights fit in cache, so a strip goes through the whole slice at once.
                Input::Strips(strips) => sum
                    .par_chunks_mut(ROWS * self.bias.len())
                    .zip(strips)
                    .for_each_init(<[Vec<f32>; 2]>::default, |[wide, gates], (sum, strip)| {
                        let expanded = widen(&slice.expand, strip, wide);
                        self.activate(expanded, slice.gate.as_ref().map(|gate| &*widen(gate, strip, gates)));
                        slice.contract.run(expanded, sum, Plus::Output);
                    }),
            }
        }
    }

    fn activate(&self, values: &mut [f32], gates: Option<&[f32]>) {
        self.activation.apply(values);
        values.iter_mut().zip(gates.unwrap_or_default()).for_each(|(value, gate)| *value *= gate);
    }
}

fn widen<'a>(layer: &Linear, strip: &Strip, buffer: &'a mut Vec<f32>) -> &'a mut [f32] {
    let Product::Int8(weights) = &layer.product else { unreachable!("only a block in int8 makes strips") };
    let out = reuse(buffer, strip.rows() * layer.bias.len());
    weights.multiply(strip, 0..layer.bias.len(), out, Plus::Bias(&layer.bias));
    out
}
