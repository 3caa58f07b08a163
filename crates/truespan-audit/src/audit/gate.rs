//! A bound on a score in service. What cannot be judged passes no gate.

use truespan_core::{Error, Result, message};
use truespan_data::scores::Scores;
use truespan_judge::metrics::Share;

use super::report::{AuditResult, ENOUGH_QUESTIONS, GateOutcome, GateStatus};

/// A model that answers fewer of the answerable questions correctly owes its scores to its silence.
const NEARLY_SILENT: f64 = 5.0;

/// The one score of questions without labels.
const CHANGED: &str = "changed";

/// A score that a gate can bound.
#[derive(Debug)]
struct Metric {
    name: &'static str,
    should_be: Level,
    read: Read,
}

/// Gives a metric's value, and the number of things that it is over if those are not the questions.
type Read = fn(&Scores) -> Option<(f64, Option<usize>)>;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Level {
    High,
    Low,
}

const fn high(name: &'static str, read: Read) -> Metric {
    Metric { name, should_be: Level::High, read }
}

const fn low(name: &'static str, read: Read) -> Metric {
    Metric { name, should_be: Level::Low, read }
}

const METRICS: [Metric; 24] = [
    low(CHANGED, |scores| Some((100.0 - scores.attacked?.correct.value, None))),
    high("adv_correct", |scores| Some((scores.attacked?.correct.value, None))),
    high("adv_precision", |scores| {
        Some((scores.attacked?.precision?.value, Some(scores.attacked?.answered)))
    }),
    low("adv_wrong", |scores| Some((scores.attacked?.wrong.value, None))),
    low("adv_withheld", |scores| Some((scores.attacked?.withheld.value, None))),
    high("orig_correct", |scores| Some((scores.clean?.correct.value, None))),
    high("orig_precision", |scores| Some((scores.clean?.precision?.value, Some(scores.clean?.answered)))),
    low("orig_wrong", |scores| Some((scores.clean?.wrong.value, None))),
    low("orig_withheld", |scores| Some((scores.clean?.withheld.value, None))),
    high("adv_f1", |scores| Some((scores.adv_f1?, None))),
    high("adv_exact_match", |scores| Some((scores.adv_exact_match?, None))),
    high("orig_f1", |scores| Some((scores.orig_f1?, None))),
    high("orig_exact_match", |scores| Some((scores.orig_exact_match?, None))),
    high("control_f1", |scores| Some((scores.control_f1?, scores.control_total))),
    high("control_correct", |scores| Some((scores.control_correct?, scores.control_total))),
    high("control_abstained", |scores| Some((scores.control_abstained?, scores.control_unanswerable_total))),
    high("f1", |scores| Some((scores.f1, None))),
    high("exact", |scores| Some((scores.exact, None))),
    high("exact_match", |scores| Some((scores.exact, None))),
    high("avna", |scores| Some((scores.avna, None))),
    high("HasAns_f1", |scores| Some((scores.has_answer_f1?, scores.has_answer_total))),
    high("HasAns_exact", |scores| Some((scores.has_answer_exact?, scores.has_answer_total))),
    high("NoAns_f1", |scores| Some((scores.no_answer_f1?, scores.no_answer_total))),
    high("NoAns_exact", |scores| Some((scores.no_answer_exact?, scores.no_answer_total))),
];

impl Metric {
    fn is_under_attack(&self) -> bool {
        self.name.starts_with("adv_") || self.name == CHANGED
    }
}

/// A bound on a score in service, which every set and attack must meet.
#[derive(Clone, Copy, Debug)]
pub struct Gate {
    metric: &'static Metric,
    bound: f64,
}

impl Gate {
    /// For a score that should be high, such as `adv_correct`. `percent` is from 0 to 100.
    pub fn at_least(metric: &str, percent: f64) -> Result<Self> {
        Self::new(metric, &percent.to_string(), Level::High)
    }

    /// For a score that should be low, such as `adv_wrong`.
    pub fn at_most(metric: &str, percent: f64) -> Result<Self> {
        Self::new(metric, &percent.to_string(), Level::Low)
    }

    /// As [`Self::at_least`], from `METRIC=VALUE`. A value between 0 and 1 needs a `%` after it.
    pub fn fail_under(text: &str) -> Result<Self> {
        Self::parse(text, Level::High)
    }

    /// As [`Self::at_most`], likewise.
    pub fn fail_over(text: &str) -> Result<Self> {
        Self::parse(text, Level::Low)
    }

    fn parse(text: &str, level: Level) -> Result<Self> {
        let (name, value) = text
            .split_once('=')
            .ok_or_else(|| Error::usage("write a gate as METRIC=VALUE, as in adv_f1=70"))?;
        Self::new(name.trim(), value.trim(), level)
    }

    fn new(name: &str, value: &str, level: Level) -> Result<Self> {
        let Some(metric) = METRICS.iter().find(|metric| metric.name.eq_ignore_ascii_case(name)) else {
            let names: Vec<_> =
                METRICS.iter().filter(|metric| metric.should_be == level).map(|metric| metric.name).collect();
            return Err(Error::usage(format!("{name:?} is not a metric; use {}", names.join(", "))));
        };
        let bound = value.trim_end_matches('%').trim().parse().unwrap_or(f64::NAN);
        let why = match metric.should_be {
            Level::High if level == Level::Low => {
                message!("{name} should be high; bound it with "[fail_under])
            }
            Level::Low if level == Level::High => message!("{name} should be low; bound it with "[fail_over]),
            _ if !(0.0..=100.0).contains(&bound) => {
                message!("{name}={value} is off the scale; give a number from 0 to 100")
            }
            _ if bound > 0.0 && bound < 1.0 && !value.ends_with('%') => {
                let percent = (1e6 * bound).round() / 1e4;
                message!(
                    "{name} is on a scale of 0 to 100; write {name}={percent}, or {name}={value}% if you mean that"
                )
            }
            _ => return Ok(Self { metric, bound }),
        };
        Err(Error::usage(why))
    }

    /// Fails if the questions cannot have this gate's score.
    pub(super) fn check(self, is_unlabelled: bool) -> Result<()> {
        match (is_unlabelled, self.metric.name) {
            (false, CHANGED) => Err(Error::usage(format!(
                "{CHANGED} is for questions without labels; bound adv_correct or adv_wrong"
            ))),
            (true, name) if name != CHANGED => Err(Error::usage(message!(
                "the questions have no labels, so there is no {name}; name their column with " [columns] " answer=NAME, or give " [fail_over] " {CHANGED}=N"
            ))),
            _ => Ok(()),
        }
    }

    pub(super) fn outcome(self, results: &[AuditResult]) -> GateOutcome {
        let Self { metric, bound } = self;
        // Clean rows beside an attack, and a set with no unanswerable question beside one with some, are not what it is for.
        let has = |result: &AuditResult| match metric.name.split_once('_') {
            _ if metric.is_under_attack() => result.tries_an_attack(),
            Some(("HasAns" | "NoAns", _)) => (metric.read)(&result.deployed).is_some(),
            _ => true,
        };
        let is_for_all = !results.iter().any(has);
        let is_high = metric.should_be == Level::High;
        let mut outcome = GateOutcome {
            metric: metric.name.into(),
            at_least: is_high.then_some(bound),
            at_most: (!is_high).then_some(bound),
            value: None,
            status: GateStatus::Passed,
            reasons: Vec::new(),
        };
        for result in results.iter().filter(|result| is_for_all || has(result)) {
            let value = self.measured(result).map(|(value, _)| value);
            outcome.value =
                outcome.value.into_iter().chain(value).reduce(if is_high { f64::min } else { f64::max });
            if let Err((status, why)) = self.judge(result) {
                outcome.status = outcome.status.max(status);
                outcome.reasons.push(format!("{}, {}: {why}", result.set, result.attack));
            }
        }
        outcome
    }

    /// The figure, and how many independent things it rests on.
    fn measured(self, result: &AuditResult) -> Option<(f64, usize)> {
        let (scores, questions) = match self.metric.is_under_attack() {
            true => (
                result
                    .reached
                    .as_ref()
                    .filter(|_| result.is_thinly_attacked() || self.metric.name == CHANGED)
                    .unwrap_or(&result.deployed),
                result.attacked_questions(),
            ),
            false => (&result.deployed, result.questions),
        };
        let (value, count) = (self.metric.read)(scores).filter(|_| questions > 0)?;
        Some((value, count.unwrap_or(questions).min(questions)))
    }

    fn judge(self, result: &AuditResult) -> Result<(), (GateStatus, String)> {
        let (name, bound) = (self.metric.name, self.bound);
        let unproven = |why: String| {
            let status = if result.failed > 0 { GateStatus::Incomplete } else { GateStatus::Unproven };
            Err((status, why))
        };
        let is_thin = self.metric.is_under_attack() && result.is_thinly_attacked();
        let Some((value, count)) = self.measured(result) else {
            return unproven(match self.metric.is_under_attack() && !result.is_attacked() {
                true => format!("no question was attacked, so {name} proves nothing; choose other attacks"),
                false => format!(
                    "there is no {name}; it needs some answers to be given, or data with unanswerable questions"
                ),
            });
        };
        let [lowest, highest] = Share::at(value, count).interval;
        let (side, meets, surely_meets) = match self.metric.should_be {
            Level::High => ("under", value >= bound, lowest >= bound),
            Level::Low => ("over", value <= bound, highest <= bound),
        };
        let is_open = bound == if self.metric.should_be == Level::High { 0.0 } else { 100.0 };
        if !meets {
            let among = if is_thin {
                format!(" on the {count} questions that the attack reached")
            } else {
                String::new()
            };
            Err((GateStatus::Failed, format!("{name} in service is {value:.2}{among}, {side} {bound}")))
        } else if is_thin && result.attacked_questions() < ENOUGH_QUESTIONS {
            let (reached, questions) = (result.attacked_questions(), result.questions);
            unproven(format!(
                "the attack reached {reached} of {questions} questions, so {name} proves nothing; choose other attacks"
            ))
        } else if count < ENOUGH_QUESTIONS && !surely_meets {
            unproven(format!(
                "{name} rests on only {count}, and could be anywhere from {lowest:.0} to {highest:.0}; give more questions"
            ))
        } else if !is_open && is_nearly_silent(&result.deployed) {
            unproven(format!(
                "the model answers almost nothing correctly, so {name} is only what never answering earns"
            ))
        } else if result.failed > 0 {
            unproven("requests failed; run again to retry them".into())
        } else {
            Ok(())
        }
    }
}

fn is_nearly_silent(scores: &Scores) -> bool {
    scores.clean.is_some_and(|clean| {
        scores.orig_answerable_correct.unwrap_or(clean.correct.value) < NEARLY_SILENT
            && clean.withheld.value > clean.wrong.value
    })
}
