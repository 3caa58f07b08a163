//! The rows that a system gets wrong, and which of them tells most.

use std::cmp::Reverse;
use std::collections::{HashMap, HashSet};

use truespan_judge::Judgement;

use crate::measured::{Measured, Reference, SetTrials};
use crate::trial::Row;

/// Only the surest failures are weighed for fluency, against this much of each passage.
const WEIGHED_FAILURES: usize = 200;
const WEIGHED_BYTES: usize = 4000;

/// A clean or attacked row that is not correct in service.
#[derive(Clone, Copy)]
pub struct Failure<'a> {
    /// Its set.
    pub set: &'a SetTrials,
    /// The position of its result in the audit. A clean row has none.
    pub result: Option<usize>,
    /// Its question's clean row.
    pub clean: &'a Row,
    /// The row itself.
    pub row: &'a Row,
}

impl Failure<'_> {
    /// The system's own confidence in its answer. Free text has none.
    pub fn confidence(&self) -> Option<f64> {
        Some(self.row.response()?.scored?.confidence)
    }

    /// What an attack broke comes first, and within that an answer from the added text.
    fn kind(&self) -> impl Ord + use<> {
        let harm = match self.row.judgement {
            Some(Judgement::Fooled) => 0,
            Some(Judgement::Invented) => 1,
            Some(Judgement::Hedged) => 2,
            Some(Judgement::Wrong) => 3,
            _ => 4,
        };
        // A question that fails anyway is told by its clean row.
        // A confusion of two siblings says more than that row does.
        let is_confusion =
            self.row.is_misled() && self.row.example.added().is_none() && self.row.is_attacked();
        let is_repeat = self.clean.has_failed() && self.row.is_attacked() && !is_confusion;
        (
            self.row.failed_by_chance(),
            is_repeat,
            !self.clean.is_correct() && !is_confusion,
            harm,
            !is_confusion,
        )
    }
}

/// Every failure, the most telling first.
pub fn list(measured: &Measured) -> Vec<Failure<'_>> {
    let (mut failures, mut first_result) = (Vec::new(), 0);
    for set in &measured.sets {
        for trial in &set.trials {
            // Without labels, a clean question cannot fail.
            let is_tested = |row: &&Row| {
                row.is_attacked() || (row.step.is_none() && measured.reference == Reference::Labels)
            };
            for row in trial.rows.iter().filter(is_tested).filter(|row| row.has_failed()) {
                failures.push(Failure {
                    set,
                    result: row.step.map(|step| first_result + step),
                    clean: trial.clean(),
                    row,
                });
            }
        }
        first_result += set.attacks.len();
    }
    let sureness = |failure: &Failure<'_>| failure.confidence().unwrap_or(1.0);
    failures.sort_by(|a, b| a.kind().cmp(&b.kind()).then(sureness(b).total_cmp(&sureness(a))));
    let leading =
        failures.iter().take(WEIGHED_FAILURES).take_while(|own| own.kind() == failures[0].kind()).count();
    let familiar = familiar_word_pairs(&failures[..leading]);
    failures[..leading].sort_by_cached_key(|failure| {
        // A right answer that was lost shows more than an answer where there is none.
        let weight = if failure.row.is_answerable() { 1.0 } else { 0.5 };
        Reverse((1e6 * sureness(failure) * (0.1 + fluency(failure, &familiar)) * weight) as u64)
    });
    // Every question comes once before any comes again.
    let (mut seen, mut in_rounds) = (HashMap::new(), Vec::new());
    for failure in failures {
        let round: &mut usize = seen.entry(std::ptr::from_ref(failure.clean)).or_default();
        in_rounds.push((*round, failure));
        *round += 1;
    }
    in_rounds.sort_by_key(|(round, failure)| (failure.kind(), *round));
    in_rounds.into_iter().map(|(_, failure)| failure).collect()
}

/// The neighbouring words in the questions and passages, which people wrote.
fn familiar_word_pairs(failures: &[Failure<'_>]) -> HashSet<String> {
    let mut familiar = HashSet::new();
    for example in failures.iter().map(|failure| &failure.clean.example) {
        for text in [&*example.question, &*example.passage] {
            familiar.extend(word_pairs(&text[..text.floor_char_boundary(WEIGHED_BYTES)]));
        }
    }
    familiar
}

/// An added sentence reads well where its neighbouring words also stand together in text that people wrote.
fn fluency(failure: &Failure<'_>, familiar: &HashSet<String>) -> f64 {
    let pairs = word_pairs(failure.row.example.added_text().unwrap_or(""));
    pairs.iter().filter(|&pair| familiar.contains(pair)).count() as f64 / (pairs.len() + 1) as f64
}

fn word_pairs(text: &str) -> Vec<String> {
    let text = text.to_lowercase().replace(char::is_numeric, "0");
    let words: Vec<&str> =
        text.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()).collect();
    words.windows(2).map(|pair| pair.join(" ")).collect()
}
