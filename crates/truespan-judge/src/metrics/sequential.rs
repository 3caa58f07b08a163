//! An interval that holds whenever one stops asking, even if that is because of what it shows.
//!
//! Each end comes from Robbins' mixture (1970). Bet that the true share is above `m`, and spread the stake over
//! many such shares. If it is `m`, the chance that the winnings ever reach 40 times the stake is 1 in 40.

/// What the winnings must reach. The two ends together then miss once in twenty times.
const WINNINGS: f64 = 40.0;
const BETS: usize = 64;
const HALVINGS: usize = 24;

/// The 95% interval of `part / whole`, from 0 to 1. A question can add a fraction to `part`, as its F1 does.
pub(super) fn sequential(part: f64, whole: f64) -> [f64; 2] {
    [lower_end(part, whole), 1.0 - lower_end(whole - part, whole)]
}

fn lower_end(part: f64, whole: f64) -> f64 {
    if part <= 0.0 {
        return 0.0;
    }
    let (mut ruled_out, mut possible) = (0.0, part / whole);
    for _ in 0..HALVINGS {
        let middle = (ruled_out + possible) / 2.0;
        if winnings(part, whole, middle) >= WINNINGS {
            ruled_out = middle;
        } else {
            possible = middle;
        }
    }
    ruled_out
}

/// The mean likelihood ratio of the shares above `share`, against it.
fn winnings(part: f64, whole: f64, share: f64) -> f64 {
    let mut sum = 0.0;
    for bet in 0..BETS {
        let step = (bet as f64 + 0.5) / BETS as f64;
        let other = share + (1.0 - share) * step;
        sum += (part * (other / share).ln() + (whole - part) * (1.0 - step).ln()).exp();
    }
    sum / BETS as f64
}

#[cfg(test)]
mod tests {
    use rand::RngExt;
    use truespan_core::random::stream;

    use super::*;

    #[test]
    fn a_look_after_every_question_seldom_rules_out_the_true_share() {
        for share in [0.05, 0.2, 0.5] {
            let is_ever_ruled_out = |run: &usize| {
                let (mut random, mut part) = (stream(*run as u64, &["looks"]), 0.0);
                (1..=300).any(|whole| {
                    part += f64::from(random.random_bool(share));
                    let whole = f64::from(whole);
                    winnings(part, whole, share).max(winnings(whole - part, whole, 1.0 - share)) >= WINNINGS
                })
            };
            assert!((0..400).filter(is_ever_ruled_out).count() <= 20, "{share}");
        }
    }

    #[test]
    fn a_flawless_run_rules_out_one_in_twenty_after_about_a_hundred_questions() {
        // With no failure, the winnings against 5% are about (0.95^-n - 0.95) / (0.05 (n + 1)).
        assert!(sequential(0.0, 100.0)[1] > 0.05 && sequential(0.0, 110.0)[1] < 0.05);
        assert_eq!(sequential(0.0, 0.0), [0.0, 1.0]);
    }
}
