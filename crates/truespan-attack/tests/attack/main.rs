//! The attacks and the guard, on model-written questions.

mod distractors;
mod garbling;
mod golden;
mod guard;
mod near_misses;
mod offsets;
mod questions;
mod search;
mod stability;
mod unanswerable;

use truespan_attack::{AttackOptions, Attacked, Context, ReplacementPool};
use truespan_core::hash::digest;
use truespan_core::reader::{Candidate, Outcome, Query, Reader, Reading, log_sum_exp};
use truespan_core::span::Span;
use truespan_data::dataset::{DataSet, Example, Gold, GoldOffset};
use truespan_data::formats::{self, LoadOptions, Source};

/// The built-in sample, with the variants that it brings.
fn published() -> DataSet {
    let (bytes, options) =
        (include_bytes!("../../../truespan-data/assets/sample.json"), LoadOptions::default());
    formats::load(&Source::from_reader("sample", &bytes[..], &options.limits).unwrap(), &options).unwrap()
}

fn originals() -> DataSet {
    let mut set = published();
    set.examples.retain(|row| row.variant.is_none());
    set
}

const FIXTURES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../tests/fixtures/attacks");

/// Sixty model-written questions without ids, as the text of a CSV file with one on each line.
fn questions_csv() -> String {
    std::fs::read_to_string(format!("{FIXTURES}/questions.csv")).unwrap()
}

fn from_csv(text: &str) -> DataSet {
    let options = LoadOptions::default();
    formats::load(&Source::from_reader("questions.csv", text.as_bytes(), &options.limits).unwrap(), &options)
        .unwrap()
}

/// A model whose doubt depends on every letter of the passage, so that a search has something to climb.
fn hashing_reader() -> impl Reader {
    Scripted(|query: Query<'_>| {
        let logit = f32::from(digest(&[query.passage])[0]) / 64.0;
        vec![(Span::at(0, query.passage), logit), (Span::new(0, 1), 3.9)]
    })
}

/// All that an attack made of `original`, without the id. Added text is shown with the byte at which it starts.
fn describe(row: &Example, original: &Example) -> String {
    let mut parts = Vec::new();
    if row.is_control() {
        parts.push("control".to_owned());
    } else {
        parts.extend(row.column("family"));
    }
    if row.question != original.question {
        parts.push(row.question.clone());
    }
    if let Some(span) = row.added() {
        parts.push(format!("@{} {}", span.start, added(row)));
    }
    if row.passage.len() < original.passage.len() + row.added().map_or(0, |span| span.end - span.start) {
        parts.push(format!("passage: {}", row.passage));
    }
    if !row.golds().eq(original.golds()) {
        parts.push(format!("answer: {}", row.golds().next().unwrap_or("none")));
    }
    parts.join(" | ")
}

/// Each original question, with a line for each of its rows.
fn rows_by_question(set: &DataSet) -> Vec<(String, Vec<String>)> {
    let mut questions = Vec::new();
    for group in set.groups().unwrap() {
        let original = &set.examples[group.original];
        let mut rows: Vec<usize> = group.all_rows().skip(1).collect();
        rows.sort_unstable();
        let lines = rows.into_iter().map(|row| describe(&set.examples[row], original)).collect();
        questions.push((original.question.clone(), lines));
    }
    questions
}

fn one_question(question: &str, passage: &str, answer: &str) -> DataSet {
    let place =
        passage.find(answer).map_or(GoldOffset::Absent, |start| GoldOffset::At(Span::at(start, answer)));
    let answers = vec![Gold { text: answer.into(), offset: place }];
    let example = Example {
        id: "q".into(),
        question: question.into(),
        passage: passage.into(),
        answers,
        ..Example::default()
    };
    DataSet { examples: vec![example], ..DataSet::default() }
}

fn attack_with(name: &str, set: &DataSet, options: AttackOptions, reader: Option<&dyn Reader>) -> Attacked {
    let context = Context { options, pool: &ReplacementPool::new(set), vectors: None, reader };
    truespan_attack::run(truespan_attack::by_name(name, &[]).unwrap(), set, &context, &|| {}).unwrap()
}

fn attack(name: &str, set: &DataSet) -> Attacked {
    attack_with(name, set, AttackOptions::default(), None)
}

fn variants(attacked: &Attacked) -> impl Iterator<Item = &Example> {
    attacked.set.examples.iter().filter(|row| row.variant.is_some())
}

fn added(row: &Example) -> &str {
    row.added().unwrap().of(&row.passage)
}

/// A model that gives each of a function's spans the logit beside it.
struct Scripted<F>(F);

impl<F: Fn(Query<'_>) -> Vec<(Span, f32)> + Send + Sync> Reader for Scripted<F> {
    fn read(&self, queries: &[Query<'_>], top_k: usize) -> Vec<Outcome> {
        let read = |query: &Query<'_>| {
            let mut spans = self.0(*query);
            spans.sort_by(|a, b| b.1.total_cmp(&a.1));
            let candidates =
                spans.iter().take(top_k).map(|&(span, logit)| Candidate { span, logit, ends: None });
            let log_mass = log_sum_exp(spans.iter().map(|span| span.1.into())) as f32;
            Ok(Reading { candidates: candidates.collect(), log_mass, null: Some(0.0), ..Reading::default() })
        };
        queries.iter().map(read).collect()
    }
}
