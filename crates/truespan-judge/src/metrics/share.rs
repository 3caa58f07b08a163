//! A share of some questions, with its interval.

use super::sequential::sequential;

/// The 95% interval of `part / whole` by Wilson's formula, from 0 to 1. Unlike a bootstrap's, it is
/// wide for a few questions that all agree.
pub fn wilson(part: f64, whole: f64) -> [f64; 2] {
    if whole == 0.0 {
        return [0.0, 1.0];
    }
    let z2 = 1.96 * 1.96;
    let reach = (z2 * (part * (1.0 - part / whole) + z2 / 4.0)).sqrt();
    [-reach, reach].map(|side| ((part + z2 / 2.0 + side) / (whole + z2)).clamp(0.0, 1.0))
}

/// A percentage and its 95% interval.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Share {
    /// From 0 to 100.
    pub value: f64,
    /// Its lower and upper end.
    pub interval: [f64; 2],
}

impl Share {
    /// `part` of `whole`, unless there is no whole.
    pub fn of(part: usize, whole: usize) -> Option<Self> {
        (whole > 0).then(|| Self::at(100.0 * part as f64 / whole as f64, whole))
    }

    /// A percentage of `whole` things.
    pub fn at(value: f64, whole: usize) -> Self {
        Sampling::Fixed.share(value, whole)
    }
}

/// How the number of questions was chosen, which decides how wide an interval must be.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Sampling {
    /// Before any was asked.
    #[default]
    Fixed,
    /// By looking at the replies so far.
    Sequential,
}

impl Sampling {
    /// A percentage of `whole` questions.
    pub fn share(self, value: f64, whole: usize) -> Share {
        let (part, whole) = (value / 100.0 * whole as f64, whole as f64);
        let [low, high] = match self {
            Self::Fixed => wilson(part, whole),
            Self::Sequential => sequential(part, whole),
        };
        Share { value, interval: [(100.0 * low).min(value), (100.0 * high).max(value)] }
    }
}
