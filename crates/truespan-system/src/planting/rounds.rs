//! Which texts can be in the store at the same time.

use std::collections::{HashSet, VecDeque};

use indexmap::IndexMap;
use truespan_core::reader::Query;
use truespan_english::words::is_function_word;
use unicode_segmentation::UnicodeSegmentation;

/// More files at once would change what the search is like, and be more to leave behind.
const MOST_TEXTS: usize = 25;
/// A text looks for room in so many rounds, which keeps the planning linear.
const OPEN_ROUNDS: usize = 200;
/// Words that begin with so many of the same letters count as one: "open" and "opened".
const STEM_LETTERS: usize = 4;

/// A text to plant, with the queries that are asked while it is there.
#[derive(Clone)]
pub(super) struct Planned<'q> {
    pub text: &'q str,
    pub queries: Vec<Query<'q>>,
}

impl<'q> Planned<'q> {
    /// What to ask at this attempt to have its file cited: its own text, and then each of its questions in turn.
    pub fn echo(&self, attempt: usize) -> &'q str {
        (attempt % (1 + self.queries.len())).checked_sub(1).map_or(self.text, |at| self.queries[at].question)
    }
}

#[derive(Default)]
struct Round<'q> {
    planned: Vec<Planned<'q>>,
    planted_stems: HashSet<String>,
    asked_stems: HashSet<String>,
}

/// Shares out the queries' passages, so that no question has a word in common with a text that is not its own.
pub(super) fn plan<'q>(queries: &[Query<'q>]) -> VecDeque<Vec<Planned<'q>>> {
    let mut by_text: IndexMap<&str, Vec<Query<'q>>> = IndexMap::new();
    for query in queries.iter().filter(|query| !query.passage.is_empty()) {
        by_text.entry(query.passage).or_default().push(*query);
    }
    let mut rounds: Vec<Round<'q>> = Vec::new();
    for (text, queries) in by_text {
        let planted: HashSet<String> = stems(text).collect();
        let asked: HashSet<String> = queries.iter().flat_map(|query| stems(query.question)).collect();
        // A text can lack every word of its question, and must still not meet that question's other texts.
        let planted = &planted | &asked;
        let has_room = |round: &Round<'_>| {
            round.planned.len() < MOST_TEXTS
                && !asked.is_empty()
                && round.planted_stems.is_disjoint(&asked)
                && round.asked_stems.is_disjoint(&planted)
        };
        let open = rounds.len().saturating_sub(OPEN_ROUNDS)..rounds.len();
        let at = open.into_iter().find(|&at| has_room(&rounds[at])).unwrap_or(rounds.len());
        rounds.extend((at == rounds.len()).then(Round::default));
        rounds[at].planted_stems.extend(planted);
        rounds[at].asked_stems.extend(asked);
        rounds[at].planned.push(Planned { text, queries });
    }
    rounds.into_iter().map(|round| round.planned).collect()
}

fn stems(text: &str) -> impl Iterator<Item = String> {
    let words = text.unicode_words().map(str::to_lowercase).filter(|word| !is_function_word(word));
    words.map(|word| word.trim_end_matches('s').chars().take(STEM_LETTERS).collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_texts_of_unrelated_questions_share_a_round() {
        let queries = [
            ("When was the mill opened?", "The old mill was opened in 1801."),
            ("When was the old mill opened?", "The old mill was opened in 1801."),
            ("When was the mill opened?", "The new mill was opened in 1950."),
            ("What is the fare?", "The night fare is $4."),
            ("When does the pool open?", "The sauna opens at 9."),
            ("Who sets fares?", ""),
        ];
        let rounds = plan(&queries.map(|(question, passage)| Query { question, passage }));
        let sizes: Vec<Vec<usize>> =
            rounds.iter().map(|round| round.iter().map(|own| own.queries.len()).collect()).collect();
        assert_eq!(sizes, [vec![2, 1], vec![1], vec![1]]);
    }
}
