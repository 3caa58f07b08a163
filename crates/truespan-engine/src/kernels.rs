//! The encoder's building blocks, on row-major `[tokens, width]` slices.

use rayon::prelude::*;
use rten_simd::{SimdOp, SimdUnaryOp};
use rten_vecmath::{ApproxGelu, Gelu, Normalize, NormalizeOptions, Sum, SumSquareSub};

use crate::buffer::reuse;
use crate::gemm::Plus;
use crate::int8::ROWS;
use crate::product::{Packing, Precision, Product, strips};
use crate::{Activation, Config, EngineError, Weights};

/// Rows that one task of an element-wise pass takes.
const ROWS_A_TASK: usize = 16;
const FEED_FORWARD_SLICE: usize = 768;

/// `x Wᵀ + b`.
pub(crate) struct Linear {
    product: Product,
    bias: Vec<f32>,
}

impl Linear {
    /// Loads the layers called `names` as one, with their outputs side by side.
    pub(crate) fn load(
        weights: &Weights,
        names: &[String],
        [inputs, outputs]: [usize; 2],
        packing: Packing,
    ) -> Result<Self, EngineError> {
        let (mut weight, mut bias) = (Vec::new(), Vec::new());
        for name in names {
            weight.extend_from_slice(&weights.values(&format!("{name}.weight"), &[outputs, inputs])?);
            bias.extend_from_slice(&weights.values(&format!("{name}.bias"), &[outputs])?);
        }
        Ok(Self { product: Product::pack(&weight, [inputs, bias.len()], inputs, packing), bias })
    }

    /// Writes the result to the front of `buffer`, which grows if it must.
    pub(crate) fn apply<'a>(&self, x: &[f32], buffer: &'a mut Vec<f32>) -> &'a mut [f32] {
        let [inputs, outputs] = self.product.shape();
        let out = reuse(buffer, x.len() / inputs * outputs);
        self.product.run(x, out, Plus::Bias(&self.bias));
        out
    }

    /// `residual = norm(residual + x Wᵀ + b)`. The sum rides on the product and the bias on the norm.
    pub(crate) fn add_and_norm(&self, x: &[f32], residual: &mut [f32], norm: &LayerNorm) {
        self.product.run(x, residual, Plus::Output);
        each_row(residual, &self.bias, |row| norm.apply_to_row(row));
    }
}

/// The feed-forward block, cut into slices of its wide dimension.
///
/// A slice's activations are still in cache when the second product reads them. And the usual
/// widths are multiples of 1,024, at which the rows that a kernel reads together share a cache set.
pub(crate) struct FeedForward {
    slices: Vec<(Linear, Product)>,
    bias: Vec<f32>,
    activation: Activation,
}

impl FeedForward {
    pub(crate) fn load(
        weights: &Weights,
        [expand, contract]: [String; 2],
        config: &Config,
        precision: Precision,
    ) -> Result<Self, EngineError> {
        let (width, wide) = (config.hidden_size, config.intermediate_size);
        let expand_weight = weights.values(&format!("{expand}.weight"), &[wide, width])?;
        let expand_bias = weights.values(&format!("{expand}.bias"), &[wide])?;
        let contract_weight = weights.values(&format!("{contract}.weight"), &[width, wide])?;
        let packing = |after_norm| Packing { precision, after_norm };
        let slice = |start: usize| {
            let size = FEED_FORWARD_SLICE.min(wide - start);
            let product = Product::pack(&expand_weight[start * width..], [width, size], width, packing(true));
            let expand = Linear { product, bias: expand_bias[start..start + size].to_vec() };
            (expand, Product::pack(&contract_weight[start..], [size, width], wide, packing(false)))
        };
        let slices = (0..wide).step_by(FEED_FORWARD_SLICE).map(slice).collect();
        Ok(Self {
            slices,
            bias: weights.values(&format!("{contract}.bias"), &[width])?,
            activation: config.activation,
        })
    }

    /// `hidden = norm(hidden + contract(activation(expand(hidden))))`. `input` is as long as `hidden`.
    pub(crate) fn add_and_norm(
        &self,
        hidden: &mut [f32],
        input: &mut [f32],
        buffer: &mut Vec<f32>,
        norm: &LayerNorm,
    ) {
        let width = self.bias.len();
        let strips = match self.slices.first() {
            Some((Linear { product: Product::Int8(first), .. }, _)) => strips(first, hidden),
            _ => {
                input.copy_from_slice(hidden);
                Vec::new()
            }
        };
        for (expand, contract) in &self.slices {
            if let (Product::Int8(widen), Product::Int8(narrow)) = (&expand.product, contract) {
                // Both products' weights fit in cache, so a strip goes through the whole slice at once.
                let size = expand.bias.len();
                hidden.par_chunks_mut(ROWS * width).zip(&strips).for_each_init(
                    Vec::new,
                    |buffer, (hidden, strip)| {
                        let expanded = reuse(buffer, hidden.len() / width * size);
                        widen.multiply(strip, 0..size, expanded, Plus::Bias(&expand.bias));
                        self.activate(expanded);
                        narrow.multiply(&narrow.strip(expanded), 0..width, hidden, Plus::Output);
                    },
                );
            } else {
                let expanded = expand.apply(input, buffer);
                expanded.par_chunks_mut(ROWS_A_TASK * expand.bias.len()).for_each(|rows| self.activate(rows));
                contract.run(expanded, hidden, Plus::Output);
            }
        }
        each_row(hidden, &self.bias, |row| norm.apply_to_row(row));
    }

    fn activate(&self, values: &mut [f32]) {
        match self.activation {
            Activation::Gelu => Gelu {}.map_mut(values),
            Activation::GeluTanh => ApproxGelu {}.map_mut(values),
            Activation::Relu => values.iter_mut().for_each(|value| *value = value.max(0.0)),
        }
    }
}

/// Adds `bias` to each row and hands it to `then` while it is in the first-level cache.
fn each_row(rows: &mut [f32], bias: &[f32], then: impl Fn(&mut [f32]) + Sync) {
    rows.par_chunks_mut(bias.len()).with_min_len(ROWS_A_TASK).for_each(|row| {
        add(row, bias);
        then(row);
    });
}

pub(crate) fn add(row: &mut [f32], other: &[f32]) {
    row.iter_mut().zip(other).for_each(|(sum, term)| *sum += term);
}

pub(crate) struct LayerNorm {
    scale: Vec<f32>,
    shift: Vec<f32>,
    eps: f32,
}

impl LayerNorm {
    pub(crate) fn load(weights: &Weights, name: &str, width: usize, eps: f32) -> Result<Self, EngineError> {
        let values = |part| weights.values(&format!("{name}.{part}"), &[width]);
        Ok(Self { scale: values("weight")?, shift: values("bias")?, eps })
    }

    pub(crate) fn apply_to_row(&self, row: &mut [f32]) {
        let mean = Sum::new(row).dispatch() / row.len() as f32;
        let variance = SumSquareSub::new(row, mean).dispatch() / row.len() as f32;
        let options = NormalizeOptions {
            pre_scale_bias: mean,
            scale: (variance + self.eps).sqrt().recip(),
            element_scale: Some(&self.scale),
            bias: 0.0,
            element_bias: Some(&self.shift),
        };
        Normalize::new_mut(row, options).dispatch();
    }
}
