//! Prints each dtype's best rate on one core, in 10⁹ operations a second, for a product that stays in cache.

use std::hint::black_box;
use std::time::Instant;

use truespan_kernels::gemm::{Factor, Matrix, Packed, Plus, multiply};
use truespan_kernels::{ROWS, bf16, int8};

const DEPTH: usize = 768;
const TOKENS: usize = 3 * ROWS;

/// The best of many short turns, of which some are undisturbed.
fn rate(columns: usize, mut product: impl FnMut(&mut [f32])) -> f64 {
    let mut out = vec![0.0; TOKENS * columns];
    let mut turn = |_| {
        let started = Instant::now();
        product(black_box(&mut out));
        (2 * TOKENS * DEPTH * columns) as f64 / started.elapsed().as_secs_f64() / 1e9
    };
    (0..4000).map(&mut turn).fold(0.0, f64::max)
}

fn main() -> Result<(), rayon::ThreadPoolBuildError> {
    let values = Vec::from_iter((0..384 * DEPTH).map(|at| (at as f32).sin()));
    let rows = |count: usize| Matrix::dense(&values[..count * DEPTH], DEPTH);
    rayon::ThreadPoolBuilder::new().num_threads(1).build()?.install(|| {
        let packed = Packed::new(rows(192).transposed());
        println!(
            "f32 {:.0}",
            rate(192, |out| multiply(out, 192, rows(TOKENS), Factor::Packed(&packed), Plus::Nothing))
        );
        let rounded = bf16::Rounded::new(bf16::Kernel::best(), rows(384).transposed());
        println!("bf16 {:.0}", rate(384, |out| rounded.multiply(rows(TOKENS), out, Plus::Nothing)));
        let quantised = int8::Quantised::new(int8::Kernel::best(), &values, [DEPTH, 384], DEPTH, false);
        let strip = quantised.strip(&values[..ROWS * DEPTH]);
        let by_strips = |out: &mut [f32]| {
            out.chunks_mut(ROWS * 384).for_each(|out| quantised.multiply(&strip, 0..384, out, Plus::Nothing))
        };
        println!("int8 {:.0}", rate(384, by_strips));
    });
    Ok(())
}
