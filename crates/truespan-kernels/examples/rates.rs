//! Prints each dtype's best rate on one core, in 10⁹ operations a second, for a product that stays in cache.

use std::hint::black_box;
use std::time::Instant;

use truespan_kernels::gemm::{Factor, Matrix, Packed, Plus, multiply};
use truespan_kernels::{ROWS, bf16, int8};

const DEPTH: usize = 768;
const COLUMNS: usize = 128;

fn rate(mut product: impl FnMut()) -> f64 {
    let mut turn = |_| {
        let started = Instant::now();
        (0..200).for_each(|_| product());
        (200 * 2 * 3 * ROWS * DEPTH * COLUMNS) as f64 / started.elapsed().as_secs_f64() / 1e9
    };
    (0..15).map(&mut turn).fold(0.0, f64::max)
}

fn main() -> Result<(), rayon::ThreadPoolBuildError> {
    let [x, weight] =
        [3 * ROWS, COLUMNS].map(|rows| Vec::from_iter((0..rows * DEPTH).map(|at| (at as f32).sin())));
    let (a, b, mut out) =
        (Matrix::dense(&x, DEPTH), Matrix::dense(&weight, DEPTH).transposed(), vec![0.0; 3 * ROWS * COLUMNS]);
    rayon::ThreadPoolBuilder::new().num_threads(1).build()?.install(|| {
        let packed = Packed::new(b);
        println!(
            "f32 {:.0}",
            rate(|| multiply(black_box(&mut out), COLUMNS, a, Factor::Packed(&packed), Plus::Nothing))
        );
        let rounded = bf16::Rounded::new(bf16::Kernel::best(), b);
        println!("bf16 {:.0}", rate(|| rounded.multiply(a, black_box(&mut out), Plus::Nothing)));
        let quantised = int8::Quantised::new(int8::Kernel::best(), &weight, [DEPTH, COLUMNS], DEPTH, false);
        let strip = quantised.strip(&x[..ROWS * DEPTH]);
        let thrice = || {
            out.chunks_mut(ROWS * COLUMNS)
                .for_each(|out| quantised.multiply(&strip, 0..COLUMNS, black_box(out), Plus::Nothing))
        };
        println!("int8 {:.0}", rate(thrice));
    });
    Ok(())
}
