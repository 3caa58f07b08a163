use std::sync::atomic::{AtomicUsize, Ordering};

use truespan_attack::AttackOptions;
use truespan_core::reader::Query;
use truespan_core::span::Span;

use crate::{Scripted, added, attack_with, one_question};

const PASSAGE: &str = "In 1874 it was done.";

/// Searches against a model that is fooled once the added words hold "Oster" `needed` times.
fn search(name: &str, needed: f32, query_budget: usize) -> (String, usize) {
    let queries = AtomicUsize::new(0);
    let reader = Scripted(|query: Query<'_>| {
        queries.fetch_add(1, Ordering::Relaxed);
        let echoes = query.passage.matches("Oster").count() as f32;
        vec![(Span::new(3, 7), needed - 0.5), (Span::new(PASSAGE.len() + 1, query.passage.len()), echoes)]
    });
    let set = one_question("When did Oster build the 1874 mill?", PASSAGE, "1874");
    let attacked =
        attack_with(name, &set, AttackOptions { query_budget, ..AttackOptions::default() }, Some(&reader));
    (added(&attacked.set.examples[1]).into(), queries.into_inner())
}

#[test]
fn addany_climbs_until_the_model_is_fooled_and_then_stops() {
    let (words, queries) = search("addany", 7.0, 1000);
    assert_eq!((words.matches("Oster").count(), words.split(' ').count()), (7, 10), "{words}");
    assert!(queries < 500 && !words.contains("1874"), "{queries}");
}

#[test]
fn addcommon_takes_no_word_of_the_question_and_keeps_to_its_budget() {
    let (words, queries) = search("addcommon", 1.0, 100);
    assert!(!words.contains("Oster"));
    assert_eq!(queries, 100);
}
