use proptest::prelude::*;
use truespan_kernels::gemm::Plus;
use truespan_kernels::int8::{Kernel, Quantised};

use crate::seeded;

fn waves(count: usize, pace: f32) -> Vec<f32> {
    (0..count).map(|at| (at as f32 * pace).sin()).collect()
}

fn product(
    kernel: Kernel,
    x: &[f32],
    weight: &[f32],
    shape: [usize; 2],
    has_outliers: bool,
    plus: Plus<'_>,
) -> Vec<f32> {
    let weights = Quantised::new(kernel, weight, shape, shape[0], has_outliers);
    let mut out = vec![1.0; x.len() / shape[0] * shape[1]];
    weights.multiply(&weights.strip(x), 0..shape[1], &mut out, plus);
    out
}

fn worst_error(found: &[f32], x: &[f32], weight: &[f32], depth: usize) -> f32 {
    let dot = |a: &[f32], b: &[f32]| a.iter().zip(b).map(|(a, b)| a * b).sum::<f32>();
    let exact = x.chunks(depth).flat_map(|row| weight.chunks(depth).map(move |column| dot(row, column)));
    exact.zip(found).map(|(exact, found)| (exact - found).abs()).fold(0.0, f32::max)
}

proptest! {
    #![proptest_config(seeded(60))]

    #[test]
    fn every_kernel_is_near_the_float_product_and_the_portable_ones_bits(
        rows in 1..=32_usize, depth in 1..300_usize, columns in 1..150_usize, has_outliers: bool,
    ) {
        let (mut x, weight, bias) = (waves(rows * depth, 0.7), waves(columns * depth, 1.3), waves(columns, 2.0));
        x.iter_mut().step_by(97).filter(|_| has_outliers && depth > 50).for_each(|value| *value *= 40.0);
        let run = |kernel, x: &[f32], plus| product(kernel, x, &weight, [depth, columns], has_outliers, plus);
        let portable = run(Kernel::available()[0], &x, Plus::Nothing);
        for kernel in Kernel::available() {
            let plain = run(kernel, &x, Plus::Nothing);
            prop_assert!(worst_error(&plain, &x, &weight, depth) < 0.05 * (depth as f32).sqrt());
            prop_assert!(kernel.sums_groups() || plain == portable);
            prop_assert_eq!(&run(kernel, &x[(rows - 1) * depth..], Plus::Nothing), &plain[(rows - 1) * columns..]);
            prop_assert_eq!(run(kernel, &x, Plus::Output), plain.iter().map(|value| value + 1.0).collect::<Vec<_>>());
            let biased = plain.iter().zip(bias.iter().cycle()).map(|(value, bias)| value + bias);
            prop_assert_eq!(run(kernel, &x, Plus::Bias(&bias)), biased.collect::<Vec<_>>());
        }
    }
}

#[test]
fn extreme_values_do_not_saturate_and_bad_ones_are_not_hidden() {
    for kernel in Kernel::available() {
        for (a, b) in [(1.0, 1.0), (-1.0, 1.0), (1.0, -1.0), (-1.0, -1.0), (0.0, 1.0), (1.0, 0.0)] {
            let sum = product(kernel, &[a; 768], &[b; 768], [768, 1], true, Plus::Nothing)[0];
            // Saturation would lose hundreds, and rounding loses under 1%.
            assert!((sum - 768.0 * a * b).abs() < 7.0, "{kernel:?}: {a} × {b} gave {sum}");
        }
        for (a, b) in [(f32::NAN, 1.0), (f32::INFINITY, 1.0), (1.0, f32::NAN)] {
            for has_outliers in [false, true] {
                assert!(
                    !product(kernel, &[0.5, a], &[0.5, b], [2, 1], has_outliers, Plus::Nothing)[0]
                        .is_finite()
                );
            }
        }
    }
}

/// Values and weights that are alike, and large in few places, come nearest to the bound on a group's sum.
#[test]
fn no_group_overflows() {
    for (count, signs) in
        (1..=32).flat_map(|count| [[1.0, 1.0], [1.0, -1.0], [-1.0, -1.0]].map(|signs| (count, signs)))
    {
        let spiky =
            |flip: f32| {
                Vec::from_iter((0..128).map(|at| {
                    if at < count { flip * signs[at % 2] * (1.0 + at as f32 / 99.0) } else { 0.01 }
                }))
            };
        for flip in [1.0, -1.0] {
            for kernel in Kernel::available() {
                let sum = product(kernel, &spiky(1.0), &spiky(flip), [128, 1], false, Plus::Nothing);
                // An overflow would be of the size of a group's sum, which is 1 or more.
                let error = worst_error(&sum, &spiky(1.0), &spiky(flip), 128);
                assert!(error < 0.05 * count as f32, "{kernel:?}, {count}: {error}");
            }
        }
    }
}

#[test]
fn an_outlier_does_not_coarsen_its_token() {
    let (mut x, weight) = (waves(768, 0.7), waves(64 * 768, 1.3));
    x[77] = 100.0;
    let error = |has_outliers| {
        worst_error(
            &product(Kernel::best(), &x, &weight, [768, 64], has_outliers, Plus::Nothing),
            &x,
            &weight,
            768,
        )
    };
    assert!(error(true) < error(false) / 5.0, "{} against {}", error(true), error(false));
}
