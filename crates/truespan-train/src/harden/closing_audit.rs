//! Compares the hardened model with the original, on questions that training never saw.

use std::collections::HashSet;

use truespan_attack::AttackOptions;
use truespan_audit::{AuditRequest, Baseline};
use truespan_core::text::counted;
use truespan_core::{Error, ErrorKind, Events, Result, message};
use truespan_data::dataset::{DataSet, Example, Group};
use truespan_documents::{Documents, Retriever};
use truespan_judge::decision::Decision;
use truespan_judge::metrics::Rules;
use truespan_model::{Abstain, Model, ModelOptions, Writer};
use truespan_report::json::Report;

use super::findings::Gains;
use super::measure::FEW;
use super::part::Part;
use crate::folder::AUDIT;
use crate::session::Trained;

/// The most answerable questions, if the data has as many. A third as many are unanswerable.
const MOST_QUESTIONS: usize = 300;
/// Two models read a question with and without a near miss, and its twin likewise.
const ROWS_A_QUESTION: f64 = 8.0 * (1.0 + 1.0 / 3.0);
const TIMED_ROWS: usize = 12;

/// `test` without the questions that `training` has too.
pub(super) fn unseen(test: &DataSet, training: &[DataSet], events: &Events) -> Result<DataSet> {
    test.require_labels().and(test.require_questions())?;
    let key = |row: &'_ Example| truespan_core::hash::digest(&[row.question.trim(), row.passage.trim()]);
    let seen: HashSet<_> = training.iter().flat_map(|set| &set.examples).map(key).collect();
    let (shared, kept): (Vec<Group>, Vec<Group>) =
        test.groups()?.into_iter().partition(|group| seen.contains(&key(&test.examples[group.original])));
    if kept.is_empty() {
        let why = message!({test.name} " has only questions of the training data; give " [test] " others");
        return Err(Error::new(ErrorKind::Data, why));
    } else if !shared.is_empty() {
        events.warn(format!(
            "{}: left out {} that the training data has too",
            test.name,
            counted(shared.len(), "question")
        ));
    }
    Ok(test.of_groups(&kept))
}

/// Takes as many of the questions of `test` as `seconds` allow.
pub(super) fn run(
    trained: &Trained,
    test: &DataSet,
    documents: Option<&Documents>,
    writer: Option<&Writer>,
    options: &ModelOptions,
    seconds: Option<f64>,
) -> Result<(Report, Gains)> {
    let Trained { summary, folder, recipe, .. } = trained;
    let before = Model::load(recipe.model.from.as_deref().unwrap_or_default(), options)?;
    let before = before.clone().with_decision(Decision { calibration: None, ..before.decision() });
    let after = Model::load(&summary.out, options)?;
    let affordable = match seconds {
        Some(seconds) => seconds / seconds_a_row(&after, test, documents)? / ROWS_A_QUESTION,
        None => f64::MAX,
    };
    let questions = (affordable as usize).clamp(FEW, MOST_QUESTIONS);
    if affordable < questions.min(test.examples.len()) as f64 - 1.0 {
        options
            .events
            .note(message!("the audit takes up to {questions} questions, and so runs past "[minutes]));
    }
    options.events.note("auditing the model before and after, on questions that training never saw");
    let (attack, parts) = match test.has_variants() {
        true => {
            let first: Vec<Group> = test.groups()?.into_iter().take(questions).collect();
            (
                "published",
                vec![(
                    Part::Answerable,
                    DataSet { name: Part::Answerable.name().into(), ..test.of_groups(&first) },
                )],
            )
        }
        // An answer cannot be taken out of the documents.
        false => {
            ("nearmiss", parts(test, questions, summary.abstain == Abstain::Allow && documents.is_none()))
        }
    };
    let (parts, sets): (Vec<Part>, Vec<DataSet>) = parts.into_iter().unzip();
    let request = AuditRequest {
        baselines: vec![Baseline::Model(&before)],
        documents,
        writer: writer.filter(|_| !test.has_variants()),
        attacks: vec![attack.into()],
        options: AttackOptions { seed: summary.seed, variants: 1, ..AttackOptions::default() },
        out: Some(folder.records.join(AUDIT)),
        ..AuditRequest::new(&after)
    };
    let mut gains = Gains::default();
    let audited = truespan_report::run(&request, &sets, |findings| {
        gains = Gains::new(findings, &parts, after.decision().may_abstain);
        Some(gains.conclusion(after.id(), before.id()))
    })?;
    Ok((audited.report, gains))
}

fn seconds_a_row(model: &Model, test: &DataSet, documents: Option<&Documents>) -> Result<f64> {
    let rows = &test.examples[..test.examples.len().min(TIMED_ROWS)];
    let Some(documents) = documents else {
        return Ok(model.seconds_a_query(&rows.iter().map(Example::query).collect::<Vec<_>>()));
    };
    let found = Retriever::new(documents)?.retrieve_rows(rows)?;
    let queries: Vec<_> =
        rows.iter().zip(&found).flat_map(|(row, own)| own.queries(model, &row.question)).collect();
    Ok(model.seconds_a_query(&queries) * queries.len() as f64 / rows.len() as f64)
}

/// The answerable questions, the unanswerable ones and, if those are few, questions on their passages
/// without the answer's sentences.
fn parts(test: &DataSet, questions: usize, may_remove: bool) -> Vec<(Part, DataSet)> {
    let (without, with): (Vec<_>, Vec<_>) =
        test.examples.iter().cloned().partition(|row| row.answers.is_empty());
    let most = (questions / 3).max(FEW);
    let removed = with
        .iter()
        .filter(|_| may_remove && without.len() < FEW)
        .filter_map(truespan_attack::without_answer)
        .take(most)
        .collect();
    let mut parts = Vec::new();
    for (part, mut rows, most) in [
        (Part::Answerable, with, questions),
        (Part::Unanswerable, without, most),
        (Part::AnswerRemoved, removed, most),
    ] {
        rows.truncate(most);
        let rules = if part == Part::Answerable { test.rules } else { Rules::Squad2 };
        let set = DataSet { name: part.name().into(), rules, ..test.with_examples(rows) };
        parts.extend((!set.examples.is_empty()).then_some((part, set)));
    }
    parts
}
