//! Single layers on a clock, for the benchmarks.

use std::time::{Duration, Instant};

use crate::net::{Net, Origin, end_to_end};
use crate::{Device, NnError, Parameters};

/// The time of each of `turns` forward and backward passes of a bidirectional LSTM.
pub fn bi_lstm(
    device: &Device,
    [sequences, length, inputs, width]: [usize; 4],
    turns: usize,
) -> Result<Vec<Duration>, NnError> {
    let (rows, count) = (end_to_end(vec![length; sequences]), sequences * length);
    let x = device.matrix((0..count * inputs).map(|at| (at as f32).sin()).collect(), [count, inputs]);
    let none = Parameters::default();
    let weights = Net::discover(device, &none, Origin::Drawn(0), |net| {
        net.bi_lstm("lstm", x.clone(), &rows, width);
        Ok(())
    })?;
    let turn = |_| {
        let started = Instant::now();
        let leaves = weights.map(|_, weight| weight.autodiff().require_grad());
        let states = Net::answering(device, &leaves).bi_lstm(
            "lstm",
            x.clone().autodiff().require_grad(),
            &rows,
            width,
        );
        std::hint::black_box(states.sum().backward());
        started.elapsed()
    };
    Ok((0..turns).map(turn).collect())
}
