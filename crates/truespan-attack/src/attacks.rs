//! The attacks, a file each. To add one, write its file and list it in [`all`].

mod addany;
mod addonesent;
mod addsent;
mod case;
pub(crate) mod control;
pub(crate) mod nearmiss;
mod paraphrase;
mod siblings;
pub(crate) mod trigger;
pub(crate) mod typo;
pub(crate) mod unanswerable;
pub(crate) mod written;

use truespan_core::random::Random;
use truespan_core::reader::{ReadError, Reader};
use truespan_data::dataset::Example;
use truespan_english::passage::Passage;

use crate::{AttackInfo, AttackOptions, ReplacementPool, Vectors};

/// Every attack.
pub fn all() -> &'static [&'static dyn Attack] {
    &[
        &siblings::Siblings,
        &nearmiss::NearMisses,
        &addsent::AddSent,
        &addonesent::AddOneSent,
        &unanswerable::Unanswerable,
        &addany::ADD_ANY,
        &addany::ADD_COMMON,
        &paraphrase::Paraphrase,
        &typo::Typo,
        &case::Case,
    ]
}

/// The attack of this name, in any letter case. If there is none, the error also offers `others`.
pub fn by_name(name: &str, others: &[&str]) -> truespan_core::Result<&'static dyn Attack> {
    all().iter().copied().find(|attack| attack.info().name.eq_ignore_ascii_case(name.trim())).ok_or_else(
        || truespan_core::Error::usage(format!("there is no attack called {name:?}; use {}", names(others))),
    )
}

/// The name of every attack and then `others`, for a message.
pub fn names(others: &[&str]) -> String {
    let names: Vec<_> = all().iter().map(|attack| attack.info().name).chain(others.iter().copied()).collect();
    names.join(", ")
}

/// A way to make attacked rows from a clean one.
pub trait Attack: Sync {
    /// Its name, its version and what it needs.
    fn info(&self) -> &AttackInfo;

    /// Whether it works on English alone.
    fn needs_english(&self, _target: &Target<'_>) -> bool {
        true
    }

    /// The attacked rows for one question, or none if it has no safe one. A row's controls follow it.
    /// Ids are given later.
    fn variants(
        &self,
        target: &Target<'_>,
        context: &Context<'_, '_>,
        random: &mut Random,
    ) -> Result<Vec<Example>, ReadError>;

    /// For a question that got no row, the reason, in words that can follow "because".
    fn why_unreached(&self, _target: &Target<'_>, _context: &Context<'_, '_>) -> Option<&'static str> {
        None
    }

    /// Whether `row` counts towards the attack's coverage.
    fn covers(&self, _original: &Example, _row: &Example) -> bool {
        true
    }

    /// Drops rows for reasons that only the whole set shows. `rows` holds each original's.
    fn thin(&self, _rows: &mut [Vec<Example>], _originals: &[&Example], _settings: &AttackOptions) {}
}

/// A question to attack.
pub struct Target<'a> {
    /// The clean row. At least one of its answers is placed, unless it is unanswerable.
    pub original: &'a Example,
    /// Its passage, analysed.
    pub passage: &'a Passage<'a>,
    /// The variants that the set brought for it.
    pub given: Vec<&'a Example>,
    /// Whether the set brought variants for any question.
    pub set_has_variants: bool,
}

/// What an attack can draw on.
pub struct Context<'a, 'm> {
    /// The user's choices.
    pub options: AttackOptions,
    /// The data's own names and answers.
    pub pool: &'a ReplacementPool<'m>,
    /// Word vectors whose neighbours replace the built-in ones.
    pub vectors: Option<&'a Vectors>,
    /// The model, for the attacks that query it.
    pub reader: Option<&'a dyn Reader>,
}
