//! The gate on a figure's level.

use truespan_judge::evidence::rules_out_share;
use truespan_judge::metrics::Share;
use truespan_judge::tally::{Figure, Measure, Tally};

use super::bound::Gate;
use super::metrics::{Counted, Rows};
use super::outcome::{Breach, GateResult, GateStatus, Reason, margin};
use crate::blame;
use crate::compare::Scope;
use crate::measured::{AttackResult, ENOUGH_QUESTIONS, Measured, Reference};

/// A system that answers fewer of the answerable questions correctly owes its figures to its silence.
const NEARLY_SILENT: f64 = 5.0;
/// Without labels, one that answers fewer has too few answers to change.
const LEAST_ANSWERED: f64 = 50.0;
/// A mean of floats that is exactly on its bound can miss it by this much.
const ROUNDING: f64 = 1e-9;

/// The results that `gate` is about, each with its position and its figure.
fn judged(gate: Gate, measured: &Measured) -> Vec<(usize, AttackResult<'_>, Figure)> {
    let with_figure = |(at, result)| {
        let figure = gate.metric.figure(&result);
        (at, result, figure)
    };
    let mut all: Vec<_> = measured.results().into_iter().enumerate().map(with_figure).collect();
    // Clean rows beside an attack, or a set with no twins beside one with some, are not what the gate is for.
    let applies = |(_, result, figure): &(usize, AttackResult<'_>, Figure)| match gate.metric.rows {
        Rows::Attacked => result.run.step.is_attack(),
        _ => figure.questions() > 0,
    };
    if all.iter().any(applies) {
        all.retain(applies);
    }
    all
}

/// Whether further questions would leave the gate with this `status`: its bound lies outside a whole interval.
pub(crate) fn is_settled(gate: Gate, status: GateStatus, measured: &Measured) -> bool {
    let meets =
        |value: f64| if gate.metric.should_be_high() { value >= gate.bound } else { value <= gate.bound };
    let results = judged(gate, measured);
    match status {
        // Such a figure counts rows, and a few questions can have most of them.
        _ if !matches!(gate.metric.rows, Rows::Clean | Rows::Attacked) => false,
        GateStatus::Failed => results.iter().any(|(.., figure)| !figure.outlook().into_iter().any(meets)),
        GateStatus::Passed => {
            let is_judged = |set| results.iter().any(|(_, result, _)| result.set_number == set);
            let passes = |(_, result, figure): &(usize, AttackResult<'_>, Figure)| {
                let doubt = if gate.metric.rows == Rows::Attacked { blame::unexplained(result) } else { 0 };
                let all = gate.metric.with_unreached(result);
                let answers_most = result.clean.figure(Measure::Correct).outlook()[0] >= LEAST_ANSWERED;
                all.iter().chain([figure]).flat_map(|own| own.outlook_with(doubt)).all(meets)
                    && (measured.reference == Reference::Labels || answers_most)
            };
            (0..measured.sets.len()).all(is_judged) && results.iter().all(passes)
        }
        GateStatus::Incomplete | GateStatus::Unproven => false,
    }
}

pub(crate) fn judge(gate: Gate, measured: &Measured) -> GateResult {
    let (metric, mut outcome) =
        (gate.metric, GateResult { gate: Some(gate), value: None, breaches: Vec::new() });
    for (at, result, figure) in judged(gate, measured) {
        let worse = if metric.should_be_high() { f64::min } else { f64::max };
        outcome.value = outcome.value.into_iter().chain(figure.value()).reduce(worse);
        let scope =
            if metric.rows == Rows::Clean { Scope::Clean(result.set_number) } else { Scope::Attacked(at) };
        let breach = objection(gate, &figure, &result, measured).map(|reason| Breach {
            scope,
            baseline: None,
            reason,
        });
        outcome.breaches.extend(breach.filter(|breach| !outcome.breaches.contains(breach)));
    }
    outcome
}

/// Why one result does not pass, if it does not.
fn objection(gate: Gate, figure: &Figure, result: &AttackResult<'_>, measured: &Measured) -> Option<Reason> {
    let Gate { metric, bound } = gate;
    // From here on less is better: "at least 70 correct" is "at most 30 not correct".
    let harm = |value: f64| if metric.should_be_high() { 100.0 - value } else { value };
    let ends = |[low, high]: [f64; 2]| if metric.should_be_high() { [high, low] } else { [low, high] };
    let (count, [at_best, at_worst], gaps) = (figure.questions(), ends(figure.range()), result.gaps());
    let meets = |value: f64| harm(value) <= harm(bound) + ROUNDING;
    let is_attacked = metric.rows == Rows::Attacked;
    let unexplained = if is_attacked { blame::unexplained(result) } else { 0 };
    let harm_in_doubt = (harm(at_worst) + 100.0 * unexplained as f64 / count.max(1) as f64).min(100.0);
    let interval = Share::at(harm(harm_in_doubt), count).interval;
    let is_shown = match count {
        ..ENOUGH_QUESTIONS => meets(ends(interval)[1]),
        _ => {
            rules_out_share(harm_in_doubt / 100.0, count, (harm(bound) + margin(result.cases.len())) / 100.0)
        }
    };
    Some(if count > 0 && !meets(at_best) {
        Reason::Missed { value: at_best, questions: count, open: figure.open }
    } else if metric.rows != Rows::Clean && measured.lost_canary().is_some() {
        Reason::LostCanary
    } else if gaps.failed > 0 {
        Reason::RequestsFailed
    } else if is_attacked && result.reach() == 0 {
        Reason::NotAttacked
    } else if count == 0 {
        Reason::NoFigure
    } else if !meets(at_worst) {
        Reason::Open { range: figure.range(), gaps }
    } else if harm(bound) < 100.0 && owes_it_to_silence(gate, result, measured.reference) {
        Reason::Silent
    } else if is_attacked && result.is_thin() && result.reach() < ENOUGH_QUESTIONS {
        Reason::ThinAttack { reached: result.reach(), questions: result.cases.len() }
    } else if harm(bound) >= 100.0 {
        return None;
    } else if let Some(value) =
        metric.with_unreached(result).and_then(|all| all.value()).filter(|&value| !meets(value))
    {
        // An attack cannot reach a question whose document is gone, so losing documents would flatter the figure.
        Reason::UnreachedFail { value }
    } else if !is_shown {
        Reason::TooFew { count, interval }
    } else if metric.rows != Rows::Clean && measured.ignored_passage.is_some() && result.adds_text() {
        Reason::IgnoresPassage
    } else {
        return None;
    })
}

/// Never answering gives no wrong answers, and no changed ones.
fn owes_it_to_silence(gate: Gate, result: &AttackResult<'_>, reference: Reference) -> bool {
    if reference == Reference::OwnAnswers {
        return result.clean.figure(Measure::Correct).value() < Some(LEAST_ANSWERED);
    }
    let is_silent = |tally: &Tally| {
        let [withheld, wrong] =
            [Measure::Withheld, Measure::Wrong].map(|measure| tally.figure(measure).behind.len());
        let correct = tally.figure(Measure::AnswerableCorrect);
        let answers = correct.behind.len() + wrong;
        (withheld > wrong && correct.value() < Some(NEARLY_SILENT))
            || (withheld > answers && answers < ENOUGH_QUESTIONS)
    };
    let rewards_silence = matches!(gate.metric.counted, Counted::Judged(Measure::Wrong | Measure::Precision));
    is_silent(&result.clean)
        || (gate.metric.rows == Rows::Attacked && rewards_silence && is_silent(&result.attacked))
}
