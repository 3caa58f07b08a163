//! The dynamic decoder (Xiong et al. 2017), which guesses a span and then revises its guess.

use std::ops::Range;

use burn::tensor::Tensor;
use burn::tensor::activation::sigmoid;
use serde::{Deserialize, Serialize};

use super::{Features, Iteration};
use crate::device::values;
use crate::net::Net;
use crate::ops::maxout;
use crate::{Matrix, NnError, Rule};

/// A recipe's `[decoder]` table.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct DecoderSettings {
    /// The size of its state: the paper's l.
    pub width: usize,
    /// Each maxout unit takes the largest of this many values.
    pub pool: usize,
    /// The most iterations in training.
    pub training_iterations: usize,
    /// The most iterations when answering.
    pub answering_iterations: usize,
    /// Whether the end network sees this iteration's start, and not the last one's.
    pub end_sees_new_start: bool,
}

impl Default for DecoderSettings {
    fn default() -> Self {
        Self {
            width: 100,
            pool: 16,
            training_iterations: 2,
            answering_iterations: 2,
            end_sees_new_start: false,
        }
    }
}

impl DecoderSettings {
    /// The bounds of each key.
    pub fn rules(&self) -> Vec<Rule> {
        let few = |key, value: usize| (key, (1..=32).contains(&value), "from 1 to 32");
        vec![
            ("decoder.width", (1..=1024).contains(&self.width), "from 1 to 1024"),
            few("decoder.pool", self.pool),
            few("decoder.training_iterations", self.training_iterations),
            few("decoder.answering_iterations", self.answering_iterations),
        ]
    }
}

/// Iterates until every sequence has given the same span twice running, or up to the cap.
pub(super) fn iterate(
    net: &mut Net<'_>,
    settings: &DecoderSettings,
    features: &Features,
) -> Result<Vec<Iteration>, NnError> {
    let (device, sequences) = (net.device, &features.sequences[..]);
    let cap = if net.training { settings.training_iterations } else { settings.answering_iterations };
    let [start_network, end_network] = [("decoder.start", 0), ("decoder.end", 1)].map(|(name, end)| {
        HighwayMaxout::new(net, name, *settings, Tensor::cat(features.parts[end].clone(), 1), sequences)
    });
    // [u_s; u_e]
    let at = |starts: &[usize], ends: &[usize]| {
        let [start, end] = [(&start_network, starts), (&end_network, ends)]
            .map(|(network, rows)| device.rows(network.u.clone(), rows.iter().copied()));
        Tensor::cat(vec![start, end], 1)
    };

    // The first guess runs from the no-answer position to the last word.
    let (mut starts, mut ends): (Vec<_>, Vec<_>) =
        sequences.iter().map(|rows| (rows.start, rows.end - 1)).unzip();
    let zeros = device.matrix(vec![0.0; sequences.len() * settings.width], [sequences.len(), settings.width]);
    let (mut h, mut cell) = (zeros.clone(), zeros);
    let (mut iterations, mut running) = (Vec::new(), vec![true; sequences.len()]);
    while iterations.len() < cap && running.contains(&true) {
        let guess = at(&starts, &ends);
        (h, cell) = lstm_cell(net, guess.clone(), h, cell);
        let alpha = start_network.score(net, h.clone(), guess.clone());
        let new_starts = highest(&alpha, sequences)?;
        let guess = if settings.end_sees_new_start { at(&new_starts, &ends) } else { guess };
        let beta = end_network.score(net, h.clone(), guess);
        let new_ends = highest(&beta, sequences)?;
        iterations.push(Iteration { logits: Tensor::cat(vec![alpha, beta], 1), running: running.clone() });
        for (own, running) in running.iter_mut().enumerate() {
            // The first guess was no estimate, so agreeing with it settles nothing.
            *running &= iterations.len() == 1 || (new_starts[own], new_ends[own]) != (starts[own], ends[own]);
        }
        (starts, ends) = (new_starts, new_ends);
    }
    Ok(iterations)
}

/// `h_i = LSTM(h_{i−1}, [u_s; u_e])`, with its cell.
fn lstm_cell(net: &mut Net<'_>, guess: Matrix, h: Matrix, cell: Matrix) -> (Matrix, Matrix) {
    let width = h.dims()[1];
    let gates = net.linear("decoder.cell.input", guess, 4 * width)
        + net.project("decoder.cell.recurrent", h, 4 * width);
    let [i, f, g, o] = [0, 1, 2, 3].map(|gate| gates.clone().narrow(1, gate * width, width));
    let cell = sigmoid(f) * cell + sigmoid(i) * g.tanh();
    (sigmoid(o) * cell.clone().tanh(), cell)
}

/// A highway maxout network, which scores each token as the start or as the end.
struct HighwayMaxout<'a> {
    name: &'a str,
    settings: DecoderSettings,
    /// The encoding U, `[tokens, any width]`.
    u: Matrix,
    /// The part of `W¹ [u_t; r]` that is the same at every iteration.
    from_tokens: Matrix,
    sequences: &'a [Range<usize>],
}

impl<'a> HighwayMaxout<'a> {
    fn new(
        net: &mut Net<'_>,
        name: &'a str,
        settings: DecoderSettings,
        u: Matrix,
        sequences: &'a [Range<usize>],
    ) -> Self {
        let from_tokens =
            net.project(&format!("{name}.first.token"), u.clone(), settings.pool * settings.width);
        Self { name, settings, u, from_tokens, sequences }
    }

    /// `[tokens, 1]`, from a row of `h` and of `guess` for each sequence.
    fn score(&self, net: &mut Net<'_>, h: Matrix, guess: Matrix) -> Matrix {
        let (name, device, DecoderSettings { width, pool, .. }) = (self.name, net.device, self.settings);
        // r = tanh(W [h; u_s; u_e])
        let r = net.project(&format!("{name}.state"), Tensor::cat(vec![h, guess], 1), width).tanh();
        // m¹ = max(W¹ [u_t; r] + b¹)
        let from_r = net.linear(&format!("{name}.first.state"), r, pool * width);
        let owners = self.sequences.iter().enumerate().flat_map(|(own, rows)| rows.clone().map(move |_| own));
        let m1 = maxout(device, device.rows(from_r, owners) + self.from_tokens.clone(), pool);
        // m² = max(W² m¹ + b²)
        let m2 = maxout(device, net.linear(&format!("{name}.second"), m1.clone(), pool * width), pool);
        // max(W³ [m¹; m²] + b³). Passing m¹ on is all of the highway: there is no gate.
        maxout(device, net.linear(&format!("{name}.third"), Tensor::cat(vec![m1, m2], 1), pool), pool)
    }
}

/// The row of each sequence's highest score. No gradient passes through the choice.
fn highest(scores: &Matrix, sequences: &[Range<usize>]) -> Result<Vec<usize>, NnError> {
    let scores = values(scores.clone())?;
    let higher = |best: usize, row: usize| if scores[row] > scores[best] { row } else { best };
    Ok(sequences.iter().map(|rows| rows.clone().fold(rows.start, higher)).collect())
}
