//! A bidirectional LSTM over each of the sequences that lie end to end in a matrix.
//!
//! Weights are in PyTorch's layout, with the gates in the order input, forget, cell, output.

mod kernel;

use std::ops::Range;

use burn::module::{Param, ParamId};
use burn::nn::activation::ActivationConfig;
use burn::nn::{GateController, Linear, Lstm};
use burn::tensor::Tensor;

use self::kernel::Recurrence;
use super::fused::apply;
use super::linear;
use super::padding::Padding;
use crate::{Device, Matrix};

/// The weights of one direction.
#[derive(Clone)]
pub(crate) struct LstmWeights {
    /// `[4 × width, inputs]`.
    pub input: Matrix,
    /// `[4 × width, width]`.
    pub recurrent: Matrix,
    /// `[1, 4 × width]`.
    pub bias: Matrix,
}

/// The forward and the backward states, side by side. `sequences` covers the rows of `x`, in order.
pub(crate) fn bi_lstm(
    device: &Device,
    x: Matrix,
    sequences: &[Range<usize>],
    [forward, backward]: [LstmWeights; 2],
) -> Matrix {
    if !device.fused {
        // Turned round within its own length, a sequence still has its padding last.
        let turned = |x| device.rows(x, sequences.iter().flat_map(|rows| rows.clone().rev()));
        let padding = Padding::new(device, sequences);
        let run = |weights, x| padding.unpad(stock(device, weights).forward(padding.pad(x), None).0);
        return Tensor::cat(vec![run(forward, x.clone()), turned(run(backward, turned(x)))], 1);
    }
    // What the inputs add to the gates, for every step and both directions in one product.
    let [input, bias] = [(vec![forward.input, backward.input], 0), (vec![forward.bias, backward.bias], 1)]
        .map(|(parts, along)| Tensor::cat(parts, along));
    apply(Recurrence::new(sequences), [linear(device, x, input, bias), forward.recurrent, backward.recurrent])
}

/// Burn's own layer, around our tensors.
fn stock(device: &Device, LstmWeights { input, recurrent, bias }: LstmWeights) -> Lstm {
    let width = recurrent.dims()[1];
    let [input_gate, forget_gate, cell_gate, output_gate] = [0, 1, 2, 3].map(|gate| {
        let weight = |all: &Matrix| {
            Param::initialized(ParamId::new(), all.clone().narrow(0, gate * width, width).transpose())
        };
        let bias =
            Param::initialized(ParamId::new(), bias.clone().narrow(1, gate * width, width).reshape([width]));
        GateController {
            input_transform: Linear { weight: weight(&input), bias: Some(bias) },
            hidden_transform: Linear { weight: weight(&recurrent), bias: None },
        }
    });
    Lstm {
        input_gate,
        forget_gate: Some(forget_gate),
        output_gate,
        cell_gate,
        d_hidden: width,
        batch_first: true,
        reverse: false,
        clip: None,
        input_forget: false,
        gate_activation: ActivationConfig::Sigmoid.init(&device.burn),
        cell_activation: ActivationConfig::Tanh.init(&device.burn),
        hidden_activation: ActivationConfig::Tanh.init(&device.burn),
    }
}
