//! The job of attacking a data set: with progress, and with a word about whatever it left alone.

mod shortfall;

use std::io::{self, Write};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use serde::{Deserialize, Serialize};
use serde_json::json;
use truespan_attack::{
    AttackOptions, Attacked, Context, Order, ReplacementPool, Unreached, Vectors, WrittenNearMisses,
    mix_in_unanswerable,
};
use truespan_core::reader::{Outcome, Query, ReadError, Reader};
use truespan_core::terminal::about;
use truespan_core::text::counted;
use truespan_core::{Error, ErrorKind, Events, Message, Result, message};
use truespan_data::DataSet;
use truespan_data::formats::write_squad;
use truespan_data::selection::Selection;
use truespan_model::{Model, Store, Writer};

pub use self::shortfall::Shortfall;

/// Rows that are timed to estimate a search.
const TIMED_ROWS: usize = 4;

/// An attack to make. Start from [`Attack::named`], and set the fields that you need.
#[derive(Clone)]
#[non_exhaustive]
pub struct Attack<'a> {
    kind: &'a dyn truespan_attack::Attack,
    /// The seed, where text goes, and how hard to search.
    pub options: AttackOptions,
    /// The part of the set to attack.
    pub selection: Selection,
    /// The model, for an attack that [needs one](Self::needs_model).
    pub model: Option<&'a Model>,
    /// Word vectors whose neighbouring names replace the built-in ones.
    pub vectors: Option<&'a Vectors>,
    /// For `unanswerable`: a SQuAD 2.0 set whose unanswerable questions are mixed in, in place of twins.
    pub control: Option<&'a DataSet>,
    /// For `nearmiss`: a chat model that writes the sentences, in place of the rules.
    pub writer: Option<&'a Writer>,
    #[doc(hidden)]
    pub store: Store,
    /// Where progress and warnings go as they arise.
    pub events: Events,
}

/// What came of a writer's work.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Written {
    /// The chat model.
    pub writer: String,
    /// The sentences that it was asked for.
    pub asked: usize,
    /// Those that passed the checks.
    pub kept: usize,
}

impl std::fmt::Display for Written {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let Self { writer, asked, kept } = self;
        write!(formatter, "{writer} wrote the sentences, and the checks kept {kept} of {asked}")
    }
}

/// What [`Attack::run`] gives.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct AttackedSet {
    /// Each original, followed by its attacked rows. Every offset in it is right.
    pub set: DataSet,
    /// What was done.
    pub summary: AttackSummary,
    /// What to know before trusting it.
    pub warnings: Vec<Message>,
    options: AttackOptions,
}

/// What an attack did.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct AttackSummary {
    /// Its name.
    pub attack: &'static str,
    /// Its version.
    pub attack_version: u32,
    /// The original questions.
    pub questions: usize,
    /// Those that it reached.
    #[serde(skip)]
    pub covered: usize,
    /// The same, from 0 to 1.
    pub coverage: f64,
    /// All rows.
    pub rows: usize,
    /// The rows with no answer.
    pub unanswerable: usize,
    /// Those of them that came from the control.
    #[serde(skip)]
    pub mixed_in: Option<usize>,
    /// The answers whose offset was repaired.
    pub repaired: usize,
    /// The questions left out for a bad label.
    pub skipped: usize,
    /// The questions left alone because they are not English.
    pub not_english: usize,
    /// The ids of the questions that it did not reach, by the reason, where that is known.
    #[serde(skip_serializing_if = "Unreached::is_empty")]
    pub unreached: Unreached,
    /// The queries that a search put to the model.
    pub queries: Option<usize>,
    /// If a chat model wrote the sentences, how many were kept.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub written: Option<Written>,
}

/// An attacked set with all its rows, and the queries that it took.
pub(crate) struct Made {
    pub attacked: Attacked,
    pub shortfall: Shortfall,
    pub written: Option<Written>,
}

impl<'a> Attack<'a> {
    /// The attack of this name, such as `nearmiss` or `typo`.
    pub fn named(name: &str) -> Result<Self> {
        truespan_attack::by_name(name, &[]).map(Self::of)
    }

    #[doc(hidden)]
    pub fn of(kind: &'a dyn truespan_attack::Attack) -> Self {
        let (options, selection, store, events) = Default::default();
        Self {
            kind,
            options,
            selection,
            model: None,
            vectors: None,
            control: None,
            writer: None,
            store,
            events,
        }
    }

    /// Whether it queries a model.
    pub fn needs_model(&self) -> bool {
        self.kind.info().needs_reader
    }

    /// Whatever can be refused before a model is loaded.
    pub fn check(&self, whole: &DataSet) -> Result<()> {
        self.options.check()?;
        if self.kind.info().needs_scan {
            let name = self.kind.info().name;
            return Err(Error::usage(
                message!("{name} changes no passage, so it gives no set; audit with " [documents] ", or take the questions of `truespan scan`"),
            ));
        }
        self.selection.of(whole)?.require_labels()?;
        if self.writer.is_some() && !self.kind.info().can_be_written {
            return Err(Error::usage(message!([writer] " goes with " [kind] " nearmiss")));
        }
        self.control.map_or(Ok(()), DataSet::require_labels)?;
        match self.control {
            Some(_) if !self.kind.info().removes_answers => {
                Err(Error::usage(message!([control] " goes with " [kind] " unanswerable")))
            }
            Some(control) if control.examples.iter().all(|example| !example.answers.is_empty()) => {
                let why =
                    message!("the " [control] " file has no unanswerable question; give a SQuAD 2.0 file");
                Err(Error::new(ErrorKind::Data, why))
            }
            _ => Ok(()),
        }
    }

    /// Attacks each original question.
    pub fn run(&self, whole: &DataSet) -> Result<AttackedSet> {
        self.check(whole)?;
        let (events, warnings) = self.events.recorded();
        let mut job = Self { events: events.clone(), ..self.clone() };
        if self.control.is_some() {
            // The control has the same distractors and no twins.
            job.options.share = 0.0;
        }
        let Made { mut attacked, shortfall, written } =
            job.make(&self.selection.of(whole)?, &ReplacementPool::new(whole))?;
        shortfall.warn(self.kind.info().name, &whole.name, &events);
        keep_sound_labels(&mut attacked, &events)?;
        let Attacked { mut set, questions, covered, foreign, repaired, unusable, unreached } = attacked;
        let mixed_in = self.control.map(|control| mix_in_unanswerable(&mut set, control, &self.options));

        let (rows, unanswerable) =
            (set.examples.len(), set.examples.iter().filter(|row| row.answers.is_empty()).count());
        if self.kind.info().removes_answers && ((unanswerable + 1) as f64) < self.options.share * rows as f64
        {
            let percent = 100.0 * unanswerable as f64 / rows as f64;
            events.warn(message!(
                "only {percent:.1}% of the rows could be made unanswerable, short of "[share]
            ));
        }
        let summary = AttackSummary {
            attack: self.kind.info().name,
            attack_version: self.kind.info().version,
            questions,
            covered,
            coverage: covered as f64 / questions as f64,
            rows,
            unanswerable,
            mixed_in,
            repaired,
            skipped: unusable.len(),
            not_english: foreign,
            unreached,
            queries: self.needs_model().then_some(shortfall.queries),
            written,
        };
        let options = AttackOptions { position: self.kind.info().position(&self.options), ..self.options };
        Ok(AttackedSet { set, summary, warnings: warnings.list(), options })
    }

    /// Attacks all of `set`. `pool` is that of the whole that it is a part of.
    pub(crate) fn make(&self, set: &DataSet, pool: &ReplacementPool<'_>) -> Result<Made> {
        let (name, events) = (self.kind.info().name, &self.events);
        let originals: Vec<Query<'_>> = set.originals().map(|example| example.query()).collect();
        let model = self.model.filter(|_| self.needs_model());
        if let Some(model) = model {
            if model.abilities().free_text {
                return Err(needs_scores(name, model));
            }
            let queries = originals.len().saturating_mul(self.options.query_budget);
            let seconds =
                queries as f64 * model.seconds_a_query(&originals[..originals.len().min(TIMED_ROWS)]);
            let longest = about(Duration::try_from_secs_f64(seconds).unwrap_or_default());
            events.note(message!(
                "{name} will send up to {queries} queries, which can take {longest}; " [limit] " and " [query_budget] " make it shorter"
            ));
        } else if self.needs_model() {
            return Err(Error::usage(message!("{name} searches against a model; give "[model])));
        }
        let counted_queries =
            model.map(|model| CountedQueries { attack: name, model, queries: 0.into(), failed: 0.into() });
        let reader = counted_queries.as_ref().map(|own| own as &dyn Reader);
        let context = Context { options: self.options, pool, vectors: self.vectors, reader };
        let writer = self.writer.filter(|_| self.kind.info().can_be_written);
        let orders = if writer.is_some() { Order::all(set, &self.options) } else { Vec::new() };
        let prompts: Vec<String> = orders.iter().map(|order| order.prompt.clone()).collect();
        let replies = writer.map(|writer| writer.write(&prompts, &self.store, events)).transpose()?;
        let by_writer = replies.map(|replies| WrittenNearMisses::new(&orders, &replies));
        let kind = by_writer.as_ref().map_or(self.kind, |attack| attack as _);
        let task = events.task(name, originals.len());
        let attacked = truespan_attack::run(kind, set, &context, &|| task.advance(1))?;
        drop(task);
        let kept =
            attacked.set.examples.iter().filter(|row| row.variant.is_some() && !row.is_control()).count();
        let written = writer.map(|writer| Written { writer: writer.id().into(), asked: orders.len(), kept });

        let (queries, failed_queries) =
            counted_queries.map_or((0, 0), |own| (own.queries.into_inner(), own.failed.into_inner()));
        let (not_english, repaired, skipped) = (attacked.foreign, attacked.repaired, attacked.unusable.len());
        let shortfall = Shortfall { queries, failed_queries, not_english, repaired, skipped };
        Ok(Made { attacked, shortfall, written })
    }
}

impl AttackedSet {
    /// Writes SQuAD JSON, which records the attack that made it.
    pub fn write(&self, out: &mut dyn Write) -> io::Result<()> {
        let (AttackSummary { attack, attack_version, .. }, AttackOptions { seed, position, .. }) =
            (&self.summary, self.options);
        let mut made_by = json!({"kind": attack, "version": attack_version, "seed": seed, "position": position.to_string()});
        if let Some(written) = &self.summary.written {
            made_by["writer"] = json!(written.writer);
        }
        write_squad(&self.set, Some(&made_by), out)
    }
}

/// A word search climbs on the chance of the right span. Replies in free text give it nothing to climb on.
pub(crate) fn needs_scores(attack: &str, model: &Model) -> Error {
    Error::usage(format!(
        "{attack} searches by a model's scores, and {} replies in free text, which has none; use nearmiss or addsent",
        model.id()
    ))
}

/// Counts a search's queries.
struct CountedQueries<'a> {
    attack: &'a str,
    model: &'a Model,
    queries: AtomicUsize,
    failed: AtomicUsize,
}

impl Reader for CountedQueries<'_> {
    fn read(&self, queries: &[Query<'_>], top_k: usize) -> Vec<Outcome> {
        let outcomes = self.model.read(queries, top_k);
        // A function says only by its replies that it gives free text.
        if !outcomes.is_empty()
            && outcomes.iter().all(|outcome| outcome.as_ref().is_ok_and(|read| read.text.is_some()))
        {
            return vec![Err(ReadError::Fatal(needs_scores(self.attack, self.model))); queries.len()];
        }
        self.queries.fetch_add(queries.len(), Ordering::Relaxed);
        self.failed.fetch_add(outcomes.iter().filter(|outcome| outcome.is_err()).count(), Ordering::Relaxed);
        outcomes
    }
}

/// A question with no usable label goes, and so does an extra answer that has no place.
fn keep_sound_labels(Attacked { set, unusable, .. }: &mut Attacked, events: &Events) -> Result<()> {
    set.examples.retain(|example| {
        !unusable.contains(example.variant.as_ref().map_or(&example.id, |variant| &variant.of))
    });
    set.examples.retain(|example| example.answers.is_empty() || example.gold_spans().next().is_some());
    let mut dropped = 0;
    for example in &mut set.examples {
        let unplaced = example.answers.extract_if(.., |gold| gold.span().is_none()).count();
        if example.variant.is_none() {
            dropped += unplaced;
        }
    }
    if dropped > 0 {
        events.warn(format!(
            "{}: left out {} that the passage does not hold",
            set.name,
            counted(dropped, "further answer")
        ));
    }
    if set.examples.is_empty() {
        return Err(Error::new(
            ErrorKind::Data,
            format!("{}: no question is left to attack; run `truespan check`", set.name),
        ));
    }
    Ok(())
}
