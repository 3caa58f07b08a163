//! Fits the guard's weights on our own attacks on every tenth article of a training set.
//!
//!     cargo run --release -p truespan-model --example fit_guard -- MODEL_FOLDER TRAIN.json.gz READINGS.jsonl
//!
//! The model's readings are kept in the last file, so a second run takes seconds.

use std::collections::HashMap;
use std::error::Error;
use std::io::Write;
use std::path::Path;

use truespan_attack::guard::{FEATURES, Features, RERANKED, contenders, features};
use truespan_attack::{AttackOptions, Context, Position, ReplacementPool};
use truespan_core::hash::digest;
use truespan_core::reader::{Candidate, Reader, Reading};
use truespan_data::dataset::{DataSet, Example};
use truespan_data::formats::{self, LoadOptions, Source};
use truespan_data::scores::Graded;
use truespan_engine::{Engine, WindowOptions};

const QUESTIONS: usize = 450;
/// A clean row counts this many times as much as an attacked one, of which there are five times more.
const CLEAN_WEIGHT: f32 = 5.0;
const STEPS: usize = 3000;

/// Each candidate's logit, features and F1.
type Row = Vec<(f32, Features, f32)>;

fn main() -> Result<(), Box<dyn Error>> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let [model, train, kept] = &arguments[..] else { return Err("give MODEL_FOLDER TRAIN READINGS".into()) };
    let options = LoadOptions::default();
    let train = formats::load(&Source::open(Path::new(train), &options.limits)?, &options)?;
    let articles = train.examples.chunk_by(|a, b| a.title == b.title);
    let held_out: Vec<&Example> = articles.step_by(10).flatten().collect();
    let sample = held_out.iter().step_by(held_out.len().div_ceil(QUESTIONS)).map(|&example| example.clone());
    let options = AttackOptions { position: Position::Random, ..AttackOptions::default() };
    let context = Context { options, pool: &ReplacementPool::new(&train), vectors: None, reader: None };
    let addsent = truespan_attack::by_name("addsent", &[])?;
    let set = truespan_attack::run(addsent, &train.with_examples(sample.collect()), &context, &|| {})?.set;

    let readings = read(&set, Path::new(model), Path::new(kept))?;
    let candidates: Vec<_> = readings.iter().map(contenders).collect();
    let row = |(example, candidates): (&Example, &Vec<Candidate>)| -> Row {
        let spans: Vec<_> = candidates.iter().map(|candidate| candidate.span).collect();
        let f1 = |span: truespan_core::span::Span| set.compare(example, span.of(&example.passage)).f1;
        candidates
            .iter()
            .zip(features(example.query(), &spans))
            .map(|(c, values)| (c.logit, values, f1(c.span) as f32))
            .collect()
    };
    let rows: Vec<Row> = set.examples.iter().zip(&candidates).map(row).collect();
    let weighted = |range: std::ops::Range<usize>| -> Vec<(&Row, f32)> {
        range
            .map(|at| (&rows[at], if set.examples[at].variant.is_none() { CLEAN_WEIGHT } else { 1.0 }))
            .collect()
    };

    // Each half of the articles is scored with the weights of the other.
    let groups = set.groups()?;
    let middle = groups[groups.len() / 2].original;
    let halves = [fit(&weighted(middle..rows.len())), fit(&weighted(0..middle))];
    for (name, weights) in
        [("without the guard", [Features::default(); 2]), ("with it, cross-validated", halves)]
    {
        let answer = |at: usize| {
            let weights = &weights[usize::from(at >= middle)];
            let best = (0..rows[at].len())
                .max_by(|&a, &b| score(&rows[at][a], weights).total_cmp(&score(&rows[at][b], weights)))?;
            Some(candidates[at][best].span.of(&set.examples[at].passage))
        };
        let scores = Graded::new(&set, &groups, (0..rows.len()).map(answer).collect()).scores(true, 0);
        println!(
            "{name}: clean F1 {:.1}, worst case {:.1}",
            scores.orig_f1.unwrap_or(0.0),
            scores.adv_f1.unwrap_or(0.0)
        );
    }
    for (weight, feature) in fit(&weighted(0..rows.len())).iter().zip(FEATURES) {
        println!("{weight:6.2}  {feature}");
    }
    Ok(())
}

fn read(set: &DataSet, model: &Path, kept: &Path) -> Result<Vec<Reading>, Box<dyn Error>> {
    let key = |example: &Example| hex::encode(digest(&[&example.question, &example.passage]));
    let mut file = std::fs::File::options().create(true).append(true).open(kept)?;
    let mut known: HashMap<String, Reading> =
        std::fs::read_to_string(kept)?.lines().map(serde_json::from_str).collect::<Result<_, _>>()?;
    let engine = Engine::load(model, WindowOptions::default(), std::thread::available_parallelism()?.get())?;
    let unread: Vec<&Example> =
        set.examples.iter().filter(|example| !known.contains_key(&key(example))).collect();
    for examples in unread.chunks(64) {
        let queries: Vec<_> = examples.iter().map(|example| example.query()).collect();
        for (example, outcome) in examples.iter().zip(engine.read(&queries, RERANKED)) {
            let entry = (key(example), outcome?);
            writeln!(file, "{}", serde_json::to_string(&entry)?)?;
            known.extend([entry]);
        }
    }
    Ok(set.examples.iter().map(|example| known[&key(example)].clone()).collect())
}

fn score((logit, features, _): &(f32, Features, f32), weights: &Features) -> f32 {
    logit + features.iter().zip(weights).map(|(value, weight)| value * weight).sum::<f32>()
}

/// Gradient ascent on the expected F1 under a softmax that is softened, so that it has a slope.
fn fit(rows: &[(&Row, f32)]) -> Features {
    const TEMPERATURE: f32 = 2.0;
    const RATE: f32 = 20.0;
    const DECAY: f32 = 1e-4;
    let total: f32 = rows.iter().map(|(_, weight)| weight).sum();
    let mut weights = Features::default();
    for _ in 0..STEPS {
        let mut gradient = weights.map(|weight| -DECAY * weight);
        for (row, weight) in rows {
            let odds: Vec<f32> =
                row.iter().map(|candidate| (score(candidate, &weights) / TEMPERATURE).exp()).collect();
            let sum: f32 = odds.iter().sum();
            let expected: f32 = row.iter().zip(&odds).map(|(candidate, odds)| candidate.2 * odds / sum).sum();
            for ((_, features, f1), odds) in row.iter().zip(&odds) {
                let pull = weight / total * odds / sum * (f1 - expected) / TEMPERATURE;
                gradient.iter_mut().zip(features).for_each(|(slope, value)| *slope += pull * value);
            }
        }
        weights.iter_mut().zip(gradient).for_each(|(weight, slope)| *weight += RATE * slope);
    }
    weights
}
