//! Joins a CPU kernel on slices to Burn's automatic differentiation.

use std::fmt::Debug;
use std::sync::Arc;

use burn::backend::autodiff::checkpoint::base::Checkpointer;
use burn::backend::autodiff::checkpoint::strategy::NoCheckpointing;
use burn::backend::autodiff::grads::Gradients;
use burn::backend::autodiff::ops::{Backward, Ops, OpsKind};
use burn::backend::flex::FlexTensor;
use burn::backend::{Autodiff, Flex};
use burn::tensor::TensorData;
use truespan_kernels::gemm::{Factor, Plus, product};

use crate::Matrix;

pub(super) type View<'a> = truespan_kernels::gemm::Matrix<'a>;

/// Rows that one task of an element-wise pass takes.
pub(super) const ROWS_A_TASK: usize = 32;

/// A row-major matrix.
#[derive(Clone, Copy)]
pub(super) struct Rows<'a> {
    pub values: &'a [f32],
    pub count: usize,
    pub width: usize,
}

impl<'a> Rows<'a> {
    pub fn view(&self) -> View<'a> {
        View::dense(self.values, self.width)
    }

    pub fn row(&self, at: usize) -> &[f32] {
        &self.values[at * self.width..][..self.width]
    }
}

/// An operation on `N` matrices, whose result has as many rows as the first.
pub(super) trait Kernel<const N: usize>: Debug + Send + Sync + 'static {
    /// The result. What the backward pass needs beyond the inputs is kept in `self`.
    fn forward(&mut self, inputs: [Rows<'_>; N]) -> Vec<f32>;

    /// The gradient of each input that is `wanted`, from the result's.
    fn backward(&self, inputs: [Rows<'_>; N], gradient: Rows<'_>, wanted: [bool; N])
    -> [Option<Vec<f32>>; N];
}

pub(super) fn apply<const N: usize, K: Kernel<N>>(mut kernel: K, inputs: [Matrix; N]) -> Matrix {
    const ON_CPU: &str = "only the CPU device is fused";
    let plain = inputs
        .clone()
        .map(|input| input.without_autodiff().try_into_primitive::<Flex>().expect(ON_CPU).to_contiguous());
    let output = tensor(kernel.forward(plain.each_ref().map(rows)), rows(&plain[0]).count);
    if !inputs.iter().any(Matrix::is_tracked) {
        return Matrix::from_primitive::<Flex>(output);
    }
    let nodes =
        inputs.map(|input| input.autodiff().try_into_primitive::<Autodiff<Flex>>().expect(ON_CPU).node());
    let step = Step(Arc::new(kernel)).prepare::<NoCheckpointing>(nodes);
    Matrix::from_primitive::<Autodiff<Flex>>(match step.compute_bound().stateful() {
        OpsKind::Tracked(step) => step.finish(plain, output),
        OpsKind::UnTracked(step) => step.finish(output),
    })
}

#[derive(Debug)]
struct Step<K>(Arc<K>);

impl<const N: usize, K: Kernel<N>> Backward<Flex, N> for Step<K> {
    type State = [FlexTensor; N];

    fn backward(self, ops: Ops<Self::State, N>, gradients: &mut Gradients, _: &mut Checkpointer) {
        let gradient = gradients.consume::<Flex>(&ops.node).to_contiguous();
        let inputs = ops.state.each_ref().map(rows);
        let found = self.0.backward(inputs, rows(&gradient), ops.parents.each_ref().map(Option::is_some));
        for ((parent, found), input) in ops.parents.into_iter().zip(found).zip(inputs) {
            if let Some((parent, found)) = parent.zip(found) {
                gradients.register::<Flex>(parent.id, tensor(found, input.count));
            }
        }
    }
}

fn rows(tensor: &FlexTensor) -> Rows<'_> {
    let [count, width] = tensor.layout().shape().dims();
    Rows { values: tensor.as_slice().expect("it is contiguous f32"), count, width }
}

fn tensor(values: Vec<f32>, count: usize) -> FlexTensor {
    let shape = [count, values.len() / count];
    FlexTensor::from_data(TensorData::new(values, shape))
}

/// `scale × a b`.
pub(super) fn times(a: View<'_>, b: View<'_>, scale: f32) -> Vec<f32> {
    product(a, Factor::Scaled(b, scale), Plus::Nothing)
}

/// The sum of `rows`, in an order that no thread count changes.
pub(super) fn column_sums(rows: &[f32], width: usize) -> Vec<f32> {
    let mut sums = vec![0.0; width];
    for row in rows.chunks(width) {
        add(&mut sums, row);
    }
    sums
}

pub(super) fn add(sums: &mut [f32], terms: &[f32]) {
    sums.iter_mut().zip(terms).for_each(|(sum, term)| *sum += term);
}

/// `Σ a b`, in lanes that the compiler can vectorise.
pub(super) fn dot(a: &[f32], b: &[f32]) -> f32 {
    let ((a, a_rest), (b, b_rest)) = (a.as_chunks::<16>(), b.as_chunks::<16>());
    let mut lanes = [0.0; 16];
    for (a, b) in a.iter().zip(b) {
        (0..16).for_each(|lane| lanes[lane] += a[lane] * b[lane]);
    }
    lanes.into_iter().chain(a_rest.iter().zip(b_rest).map(|(a, b)| a * b)).sum()
}
