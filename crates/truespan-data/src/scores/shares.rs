//! The shares of questions that are answered correctly, wrongly and not at all.

use serde::ser::SerializeMap;
use serde::{Deserializer, Serializer};
use serde_json::{Map, Value};
use truespan_judge::Judgement;
use truespan_judge::metrics::{Sampling, Share};
use truespan_judge::tally::{Measure, Tally};

/// What became of some questions, by truespan's own judge. The first three add up to 100.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Shares {
    /// Answered correctly, or rightly left unanswered.
    pub correct: Share,
    /// Answered wrongly.
    pub wrong: Share,
    /// Left unanswered, although they have an answer.
    pub withheld: Share,
    /// The correct ones among the answers that were given, if any was.
    pub precision: Option<Share>,
    /// How many answers were given.
    pub answered: usize,
}

impl Shares {
    /// `None` if no question's outcome is known.
    #[doc(hidden)]
    pub fn of(tally: &Tally, sampling: Sampling) -> Option<Self> {
        let precision = tally.figure(Measure::Precision);
        Some(Self {
            correct: tally.figure(Measure::Correct).share(sampling)?,
            wrong: tally.figure(Measure::Wrong).share(sampling)?,
            withheld: tally.figure(Measure::Withheld).share(sampling)?,
            precision: precision.share(sampling),
            answered: precision.known,
        })
    }

    /// The mean harm, from 0 to 100: the wrong answers, and half of the withheld ones.
    pub fn risk(&self) -> f64 {
        self.wrong.value * Judgement::Wrong.harm() + self.withheld.value * Judgement::Withheld.harm()
    }
}

/// In JSON, the figures stand beside the official ones, each under a prefix: `orig_wrong`, `orig_wrong_ci`.
fn write<S: Serializer>(prefix: &str, shares: &Option<Shares>, serializer: S) -> Result<S::Ok, S::Error> {
    let mut map = serializer.serialize_map(None)?;
    if let Some(Shares { correct, wrong, withheld, precision, answered }) = *shares {
        let named = [
            ("correct", Some(correct)),
            ("wrong", Some(wrong)),
            ("withheld", Some(withheld)),
            ("precision", precision),
        ];
        for (name, share) in named {
            map.serialize_entry(&format!("{prefix}_{name}"), &share.map(|share| share.value))?;
            map.serialize_entry(&format!("{prefix}_{name}_ci"), &share.map(|share| share.interval))?;
        }
        map.serialize_entry(&format!("{prefix}_answered"), &answered)?;
    }
    map.end()
}

fn read<'de, D: Deserializer<'de>>(prefix: &str, deserializer: D) -> Result<Option<Shares>, D::Error> {
    let values: Map<String, Value> = serde::Deserialize::deserialize(deserializer)?;
    let get = |name: &str| values.get(&format!("{prefix}_{name}"));
    let share = |name: &str| {
        let ends = get(&format!("{name}_ci"))?;
        Some(Share { value: get(name)?.as_f64()?, interval: [ends[0].as_f64()?, ends[1].as_f64()?] })
    };
    let shares = || {
        Some(Shares {
            correct: share("correct")?,
            wrong: share("wrong")?,
            withheld: share("withheld")?,
            precision: share("precision"),
            answered: get("answered")?.as_u64()? as usize,
        })
    };
    Ok(shares())
}

macro_rules! prefixed {
    ($prefix:ident) => {
        pub(super) mod $prefix {
            use super::{Deserializer, Serializer, Shares};

            pub fn serialize<S: Serializer>(
                shares: &Option<Shares>,
                serializer: S,
            ) -> Result<S::Ok, S::Error> {
                super::write(stringify!($prefix), shares, serializer)
            }

            pub fn deserialize<'de, D: Deserializer<'de>>(
                deserializer: D,
            ) -> Result<Option<Shares>, D::Error> {
                super::read(stringify!($prefix), deserializer)
            }
        }
    };
}

prefixed!(orig);
prefixed!(adv);
