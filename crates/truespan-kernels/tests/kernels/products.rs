use proptest::prelude::*;
use truespan_kernels::gemm::{Factor, Matrix, Packed, Plus, multiply, product};
use truespan_kernels::{Isa, bf16};

use crate::seeded;

/// Small whole numbers, whose sums are exact in any order.
fn whole(count: usize, seed: usize) -> Vec<f32> {
    (0..count).map(|at| ((at + seed) * 7919 % 13) as f32 - 6.0).collect()
}

/// A view with a gap after each run, and the place of each of its values.
fn view(
    values: &[f32],
    [rows, columns]: [usize; 2],
    is_turned: bool,
) -> (Matrix<'_>, impl Fn(usize, usize) -> f32) {
    let (matrix, [down, across]) = match is_turned {
        true => (Matrix::new(values, [columns, rows], rows + 2).transposed(), [1, rows + 2]),
        false => (Matrix::new(values, [rows, columns], columns + 2), [columns + 2, 1]),
    };
    (matrix, move |row, column| values[row * down + column * across])
}

proptest! {
    #![proptest_config(seeded(150))]

    #[test]
    fn every_kernel_equals_three_loops(
        rows in prop_oneof![4 => 1..15_usize, 4 => 50..70_usize, 1 => 195..215_usize],
        depth in prop_oneof![4 => 1..80_usize, 1 => 1020..1100_usize],
        columns in 1..150_usize,
        turned: [bool; 2],
        plus in 0..3_usize,
    ) {
        let (a, b, bias) = (whole((rows + 2) * (depth + 2), 1), whole((depth + 2) * (columns + 2), 2), whole(columns, 3));
        let ((a, a_at), (b, b_at)) = (view(&a, [rows, depth], turned[0]), view(&b, [depth, columns], turned[1]));
        let (stride, before) = (columns + 3, whole(rows * (columns + 3), 4));
        let packed: Vec<_> = Isa::available().into_iter().map(|isa| Packed::for_isa(isa, b)).collect();
        for (factor, scale) in packed.iter().map(|packed| (Factor::Packed(packed), 1.0)).chain([(Factor::Scaled(b, 0.5), 0.5)]) {
            let mut out = before.clone();
            multiply(&mut out, stride, a, factor, [Plus::Nothing, Plus::Bias(&bias), Plus::Output][plus]);
            let expected = |at: usize| match (at / stride, at % stride) {
                (_, column) if column >= columns => before[at],
                (row, column) => scale * (0..depth).map(|k| a_at(row, k) * b_at(k, column)).sum::<f32>() + [0.0, bias[column], before[at]][plus],
            };
            prop_assert_eq!(out, (0..before.len()).map(expected).collect::<Vec<_>>());
        }
        let exact = product(a, Factor::Scaled(b, 1.0), Plus::Bias(&bias));
        for kernel in bf16::Kernel::available() {
            let (mut out, rounded) = (vec![1.0; rows * columns], bf16::Rounded::new(kernel, b));
            rounded.multiply(a, &mut out, Plus::Bias(&bias));
            prop_assert_eq!(&out, &exact, "{:?}", kernel);
        }
    }
}

#[test]
fn a_rows_result_depends_on_neither_its_neighbours_nor_the_threads() {
    let [a, b] = [200, 190].map(|rows| Vec::from_iter((0..rows * 300).map(|at| (at as f32).sin())));
    let times = |a: &[f32]| {
        product(Matrix::dense(a, 300), Factor::Scaled(Matrix::dense(&b, 190), 1.0), Plus::Nothing)
    };
    let together = rayon::ThreadPoolBuilder::new().num_threads(4).build().unwrap().install(|| times(&a));
    assert_eq!(together, a.chunks(300).flat_map(times).collect::<Vec<_>>());
}

#[test]
fn bf16_rounds_to_the_nearest_and_hides_no_bad_value() {
    let step = 2_f32.powi(-7);
    for kernel in bf16::Kernel::available() {
        let times_one = |value: f32| {
            let mut out = [0.0];
            bf16::Rounded::new(kernel, Matrix::dense(&[1.0], 1)).multiply(
                Matrix::dense(&[value], 1),
                &mut out,
                Plus::Output,
            );
            out[0]
        };
        assert_eq!(
            [0.4, 0.5, 0.6, 1.5].map(|part| (times_one(1.0 + part * step) - 1.0) / step),
            [0.0, 0.0, 1.0, 2.0]
        );
        assert!(times_one(f32::from_bits(u32::MAX)).is_nan() && times_one(f32::INFINITY).is_infinite());
    }
}
