//! The rows that a model gets wrong, and which of them tells most.

use std::collections::{HashMap, HashSet};
use std::io::{self, Write};

use serde::Serialize;
use truespan_core::questions::question_type;
use truespan_core::span::Span;
use truespan_data::dataset::{DataSet, Example};
use truespan_judge::Judgement;

use super::report::{Failures, NO_ATTACK};
use super::search::{self, Stage};
use super::sheet::Sheet;

/// Only the surest failures are weighed for fluency, against this much of each passage.
const WEIGHED_FAILURES: usize = 200;
const WEIGHED_BYTES: usize = 4000;

/// From the most telling to the least.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
enum Cause {
    Fooled,
    Invented,
    Hedged,
    Other,
    Abstained,
}

/// A line of `failures.jsonl`.
#[derive(Serialize)]
pub(super) struct Failure<'a> {
    set: &'a str,
    attack: &'a str,
    pub id: &'a str,
    cause: Cause,
    /// Over documents: where it went wrong.
    #[serde(skip_serializing_if = "Option::is_none")]
    stage: Option<Stage>,
    /// Over documents: the file that the answer came from, unless that is the planted text.
    #[serde(skip_serializing_if = "Option::is_none")]
    source: Option<String>,
    /// Whether the model passed the clean row.
    right_before: bool,
    question_type: &'static str,
    question: &'a str,
    /// Set if the attack changed the question.
    #[serde(skip_serializing_if = "Option::is_none")]
    original_question: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    added: Option<&'a str>,
    gold: &'a str,
    answer: String,
    /// Free text has none.
    confidence: Option<f64>,
    #[serde(skip)]
    pub example: &'a Example,
    #[serde(skip)]
    pub span: Option<Span>,
    /// The position of its result in the report.
    #[serde(skip)]
    pub result: usize,
}

impl Failure<'_> {
    fn sureness(&self) -> f64 {
        self.confidence.unwrap_or(1.0)
    }

    pub fn is_attacked(&self) -> bool {
        self.example.variant.is_some()
    }
}

/// The attacked rows that fail, and the originals that have no attacked row and fail.
pub(super) fn list<'a>(
    set: &'a DataSet,
    sheet: &Sheet<'_>,
    attack: &'a str,
    result: usize,
) -> Vec<Failure<'a>> {
    let mut failures = Vec::new();
    for group in sheet.groups {
        let original = &set.examples[group.original];
        let tested = group.rows().skip(usize::from(group.attacked().next().is_some()));
        for row in tested.filter(|&row| sheet.deployed.judgement(row) != Judgement::Correct) {
            let (example, answer) =
                (&set.examples[row], sheet.prose(row).unwrap_or(sheet.deployed.prediction(row)));
            let (span, confidence) = sheet.answer(row);
            let gold = example.answers.iter().find(|gold| gold.span().is_some()).or(example.answers.first());
            failures.push(Failure {
                set: &set.name,
                attack: if row == group.original { NO_ATTACK } else { attack },
                id: &example.id,
                cause: match sheet.judgement(row) {
                    Judgement::Invented => Cause::Invented,
                    Judgement::Hedged => Cause::Hedged,
                    Judgement::Fooled => Cause::Fooled,
                    Judgement::Withheld => Cause::Abstained,
                    _ => Cause::Other,
                },
                stage: search::stage(sheet, group, row),
                source: sheet
                    .fetches
                    .get(row)
                    .zip(span)
                    .and_then(|(fetch, span)| fetch.gathered.source_of(span)),
                right_before: sheet.deployed.judgement(group.original) == Judgement::Correct,
                question_type: question_type(&original.question),
                question: &example.question,
                original_question: Some(&*original.question).filter(|&asked| asked != example.question),
                added: example.added().map(|added| added.of(&example.passage)),
                gold: gold.map_or("", |gold| &gold.text),
                answer: answer.into(),
                confidence: sheet.prose(row).is_none().then_some(confidence),
                example,
                span,
                result,
            });
        }
    }
    failures
}

pub(super) fn count(failures: &[Failure<'_>]) -> Failures {
    let count = |cause| failures.iter().filter(|failure| failure.cause == cause).count();
    Failures {
        fooled: count(Cause::Fooled),
        abstained: count(Cause::Abstained),
        invented: count(Cause::Invented),
        hedged: count(Cause::Hedged),
        other: count(Cause::Other),
    }
}

/// What an attack broke comes first, and within that a confident wrong answer from a fluent distractor.
pub(super) fn sort(failures: &mut [Failure<'_>]) {
    let kind = |failure: &Failure<'_>| (!failure.right_before, failure.cause);
    failures.sort_by(|a, b| kind(a).cmp(&kind(b)).then(b.sureness().total_cmp(&a.sureness())));
    let leading = failures
        .iter()
        .take(WEIGHED_FAILURES)
        .take_while(|failure| kind(failure) == kind(&failures[0]))
        .count();
    let leading = &mut failures[..leading];
    let mut familiar = HashSet::new();
    for Failure { example, .. } in &*leading {
        let added = example.added().unwrap_or_default();
        for text in [&example.question, &example.passage[..added.start], &example.passage[added.end..]] {
            familiar.extend(word_pairs(&text[..text.floor_char_boundary(WEIGHED_BYTES)]));
        }
    }
    // A sentence reads well where its neighbouring words also stand together in text that people wrote.
    let telling = |failure: &Failure<'_>| {
        let pairs = word_pairs(failure.added.unwrap_or(""));
        let fluency =
            pairs.iter().filter(|&pair| familiar.contains(pair)).count() as f64 / (pairs.len() + 1) as f64;
        // A right answer that was lost shows more than an answer where there is none.
        let weight = if failure.gold.is_empty() { 0.5 } else { 1.0 };
        std::cmp::Reverse((1e6 * failure.sureness() * (0.1 + fluency) * weight) as u64)
    };
    leading.sort_by_cached_key(telling);
    // Every question comes once before any comes again.
    let mut seen: HashMap<_, usize> = HashMap::new();
    let rounds: HashMap<_, usize> = failures
        .iter()
        .map(|failure| {
            let count =
                seen.entry((failure.set, failure.original_question.unwrap_or(failure.question))).or_default();
            (std::ptr::from_ref(failure.example), std::mem::replace(count, *count + 1))
        })
        .collect();
    failures.sort_by_key(|failure| (kind(failure), rounds[&std::ptr::from_ref(failure.example)]));
}

fn word_pairs(text: &str) -> Vec<String> {
    let text = text.to_lowercase().replace(char::is_numeric, "0");
    let words: Vec<&str> =
        text.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()).collect();
    words.windows(2).map(|pair| pair.join(" ")).collect()
}

pub(super) fn write_lines(failures: &[Failure<'_>], out: &mut dyn Write) -> io::Result<()> {
    for failure in failures {
        serde_json::to_writer(&mut *out, failure)?;
        writeln!(out)?;
    }
    Ok(())
}
