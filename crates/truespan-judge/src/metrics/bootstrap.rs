use rand::RngExt;

use truespan_core::random::stream;

const RESAMPLES: usize = 2000;

/// The 95% percentile bootstrap interval of `100 × Σ score / Σ rows`.
///
/// Each unit is one original question's summed score and its number of rows. The variants of a
/// question rise and fall together, so they are drawn together.
pub fn interval(units: &[(f64, f64)], seed: u64) -> [f64; 2] {
    if units.is_empty() {
        return [0.0; 2];
    }
    let mut random = stream(seed, &["bootstrap"]);
    let resample = |_| {
        let draws = (0..units.len()).map(|_| units[random.random_range(0..units.len())]);
        let (score, rows) = draws.fold((0.0, 0.0), |sum, unit| (sum.0 + unit.0, sum.1 + unit.1));
        100.0 * score / rows
    };
    let mut means: Vec<f64> = (0..RESAMPLES).map(resample).collect();
    means.sort_by(f64::total_cmp);
    [means[RESAMPLES / 40], means[RESAMPLES - 1 - RESAMPLES / 40]]
}
