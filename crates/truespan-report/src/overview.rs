//! What the first screen shows. The terminal, the page and the pull request's summary all take it from here.

use serde::Serialize;
use truespan_audit::compare::{Comparison, Paired, Scope, Trend};
use truespan_audit::gate::{GateResult, GateStatus};
use truespan_audit::{AttackResult, Reference, Step};
use truespan_judge::metrics::Sampling;
use truespan_judge::tally::{Measure, Tally};

use crate::json::{GateOutcome, Report};
use crate::report::Audit;
use crate::words;

#[derive(Serialize)]
pub(crate) struct Overview {
    pub gates: Vec<GateLine>,
    /// What the three shares of each row are called.
    pub heads: [&'static str; 3],
    pub rows: Vec<SharesRow>,
    /// If the attack that decides the verdict reached only some questions, how those do without it.
    pub footnote: Option<String>,
    /// One for each baseline.
    pub changes: Vec<ChangeTable>,
}

#[derive(Serialize)]
pub(crate) struct GateLine {
    /// "adv_wrong at most 5"
    pub name: String,
    /// "Gate adv_wrong at most 5: FAILED, with 9.0"
    pub summary: String,
    pub meaning: String,
    pub status: GateStatus,
    pub value: Option<f64>,
    pub reasons: Vec<String>,
}

/// A set's clean questions, or those that one attack reached.
#[derive(Serialize)]
pub(crate) struct SharesRow {
    pub set: String,
    pub attack: &'static str,
    pub description: &'static str,
    /// Those whose outcome is known, and the others.
    pub questions: usize,
    pub open: usize,
    /// The correct, wrong and withheld ones, each with its interval.
    pub shares: Option<[(f64, [f64; 2]); 3]>,
    /// If some are open, the least and the most that each share can be.
    pub ranges: Option<[[f64; 2]; 3]>,
}

#[derive(Serialize)]
pub(crate) struct ChangeTable {
    pub baseline: String,
    pub rows: Vec<ChangeRow>,
}

/// A set's clean questions, or one attack's, then and now.
#[derive(Serialize)]
pub(crate) struct ChangeRow {
    pub set: String,
    pub attack: &'static str,
    /// Why it was not compared, if it was not.
    pub not_compared: Option<String>,
    pub questions: usize,
    /// For the correct and for the wrong answers: the baseline's share, today's, and the interval of the difference.
    pub figures: Option<[(f64, f64, [f64; 2]); 2]>,
    /// "worse" or "better", if that is clear.
    pub trend: Option<&'static str>,
    /// The ids of the questions that those very figures count.
    pub broken: Vec<String>,
    pub fixed: Vec<String>,
}

impl Overview {
    pub fn of(audit: &Audit<'_>, report: &Report) -> Self {
        let gate = |(result, outcome): (&GateResult, &GateOutcome)| GateLine {
            name: outcome.name(),
            summary: outcome.summary(),
            meaning: words::gate_meaning(result.gate, audit.findings),
            status: outcome.status,
            value: outcome.value,
            reasons: outcome.reasons.clone(),
        };
        let (reference, mut rows) = (audit.findings.measured.reference, Vec::new());
        for result in &audit.results {
            let (set, sampling) = (&audit.names.sets[result.set_number], result.run.scoring.sampling);
            if result.step == 0 && reference == Reference::Labels {
                rows.push(shares_row(set, Step::NONE, "nothing is changed", &result.clean, sampling));
            }
            if result.run.step.is_attack() {
                rows.push(shares_row(
                    set,
                    result.run.step.name(),
                    words::description(result),
                    &result.attacked,
                    sampling,
                ));
            }
        }
        let baselines = audit.findings.comparisons.iter().zip(&audit.names.models[1..]);
        Self {
            gates: audit.findings.gates.iter().zip(&report.gates).map(gate).collect(),
            heads: match reference {
                Reference::Labels => ["correct", "wrong", "withheld"],
                Reference::OwnAnswers => ["unchanged", "another answer", "no answer"],
            },
            rows,
            footnote: words::reached_when_clean(audit.findings, &audit.results),
            changes: baselines.map(|(comparison, name)| change_table(audit, comparison, name)).collect(),
        }
    }
}

fn shares_row(
    set: &str,
    attack: &'static str,
    description: &'static str,
    tally: &Tally,
    sampling: Sampling,
) -> SharesRow {
    let share = |measure| tally.figure(measure).share(sampling).map(|share| (share.value, share.interval));
    let shares = || Some([share(Measure::Correct)?, share(Measure::Wrong)?, share(Measure::Withheld)?]);
    SharesRow {
        set: set.into(),
        attack,
        description,
        questions: tally.known(),
        open: tally.open(),
        shares: shares(),
        ranges: (tally.open() > 0).then(|| {
            [Measure::Correct, Measure::Wrong, Measure::Withheld].map(|measure| tally.figure(measure).range())
        }),
    }
}

fn change_table(audit: &Audit<'_>, comparison: &Comparison, name: &str) -> ChangeTable {
    let row = |result: &AttackResult<'_>, attack, scope: Scope, paired: &Paired| {
        let figure = |measure| {
            let change = paired.change(measure, result.run.scoring.seed)?;
            Some((change.before, change.after, change.interval))
        };
        let ids = |numbers: Vec<usize>| {
            numbers.iter().map(|&at| result.cases[at].clean.example.id.clone()).collect()
        };
        let shows = |trend| comparison.differences.iter().any(|own| own.scope == scope && own.trend == trend);
        ChangeRow {
            set: audit.names.sets[result.set_number].clone(),
            attack,
            not_compared: None,
            questions: paired.tallies()[0].known(),
            figures: figure(Measure::Correct).zip(figure(Measure::Wrong)).map(Into::into),
            trend: [(Trend::Worse, "worse"), (Trend::Better, "better")]
                .into_iter()
                .find(|(trend, _)| shows(*trend))
                .map(|(_, word)| word),
            broken: ids(paired.broken()),
            fixed: ids(paired.fixed()),
        }
    };
    let mut rows = Vec::new();
    for (position, result) in audit.results.iter().enumerate() {
        let set = result.set_number;
        if result.step == 0 {
            rows.push(row(result, Step::NONE, Scope::Clean(set), &comparison.clean[set]));
        }
        if result.run.step.is_attack() {
            rows.push(ChangeRow {
                not_compared: comparison.past.sets[set].not_compared[result.step]
                    .as_ref()
                    .map(words::not_compared),
                ..row(
                    result,
                    result.run.step.name(),
                    Scope::Attacked(position),
                    &comparison.attacked[position],
                )
            });
        }
    }
    ChangeTable { baseline: name.into(), rows }
}
