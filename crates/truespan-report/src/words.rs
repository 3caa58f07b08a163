//! Figures as sentences.

mod citations;
mod findings;
mod gates;
mod phrases;
mod verdict;

pub(crate) use findings::{caveats, of_attack, of_set};
pub(crate) use gates::{gate_meaning, gate_outcome};
pub(crate) use phrases::{description, not_compared};
pub(crate) use verdict::{evidence, headline, reached_when_clean, rivalry};
