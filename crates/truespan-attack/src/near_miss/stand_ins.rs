//! Draws a built-in answer, for when the data has none of the right kind.

use rand::seq::IndexedRandom;
use truespan_core::random::Random;
use truespan_english::stand_ins;

use super::sources::Sources;

/// A stand-in of one kind that the passage lacks.
pub(super) fn draw(kind: &str, sources: Sources<'_>, random: &mut Random) -> Option<&'static str> {
    let all = stand_ins::of(kind)?;
    all.sample(random, all.len())
        .copied()
        .find(|phrase| phrase.rsplit(' ').next().is_some_and(|last| sources.is_new(last)))
}

pub(super) fn person(sources: Sources<'_>, random: &mut Random) -> Option<String> {
    Some(format!("{} {}", draw("first name", sources, random)?, draw("last name", sources, random)?))
}
