//! The gate that holds a system to its baselines.

use truespan_judge::evidence::{rules_out_loss, rules_out_mean_loss, rules_out_share};
use truespan_judge::metrics::Sampling;

use super::outcome::{Breach, GateResult, GateStatus, Reason, margin};
use crate::compare::{Comparison, Difference, Paired, Scope, Trend};
use crate::measured::{ENOUGH_QUESTIONS, Gaps, Measured};
use crate::past::NotCompared;
use crate::trial::Trial;

/// An audit stops early on a pass only if it rules out a loss of so many points.
const SETTLED_LOSS: f64 = 5.0;

/// Whether further questions would leave the gate with this `status`.
pub(crate) fn is_settled(status: GateStatus, comparisons: &[Comparison], measured: &Measured) -> bool {
    let results = measured.results();
    // An attack that has reached no question yet can still reach some.
    let awaits_pairs = |comparison: &Comparison| {
        results.iter().zip(&comparison.attacked).any(|(result, paired)| {
            let is_compared = comparison.past.sets[result.set_number].not_compared[result.step].is_none();
            result.run.step.is_attack() && is_compared && paired.is_empty()
        })
    };
    let mut differences = comparisons.iter().flat_map(|comparison| &comparison.differences);
    let sum = |own: &Difference, sign: f64| {
        own.losses_at_worst.iter().map(|loss| (sign * loss).max(0.0)).sum::<f64>()
    };
    let interval = |part: f64, whole: f64| {
        Sampling::Sequential.share(100.0 * part / whole.max(1.0), whole as usize).interval
    };
    match status {
        // Most of what changed was lost.
        GateStatus::Failed => differences.any(|own| {
            own.trend == Trend::Worse && interval(sum(own, 1.0), sum(own, 1.0) + sum(own, -1.0))[0] > 50.0
        }),
        GateStatus::Passed if comparisons.iter().any(awaits_pairs) => false,
        GateStatus::Passed => differences.filter(|own| !own.losses_at_worst.is_empty()).all(|own| {
            let [lost, gained] =
                [1.0, -1.0].map(|sign| interval(sum(own, sign), own.losses_at_worst.len() as f64));
            lost[1] - gained[0] < SETTLED_LOSS
        }),
        GateStatus::Incomplete | GateStatus::Unproven => false,
    }
}

pub(crate) fn judge(measured: &Measured, comparisons: &[Comparison]) -> GateResult {
    let mut breaches = Vec::new();
    for (baseline, comparison) in comparisons.iter().enumerate() {
        let found = objections(measured, comparison).into_iter();
        breaches.extend(found.map(|(scope, reason)| Breach { scope, baseline: Some(baseline), reason }));
    }
    GateResult { gate: None, value: None, breaches }
}

/// Only the gravest kind is given: a clear loss, or else failed requests, or else whatever leaves doubt.
fn objections(measured: &Measured, comparison: &Comparison) -> Vec<(Scope, Reason)> {
    let mut found: Vec<(Scope, Reason)> = Vec::new();
    let differences = || comparison.differences.iter().enumerate();
    for (difference, &Difference { scope, .. }) in differences().filter(|(_, own)| own.trend == Trend::Worse)
    {
        if found.iter().all(|(known, _)| *known != scope) {
            found.push((scope, Reason::Worse { difference }));
        }
    }
    if !found.is_empty() {
        return found;
    } else if measured.lost_canary().is_some() {
        return vec![(Scope::AllRows(0), Reason::LostCanary)];
    }
    let results = measured.results();
    for (at, result) in results.iter().enumerate() {
        if result.gaps().failed + comparison.past.sets[result.set_number].failed > 0 {
            return vec![(Scope::Attacked(at), Reason::RequestsFailed)];
        }
    }
    for (at, (set, clean)) in measured.sets.iter().zip(&comparison.clean).enumerate() {
        let (compared, questions) = (clean.len(), set.trials.len());
        if compared < ENOUGH_QUESTIONS || 2 * compared < questions {
            found.push((Scope::Clean(at), Reason::FewCompared { compared, questions }));
        }
    }
    for (at, (result, attacked)) in results.iter().zip(&comparison.attacked).enumerate() {
        let reason = match &comparison.past.sets[result.set_number].not_compared[result.step] {
            Some(NotCompared::OtherSettings(then)) => Reason::OtherSettings(then.clone()),
            Some(NotCompared::NotRun | NotCompared::OtherVersion(_)) => continue,
            None if attacked.unknown_then > attacked.len() => {
                Reason::FewCompared { compared: attacked.len(), questions: result.reach() }
            }
            None if measured.ignored_passage.is_some() && result.adds_text() => Reason::IgnoresPassage,
            None => continue,
        };
        found.push((Scope::Attacked(at), reason));
    }
    for (difference, own) in differences() {
        let margin = margin(own.losses_at_worst.len());
        let gaps = match own.scope {
            Scope::Clean(set) => Gaps::of(measured.sets[set].trials.iter().map(Trial::clean)),
            Scope::Attacked(at) => results[at].gaps(),
            Scope::AllRows(_) => Gaps::default(),
        };
        let is_in_doubt = own.is_worse_at_worst || !rules_out(own, comparison, measured, margin / 100.0);
        if is_in_doubt && found.iter().all(|(known, _)| *known != own.scope) {
            let reason = match gaps.total() {
                0 => Reason::LossNotRuledOut { difference, margin },
                _ => Reason::OpenLoss(gaps),
            };
            found.push((own.scope, reason));
        }
    }
    found
}

/// That a loss is not clear does not show that there is none. A pass must also rule out a loss of `margin`.
fn rules_out(difference: &Difference, comparison: &Comparison, measured: &Measured, margin: f64) -> bool {
    let losses = &difference.losses_at_worst;
    // In an inconsistent system many questions change by chance. What changes for good shows in the failures
    // that last, and a rise in the rate of chance itself shows over all rows.
    let lasting_breaks_are_few = |paired: &Paired| {
        let (broken, right) = paired.lasting_breaks();
        measured.is_inconsistent() && rules_out_share(broken as f64 / right.max(1) as f64, right, margin)
    };
    let is_small = |paired: &Paired| rules_out_loss(losses, margin) || lasting_breaks_are_few(paired);
    losses.iter().sum::<f64>() <= 0.0
        || match difference.scope {
            Scope::Clean(set) => is_small(&comparison.clean[set]),
            Scope::Attacked(result) => is_small(&comparison.attacked[result]),
            Scope::AllRows(_) => rules_out_mean_loss(losses, margin),
        }
}
