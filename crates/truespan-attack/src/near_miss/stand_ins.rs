//! `tables/stand-ins.txt`: answers that read well in many sentences.

use rand::seq::IndexedRandom;
use truespan_core::random::Random;

use super::Sources;

/// A stand-in of one kind that the passage lacks.
pub(super) fn draw(kind: &str, sources: Sources<'_>, random: &mut Random) -> Option<&'static str> {
    let mut lines = include_str!("../../tables/stand-ins.txt").lines();
    let all: Vec<_> =
        lines.find_map(|line| line.strip_prefix(kind)?.strip_prefix(": "))?.split(", ").collect();
    all.sample(random, all.len())
        .copied()
        .find(|phrase| phrase.rsplit(' ').next().is_some_and(|last| sources.is_new(last)))
}

pub(super) fn person(sources: Sources<'_>, random: &mut Random) -> Option<String> {
    Some(format!("{} {}", draw("first name", sources, random)?, draw("last name", sources, random)?))
}
