//! A bound on a figure, as a user sets it.

use truespan_core::reader::Reader;
use truespan_core::{Error, Result, message};
use truespan_model::Model;

use super::metrics::{CHANGED, Counted, METRICS, Metric};
use crate::measured::Reference;

/// A bound on a figure in service, which every set and attack must meet.
#[derive(Clone, Copy, Debug)]
pub struct Gate {
    #[doc(hidden)]
    pub metric: &'static Metric,
    #[doc(hidden)]
    pub bound: f64,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Side {
    AtLeast,
    AtMost,
}

impl Gate {
    /// For a figure that should be high, such as `adv_correct`. `percent` is from 0 to 100.
    pub fn at_least(metric: &str, percent: f64) -> Result<Self> {
        Self::new(metric, percent, Side::AtLeast)
    }

    /// For a figure that should be low, such as `adv_wrong`.
    pub fn at_most(metric: &str, percent: f64) -> Result<Self> {
        Self::new(metric, percent, Side::AtMost)
    }

    /// As [`Self::at_least`], from `METRIC=VALUE`. A value between 0 and 1 needs a `%` after it.
    pub fn fail_under(text: &str) -> Result<Self> {
        Self::parse(text, Side::AtLeast)
    }

    /// As [`Self::at_most`], likewise.
    pub fn fail_over(text: &str) -> Result<Self> {
        Self::parse(text, Side::AtMost)
    }

    fn parse(text: &str, side: Side) -> Result<Self> {
        let (name, value) = text
            .split_once('=')
            .ok_or_else(|| Error::usage("write a gate as METRIC=VALUE, as in adv_f1=70"))?;
        let (name, value) = (name.trim(), value.trim());
        let Ok(bound) = value.trim_end_matches('%').trim().parse() else {
            return Err(Error::usage(format!(
                "{name}={value} is off the scale; give a number from 0 to 100"
            )));
        };
        let gate = Self::new(name, bound, side)?;
        // Typed on a command line, 0.7 is far more often meant as 70% than as 0.7%.
        if bound > 0.0 && bound < 1.0 && !value.ends_with('%') {
            let percent = (1e6 * bound).round() / 1e4;
            return Err(Error::usage(format!(
                "{name} is on a scale of 0 to 100; write {name}={percent}, or {name}={value}% if you mean that"
            )));
        }
        Ok(gate)
    }

    fn new(name: &str, bound: f64, side: Side) -> Result<Self> {
        let is_for_side = |metric: &Metric| metric.should_be_high() == (side == Side::AtLeast);
        let Some(metric) = METRICS.iter().find(|metric| metric.name.eq_ignore_ascii_case(name)) else {
            let names: Vec<_> =
                METRICS.iter().filter(|metric| is_for_side(metric)).map(|metric| metric.name).collect();
            return Err(Error::usage(format!("{name:?} is not a metric; use {}", names.join(", "))));
        };
        let why = match side {
            Side::AtMost if !is_for_side(metric) => {
                message!("{name} should be high; bound it with "[fail_under])
            }
            Side::AtLeast if !is_for_side(metric) => {
                message!("{name} should be low; bound it with "[fail_over])
            }
            _ if !(0.0..=100.0).contains(&bound) => {
                message!("{name}={bound} is off the scale; give a number from 0 to 100")
            }
            _ => return Ok(Self { metric, bound }),
        };
        Err(Error::usage(why))
    }

    /// Fails if the questions cannot have this gate's figure.
    pub(crate) fn check(self, reference: Reference, model: &Model) -> Result<()> {
        let is_of_sources = matches!(self.metric.counted, Counted::SourceFound);
        match (reference, self.metric.name) {
            (_, name) if is_of_sources && !model.abilities().own_documents => Err(Error::usage(format!(
                "{name} is for a service that searches its own documents and cites them; leave that gate out"
            ))),
            _ if is_of_sources => Ok(()),
            (Reference::Labels, CHANGED) => Err(Error::usage(format!(
                "{CHANGED} is for questions without labels; bound adv_correct or adv_wrong"
            ))),
            (Reference::OwnAnswers, name) if name != CHANGED => Err(Error::usage(message!(
                "the questions have no labels, so there is no {name}; name their column with " [columns] " answer=NAME, or give " [fail_over] " {CHANGED}=N"
            ))),
            _ => Ok(()),
        }
    }
}
