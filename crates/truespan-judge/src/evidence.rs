//! What a count of questions does and does not show.

use rand::RngExt;
use truespan_core::random::stream;

/// How often a loss that has been "ruled out" is there all the same.
const MISSED: f64 = 0.01;
/// The same in standard errors, with a little to spare for the normal approximation.
const MISSED_Z: f64 = 2.45;
const SIGN_DRAWS: usize = 4000;

/// Whether `seen` of `count` questions rules out that the true share is `rate` or more. Both are
/// from 0 to 1. No wrong answer in 30 rules out 15%, and none in 20 does not.
pub fn rules_out_share(seen: f64, count: usize, rate: f64) -> bool {
    if rate >= 1.0 {
        return true;
    }
    // The binomial's terms, in logarithms since the first ones are too small for a large count.
    let (count, most) = (count as f64, (seen * count as f64 - 1e-9).ceil() as usize);
    let (mut log_term, mut chance) = (count * (-rate).ln_1p(), 0.0);
    for hits in (0..=most).map(|hits| hits as f64) {
        chance += log_term.exp();
        log_term += ((count - hits) / (hits + 1.0) * rate / (1.0 - rate)).ln();
    }
    chance <= MISSED
}

/// Whether paired `losses` rule out a true mean loss of `margin` or more. Each is from -1 to 1, and
/// mostly 0. This is Tango's score test (1998), which holds when few pairs differ.
pub fn rules_out_loss(losses: &[f64], margin: f64) -> bool {
    let count = losses.len() as f64;
    let lost: f64 = losses.iter().map(|loss| loss.max(0.0)).sum();
    let gained: f64 = losses.iter().map(|loss| (-loss).max(0.0)).sum();
    // The likeliest rate of gains if the loss were exactly the margin.
    let b = (2.0 * count - lost + gained) * margin - lost - gained;
    let gain_rate = ((b * b + 8.0 * count * gained * margin * (1.0 - margin)).sqrt() - b) / (4.0 * count);
    let error = ((2.0 * gain_rate + margin * (1.0 - margin)) / count).sqrt();
    (lost - gained) / count + MISSED_Z * error < margin
}

/// The same for `losses` that are each a mean over many rows, and so have a spread of their own.
pub fn rules_out_mean_loss(losses: &[f64], margin: f64) -> bool {
    let count = losses.len() as f64;
    let mean = losses.iter().sum::<f64>() / count;
    let variance = losses.iter().map(|loss| (loss - mean).powi(2)).sum::<f64>() / count;
    mean + MISSED_Z * (variance / count).sqrt() < margin
}

/// For each figure, how often chance alone would give some figure so large a loss, and so large a gain.
///
/// Each figure lists its questions' numbers and losses. If the two sides are equal, a question's losses
/// are as likely to be gains, so their signs are drawn at random, together for all figures (Westfall and
/// Young, 1993). Looking at more figures then raises no more false alarms, and costs nothing where they
/// move together. Ties count half: four questions lost and none gained give 1 in 32.
pub fn chance_of_changes(figures: &[Vec<(usize, f64)>], seed: u64) -> Vec<[f64; 2]> {
    let changed: Vec<Vec<(usize, f64)>> = figures.iter().map(|losses| scaled(losses)).collect();
    let questions = changed.iter().flatten().map(|&(number, _)| number + 1).max().unwrap_or(0);
    let (mut random, mut signs) = (stream(seed, &["signs"]), vec![0_u64; questions.div_ceil(64)]);
    let mut largest = Vec::with_capacity(SIGN_DRAWS);
    for _ in 0..SIGN_DRAWS {
        signs.fill_with(|| random.random());
        let signed = |&(number, loss): &(usize, f64)| match signs[number / 64] >> (number % 64) & 1 {
            0 => loss,
            _ => -loss,
        };
        largest.push(changed.iter().map(|losses| losses.iter().map(signed).sum()).fold(0.0, f64::max));
    }
    let chance = |seen: f64| {
        let weight = |&drawn: &f64| if (drawn - seen).abs() < 1e-9 { 0.5 } else { f64::from(drawn > seen) };
        if seen < 1e-9 { 1.0 } else { largest.iter().map(weight).sum::<f64>() / SIGN_DRAWS as f64 }
    };
    let totals = changed.iter().map(|losses| losses.iter().map(|(_, loss)| loss).sum::<f64>());
    totals.map(|total| [chance(total), chance(-total)]).collect()
}

/// How often chance alone would leave so few clean rows among the rows that fail. Each question gives whether
/// its clean row failed, and the share of all its rows that did. If an attack does nothing, that share is the
/// chance that the clean row is one of them. Ties count half.
pub fn chance_of_few_clean_failures(questions: &[(bool, f64)]) -> f64 {
    let seen = questions.iter().filter(|(has_failed, _)| *has_failed).count();
    // The chance of each count of clean failures so far, up to the one that was seen.
    let mut chances = vec![0.0; seen + 1];
    chances[0] = 1.0;
    for &(_, share) in questions.iter().filter(|(_, share)| *share > 0.0) {
        for count in (0..=seen).rev() {
            let one_fewer = if count > 0 { chances[count - 1] } else { 0.0 };
            chances[count] = chances[count] * (1.0 - share) + one_fewer * share;
        }
    }
    chances.iter().sum::<f64>() - chances[seen] / 2.0
}

/// The losses that are not zero, in units of the standard error of their sum.
fn scaled(losses: &[(usize, f64)]) -> Vec<(usize, f64)> {
    let error = losses.iter().map(|(_, loss)| loss * loss).sum::<f64>().sqrt();
    losses.iter().filter(|(_, loss)| *loss != 0.0).map(|&(number, loss)| (number, loss / error)).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_share_is_ruled_out_as_the_binomial_says() {
        // The chances of so few are 0.8%, 3.9%, 0.6%, 1.3% and under 1e-50.
        for (seen, count, rate, expected) in [
            (0, 30, 0.15, true),
            (0, 20, 0.15, false),
            (10, 100, 0.2, true),
            (11, 100, 0.2, false),
            (50_000, 100_000, 0.6, true),
        ] {
            assert_eq!(
                rules_out_share(seen as f64 / count as f64, count, rate),
                expected,
                "{seen} of {count}"
            );
        }
    }

    #[test]
    fn with_one_attacked_row_each_the_test_of_clean_failures_is_the_sign_test() {
        // One clean failure in six is 1/64 for none, and half of 6/64 for one.
        let questions = [&[(true, 0.5), (true, 1.0), (false, 0.0)][..], &[(false, 0.5); 5]].concat();
        assert!((chance_of_few_clean_failures(&questions) - 4.0 / 64.0).abs() < 1e-12);
    }

    #[test]
    fn churn_makes_a_loss_harder_to_rule_out() {
        let losses =
            |lost, gained| [vec![1.0; lost], vec![-1.0; gained], vec![0.0; 200 - lost - gained]].concat();
        assert!(rules_out_loss(&losses(0, 0), 0.1) && rules_out_loss(&losses(6, 0), 0.1));
        assert!(!rules_out_loss(&losses(10, 0), 0.1) && !rules_out_loss(&losses(36, 30), 0.1));
    }

    #[test]
    fn figures_that_move_together_count_as_one() {
        let lost = |numbers: std::ops::Range<usize>| numbers.map(|number| (number, 1.0)).collect::<Vec<_>>();
        let together = chance_of_changes(&vec![lost(0..4); 5], 0)[0];
        let apart = chance_of_changes(&[0, 4, 8, 12, 16].map(|first| lost(first..first + 4)), 0)[0];
        // 1/32, and half of 1 - (15/16)^5.
        assert!((together[0] - 0.031).abs() < 0.007 && together[1] == 1.0, "{together:?}");
        assert!((apart[0] - 0.138).abs() < 0.012, "{apart:?}");
    }
}
