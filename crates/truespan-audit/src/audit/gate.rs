//! `--fail-under`: a least value for a deployed score.

use std::str::FromStr;

use super::{AuditResult, NO_ATTACK, Report};
use truespan_core::{Error, ErrorKind};

const METRICS: [&str; 12] = [
    "adv_f1", "adv_exact_match", "orig_f1", "orig_exact_match", "f1", "exact", "exact_match", "avna",
    "HasAns_f1", "HasAns_exact", "NoAns_f1", "NoAns_exact",
];

/// A bound.
#[derive(Clone, Copy, Debug)]
pub struct Gate {
    metric: &'static str,
    least: f64,
}

impl FromStr for Gate {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let (name, value) = text.split_once('=').ok_or("write METRIC=VALUE, as in adv_f1=70")?;
        let metric = METRICS.into_iter().find(|metric| metric.eq_ignore_ascii_case(name.trim()));
        let metric = metric.ok_or_else(|| format!("{name:?} is not a metric; use {}", METRICS.join(", ")))?;
        let least = value.trim().parse().ok().filter(|least: &f64| least.is_finite());
        Ok(Self { metric, least: least.ok_or("the value must be a number, on the scale of 0 to 100")? })
    }
}

impl Gate {
    /// Why the report does not pass `gates`, if it does not.
    pub fn check(gates: &[Self], report: &Report) -> Result<Vec<String>, Error> {
        let breaches: Vec<String> = gates.iter().flat_map(|gate| gate.breaches(report)).collect();
        if breaches.is_empty() && !gates.is_empty() && report.results.iter().any(|result| result.failed > 0) {
            return Err(Error::new(
                ErrorKind::Network,
                "a gate cannot pass while requests have failed; run again to retry them",
            ));
        }
        Ok(breaches)
    }

    /// A gate that measured nothing does not pass.
    fn breaches(self, report: &Report) -> Vec<String> {
        let Self { metric, least } = self;
        let value = |result: &AuditResult| serde_json::to_value(&result.deployed).ok()?[metric].as_f64();
        if report.results.iter().all(|result| value(result).is_none()) {
            return vec![format!("no result has {metric}; it needs data with unanswerable questions")];
        }
        let breach = |result: &AuditResult| {
            let (AuditResult { set, attack, .. }, value) = (result, value(result)?);
            if metric.starts_with("adv_") && result.coverage == 0.0 {
                if attack == NO_ATTACK && report.results.iter().any(|other| other.attack != NO_ATTACK) {
                    return None;
                }
                let why =
                    if attack == NO_ATTACK { "no attack was run" } else { "the attack reached no question" };
                return Some(format!(
                    "{set}, {attack}: {why}, so {metric} proves nothing; choose others with --attacks"
                ));
            }
            (value < least)
                .then(|| format!("{set}, {attack}: deployed {metric} is {value:.2}, under {least}"))
        };
        report.results.iter().filter_map(breach).collect()
    }
}
