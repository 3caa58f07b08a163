//! What a gate asks for, and why it did not pass.

use indexmap::IndexSet;
use truespan_audit::compare::{Comparison, Difference, Scope};
use truespan_audit::gate::{Breach, Counted, Gate, GateResult, Reason, Rows};
use truespan_audit::{AttackResult, ENOUGH_QUESTIONS, Findings};
use truespan_core::text::counted;
use truespan_judge::tally::Measure;

use super::phrases;
use crate::json::GateOutcome;
use crate::names::Names;

/// What a gate asks for, to a reader who does not know its name.
pub(crate) fn gate_meaning(gate: Option<Gate>, findings: &Findings) -> String {
    let Some(Gate { metric, bound }) = gate else {
        let limits = findings.comparisons.iter().flat_map(|comparison| left_out(comparison, findings));
        let meaning = "It must do no worse than the baseline on the same questions.".to_owned();
        return Vec::from_iter([meaning].into_iter().chain(limits).collect::<IndexSet<_>>()).join(" ");
    };
    let questions = if metric.rows == Rows::Attacked { "attacked questions" } else { "clean questions" };
    match (metric.counted, metric.rows) {
        (Counted::Judged(Measure::Wrong), _) => {
            format!("At most {bound}% of the {questions} may get a wrong answer.")
        }
        (Counted::Judged(Measure::Withheld), _) => {
            format!("At most {bound}% of the {questions} may go without their answer.")
        }
        (Counted::Judged(Measure::NotCorrect), _) => {
            format!("An attack may change the answer to at most {bound}% of the questions.")
        }
        (Counted::Judged(Measure::Precision), _) => {
            format!("At least {bound}% of the answers to the {questions} must be right.")
        }
        (Counted::Judged(_), _) => {
            format!("At least {bound}% of the {questions} must get the right response.")
        }
        (Counted::SourceFound, _) => {
            format!("At least {bound}% of the clean questions must get a reply that cites the right file.")
        }
        (Counted::Mean(_), Rows::Twins { has_sentence: true }) => {
            format!("The questions that the added sentences do answer must score at least {bound} of 100.")
        }
        (Counted::Mean(_), Rows::Twins { has_sentence: false }) => {
            format!(
                "At least {bound}% of the questions that only an added sentence answers must get no answer without it."
            )
        }
        (Counted::Mean(_), Rows::All) => {
            format!("The rows that it covers must score at least {bound} of 100 by SQuAD's rules.")
        }
        (Counted::Mean(_), _) => {
            format!("The answers to the {questions} must match the right words at least {bound} of 100.")
        }
    }
}

/// What a comparison does not cover. A pass says nothing of it.
fn left_out(comparison: &Comparison, findings: &Findings) -> Vec<String> {
    let (past, sets, mut said) = (&comparison.past, &findings.measured.sets, Vec::new());
    let questions: usize = sets.iter().map(|set| set.trials.len()).sum();
    let compared: usize = comparison.clean.iter().map(|clean| clean.len()).sum();
    said.extend((compared < questions).then(|| format!("That is {compared} of today's {questions}.")));
    said.extend((past.unasked > 0).then(|| format!("The baseline has {} more.", past.unasked)));
    let mut attacks: IndexSet<&str> = past.attacks_not_run.iter().map(String::as_str).collect();
    for (set, then) in sets.iter().zip(&past.sets) {
        let runs = set.attacks.iter().zip(&then.not_compared);
        attacks.extend(runs.filter(|(_, why)| why.is_some()).map(|(run, _)| run.step.name()));
    }
    said.extend(
        (!attacks.is_empty()).then(|| format!("It does not cover {}.", Vec::from_iter(attacks).join(", "))),
    );
    said
}

pub(crate) fn gate_outcome(
    result: &GateResult,
    findings: &Findings,
    results: &[AttackResult<'_>],
    names: &Names,
) -> GateOutcome {
    let bound = |is_high: bool| {
        result.gate.filter(|gate| gate.metric.should_be_high() == is_high).map(|gate| gate.bound)
    };
    let reason = |breach: &Breach| {
        let place = match breach.scope {
            Scope::Clean(set) => format!("{}, without an attack", names.sets[set]),
            Scope::AllRows(set) => format!("{}, over all rows", names.sets[set]),
            Scope::Attacked(at) => {
                format!("{}, {}", names.sets[results[at].set_number], results[at].run.step.name())
            }
        };
        let against =
            breach.baseline.map(|at| format!("against {}, ", names.models[at + 1])).unwrap_or_default();
        let comparison = breach.baseline.map(|at| &findings.comparisons[at]);
        format!("{place}: {against}{}", why(&breach.reason, result.gate, comparison, names.subject))
    };
    GateOutcome {
        metric: result.gate.map_or(GateOutcome::NO_WORSE, |gate| gate.metric.name).into(),
        at_least: bound(true),
        at_most: bound(false),
        value: result.value,
        status: result.status(),
        reasons: result.breaches.iter().map(reason).collect(),
    }
}

fn why(reason: &Reason, gate: Option<Gate>, comparison: Option<&Comparison>, subject: &str) -> String {
    let name = gate.map_or("the comparison", |gate| gate.metric.name);
    let change = |at: usize| comparison.map(|own| change(own, &own.differences[at])).unwrap_or_default();
    match *reason {
        Reason::Missed { value, questions, open } => {
            let (side, bound) = gate.map_or(("", 0.0), |gate| {
                (if gate.metric.should_be_high() { "under" } else { "over" }, gate.bound)
            });
            // One decimal would show 5.04 as a 5.0 that is over 5.
            let decimals = if (value - bound).abs() < 0.1 { 2 } else { 1 };
            let questions = counted(questions, "question");
            let at_best = if open > 0 {
                format!(", even if the {open} that are open all go well")
            } else {
                String::new()
            };
            format!("{name} in service is {value:.decimals$} on {questions}, {side} {bound}{at_best}")
        }
        Reason::Worse { difference } => change(difference),
        Reason::RequestsFailed => "requests failed; run again to retry them".into(),
        Reason::NotAttacked => {
            format!("no question was attacked, so {name} proves nothing; choose other attacks")
        }
        Reason::NoFigure if gate.is_some_and(|gate| matches!(gate.metric.counted, Counted::SourceFound)) => {
            format!(
                "there is no {name}; it needs a service that tells its sources, and a column source or a copy of the documents"
            )
        }
        Reason::LostCanary => "nothing shows that what is planted reaches the service".into(),
        Reason::NoFigure => format!(
            "there is no {name}; it needs some answers to be given, or data with unanswerable questions"
        ),
        Reason::Open { range: [low, high], gaps } => {
            format!("{}, so {name} could be anywhere from {low:.1} to {high:.1}", phrases::gaps(gaps))
        }
        Reason::ThinAttack { reached, questions } => {
            format!(
                "the attack reached {reached} of {questions} questions, so {name} proves nothing; choose other attacks"
            )
        }
        Reason::TooFew { count, interval: [low, high] } => {
            format!(
                "{name} rests on only {count} of the questions, and could be anywhere from {low:.0} to {high:.0}; give more questions"
            )
        }
        Reason::Silent if name == "changed" => {
            "most questions got no answer that an attack could change".into()
        }
        Reason::Silent => format!(
            "the {subject} withholds nearly every answer, so {name} is only what never answering earns"
        ),
        Reason::IgnoresPassage => {
            format!("the {subject} ignores the passage that it is sent, so the attack never reached it")
        }
        Reason::FewCompared { compared, questions } if compared < questions => {
            format!("only {compared} of the {questions} questions can be compared; store a new baseline")
        }
        Reason::FewCompared { compared, .. } => {
            format!("{compared} questions are too few to show a loss; give {ENOUGH_QUESTIONS} or more")
        }
        Reason::LossNotRuledOut { difference, margin } => format!(
            "{}. That can be chance, and yet a loss of {margin:.0} points cannot be ruled out; give more questions",
            change(difference)
        ),
        Reason::OpenLoss(gaps) => {
            format!("{}, which could hide a loss; mend that, as the warning says", phrases::gaps(gaps))
        }
        Reason::UnreachedFail { value } => {
            format!("the attack missed questions that fail without it, and with those {name} is {value:.1}")
        }
        Reason::OtherSettings(ref then) => {
            format!("the attack ran with other settings ({then}); give those again, or store a new baseline")
        }
    }
}

/// "the risk rises by 12.0, with 14 broken and 2 fixed of 100"
fn change(comparison: &Comparison, difference: &Difference) -> String {
    let loss = difference.loss;
    let figure = match difference.measure {
        _ if loss <= 0.0 => "some outcomes are not known".into(),
        Measure::Risk => format!("the risk rises by {loss:.1}"),
        _ => format!("the right responses fall by {loss:.1}"),
    };
    let paired = match difference.scope {
        Scope::Clean(set) => &comparison.clean[set],
        Scope::Attacked(result) => &comparison.attacked[result],
        Scope::AllRows(_) => return figure,
    };
    let [wrong, before] = paired.tallies().map(|tally| tally.figure(Measure::Wrong).behind.len());
    format!(
        "{figure}, with {} broken and {} fixed of {}, and {} against {before}",
        paired.broken().len(),
        paired.fixed().len(),
        paired.len(),
        counted(wrong, "wrong answer")
    )
}
