//! What is decided from a system's trials: its comparisons and its gates, and whether more questions could change them.

use truespan_core::Result;
use truespan_judge::tally::{Measure, Tally};

use crate::compare::Comparison;
use crate::gate::{GateResult, is_level_settled, is_no_worse_settled, judge_level, judge_no_worse};
use crate::measured::Measured;
use crate::prepared::Prepared;
use crate::request::{AuditRequest, Baseline};
use crate::stored::recall;
use crate::verdict::Verdict;

pub(crate) struct Decisions {
    pub comparisons: Vec<Comparison>,
    pub gates: Vec<GateResult>,
}

impl Decisions {
    /// `asked` has the baselines that are models, in their order.
    pub fn of(audit: &Prepared<'_>, measured: &Measured, asked: Vec<Measured>) -> Result<Self> {
        let (request, mut asked, mut comparisons) = (audit.request, asked.into_iter(), Vec::new());
        for baseline in &request.baselines {
            let past = match baseline {
                Baseline::Stored(stored) => {
                    let mut past = recall(stored, measured);
                    let trials = past.sets.iter_mut().flat_map(|set| &mut set.trials).flatten();
                    audit.judging.settle(trials.flat_map(|trial| &mut trial.rows))?;
                    past
                }
                Baseline::Model(_) => match asked.next() {
                    Some(own) => own.into(),
                    None => break,
                },
            };
            comparisons.push(Comparison::new(measured, past, request.baselines.len(), request.options.seed));
        }
        let mut gates: Vec<_> = request.gates.iter().map(|&gate| judge_level(gate, measured)).collect();
        gates.extend(request.fails_if_worse.then(|| judge_no_worse(measured, &comparisons)));
        Ok(Self { comparisons, gates })
    }

    /// Whether the audit may stop. Every gate must be settled, whatever else was asked for.
    pub fn are_settled(&self, request: &AuditRequest<'_>, measured: &Measured) -> bool {
        let is_settled = |outcome: &GateResult| match outcome.gate {
            Some(gate) => is_level_settled(gate, outcome.status(), measured),
            None => is_no_worse_settled(outcome.status(), &self.comparisons, measured),
        };
        self.gates.iter().all(is_settled)
            && (!request.until_settled || Verdict::is_settled(measured))
            && request.within.is_none_or(|points| {
                let results = measured.results();
                results
                    .iter()
                    .flat_map(|result| [&result.clean, &result.attacked])
                    .all(|own| is_within(own, points))
            })
    }
}

/// Whether the three main shares are known to so many points. An attack that has reached no question has none.
fn is_within(tally: &Tally, points: f64) -> bool {
    [Measure::Correct, Measure::Wrong, Measure::Withheld].into_iter().all(|measure| {
        let figure = tally.figure(measure);
        figure.value().is_none_or(|value| figure.outlook().iter().all(|end| (end - value).abs() <= points))
    })
}
