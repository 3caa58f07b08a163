//! Where every format's questions arrive: limits are applied, answers placed and passages shared.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use truespan_core::{Message, message};

use super::{LoadOptions, variants};
use crate::dataset::{DataSet, Example, Gold, GoldOffset, LabelFlaw, Variant};
use crate::error::DataError;
use truespan_core::metrics::{Rules, normalize};
use truespan_core::span::{CharSpan, CodePoints, Span, uncut_matches};

/// Starts the id of a row that has none.
pub(super) const UNNAMED: &str = "auto";

/// A question as a file gives it.
#[derive(Default)]
pub(super) struct Question {
    pub id: Option<String>,
    pub text: String,
    /// `None` if the file has no field for answers.
    pub answers: Option<Vec<Answer>>,
    pub is_impossible: Option<bool>,
    pub variant_of: Option<String>,
    pub added: Option<CharSpan>,
}

/// An answer as a file gives it. Offsets are in code points.
#[derive(Default)]
pub(super) struct Answer {
    pub text: String,
    pub start: Option<i64>,
    /// A span that need match the text only once both are normalised.
    pub loose_span: Option<CharSpan>,
}

pub(super) struct Builder<'a> {
    pub options: &'a LoadOptions,
    pub set: DataSet,
    texts: HashSet<Arc<str>>,
    /// The passage of the questions that follow, and its index.
    passage: (Arc<str>, CodePoints),
    no_title: Arc<str>,
    /// A table's answered questions so far, by id, question and the address of the shared passage.
    answered: HashMap<([u8; 32], usize), usize>,
    blank_answers: usize,
}

impl<'a> Builder<'a> {
    pub fn new(name: &str, options: &'a LoadOptions) -> Self {
        Self {
            options,
            set: DataSet { name: name.into(), ..DataSet::default() },
            texts: HashSet::new(),
            passage: (Arc::default(), CodePoints::new("")),
            no_title: Arc::default(),
            answered: HashMap::new(),
            blank_answers: 0,
        }
    }

    /// An error about the question that is being read.
    pub fn malformed(&self, problem: impl Into<Message>) -> DataError {
        let problem = message!("question number " {self.set.examples.len() + 1} ": " (problem));
        DataError::Malformed { file: self.set.name.clone(), problem }
    }

    pub fn set_passage(&mut self, text: &str) -> Result<(), DataError> {
        if *self.passage.0 != *text {
            let name = || format!(" of question number {}", self.set.examples.len() + 1);
            self.options.limits.admit(&self.set.name, &name, "", text)?;
            self.passage = (self.share(text), CodePoints::new(text));
        }
        Ok(())
    }

    /// Gives a title to the questions from position `first` on that have none.
    pub fn set_title(&mut self, first: usize, title: &str) {
        let title = self.share(title);
        for example in self.set.examples[first..].iter_mut().filter(|example| example.title.is_empty()) {
            example.title = Arc::clone(&title);
        }
    }

    fn share(&mut self, text: &str) -> Arc<str> {
        self.texts.get(text).cloned().unwrap_or_else(|| {
            let shared: Arc<str> = text.into();
            self.texts.insert(Arc::clone(&shared));
            shared
        })
    }

    pub fn push(&mut self, question: Question) -> Result<(), DataError> {
        let number = self.set.examples.len() + 1;
        self.options.limits.admit(&self.set.name, &|| format!(" number {number}"), &question.text, "")?;
        let mut answers = question.answers;
        if question.is_impossible == Some(true) {
            answers.get_or_insert_default().retain(|answer| !answer.text.trim().is_empty());
        }
        let flaw = match (answers.as_ref().map(Vec::is_empty), question.is_impossible) {
            (None, _) => Some(LabelFlaw::Unlabelled),
            (Some(false), Some(true)) => Some(LabelFlaw::ImpossibleButAnswered),
            (Some(true), Some(false)) => Some(LabelFlaw::PossibleButUnanswered),
            _ => None,
        };
        let (passage, index) = &self.passage;
        let outside = || self.malformed("added_span lies outside the passage; correct or remove it");
        let added =
            question.added.map(|span| index.to_bytes(passage, span).ok_or_else(outside)).transpose()?;
        let mut golds = Vec::with_capacity(answers.as_ref().map_or(0, Vec::len));
        golds.extend(answers.into_iter().flatten().map(|answer| self.place(answer)));
        self.set.examples.push(Example {
            id: question.id.unwrap_or_else(|| format!("{UNNAMED}{number}")),
            title: Arc::clone(&self.no_title),
            passage: Arc::clone(passage),
            question: question.text,
            answers: golds,
            flaw,
            variant: question.variant_of.map(|of| Box::new(Variant { of, added })),
        });
        Ok(())
    }

    /// Takes a table's row. One that repeats an answered question gives it further answers.
    pub fn push_or_merge(&mut self, question: Question) -> Result<(), DataError> {
        let row = self.set.examples.len();
        match question.answers.as_deref() {
            Some([]) => self.blank_answers += 1,
            Some(_) if question.is_impossible != Some(true) => {
                let key =
                    truespan_core::hash::digest(&[question.id.as_deref().unwrap_or(""), &question.text]);
                let first = *self.answered.entry((key, Arc::as_ptr(&self.passage.0).addr())).or_insert(row);
                if first != row {
                    let golds: Vec<_> =
                        question.answers.into_iter().flatten().map(|a| self.place(a)).collect();
                    self.set.examples[first].answers.extend(golds);
                    return Ok(());
                }
            }
            _ => {}
        }
        self.push(question)
    }

    /// Verifies an answer's offset in the current passage, or finds one if it has none.
    fn place(&self, answer: Answer) -> Gold {
        let (passage, index) = &self.passage;
        let Answer { text, start, loose_span } = answer;
        let loose = loose_span.and_then(|span| index.to_bytes(passage, span));
        let loose = loose.filter(|span| !span.is_empty() && normalize(span.of(passage)) == normalize(&text));
        let place = match (loose, start) {
            _ if text.trim().is_empty() => GoldOffset::Absent,
            (Some(span), _) => GoldOffset::At(span),
            (None, Some(stated)) => usize::try_from(stated)
                .ok()
                .and_then(|start| index.byte(passage, start))
                .filter(|&byte| passage[byte..].starts_with(&text))
                .map_or(GoldOffset::Misplaced(stated), |byte| GoldOffset::At(Span::at(byte, &text))),
            (None, None) => uncut_matches(passage, &text)
                .find(|span| span.is_whole_words(passage))
                .or_else(|| uncut_matches(passage, &text).next())
                .map_or(GoldOffset::Absent, GoldOffset::At),
        };
        Gold { text, offset: place }
    }

    pub fn finish(self, sha256: String) -> Result<DataSet, DataError> {
        let mut set = DataSet { sha256, ..self.set };
        drop((self.texts, self.answered));
        if set.examples.is_empty() {
            let problem = "it holds no questions; docs/data.md lists the formats that are read".into();
            return Err(DataError::Malformed { file: set.name, problem });
        }
        if self.blank_answers > 0 {
            let (count, total) = (self.blank_answers, set.examples.len());
            set.notes.push(message!(
                "{count} of {total} questions have an empty answer cell and count as unanswerable"
            ));
        }
        if set
            .examples
            .iter()
            .any(|example| example.answers.is_empty() && example.flaw != Some(LabelFlaw::Unlabelled))
        {
            set.rules = Rules::Squad2;
        }
        set.examples.shrink_to_fit();
        variants::link(&mut set.examples);
        Ok(set)
    }
}
