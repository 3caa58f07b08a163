//! Choices among a set's texts that depend on the texts, and not on their order or their number.
//!
//! A draw by index would pick another entry for nearly every question once the list grew by one. Here each
//! entry has a fixed place on a ring, given by its hash, so a new entry changes only the draws that land on it.

use rand::RngExt;
use truespan_core::hash::digest;
use truespan_core::random::Random;
use truespan_data::dataset::Example;

/// With one point, an entry after a wide gap would be drawn far more often than one after a narrow gap.
/// Taking the nearest hit of several points evens that out (multi-probe consistent hashing).
const POINTS: usize = 8;

/// A hash of some texts that is the same on every platform.
pub(crate) fn hash(parts: &[&str]) -> u64 {
    let mut first = [0; 8];
    first.copy_from_slice(&digest(parts)[..8]);
    u64::from_le_bytes(first)
}

/// Whether an item is in a sample of about `most` out of `total`.
pub(crate) fn is_sampled(item: &[&str], most: usize, total: usize) -> bool {
    total <= most || hash(item) % (1 << 32) < ((most as u64) << 32) / total as u64
}

/// The same for a question. Its answer counts too, since a set can put one question to every passage.
pub(crate) fn is_question_sampled(row: &Example, most: usize, total: usize) -> bool {
    is_sampled(&[&row.question, row.golds().next().unwrap_or_default()], most, total)
}

/// The random part of one draw. It is made before any ring is looked at, so it takes as many random numbers
/// for an empty ring as for a full one.
pub(crate) struct Points([u64; POINTS]);

impl Points {
    pub fn draw(random: &mut Random) -> Self {
        Self(random.random())
    }
}

/// Texts in the order of their hashes, with ties in the order of the text.
#[derive(Default)]
pub(crate) struct HashRing(Vec<(u64, Box<str>)>);

impl HashRing {
    /// Takes each text with its source, such as its article. A text has one place for each of its sources.
    pub fn new<'a>(texts: impl IntoIterator<Item = (&'a str, &'a str)>) -> Self {
        let mut entries: Vec<_> =
            texts.into_iter().map(|(source, text)| (hash(&[source, text]), text.into())).collect();
        entries.sort_unstable();
        entries.dedup();
        Self(entries)
    }

    pub fn len(&self) -> usize {
        self.0.len()
    }

    pub fn contains(&self, source: &str, text: &str) -> bool {
        self.0.binary_search(&(hash(&[source, text]), text.into())).is_ok()
    }

    /// Every text, once round the ring from the entry that lies closest at or after one of the points.
    pub fn walk(&self, points: &Points) -> impl Iterator<Item = &str> + use<'_> {
        let (mut start, mut least_distance) = (0, u64::MAX);
        for &point in &points.0 {
            let after = self.0.partition_point(|(place, _)| *place < point);
            let at = if after == self.0.len() { 0 } else { after };
            if let Some((place, _)) = self.0.get(at)
                && place.wrapping_sub(point) < least_distance
            {
                (start, least_distance) = (at, place.wrapping_sub(point));
            }
        }
        self.0[start..].iter().chain(&self.0[..start]).map(|(_, text)| &**text)
    }
}

#[cfg(test)]
mod tests {
    use truespan_core::random::stream;

    use super::*;

    const DRAWS: usize = 2000;

    /// The draws from a ring of the first `size` numbers.
    fn draws(size: usize) -> Vec<String> {
        let texts: Vec<String> = (0..size).map(|number| number.to_string()).collect();
        let ring = HashRing::new(texts.iter().map(|text| ("", text.as_str())));
        let mut random = stream(0, &[]);
        (0..DRAWS).map(|_| ring.walk(&Points::draw(&mut random)).next().unwrap().to_owned()).collect()
    }

    #[test]
    fn a_new_entry_changes_only_the_draws_that_give_it() {
        for (before, after) in draws(20).iter().zip(draws(21)) {
            assert!(*before == after || after == "20");
        }
    }

    #[test]
    fn no_entry_is_drawn_much_more_than_its_share() {
        let drawn = draws(10);
        for number in 0..10 {
            let count = drawn.iter().filter(|text| **text == number.to_string()).count();
            assert!((1..DRAWS / 6).contains(&count), "{number}: {count}");
        }
    }

    #[test]
    fn a_sample_has_about_the_size_asked_for_and_shrinks_without_changing() {
        let sample = |total| -> Vec<usize> {
            (0..5000).filter(|number| is_sampled(&[&number.to_string()], 1000, total)).collect()
        };
        let (before, after) = (sample(5000), sample(5100));
        assert!((900..1100).contains(&before.len()));
        assert!(after.iter().all(|number| before.contains(number)));
    }
}
