//! HotFlip (Ebrahimi et al. 2018): which word in a slot would lower the loss most, to first order.

use super::objective::span_loss;
use super::ranking::highest;
use super::{Pass, WORDS};
use crate::device::values;
use crate::ops::{Dropout, linear};
use crate::{Answering, NnError, Row};

/// For each slot, the `count` most promising of the `allowed` tokens, as positions in `allowed`.
///
/// Each row comes with the position of each slot in its sequence, and is labelled with the answer
/// that the attacker wants.
pub fn flip_candidates(
    Answering(model, weights): &Answering<super::Bert>,
    rows: &[(Row, Vec<usize>)],
    allowed: &[u32],
    count: usize,
) -> Result<Vec<Vec<usize>>, NnError> {
    let (device, size) = (&model.device, model.config.vocab_size);
    let mut sum = None;
    for (row, slots) in rows {
        let pass = Pass::new(model, weights, [&row.sequence]);
        let words = pass.words().autodiff().require_grad();
        let hidden = pass.encode(words.clone(), model.config.layers, &mut Dropout::off()).hidden;
        let loss = span_loss(&pass, hidden, std::slice::from_ref(row))?.total();
        let gradients = words.grad(&loss.backward()).map(|all| device.rows(all, slots.iter().copied()));
        sum = sum.into_iter().chain(gradients).reduce(|sum, gradients| sum + gradients); // [slots, width]
    }
    let Some(sum) = sum else { return Ok(Vec::new()) };
    let rises = values(linear(device, sum, weights.get(WORDS), device.matrix(vec![0.0; size], [1, size])))?;
    let best =
        |rises: &[f32]| highest(allowed.iter().map(|&id| -rises[id as usize]).zip(0..).collect(), count);
    Ok(rises.chunks(size).map(best).collect())
}
