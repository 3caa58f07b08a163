//! Runs an attack for a user: with progress, and with a word about whatever it left alone.

use std::collections::HashSet;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Instant;

use indicatif::HumanDuration;
use serde_json::{Value, json};
use truespan_attack::{Attack, Attacked, Context, Settings};
use truespan_core::dataset::Dataset;
use truespan_core::reader::{Outcome, Query, Reader};

use crate::error::OrError;
use crate::status::{Status, counted};
use crate::{Error, ErrorKind, Model, Result};

/// Rows that are timed to estimate a search.
const TIMED_ROWS: usize = 4;

pub(crate) fn find(name: &str, also: &[&str]) -> Result<&'static dyn Attack> {
    truespan_attack::by_name(name).ok_or_else(|| {
        let names: Vec<_> =
            truespan_attack::all().iter().map(|attack| attack.name()).chain(also.iter().copied()).collect();
        Error::usage(format!("there is no attack called {name:?}; use {}", names.join(", ")))
    })
}

/// An attacked set, and what it took to make it.
pub(crate) struct Run {
    pub attacked: Attacked,
    pub warnings: Vec<String>,
    pub queries: usize,
    pub failed_queries: usize,
}

impl Run {
    /// Makes the set fit to be written. Fails if nothing is left of it.
    pub fn keep_sound_labels(&mut self) -> Result<()> {
        let Attacked { set, unusable, .. } = &mut self.attacked;
        self.warnings.extend(keep_sound_labels(set, unusable));
        if set.examples.is_empty() {
            let why = format!("{}: no question is left to attack; run `truespan check`", set.name);
            return Err(Error::new(ErrorKind::Data, why));
        }
        Ok(())
    }
}

/// How a file records the attack that made it.
pub(crate) fn about(attack: &dyn Attack, settings: &Settings) -> Value {
    json!({"kind": attack.name(), "version": attack.version(), "seed": settings.seed, "position": settings.position.to_string()})
}

struct Tally<'a> {
    reader: &'a dyn Reader,
    queries: AtomicUsize,
    failed: AtomicUsize,
}

impl Reader for Tally<'_> {
    fn read(&self, queries: &[Query<'_>], top_k: usize) -> Vec<Outcome> {
        let outcomes = self.reader.read(queries, top_k);
        self.queries.fetch_add(queries.len(), Ordering::Relaxed);
        self.failed.fetch_add(outcomes.iter().filter(|outcome| outcome.is_err()).count(), Ordering::Relaxed);
        outcomes
    }
}

/// `model` is the one behind the context's reader.
pub(crate) fn run(
    attack: &dyn Attack,
    set: &Dataset,
    context: &Context<'_>,
    model: Option<&Model>,
    status: Status,
) -> Result<Run> {
    let name = attack.name();
    let originals: Vec<Query<'_>> = set
        .examples
        .iter()
        .filter(|example| example.variant.is_none())
        .map(|example| example.query())
        .collect();
    if let Some(model) = model.filter(|_| attack.needs_reader() && status.visible) {
        let (timed, started) = (&originals[..originals.len().min(TIMED_ROWS)], Instant::now());
        model.raw().read(timed, 1);
        let queries = originals.len().saturating_mul(context.settings.query_budget);
        let longest = std::time::Duration::try_from_secs_f64(
            started.elapsed().as_secs_f64() * queries as f64 / timed.len() as f64,
        );
        let longest = HumanDuration(longest.unwrap_or_default());
        status.note(format!("{name} will send up to {queries} queries, which can take {longest}; --limit and --query-budget make it shorter"));
    }
    let progress = status.progress(name, originals.len());
    let tally = context.reader.map(|reader| Tally { reader, queries: 0.into(), failed: 0.into() });
    let context = Context { reader: tally.as_ref().map(|tally| tally as &dyn Reader), ..*context };
    let attacked = truespan_attack::run(attack, set, &context, &|| progress.advance(1)).or_error()?;
    drop(progress);

    let (queries, failed_queries) =
        tally.map_or((0, 0), |tally| (tally.queries.into_inner(), tally.failed.into_inner()));
    let mut warnings = Vec::new();
    if failed_queries > 0 {
        warnings.push(format!(
            "{}: {failed_queries} of {name}'s {queries} queries failed, so it may be weaker than it should be",
            set.name
        ));
    }
    if attacked.foreign > 0 {
        warnings.push(format!(
            "{}: {name} cannot apply to {} whose text is not English",
            set.name,
            counted(attacked.foreign, "question")
        ));
    }
    if attacked.repaired > 0 {
        warnings.push(format!(
            "{}: {} had the wrong offset, and the attacks used the repaired one",
            set.name,
            counted(attacked.repaired, "answer")
        ));
    }
    if !attacked.unusable.is_empty() {
        let questions = counted(attacked.unusable.len(), "question");
        warnings.push(format!(
            "{}: the attacks skipped {questions} with a bad label; `truespan check` lists them",
            set.name
        ));
    }
    Ok(Run { attacked, warnings, queries, failed_queries })
}

/// Every offset in the file is right: a question with no usable label goes, and so does an extra
/// answer that has no place. The result is a warning of that.
pub(crate) fn keep_sound_labels(set: &mut Dataset, unusable: &HashSet<String>) -> Option<String> {
    set.examples.retain(|example| {
        !unusable.contains(example.variant.as_ref().map_or(&example.id, |variant| &variant.of))
    });
    set.examples.retain(|example| example.answers.is_empty() || example.gold_spans().next().is_some());
    let mut dropped = 0;
    for example in &mut set.examples {
        dropped += example
            .answers
            .extract_if(.., |gold| gold.span().is_none())
            .filter(|_| example.variant.is_none())
            .count();
    }
    let answers = counted(dropped, "further answer");
    (dropped > 0).then(|| format!("{}: left out {answers} that the passage does not hold", set.name))
}
