//! The loss between a model's start and end scores and the shares that they should give.

use burn::tensor::Tensor;
use burn::tensor::activation::log_softmax;

use crate::{Device, Matrix};

/// The rows that one sequence's softmax is over, each with its share of the start and of the end.
pub(crate) type Target = Vec<(usize, [f32; 2])>;

/// The KL divergence from `targets`, as a mean over them and over start and end. An empty one adds 0.
pub(crate) fn divergence(device: &Device, logits: Matrix, targets: &[Target]) -> Tensor<1> {
    weighted_divergence(device, logits, targets, &vec![1.0; targets.len()])
}

/// The same, with a weight for each target.
pub(crate) fn weighted_divergence(
    device: &Device,
    logits: Matrix,
    targets: &[Target],
    weights: &[f32],
) -> Tensor<1> {
    let logits = gathered(device, logits, targets, |entry| entry.0);
    let [count, longest, _] = logits.dims();
    let shares = slots(targets, longest).flat_map(|entry| entry.map_or([0.0; 2], |entry| entry.1));
    let (mut shares, mut own): (Vec<f32>, f32) = (shares.collect(), 0.0);
    for (at, share) in shares.iter_mut().enumerate().filter(|(_, share)| **share > 0.0) {
        let weight = weights[at / (2 * longest)];
        own += weight * *share * share.ln();
        *share *= weight;
    }
    let shares = device.matrix(shares, [count * longest, 2]).reshape([count, longest, 2]);
    ((log_softmax(logits, 1) * shares).sum() - own) / (-2.0 * count as f32)
}

/// `log Σ exp` of the start and of the end scores in each group of rows: `[groups, 2]`.
pub(crate) fn totals(device: &Device, logits: Matrix, groups: &[Vec<usize>]) -> Matrix {
    let logits = gathered(device, logits, groups, |&row| row);
    (logits.clone() - log_softmax(logits, 1)).narrow(1, 0, 1).reshape([groups.len(), 2])
}

/// `[groups, longest, 2]`, padded with scores that get no share.
fn gathered<T>(device: &Device, logits: Matrix, groups: &[Vec<T>], row: impl Fn(&T) -> usize) -> Tensor<3> {
    let (count, longest) = (groups.len(), groups.iter().map(Vec::len).max().unwrap_or(0));
    let logits = device.rows(logits, slots(groups, longest).map(|entry| entry.map_or(0, &row)));
    let barred = slots(groups, longest).map(|entry| if entry.is_some() { 0.0 } else { -1e9 }).collect();
    (logits + device.matrix(barred, [count * longest, 1])).reshape([count, longest, 2])
}

fn slots<T>(groups: &[Vec<T>], longest: usize) -> impl Iterator<Item = Option<&T>> {
    groups.iter().flat_map(move |group| (0..longest).map(|slot| group.get(slot)))
}
