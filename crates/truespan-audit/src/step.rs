//! What an audit can do to a set's questions.

use truespan_attack::{Attack, AttackInfo};
use truespan_core::Result;
use truespan_data::DataSet;

/// What a set with no variants of its own is attacked with.
pub(crate) const DEFAULT_SUITE: [&str; 5] = ["nearmiss", "addsent", "paraphrase", "typo", "case"];

/// One name in the list of attacks.
#[derive(Clone, Copy)]
pub enum Step {
    /// Only the clean questions are asked.
    Clean,
    /// The variants that the set brought.
    Published,
    /// One of truespan's own attacks.
    Generated(&'static dyn Attack),
}

impl Step {
    /// The name of [`Self::Clean`].
    pub const NONE: &str = "none";
    /// The name of [`Self::Published`].
    pub const PUBLISHED: &str = "published";

    /// The attack that leads the default ones over documents.
    pub const SIBLINGS: &str = "siblings";

    /// The step of this name, in any letter case.
    pub fn named(name: &str) -> Result<Self> {
        match name.trim().to_lowercase().as_str() {
            Self::NONE => Ok(Self::Clean),
            Self::PUBLISHED => Ok(Self::Published),
            _ => truespan_attack::by_name(name, &[Self::PUBLISHED, Self::NONE]).map(Self::Generated),
        }
    }

    /// Every name and the default, for the command's help.
    pub fn describe_all() -> String {
        let (names, suite) =
            (truespan_attack::names(&[Self::PUBLISHED, Self::NONE]), DEFAULT_SUITE.join(","));
        format!(
            "Any of {names} [default: {} if the set has variants, else {suite}, after {} over documents]",
            Self::PUBLISHED,
            Self::SIBLINGS
        )
    }

    /// Its name in reports.
    pub fn name(self) -> &'static str {
        match self {
            Self::Clean => Self::NONE,
            Self::Published => Self::PUBLISHED,
            Self::Generated(attack) => attack.info().name,
        }
    }

    /// What describes it, if truespan makes its rows.
    pub fn info(self) -> Option<&'static AttackInfo> {
        match self {
            Self::Generated(attack) => Some(attack.info()),
            _ => None,
        }
    }

    /// Whether it adds text to some passage of `set`.
    pub(crate) fn adds_text_to(self, set: &DataSet) -> bool {
        match self {
            Self::Clean => false,
            Self::Published => set.examples.iter().any(|row| row.added().is_some()),
            Self::Generated(attack) => attack.info().adds_text,
        }
    }

    /// Whether its rows ask about the siblings that a scan finds.
    pub fn asks_siblings(self) -> bool {
        self.info().is_some_and(|info| info.needs_scan)
    }

    /// Whether it is meant to attack.
    pub fn is_attack(self) -> bool {
        !matches!(self, Self::Clean)
    }
}
