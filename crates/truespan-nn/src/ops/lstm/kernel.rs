//! The LSTM's recurrence and its backward pass through time, as one operation.
//!
//! The rows are regrouped by time step, longest sequence first. The sequences that reach a step are
//! then the first rows of the step before, so each step is one product with no padding.

use std::cmp::Reverse;
use std::ops::Range;

use rten_simd::SimdUnaryOp;
use rten_vecmath::{Sigmoid, Tanh};
use truespan_kernels::gemm::{Factor, Packed, Plus, multiply};

use crate::ops::fused::{Kernel, Rows, View, times};

/// Takes the inputs' part of the gates, `[tokens, 8 × width]`, and each direction's recurrent weights.
#[derive(Debug)]
pub(super) struct Recurrence([Direction; 2]);

/// Every buffer has a row a token, in the order of `rows`.
#[derive(Debug, Default)]
struct Direction {
    /// 0 reads from the left, and 1 from the right.
    number: usize,
    /// The rows of the input, by time step.
    rows: Vec<usize>,
    /// Each time step's part of `rows`.
    steps: Vec<Range<usize>>,
    /// i, f, g and o, after their non-linearities.
    gates: Vec<f32>,
    /// c and h as each step finds them.
    cells_before: Vec<f32>,
    states_before: Vec<f32>,
    /// tanh(c) as each step leaves it.
    squashed: Vec<f32>,
}

impl Recurrence {
    pub fn new(sequences: &[Range<usize>]) -> Self {
        let mut sequences = sequences.to_vec();
        sequences.sort_by_key(|rows| Reverse(rows.len()));
        Self([0, 1].map(|number| {
            let (mut rows, mut steps) = (Vec::new(), Vec::new());
            for time in 0..sequences.first().map_or(0, Range::len) {
                let (start, running) = (rows.len(), sequences.iter().take_while(|own| time < own.len()));
                rows.extend(running.map(|own| [own.start + time, own.end - 1 - time][number]));
                steps.push(start..rows.len());
            }
            Direction { number, rows, steps, ..Direction::default() }
        }))
    }

    /// Puts both directions' rows back in the input's order, side by side.
    fn assemble(&self, found: [&[f32]; 2], width: usize) -> Vec<f32> {
        let mut out = vec![0.0; 2 * found[0].len()];
        for (direction, found) in self.0.iter().zip(found) {
            for (row, values) in direction.rows.iter().zip(found.chunks(width)) {
                out[(2 * row + direction.number) * width..][..width].copy_from_slice(values);
            }
        }
        out
    }
}

impl Kernel<3> for Recurrence {
    fn forward(&mut self, [gates, left, right]: [Rows<'_>; 3]) -> Vec<f32> {
        let [forward, backward] = &mut self.0;
        let states = rayon::join(|| forward.forward(gates, left), || backward.forward(gates, right));
        self.assemble([&states.0, &states.1], left.width)
    }

    fn backward(&self, [_, left, right]: [Rows<'_>; 3], dy: Rows<'_>, _: [bool; 3]) -> [Option<Vec<f32>>; 3] {
        let ([left_gates, d_left], [right_gates, d_right]) =
            rayon::join(|| self.0[0].backward(dy, left), || self.0[1].backward(dy, right));
        [self.assemble([&left_gates, &right_gates], left.count), d_left, d_right].map(Some)
    }
}

impl Direction {
    /// Gives h for each row.
    fn forward(&mut self, gates: Rows<'_>, weights: Rows<'_>) -> Vec<f32> {
        let width = weights.width;
        let transposed = Packed::new(weights.view().transposed());
        self.gates = self.gather(gates);
        let mut states;
        [states, self.cells_before, self.states_before, self.squashed] =
            [(); 4].map(|()| vec![0.0; self.rows.len() * width]);
        for (time, step) in self.steps.iter().enumerate() {
            let own = step.start * width..step.end * width;
            let gates = &mut self.gates[4 * own.start..4 * own.end];
            add_product(gates, &self.states_before[own.clone()], &transposed);
            // One pass serves all four gates, since tanh(x) = 2 σ(2x) − 1.
            gates.chunks_mut(width).skip(2).step_by(4).flatten().for_each(|g| *g *= 2.0);
            Sigmoid {}.map_mut(gates);
            let (cells, states) = (&mut self.squashed[own.clone()], &mut states[own.clone()]);
            let before = self.cells_before[own.clone()].chunks(width);
            for ((gates, cell), before) in
                gates.chunks_mut(4 * width).zip(cells.chunks_mut(width)).zip(before)
            {
                let ([i, f, g, _], cell, before) =
                    (quarters_mut(gates), &mut cell[..width], &before[..width]);
                for j in 0..width {
                    g[j] = 2.0 * g[j] - 1.0;
                    cell[j] = f[j] * before[j] + i[j] * g[j];
                }
            }
            let going_on = self.steps.get(time + 1).map_or(0, Range::len) * width;
            self.cells_before[own.end..][..going_on].copy_from_slice(&cells[..going_on]);
            Tanh {}.map_mut(cells);
            for ((gates, squashed), state) in
                gates.chunks(4 * width).zip(cells.chunks(width)).zip(states.chunks_mut(width))
            {
                state
                    .iter_mut()
                    .zip(&gates[3 * width..])
                    .zip(squashed)
                    .for_each(|((h, o), tanh)| *h = o * tanh);
            }
            self.states_before[own.end..][..going_on].copy_from_slice(&states[..going_on]);
        }
        states
    }

    /// Gives the gradients of the gates, before their non-linearities, and of the weights.
    fn backward(&self, dy: Rows<'_>, weights: Rows<'_>) -> [Vec<f32>; 2] {
        let width = weights.width;
        let packed = Packed::new(weights.view());
        let (mut d_states, mut d_gates) = (self.gather(dy), vec![0.0; self.gates.len()]);
        let mut d_cells = vec![0.0; self.steps[0].len() * width];
        for (time, step) in self.steps.iter().enumerate().rev() {
            for (row, dc) in step.clone().zip(d_cells.chunks_mut(width)) {
                let [dh, tanh, before] =
                    [&d_states, &self.squashed, &self.cells_before].map(|all| &all[row * width..][..width]);
                let [i, f, g, o] = [0, 1, 2, 3].map(|gate| &self.gates[(4 * row + gate) * width..][..width]);
                let [di, df, dg, d_o] = quarters_mut(&mut d_gates[4 * row * width..][..4 * width]);
                for j in 0..width {
                    let d_cell = dc[j] + dh[j] * o[j] * (1.0 - tanh[j] * tanh[j]);
                    di[j] = d_cell * g[j] * i[j] * (1.0 - i[j]);
                    df[j] = d_cell * before[j] * f[j] * (1.0 - f[j]);
                    dg[j] = d_cell * i[j] * (1.0 - g[j] * g[j]);
                    d_o[j] = dh[j] * tanh[j] * o[j] * (1.0 - o[j]);
                    dc[j] = d_cell * f[j];
                }
            }
            if let Some(earlier) = self.steps[..time].last() {
                let d_before = &mut d_states[earlier.start * width..][..step.len() * width];
                add_product(d_before, &d_gates[4 * step.start * width..4 * step.end * width], &packed);
            }
        }
        let d_weights = times(
            View::dense(&d_gates, 4 * width).transposed(),
            View::dense(&self.states_before, width),
            1.0,
        );
        [d_gates, d_weights]
    }

    /// This direction's half of each row of `both`, by time step.
    fn gather(&self, both: Rows<'_>) -> Vec<f32> {
        let half = both.width / 2;
        let mut own = Vec::with_capacity(self.rows.len() * half);
        self.rows
            .iter()
            .for_each(|row| own.extend_from_slice(&both.values[(2 * row + self.number) * half..][..half]));
        own
    }
}

fn quarters_mut(gates: &mut [f32]) -> [&mut [f32]; 4] {
    let (first, second) = gates.split_at_mut(gates.len() / 2);
    let ((i, f), (g, o)) = (first.split_at_mut(first.len() / 2), second.split_at_mut(second.len() / 2));
    [i, f, g, o]
}

/// `out += a b`.
fn add_product(out: &mut [f32], a: &[f32], b: &Packed) {
    let [inputs, outputs] = b.shape();
    multiply(out, outputs, View::dense(a, inputs), Factor::Packed(b), Plus::Output);
}
