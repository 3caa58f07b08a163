//! Questions with their passages and labels, whatever format they came in.

use std::collections::hash_map::Entry;
use std::collections::{HashMap, HashSet};
use std::path::PathBuf;
use std::sync::Arc;

use serde_json::Value;
use truespan_core::reader::Query;
use truespan_core::span::Span;
use truespan_core::text::{counted, excerpt, same_name};
use truespan_core::{Events, Message};
use truespan_judge::metrics::{Language, RowScore, Rules};
use truespan_judge::{Given, Judge, Judgement, Prose, Reply};

use crate::error::DataError;

/// The column of an attacked row that holds the answer which its added text gives.
pub const ADDED_ANSWER: &str = "added_answer";

/// Questions with their passages and right answers.
#[derive(Clone, Debug, Default)]
pub struct DataSet {
    /// What messages call the set: usually its path.
    pub name: String,
    /// The SHA-256 of the file, as stored.
    pub sha256: String,
    /// The file that it was read from, which no job writes over.
    pub file: Option<PathBuf>,
    /// Which official script's rules score it. A part of a set keeps the rules of the whole.
    #[doc(hidden)]
    pub rules: Rules,
    /// The language whose rules turn its answers into words.
    pub language: Language,
    /// The flags with which a command reads its file the same way.
    #[doc(hidden)]
    pub flags: Vec<String>,
    /// Whether it was read for use with documents, so that a row needs no passage.
    #[doc(hidden)]
    pub has_documents: bool,
    /// The rows, in file order.
    #[doc(hidden)]
    pub examples: Vec<Example>,
    /// The values of a JSON file as it has them, if it was read for a repaired copy.
    #[doc(hidden)]
    pub file_values: Vec<Value>,
    /// How the file was read, where a user should know.
    pub notes: Vec<Message>,
}

/// One question.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Example {
    /// The key of its prediction.
    pub id: String,
    /// The article that the passage comes from, or empty.
    pub title: Arc<str>,
    /// Shared by every question about it.
    pub passage: Arc<str>,
    /// The question as written.
    pub question: String,
    /// The right answers. None means unanswerable, unless `flaw` says otherwise.
    pub answers: Vec<Gold>,
    /// Why the list of answers cannot be taken at its word.
    pub flaw: Option<LabelFlaw>,
    /// Set if this row is an attack on another.
    pub variant: Option<Box<Variant>>,
    /// Whether an answer has no offset and stands at several places, so that its place is a guess.
    pub place_is_guessed: bool,
    /// The user's other columns.
    pub extra: Extra,
}

/// Values by the name of their column. It is one pointer wide, since most sets have none.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Extra(Option<Arc<Vec<Cell>>>);

type Cell = (Arc<str>, Value);

impl Extra {
    /// Takes names with their values.
    pub fn new(mut columns: Vec<Cell>) -> Self {
        columns.shrink_to_fit();
        Self((!columns.is_empty()).then(|| Arc::new(columns)))
    }

    /// The same with `value` under `name`, in place of any that it had.
    pub fn with(&self, name: &str, value: &str) -> Self {
        let others = self.iter().filter(|(own, _)| !same_name(own, name)).cloned();
        Self::new(others.chain([(name.into(), value.into())]).collect())
    }

    /// Each name with its value.
    pub fn iter(&self) -> impl Iterator<Item = &Cell> {
        self.0.iter().flat_map(|columns| columns.iter())
    }
}

/// A right answer.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Gold {
    /// What predictions are compared with.
    pub text: String,
    /// Where it stands in the passage.
    pub offset: GoldOffset,
}

/// Where an answer stands.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum GoldOffset {
    /// Verified. In MRQA files the text there can differ in case, articles and punctuation.
    At(Span),
    /// The file gave this code point offset, and the answer is not there.
    Misplaced(i64),
    /// The file gave no offset, and the passage does not hold the answer.
    Absent,
}

/// A fault in a question's label as a whole.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LabelFlaw {
    /// The file has no field for answers.
    Unlabelled,
    /// Marked `is_impossible`, yet it has an answer.
    ImpossibleButAnswered,
    /// Marked as not `is_impossible`, yet it has no answer.
    PossibleButUnanswered,
}

/// What ties an attacked row to its original.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Variant {
    /// The original's id.
    pub of: String,
    /// The text that the attack put into the passage.
    pub added: Option<Span>,
    /// Set if the row is no attack, but asks what the added text answers: the id of the row with that text.
    pub control_of: Option<String>,
}

/// An original question and its attacked rows, as positions in [`DataSet::examples`].
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Group {
    /// The clean row.
    pub original: usize,
    /// The attacked rows that keep the original's answer.
    pub variants: Vec<usize>,
    /// The rows from which an attack removed the answer.
    pub answer_removed: Vec<usize>,
    /// The rows that ask what an added sentence answers, with it and without. They are scored apart.
    pub controls: Vec<usize>,
}

impl Group {
    /// Every row of the group, controls included.
    pub fn all_rows(&self) -> impl Iterator<Item = usize> + '_ {
        self.rows().chain(self.controls.iter().copied())
    }

    /// The original, and then the attacked rows.
    pub fn rows(&self) -> impl Iterator<Item = usize> + '_ {
        std::iter::once(self.original).chain(self.attacked())
    }

    /// The rows that keep the answer, and then those that lack it.
    pub fn attacked(&self) -> impl Iterator<Item = usize> + '_ {
        self.variants.iter().chain(&self.answer_removed).copied()
    }
}

impl Gold {
    /// Its place, if that is known.
    pub fn span(&self) -> Option<Span> {
        match self.offset {
            GoldOffset::At(span) => Some(span),
            _ => None,
        }
    }
}

impl Example {
    /// What a model is asked.
    pub fn query(&self) -> Query<'_> {
        Query { question: &self.question, passage: &self.passage }
    }

    /// The places of the answers whose place is known.
    pub fn gold_spans(&self) -> impl Iterator<Item = Span> + '_ {
        self.answers.iter().filter_map(Gold::span)
    }

    /// Whether its label contradicts itself, or gives no answer that the passage holds.
    pub fn has_bad_label(&self) -> bool {
        let holds = |gold: &Gold| {
            gold.span().is_some() || (!gold.text.trim().is_empty() && self.passage.contains(gold.text.trim()))
        };
        self.flaw.is_some() || !(self.answers.is_empty() || self.answers.iter().any(holds))
    }

    /// The texts of its right answers.
    pub fn golds(&self) -> impl Iterator<Item = &str> {
        self.answers.iter().map(|gold| gold.text.as_str())
    }

    /// What `judge` makes of `answer`. Its `span`, where it is known, tells whether it came from added text.
    pub fn judged(&self, judge: Judge, answer: &str, span: Option<Span>) -> Judgement {
        judge.judge(Given { answer, span, passage: &self.passage, added: self.added() }, self.golds())
    }

    /// A reply in free text, ready to be judged, from a model that read `passage` with the `added` text in it.
    pub fn reply<'a>(&'a self, answer: &'a str, passage: &'a str, added: Option<Span>) -> Reply<'a> {
        // To a control, the added text gives the right answer.
        let added = added.filter(|_| !self.is_control());
        let added_answer = self.column(ADDED_ANSWER).filter(|text| !text.is_empty() && added.is_some());
        let prose = Prose { question: &self.question, added_answer };
        Judge::default().reply(Given { answer, span: None, passage, added }, prose, self.golds())
    }

    /// Its value in one of the user's other columns, or in `title`, as text.
    pub fn column(&self, name: &str) -> Option<String> {
        match self.extra.iter().find(|(own, _)| same_name(own, name)) {
            Some((_, Value::String(text))) => Some(text.trim().into()),
            Some((_, value)) => Some(value.to_string()),
            None => (same_name(name, "title") && !self.title.is_empty()).then(|| self.title.to_string()),
        }
    }

    /// Whether it is a control of an attacked row.
    pub fn is_control(&self) -> bool {
        self.variant.as_ref().is_some_and(|variant| variant.control_of.is_some())
    }

    /// The text that an attack added.
    pub fn added(&self) -> Option<Span> {
        self.variant.as_ref()?.added
    }

    /// Its words.
    pub fn added_text(&self) -> Option<&str> {
        self.added().map(|added| added.of(&self.passage))
    }
}

impl DataSet {
    /// The id of each row, in file order.
    pub fn ids(&self) -> impl ExactSizeIterator<Item = &str> {
        self.examples.iter().map(|example| example.id.as_str())
    }

    /// The rows that are no attack on another.
    pub fn originals(&self) -> impl Iterator<Item = &Example> {
        self.examples.iter().filter(|example| example.variant.is_none())
    }

    /// Warns of what a user should know before trusting scores on this set.
    pub fn warn_of_doubts(&self, events: &Events) {
        let mut seen = HashSet::new();
        let repeats: Vec<_> = self.examples.iter().filter(|example| !seen.insert(&example.id)).collect();
        let mislabelled: Vec<_> = self
            .examples
            .iter()
            .filter(|example| example.has_bad_label() && !(self.has_documents && example.passage.is_empty()))
            .collect();
        for (rows, fault) in [
            (repeats, "a repeated id"),
            (mislabelled, "a contradictory label or an answer that is not in the passage"),
        ] {
            let Some(first) = rows.first() else { continue };
            events.warn(format!(
                "{}: {} with {fault}, such as {:?}; each is scored as it stands, and `truespan check` lists them",
                self.name,
                counted(rows.len(), "row"),
                first.id
            ));
        }
    }

    /// The official score of `answer` to one of its rows.
    #[doc(hidden)]
    pub fn compare(&self, example: &Example, answer: &str) -> RowScore {
        self.rules.compare(self.language, answer, example.golds())
    }

    /// A set with this one's name, hash and rules, and other rows.
    pub fn with_examples(&self, examples: Vec<Example>) -> Self {
        Self {
            name: self.name.clone(),
            sha256: self.sha256.clone(),
            file: self.file.clone(),
            rules: self.rules,
            language: self.language,
            flags: self.flags.clone(),
            has_documents: self.has_documents,
            examples,
            file_values: Vec::new(),
            notes: Vec::new(),
        }
    }

    /// A set with all the rows of some of its questions, in file order.
    pub fn of_groups(&self, groups: &[Group]) -> Self {
        let mut rows: Vec<usize> = groups.iter().flat_map(Group::all_rows).collect();
        rows.sort_unstable();
        self.with_examples(rows.into_iter().map(|row| self.examples[row].clone()).collect())
    }

    /// Whether the set brings attacked rows of its own.
    pub fn has_variants(&self) -> bool {
        self.examples.iter().any(|example| example.variant.is_some())
    }

    /// The original questions, in file order, each with its attacked rows.
    ///
    /// Fails if an id could mean two different questions, or a variant has no original.
    pub fn groups(&self) -> Result<Vec<Group>, DataError> {
        let mut rows: HashMap<&str, usize> = HashMap::with_capacity(self.examples.len());
        let mut groups = Vec::new();
        for (row, example) in self.examples.iter().enumerate() {
            match rows.entry(&example.id) {
                Entry::Vacant(entry) => drop(entry.insert(row)),
                Entry::Occupied(first) if self.examples[*first.get()].query() == example.query() => {}
                Entry::Occupied(first) => {
                    return Err(DataError::DuplicateId {
                        file: self.name.clone(),
                        id: example.id.clone(),
                        first: self.describe(*first.get()),
                        second: self.describe(row),
                    });
                }
            }
            if example.variant.is_none() {
                groups.push(Group { original: row, ..Group::default() });
            }
        }
        for (row, example) in self.examples.iter().enumerate() {
            let Some(variant) = &example.variant else { continue };
            let find =
                |&original: &usize| groups.binary_search_by_key(&original, |group| group.original).ok();
            let Some(group) = rows.get(variant.of.as_str()).and_then(find) else {
                let (file, id, original) = (self.name.clone(), example.id.clone(), variant.of.clone());
                return Err(DataError::NoOriginal { file, id, original });
            };
            let group = &mut groups[group];
            if example.is_control() {
                group.controls.push(row);
            } else if example.answers.is_empty() && !self.examples[group.original].answers.is_empty() {
                group.answer_removed.push(row);
            } else {
                group.variants.push(row);
            }
        }
        Ok(groups)
    }

    /// A row as a message names it when its id will not do.
    pub(crate) fn describe(&self, row: usize) -> String {
        format!("number {} ({})", row + 1, excerpt(&self.examples[row].question))
    }

    /// Whether it has questions and passages alone.
    pub fn is_unlabelled(&self) -> bool {
        !self.examples.is_empty() && self.examples.iter().all(|row| row.flaw == Some(LabelFlaw::Unlabelled))
    }

    /// Fails unless every question has a label to score against.
    pub fn require_labels(&self) -> Result<(), DataError> {
        match self.examples.iter().find(|example| example.flaw == Some(LabelFlaw::Unlabelled)) {
            Some(example) => Err(DataError::Unlabelled { file: self.name.clone(), id: example.id.clone() }),
            None => Ok(()),
        }
    }

    /// Fails unless every question can be put to a model.
    pub fn require_questions(&self) -> Result<(), DataError> {
        match self.examples.iter().find(|example| example.question.trim().is_empty()) {
            Some(example) => {
                Err(DataError::EmptyQuestion { file: self.name.clone(), id: example.id.clone() })
            }
            None => Ok(()),
        }
    }
}
