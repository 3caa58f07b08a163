//! QANet (Yu et al. 2018): BiDAF's outline, with convolutions and self-attention in place of LSTMs.

use std::ops::Range;

use burn::tensor::activation::relu;
use serde::{Deserialize, Serialize};

use super::Texts;
use super::flow::attention_flow;
use crate::head::Features;
use crate::net::{Net, Start};
use crate::ops::{Dropout, Pairing, attention, depthwise};
use crate::{Device, Matrix, Rule};

const EMBEDDING_TAPS: usize = 7;
const MODEL_TAPS: usize = 5;

/// A recipe's `[qanet]` table.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct QanetSettings {
    /// The size of every layer: d below.
    pub width: usize,
    /// The heads of self-attention.
    pub heads: usize,
    /// The convolutions in the embedding encoder's one block.
    pub embedding_convolutions: usize,
    /// The blocks of the model encoder.
    pub model_blocks: usize,
    /// The convolutions in each of those.
    pub model_convolutions: usize,
    /// Whether each block adds sinusoidal positions.
    pub positions: bool,
    /// The chance that training skips a stack's last sublayer. Earlier ones have less.
    pub stochastic_depth: f64,
}

impl Default for QanetSettings {
    fn default() -> Self {
        Self {
            width: 128,
            heads: 8,
            embedding_convolutions: 4,
            model_blocks: 7,
            model_convolutions: 2,
            positions: true,
            stochastic_depth: 0.1,
        }
    }
}

impl QanetSettings {
    pub(super) fn rules(&self) -> Vec<Rule> {
        let few = |key, value: usize| (key, (1..=32).contains(&value), "from 1 to 32");
        vec![
            (
                "qanet.width",
                (2..=1024).contains(&self.width) && self.width.is_multiple_of(2),
                "even, from 2 to 1024",
            ),
            ("qanet.heads", self.width.is_multiple_of(self.heads), "a divisor of qanet.width"),
            few("qanet.embedding_convolutions", self.embedding_convolutions),
            few("qanet.model_blocks", self.model_blocks),
            few("qanet.model_convolutions", self.model_convolutions),
            ("qanet.stochastic_depth", (0.0..1.0).contains(&self.stochastic_depth), "from 0 to below 1"),
        ]
    }

    /// `embedded` is `[words, d]`.
    pub(super) fn encode(&self, net: &mut Net<'_>, texts: &Texts<'_>, embedded: Matrix) -> Features {
        let stack = |name, blocks, convolutions, taps, sequences| {
            let positions = self.positions.then(|| sinusoids(net.device, sequences, self.width));
            Stack { name, settings: self, blocks, convolutions, taps, sequences, positions }
        };
        let embedding_encoder =
            stack("encoder", 1, self.embedding_convolutions, EMBEDDING_TAPS, &texts.all[..]);
        let model_encoder =
            stack("modelling", self.model_blocks, self.model_convolutions, MODEL_TAPS, texts.passages());

        let encoded = embedding_encoder.run(net, embedded); // [words, d]
        let g = attention_flow(net, texts, encoded); // [passage words, 4d]
        let narrowed = net.linear("narrow", g, self.width); // [passage words, d]
        // The same weights run three times. The start reads [M0; M1], and the end [M0; M2].
        let m0 = model_encoder.run(net, narrowed); // [passage words, d], as are the next two
        let m1 = model_encoder.run(net, m0.clone());
        let m2 = model_encoder.run(net, m1.clone());
        Features { parts: [vec![m0.clone(), m1], vec![m0, m2]], sequences: texts.passages().to_vec() }
    }
}

/// Encoder blocks, one on another.
struct Stack<'a> {
    name: &'a str,
    settings: &'a QanetSettings,
    blocks: usize,
    convolutions: usize,
    taps: usize,
    sequences: &'a [Range<usize>],
    /// `[words, d]`.
    positions: Option<Matrix>,
}

impl Stack<'_> {
    /// A block is positions, convolutions, self-attention and a feed-forward layer. `x` is `[words, d]`
    /// throughout, with the sequences end to end.
    fn run(&self, net: &mut Net<'_>, mut x: Matrix) -> Matrix {
        let in_block = self.convolutions + 2;
        for block in 0..self.blocks {
            if let Some(positions) = &self.positions {
                x = x + positions.clone();
            }
            for place in 0..in_block {
                // Stochastic depth: sublayer l of L is skipped with chance p l / L, counted over the stack.
                let depth = (block * in_block + place + 1) as f64 / (self.blocks * in_block) as f64;
                let skipped = if net.training { self.settings.stochastic_depth * depth } else { 0.0 };
                if net.dropout.skips(skipped) {
                    continue;
                }
                // Each sublayer is x + f(LayerNorm(x)).
                let name = format!("{}.{block}.{place}", self.name);
                let input = net.norm(&format!("{name}.norm"), x.clone());
                let input = net.drop(input);
                let branch = if place < self.convolutions {
                    self.convolve(net, &name, input)
                } else if place == self.convolutions {
                    self.attend(net, &name, input)
                } else {
                    self.feed_forward(net, &name, input)
                };
                x = x + if skipped > 0.0 { branch / (1.0 - skipped) } else { branch };
            }
        }
        x
    }

    /// Depthwise, then pointwise.
    fn convolve(&self, net: &mut Net<'_>, name: &str, x: Matrix) -> Matrix {
        let (width, taps) = (self.settings.width, self.taps);
        let weight = net.weight(&format!("{name}.depthwise"), [taps, width], Start::Scaled { inputs: taps });
        let mixed = depthwise(net.device, x, weight, self.sequences); // [words, d], each channel by itself
        relu(net.linear(&format!("{name}.pointwise"), mixed, width)) // [words, d]
    }

    fn attend(&self, net: &mut Net<'_>, name: &str, x: Matrix) -> Matrix {
        let QanetSettings { width, heads, .. } = *self.settings;
        // Three of [words, d], each split into heads of d / heads channels.
        let qkv =
            ["query", "key", "value"].map(|part| net.project(&format!("{name}.{part}"), x.clone(), width));
        let mixed =
            attention(net.device, qkv, Pairing::within(self.sequences, heads, width), &mut Dropout::off());
        net.linear(&format!("{name}.output"), mixed, width) // [words, d]
    }

    fn feed_forward(&self, net: &mut Net<'_>, name: &str, x: Matrix) -> Matrix {
        let inner = relu(net.linear(&format!("{name}.inner"), x, self.settings.width)); // [words, d]
        net.linear(&format!("{name}.output"), inner, self.settings.width)
    }
}

/// For each word, sin and cos of `position / 10000^(2i / d)`, in turns: `[words, d]`.
fn sinusoids(device: &Device, sequences: &[Range<usize>], width: usize) -> Matrix {
    let longest = sequences.iter().map(Range::len).max().unwrap_or(0);
    let rates: Vec<f32> =
        (0..width).step_by(2).map(|channel| 1e-4_f32.powf(channel as f32 / width as f32)).collect();
    let mut waves = Vec::with_capacity(longest * width);
    for position in 0..longest {
        for rate in &rates {
            let (sin, cos) = (position as f32 * rate).sin_cos();
            waves.extend([sin, cos]);
        }
    }
    let table = device.matrix(waves, [longest, width]);
    device.rows(table, sequences.iter().flat_map(|rows| 0..rows.len()))
}
