//! Finds what is wrong in a data set, and repairs what has only one reading.

mod identity;
mod offsets;

use std::collections::HashSet;

use serde::Serialize;

use self::offsets::{Diagnosis, Locator};
use crate::dataset::{DataSet, Example, GoldOffset, LabelFlaw};
use truespan_core::text::excerpt;

/// One fault of one question.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Problem {
    /// The question's id, as the file has it.
    pub id: String,
    /// What sort of fault it is.
    pub kind: Kind,
    /// The fault in words, with the right value where there is one.
    pub message: String,
    /// Whether it fails the check.
    pub severity: Severity,
    /// Whether [`repair`] puts it right.
    pub fixable: bool,
}

/// The sorts of fault.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Kind {
    /// An answer is not at its offset.
    MisplacedAnswer,
    /// An answer has no offset and is not in the passage.
    AbsentAnswer,
    /// Two rows have one id.
    DuplicateId,
    /// A question, passage or answer is blank or missing.
    EmptyField,
    /// A question is labelled both answerable and unanswerable.
    ContradictoryLabel,
    /// A variant names an original that the set lacks.
    MissingOriginal,
    /// Another set has the same passage.
    SharedPassage,
}

/// How much a fault matters.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Severity {
    /// It would make a score or a training label wrong.
    Error,
    /// It is worth knowing, and harms nothing.
    Warning,
}

impl Problem {
    fn new(example: &Example, kind: Kind, message: impl Into<String>) -> Self {
        Self {
            id: example.id.clone(),
            kind,
            message: message.into(),
            severity: Severity::Error,
            fixable: false,
        }
    }

    fn fixable(self) -> Self {
        Self { fixable: true, ..self }
    }
}

/// Lists every fault in `set` as it was, and repairs those marked as fixable.
pub fn repair(set: &mut DataSet) -> Vec<Problem> {
    let mut locator = Locator::default();
    // Questions about documents bring no passages.
    let is_bare = set.has_documents && set.examples.iter().all(|row| row.passage.is_empty());
    let mut problems: Vec<_> =
        set.examples.iter_mut().flat_map(|row| repair_question(row, &mut locator, is_bare)).collect();
    problems.extend(identity::contradictions(set));
    problems.extend(identity::missing_originals(set));
    problems.extend(identity::repair_ids(set));
    problems
}

/// Lists each passage of `set` that `other` has too, but for case and spacing, at its first question.
pub fn shared_passages(set: &DataSet, other: &DataSet) -> Vec<Problem> {
    fn distinct(set: &DataSet) -> impl Iterator<Item = (&Example, [u8; 32])> {
        let mut seen = HashSet::new();
        let new = move |example: &&Example| seen.insert(example.passage.as_ptr());
        set.examples.iter().filter(new).filter(|example| !example.passage.trim().is_empty()).map(|example| {
            let lower = example.passage.to_lowercase();
            (example, truespan_core::hash::digest(&lower.split_whitespace().collect::<Vec<_>>()))
        })
    }
    let theirs: std::collections::HashMap<_, _> =
        distinct(other).map(|(example, key)| (key, &example.id)).collect();
    let shared = |(example, key)| {
        let message = format!("its passage is also in {}, at question {:?}", other.name, theirs.get(&key)?);
        Some(Problem::new(example, Kind::SharedPassage, message))
    };
    distinct(set).filter_map(shared).collect()
}

/// A model's answer has at most this many tokens by default, and each word takes at least one.
pub const LONG_ANSWER_WORDS: usize = 30;

/// How many questions have no answer within [`LONG_ANSWER_WORDS`].
pub fn long_answers(set: &DataSet) -> usize {
    let is_long = |gold: &str| gold.split_whitespace().nth(LONG_ANSWER_WORDS).is_some();
    set.examples.iter().filter(|example| !example.answers.is_empty() && example.golds().all(is_long)).count()
}

/// What [`repair_labels`] did.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct LabelRepairs {
    /// The number of answers moved to their right place.
    pub repaired: usize,
    /// The rows whose label cannot be trusted to build on.
    pub unusable: HashSet<usize>,
}

/// Readies a set for work that needs each answer's place. It repairs offsets and nothing else, so
/// no score changes and no bad label turns into "no answer".
pub fn repair_labels(set: &mut DataSet) -> LabelRepairs {
    let mut repairs = LabelRepairs { repaired: 0, unusable: identity::contradictory_rows(set).collect() };
    let mut locator = Locator::default();
    for (row, example) in set.examples.iter_mut().enumerate() {
        for gold in example.answers.iter_mut().filter(|gold| gold.span().is_none()) {
            if let Diagnosis::Found { span, .. } = locator.diagnose(&example.passage, gold) {
                gold.offset = GoldOffset::At(span);
                repairs.repaired += 1;
            }
        }
        let unplaced = !example.answers.is_empty() && example.gold_spans().next().is_none();
        let blank = example.question.trim().is_empty() || example.passage.trim().is_empty();
        if unplaced || blank || example.flaw.is_some() {
            repairs.unusable.insert(row);
        }
    }
    repairs
}

fn repair_question(example: &mut Example, locator: &mut Locator, is_bare: bool) -> Vec<Problem> {
    let mut problems = Vec::new();
    for (name, text) in [("question", &*example.question), ("passage", &example.passage)] {
        if text.trim().is_empty() && !(is_bare && name == "passage") {
            problems.push(Problem::new(example, Kind::EmptyField, format!("the {name} is empty")));
        }
    }
    if let Some(flaw) = example.flaw {
        let (kind, message) = match flaw {
            LabelFlaw::Unlabelled => (Kind::EmptyField, "it has no answer field"),
            LabelFlaw::ImpossibleButAnswered => {
                (Kind::ContradictoryLabel, "is_impossible is true, yet it has an answer")
            }
            LabelFlaw::PossibleButUnanswered => {
                (Kind::ContradictoryLabel, "is_impossible is false, yet it has no answer")
            }
        };
        problems.push(Problem::new(example, kind, message));
    }
    let has_placed_answer = example.gold_spans().next().is_some();
    for index in 0..example.answers.len() {
        let gold = &example.answers[index];
        let answer = excerpt(&gold.text);
        let (kind, fault) = match gold.offset {
            GoldOffset::At(_) => continue,
            _ if gold.text.trim().is_empty() => {
                problems.push(Problem::new(
                    example,
                    Kind::EmptyField,
                    "an answer is empty; for no answer, give an empty list",
                ));
                continue;
            }
            _ if is_bare => continue,
            GoldOffset::Misplaced(stated) => (Kind::MisplacedAnswer, format!("{answer} is not at {stated}")),
            GoldOffset::Absent => (Kind::AbsentAnswer, format!("{answer} is not in the passage as written")),
        };
        problems.push(match locator.diagnose(&example.passage, gold) {
            Diagnosis::Found { span, start, cause } => {
                let gold = &mut example.answers[index];
                (gold.text, gold.offset) = (span.of(&example.passage).into(), GoldOffset::At(span));
                Problem::new(example, kind, format!("{fault}; it starts at {start} ({cause})")).fixable()
            }
            Diagnosis::Ambiguous(count) => Problem::new(
                example,
                kind,
                format!("{fault}, and fits {count} other places; give the right offset"),
            ),
            Diagnosis::Absent => {
                // Sets such as MRQA list other wordings of an answer beside the passage's own.
                let is_alias = has_placed_answer && gold.offset == GoldOffset::Absent;
                let severity = if is_alias { Severity::Warning } else { Severity::Error };
                let inside = example.passage.contains(&example.answers[index].text);
                let where_it_is = if inside {
                    "stands only inside a longer word or number"
                } else {
                    "is not in the passage"
                };
                let message = format!("{answer} {where_it_is}; copy the answer from the passage");
                Problem { severity, ..Problem::new(example, Kind::AbsentAnswer, message) }
            }
        });
    }
    problems
}
