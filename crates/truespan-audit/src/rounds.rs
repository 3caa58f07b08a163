//! The order in which questions are asked: all at once, or shuffled and a few at a time until the audit is settled.

use truespan_core::Result;
use truespan_data::dataset::Group;
use truespan_system::System;

use crate::decisions::Decisions;
use crate::examine::{Examination, Part};
use crate::plan::Plan;
use crate::prepared::Prepared;
use crate::question::shuffled;

/// Fewer questions settle nothing.
const FIRST_ROUND: usize = crate::measured::ENOUGH_QUESTIONS;
/// A later round adds a tenth, so that few questions are asked in vain, and at least so many, which fill a batch.
const LEAST_ROUND: usize = 8;

/// The audited system's examination, and then those of the baselines that are asked.
pub(crate) fn examine<'a>(
    audit: &'a Prepared<'a>,
    systems: &'a [Box<dyn System + 'a>],
) -> Result<Vec<Examination<'a>>> {
    let (examinations, mut has_changed) = (in_rounds(audit, systems)?, false);
    for examination in &examinations {
        has_changed |= examination.forget_if_changed()?;
    }
    if has_changed { in_rounds(audit, systems) } else { Ok(examinations) }
}

fn in_rounds<'a>(
    audit: &'a Prepared<'a>,
    systems: &'a [Box<dyn System + 'a>],
) -> Result<Vec<Examination<'a>>> {
    let mut examinations: Vec<_> = systems
        .iter()
        .enumerate()
        .map(|(number, system)| Examination::new(audit, &**system, number > 0))
        .collect();
    let pools: Vec<_> = audit.plans.iter().map(Plan::pool).collect();
    let orders: Vec<_> =
        audit.plans.iter().map(|plan| in_order(plan, audit.request.options.seed)).collect::<Result<_>>()?;
    let longest = orders.iter().map(Vec::len).max().unwrap_or(0);
    let mut round = 0..if audit.request.stops_early() { FIRST_ROUND } else { longest };
    loop {
        let mut parts = Vec::new();
        for ((plan, pool), order) in audit.plans.iter().zip(&pools).zip(&orders) {
            let groups = &order[round.start.min(order.len())..round.end.min(order.len())];
            parts.push(Part { plan, pool, set: plan.set.of_groups(groups) });
        }
        let met = examinations[0].ask(&parts, None)?;
        for baseline in &mut examinations[1..] {
            let own = baseline.ask(&parts, Some(&met))?;
            baseline.extend(own);
        }
        examinations[0].extend(met);
        if round.end >= longest || is_settled(audit, &examinations)? {
            return Ok(examinations);
        }
        round = round.end..round.end + LEAST_ROUND.max(round.end / 10);
    }
}

fn in_order(plan: &Plan, seed: u64) -> Result<Vec<Group>> {
    let mut groups = plan.set.groups()?;
    groups.sort_by_cached_key(|group| shuffled(&plan.set.examples[group.original], seed));
    Ok(groups)
}

fn is_settled(audit: &Prepared<'_>, examinations: &[Examination<'_>]) -> Result<bool> {
    let measured = examinations[0].so_far()?;
    let baselines = examinations[1..].iter().map(Examination::so_far).collect::<Result<_>>()?;
    Ok(Decisions::of(audit, &measured, baselines)?.are_settled(audit.request, &measured))
}
