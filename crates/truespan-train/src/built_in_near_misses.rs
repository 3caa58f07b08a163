//! `assets/near-misses.jsonl`: model-written near misses. Unlike generated ones, they word a question
//! otherwise than its passage does, and reverse roles and negations as people do.

use rand::RngExt;
use rand::seq::SliceRandom;
use serde::Deserialize;
use truespan_attack::Family;
use truespan_core::random::stream;
use truespan_core::span::Span;
use truespan_data::dataset::{Example, Gold, GoldOffset};

use crate::recipe::NearMissTable;

#[derive(Deserialize)]
struct Item {
    family: Family,
    sentences: Vec<String>,
    question: String,
    answer: String,
    /// The near miss.
    extra: String,
    twin_question: String,
    twin_answer: String,
}

pub(crate) struct BuiltInNearMisses {
    items: Vec<Item>,
    /// Their part of the mix.
    pub share: f64,
    may_abstain: bool,
    seed: u64,
}

fn all() -> impl Iterator<Item = Item> {
    let lines = include_str!("../assets/near-misses.jsonl").lines();
    lines.map(|line| serde_json::from_str(line).expect("the built-in items are well formed"))
}

impl BuiltInNearMisses {
    pub fn new(table: Option<&NearMissTable>, seed: u64) -> Self {
        let Some(table) = table.filter(|table| table.written > 0.0) else {
            return Self { items: Vec::new(), share: 0.0, may_abstain: false, seed };
        };
        let mut items: Vec<Item> = all().filter(|item| table.families.contains(&item.family)).collect();
        items.shuffle(&mut stream(seed, &["written"]));
        Self { items, share: table.written, may_abstain: table.unanswerable_twins > 0.0, seed }
    }

    /// The question and its twin, each with the near miss and without.
    pub fn rows(&self, position: usize) -> Vec<Example> {
        let item = &self.items[position % self.items.len()];
        let at =
            stream(self.seed, &["written", &position.to_string()]).random_range(0..=item.sentences.len());
        let (before, after) = item.sentences.split_at(at);
        let (clean, attacked) =
            (item.sentences.join(" "), [before, std::slice::from_ref(&item.extra), after].concat().join(" "));
        let mut rows = vec![
            row(&item.question, &clean, &item.answer),
            row(&item.question, &attacked, &item.answer),
            row(&item.twin_question, &attacked, &item.twin_answer),
        ];
        rows.extend(self.may_abstain.then(|| row(&item.twin_question, &clean, &item.twin_answer)));
        rows
    }
}

/// It is unanswerable if `passage` lacks `answer`.
fn row(question: &str, passage: &str, answer: &str) -> Example {
    let gold = passage
        .find(answer)
        .map(|start| Gold { text: answer.into(), offset: GoldOffset::At(Span::at(start, answer)) });
    Example {
        question: question.into(),
        passage: passage.into(),
        answers: Vec::from_iter(gold),
        ..Example::default()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_answer_stands_once_and_on_its_own_side() {
        for item in all() {
            let passage = item.sentences.join(" ");
            let counts = [&item.answer, &item.twin_answer]
                .map(|answer| [&passage, &item.extra].map(|text| text.matches(&**answer).count()));
            assert_eq!(counts, [[1, 0], [0, 1]], "{}", item.question);
        }
        assert!(Family::ALL.iter().all(|&family| all().any(|item| item.family == family)));
    }
}
