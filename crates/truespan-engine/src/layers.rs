//! Linear layers and layer norms, on row-major `[tokens, width]` slices, and how they are loaded.

use rten_simd::SimdOp;
use rten_vecmath::{Normalize, NormalizeOptions, Sum, SumSquareSub};
use truespan_kernels::gemm::Plus;
use truespan_kernels::reuse;

use crate::product::{Packing, Product};
use crate::{Config, EngineError, Weights};

/// Rows that one task of an element-wise pass takes.
pub(crate) const ROWS_A_TASK: usize = 16;

/// A checkpoint, as the source of layers.
#[derive(Clone, Copy)]
pub(crate) struct Source<'a> {
    pub config: &'a Config,
    pub weights: &'a Weights,
}

impl Source<'_> {
    pub fn weight(self, layer: &str, shape: &[usize]) -> Result<Vec<f32>, EngineError> {
        self.weights.values(&format!("{layer}.weight"), shape)
    }

    pub fn bias(self, layer: &str, width: usize) -> Result<Vec<f32>, EngineError> {
        let name = format!("{layer}.bias");
        if self.config.architecture.may_lack_biases && !self.weights.has(&name) {
            return Ok(vec![0.0; width]);
        }
        self.weights.values(&name, &[width])
    }

    /// The layers called `names` as one, with their outputs side by side.
    pub fn linear(
        self,
        names: &[&str],
        [inputs, outputs]: [usize; 2],
        packing: Packing,
    ) -> Result<Linear, EngineError> {
        let (mut weight, mut bias) = (Vec::new(), Vec::new());
        for name in names {
            weight.extend(self.weight(name, &[outputs, inputs])?);
            bias.extend(self.bias(name, outputs)?);
        }
        Ok(Linear::new(&weight, inputs, bias, packing))
    }

    pub fn norm(self, name: &str, width: usize) -> Result<LayerNorm, EngineError> {
        Ok(LayerNorm {
            scale: self.weight(name, &[width])?,
            shift: self.bias(name, width)?,
            eps: self.config.layer_norm_eps,
        })
    }
}

/// `x Wᵀ + b`.
pub(crate) struct Linear {
    pub product: Product,
    pub bias: Vec<f32>,
}

impl Linear {
    /// Takes a row of `weight` for each bias.
    pub fn new(weight: &[f32], inputs: usize, bias: Vec<f32>, packing: Packing) -> Self {
        Self { product: Product::pack(weight, [inputs, bias.len()], inputs, packing), bias }
    }

    /// Writes the result to the front of `buffer`, which grows if it must.
    pub fn apply<'a>(&self, x: &[f32], buffer: &'a mut Vec<f32>) -> &'a mut [f32] {
        let [inputs, outputs] = self.product.shape();
        let out = reuse(buffer, x.len() / inputs * outputs);
        self.product.run(x, out, Plus::Bias(&self.bias));
        out
    }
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
    pub(crate) fn apply(&self, rows: &mut [f32]) {
        rows.chunks_mut(self.scale.len()).for_each(|row| self.apply_to_row(row));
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
