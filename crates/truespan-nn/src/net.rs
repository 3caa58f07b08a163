//! Layers by name, for one pass through a model.
//!
//! A layer states its weights' shapes where it uses them. One pass on a tiny input thereby draws or
//! loads them all, and a model is written once, as its forward pass.

use std::borrow::Cow;
use std::ops::Range;

use rand::RngExt;
use truespan_core::random::stream;
use truespan_engine::{EngineError, Weights};

use crate::ops::{self, Dropout, LstmWeights};
use crate::{Device, Matrix, NnError, Parameters};

const NORM_EPSILON: f32 = 1e-5;

/// Where the weights of a model come from.
#[derive(Clone, Copy)]
pub(crate) enum Origin<'a> {
    /// They are drawn from this seed.
    Drawn(u64),
    Stored(&'a Weights),
}

/// How a new tensor is filled.
#[derive(Clone, Copy)]
pub(crate) enum Start {
    All(f32),
    /// Uniform within `±1 / √inputs`, as in PyTorch's layers.
    Scaled {
        inputs: usize,
    },
}

pub(crate) struct Net<'a> {
    pub device: &'a Device,
    pub dropout: Dropout,
    pub training: bool,
    weights: Cow<'a, Parameters>,
    origin: Option<Origin<'a>>,
    failure: Option<EngineError>,
}

impl<'a> Net<'a> {
    pub fn answering(device: &'a Device, weights: &'a Parameters) -> Self {
        Self { training: false, ..Self::training(device, weights, Dropout::off()) }
    }

    pub fn training(device: &'a Device, weights: &'a Parameters, dropout: Dropout) -> Self {
        Self { device, dropout, training: true, weights: Cow::Borrowed(weights), origin: None, failure: None }
    }

    /// `known`, with every further weight that `pass` uses.
    pub fn discover(
        device: &'a Device,
        known: &'a Parameters,
        origin: Origin<'a>,
        pass: impl FnOnce(&mut Self) -> Result<(), NnError>,
    ) -> Result<Parameters, NnError> {
        let mut net = Self { origin: Some(origin), ..Self::answering(device, known) };
        pass(&mut net)?;
        net.failure.map_or(Ok(net.weights.into_owned()), |cause| Err(cause.into()))
    }

    pub fn weight(&mut self, name: &str, shape: [usize; 2], start: Start) -> Matrix {
        if let Some(origin) = self.origin.filter(|_| !self.weights.0.contains_key(name)) {
            let count = shape[0] * shape[1];
            let values = match (origin, start) {
                (Origin::Stored(file), _) => file.values(name, &shape),
                (Origin::Drawn(_), Start::All(value)) => Ok(vec![value; count]),
                (Origin::Drawn(seed), Start::Scaled { inputs }) => {
                    let (bound, mut random) =
                        ((inputs as f32).sqrt().recip(), stream(seed, &["weight", name]));
                    Ok((0..count).map(|_| random.random_range(-bound..bound)).collect())
                }
            };
            let values = values.unwrap_or_else(|cause| {
                self.failure.get_or_insert(cause);
                vec![0.0; count]
            });
            self.weights.to_mut().0.insert(name.into(), self.device.matrix(values, shape));
        }
        self.weights.get(name)
    }

    /// `x Wᵀ + b`.
    pub fn linear(&mut self, name: &str, x: Matrix, outputs: usize) -> Matrix {
        let bias = self.weight(&format!("{name}.bias"), [1, outputs], Start::All(0.0));
        self.biased(name, x, bias)
    }

    /// `x Wᵀ`.
    pub fn project(&mut self, name: &str, x: Matrix, outputs: usize) -> Matrix {
        self.biased(name, x, self.device.matrix(vec![0.0; outputs], [1, outputs]))
    }

    fn biased(&mut self, name: &str, x: Matrix, bias: Matrix) -> Matrix {
        let (inputs, outputs) = (x.dims()[1], bias.dims()[1]);
        let weight = self.weight(&format!("{name}.weight"), [outputs, inputs], Start::Scaled { inputs });
        ops::linear(self.device, x, weight, bias)
    }

    pub fn norm(&mut self, name: &str, x: Matrix) -> Matrix {
        let [scale, shift] = [("weight", 1.0), ("bias", 0.0)]
            .map(|(part, start)| self.weight(&format!("{name}.{part}"), [1, x.dims()[1]], Start::All(start)));
        ops::layer_norm(self.device, x, scale, shift, NORM_EPSILON)
    }

    /// `[tokens, 2 × width]`. Each gate has one bias, where PyTorch adds two.
    pub fn bi_lstm(&mut self, name: &str, x: Matrix, sequences: &[Range<usize>], width: usize) -> Matrix {
        let weights = ["forward", "backward"].map(|direction| {
            let mut weight = |part, shape| {
                self.weight(&format!("{name}.{direction}.{part}"), shape, Start::Scaled { inputs: width })
            };
            LstmWeights {
                input: weight("input", [4 * width, x.dims()[1]]),
                recurrent: weight("recurrent", [4 * width, width]),
                bias: weight("bias", [1, 4 * width]),
            }
        });
        ops::bi_lstm(self.device, x, sequences, weights)
    }

    pub fn drop(&mut self, x: Matrix) -> Matrix {
        self.dropout.apply(self.device, x)
    }
}

/// The rows of sequences of these lengths, end to end.
pub(crate) fn end_to_end(lengths: impl IntoIterator<Item = usize>) -> Vec<Range<usize>> {
    let rows = lengths.into_iter().scan(0, |end, length| {
        *end += length;
        Some(*end - length..*end)
    });
    rows.collect()
}
