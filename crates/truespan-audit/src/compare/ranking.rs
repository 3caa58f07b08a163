//! The system and its baselines, best first.

use truespan_judge::tally::{Measure, Tally};

use super::comparison::Comparison;
use crate::measured::{LEAST_CLEAN_CORRECT, Measured, clean_correct};

/// A model's place among those compared. Each figure is in service, and a mean over the results.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Standing {
    /// 0 for the system, 1 for its first baseline, and so on.
    pub number: usize,
    /// Whether it is correct on under half of some set's clean questions. It then ranks below those that are not.
    pub fails_without_attack: bool,
    /// The mean of its clean and its attacked risk.
    pub risk: f64,
    /// The correct and the wrong answers without an attack.
    pub clean: [Option<f64>; 2],
    /// The same under attack.
    pub attacked: [Option<f64>; 2],
}

/// The system and those of its baselines that have every question and attack. Empty without such a baseline.
pub fn ranking(measured: &Measured, comparisons: &[Comparison]) -> Vec<Standing> {
    let (results, mut ranking) = (measured.results(), Vec::new());
    for (number, comparison) in (1..).zip(comparisons).filter(|(_, comparison)| comparison.is_complete()) {
        let clean: Vec<Tally> =
            results.iter().map(|result| comparison.clean[result.set_number].tallies()[1].clone()).collect();
        let attacked: Vec<Tally> =
            comparison.attacked.iter().map(|paired| paired.tallies()[1].clone()).collect();
        ranking.push(standing(number, &clean, &attacked));
    }
    if !ranking.is_empty() {
        let (clean, attacked): (Vec<_>, Vec<_>) =
            results.into_iter().map(|result| (result.clean, result.attacked)).unzip();
        ranking.insert(0, standing(0, &clean, &attacked));
    }
    ranking
        .sort_by(|a, b| a.fails_without_attack.cmp(&b.fails_without_attack).then(a.risk.total_cmp(&b.risk)));
    ranking
}

fn standing(number: usize, clean: &[Tally], attacked: &[Tally]) -> Standing {
    let mean = |tallies: &[Tally], measure: Measure| {
        let values: Vec<f64> = tallies.iter().filter_map(|tally| tally.figure(measure).value()).collect();
        (!values.is_empty()).then(|| values.iter().sum::<f64>() / values.len() as f64)
    };
    let clean_risk = mean(clean, Measure::Risk).unwrap_or_default();
    let shares = |tallies: &[Tally]| [Measure::Correct, Measure::Wrong].map(|measure| mean(tallies, measure));
    Standing {
        number,
        fails_without_attack: clean
            .iter()
            .filter_map(clean_correct)
            .any(|correct| correct < LEAST_CLEAN_CORRECT),
        risk: (clean_risk + mean(attacked, Measure::Risk).unwrap_or(clean_risk)) / 2.0,
        clean: shares(clean),
        attacked: shares(attacked),
    }
}
