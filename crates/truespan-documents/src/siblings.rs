//! Sibling pages state parallel facts, and often differ in one word of a heading: "Fares for 2026" and
//! "Fares for 2027". A model easily overlooks that word, so the search leaves out the sibling that was not asked about.

use std::collections::HashSet;
use std::sync::LazyLock;

use regex::{Match, Regex};
use truespan_english::words::is_function_word;

use crate::index::stem;
use crate::passage::Passage;

/// A version such as 4.2 is one word.
static WORD: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"[\w--_]+(\.\d+)*").expect("the pattern is valid"));

/// What follows one of these is not what a question asks about: "the year before 2026", "a plan other than Premium".
const SETTING_APART: [&str; 8] = ["after", "before", "besides", "except", "instead", "not", "than", "unlike"];

/// The stem of a word that says what a text is about. The "A" of "Zone A" is one of those.
fn term(word: Match<'_>) -> Option<String> {
    let (is_a_name, lower) = (word.as_str() == "A" && word.start() > 0, word.as_str().to_lowercase());
    (is_a_name || !is_function_word(&lower))
        .then(|| if lower.contains(char::is_numeric) { lower } else { stem(&lower) })
}

fn terms(text: &str) -> Vec<String> {
    WORD.find_iter(text).filter_map(term).collect()
}

/// The terms of `question`, and apart from them the first after each word that sets something apart.
fn question_terms(question: &str) -> [HashSet<String>; 2] {
    let (mut sides, mut is_set_apart) = (<[HashSet<String>; 2]>::default(), false);
    for word in WORD.find_iter(question) {
        if SETTING_APART.contains(&&*word.as_str().to_lowercase()) {
            is_set_apart = true;
        } else if let Some(term) = term(word) {
            sides[usize::from(std::mem::take(&mut is_set_apart))].insert(term);
        }
    }
    sides
}

fn headings(passage: &Passage) -> impl Iterator<Item = Vec<String>> {
    passage.headings.iter().map(|heading| terms(passage.short_heading(heading)))
}

/// The headings, among those that a search has found, that have a word of the question.
pub(crate) struct Siblings {
    asked: HashSet<String>,
    /// Those of them that rule nothing out.
    set_apart: HashSet<String>,
    named: HashSet<Vec<String>>,
}

impl Siblings {
    pub fn new<'a>(question: &str, found: impl Iterator<Item = &'a Passage>) -> Self {
        let [mut asked, set_apart] = question_terms(question);
        let named = found
            .flat_map(headings)
            .filter(|heading| heading.iter().any(|word| asked.contains(word)))
            .collect();
        // "2026" keeps its own page in "Was the fare of 2027 higher than in 2026?"
        asked.extend(set_apart.iter().cloned());
        Self { named, asked, set_apart }
    }

    /// Whether another heading has a word of the question in the place where one of `passage` has another, and
    /// `passage` never says that word. For "student pass price", "Student Pass" rules out "Senior Pass".
    pub fn rule_out(&self, passage: &Passage) -> bool {
        let mut wanted = Vec::new();
        for own in headings(passage) {
            for other in &self.named {
                // The question names both, as in "senior or student pass".
                if own.iter().all(|word| !self.asked.contains(word) || other.contains(word)) {
                    wanted.extend(self.in_its_place(&own, other));
                }
            }
        }
        if wanted.is_empty() {
            return false;
        }
        let said = terms(&passage.text);
        wanted.into_iter().any(|word| !said.contains(word) && !self.set_apart.contains(word))
    }

    /// The question's words in `other` that stand beside the same neighbour as an unasked word of `own`.
    fn in_its_place<'a>(&self, own: &[String], other: &'a [String]) -> Vec<&'a String> {
        let mut found = Vec::new();
        for theirs in other.windows(2) {
            for ours in own.windows(2) {
                for (word, neighbour) in [(0, 1), (1, 0)] {
                    let differs = self.asked.contains(&theirs[word]) && !self.asked.contains(&ours[word]);
                    if differs && theirs[neighbour] == ours[neighbour] {
                        found.push(&theirs[word]);
                    }
                }
            }
        }
        found
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_sibling_that_the_question_does_not_name_is_ruled_out() {
        let titles = [
            "Fares for 2026", "Fares for 2027", "Senior Pass", "STUDENT PASSES", "Zone A", "Zone B",
            "Lost property",
        ];
        let mut pages = Vec::from(titles.map(|title| Passage::titled(format!("{title}\n\nIt costs £3."))));
        pages.push(Passage::titled("Fares for 2025\n\nThey hold until 2027.".into()));
        for (question, expected) in [
            ("daily cap 2027", &[0][..]),
            ("What is the daily cap?", &[]),
            ("Was the fare of 2026 less than in 2027?", &[]),
            ("What was the fare in the year before 2027?", &[]),
            ("What does a pass other than the student one cost?", &[]),
            ("How long before travel must a student pass be bought?", &[2]),
            ("What do students pay?", &[2]),
            ("Is the senior or the student pass cheaper?", &[]),
            ("Where can I park in zone B?", &[4]),
            ("Where can I park in zone A?", &[5]),
            ("What is a fare for lost property?", &[]),
        ] {
            let siblings = Siblings::new(question, pages.iter());
            let out: Vec<usize> = (0..7).filter(|&at| siblings.rule_out(&pages[at])).collect();
            assert_eq!(out, expected, "{question}");
        }
        assert!(!Siblings::new("daily cap 2027", pages.iter()).rule_out(&pages[7]));
    }
}
