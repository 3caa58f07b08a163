//! Passages that say the same to a question: twenty revisions of a page, or a footer with its page's number.
//! They would take every place in a search, and share out an answer's score among them.

use std::collections::{HashMap, HashSet};

use truespan_core::sentences::sentences;

use crate::passage::Passage;

/// So many of a family are offered before any other passage. The second shows whether two revisions disagree.
const KEPT: usize = 2;
/// Two sentences are near copies if they share so much of all their words.
const SHARED: f32 = 0.7;

/// In lower case, without the numbers, by which copies differ. A name such as "R200" stays.
fn words(text: &str) -> impl Iterator<Item = String> {
    text.split(|c: char| !c.is_alphanumeric())
        .filter(|word| word.contains(char::is_alphabetic))
        .map(str::to_lowercase)
}

pub(crate) fn are_alike(first: &str, second: &str) -> bool {
    let [first, second] = [first, second].map(|text| words(text).collect::<HashSet<_>>());
    first.intersection(&second).count() as f32 >= SHARED * first.union(&second).count() as f32
}

/// Counts the passages of each family, as they come in their order of merit. A family has the same
/// headings, and the same sentence as its best match for the question.
pub(crate) struct Families {
    question: HashSet<String>,
    counts: HashMap<Vec<String>, usize>,
}

impl Families {
    pub fn new(question: &str) -> Self {
        Self { question: words(question).collect(), counts: HashMap::new() }
    }

    /// Whether `passage` is among the first of its family.
    pub fn admits(&mut self, passage: &Passage) -> bool {
        let matches = |text: &str| words(text).collect::<HashSet<_>>().intersection(&self.question).count();
        let is_heading = |start| passage.headings.iter().any(|heading| heading.span.range().contains(&start));
        let own = sentences(&passage.text).into_iter().filter(|own| !is_heading(own.start));
        let scored = own.map(|sentence| (matches(sentence.of(&passage.text)), sentence));
        let (start, text) =
            match scored.max_by_key(|&(count, sentence)| (count, std::cmp::Reverse(sentence.start))) {
                Some((2.., best)) => (best.start, best.of(&passage.text)),
                _ => (0, &*passage.text),
            };
        let count = self
            .counts
            .entry(passage.headings_at(start).chain([text]).flat_map(words).collect())
            .or_default();
        *count += 1;
        *count <= KEPT
    }
}
