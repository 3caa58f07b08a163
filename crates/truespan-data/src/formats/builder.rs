//! Where every format's questions arrive: limits are applied, answers placed and passages shared.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use serde_json::Value;
use truespan_core::text::counted;
use truespan_core::{Message, message};

use super::{LoadOptions, language, placing, variants};
use crate::dataset::{DataSet, Example, Extra, Gold, GoldOffset, LabelFlaw, Variant};
use crate::error::{DataError, Limit};
use truespan_core::span::{CharSpan, CodePoints, Span, uncut_matches};
use truespan_judge::metrics::{Language, Rules, normalize};

/// Starts the id of a row that has none.
pub(super) const UNNAMED: &str = "auto";

/// What people and tools put in the cell of a question that has no answer. "None" can be a fee, and "NA" a region.
const NO_ANSWER: [&str; 9] = ["n/a", "#n/a", "nan", "null", "no answer", "unanswerable", "-", "–", "—"];

/// A question as a file gives it.
#[derive(Default)]
pub(super) struct Question {
    pub id: Option<String>,
    pub text: String,
    /// `None` if the file has no field for answers.
    pub answers: Option<Vec<Answer>>,
    pub is_impossible: Option<bool>,
    pub variant_of: Option<String>,
    pub control_of: Option<String>,
    pub added: Option<CharSpan>,
    /// The values that no field takes, by name.
    pub extra: Vec<(String, Value)>,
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
    /// The rows whose answer cell is empty and that do not say why, and those that say that there is no answer.
    blank_answers: usize,
    stated_absent: usize,
    /// The rows so far, those that were merged included.
    rows: u64,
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
            stated_absent: 0,
            rows: 0,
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

    fn count_row(&mut self) -> Result<(), DataError> {
        self.rows += 1;
        if self.rows > self.options.limits.max_rows {
            return Err(self.options.limits.exceeded(&self.set.name, "the set", Limit::Rows));
        }
        Ok(())
    }

    pub fn push(&mut self, question: Question) -> Result<(), DataError> {
        self.count_row()?;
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
        let (golds, place_is_guessed) = self.place_all(&question.text, answers);
        let passage = Arc::clone(passage);
        let mut extra = Vec::new();
        for (name, value) in question.extra {
            let is_list = value.is_array() || value.is_object();
            if self.options.keeps_all_keys || !(is_list || value.is_null()) {
                extra.push((self.share(&name), value));
            }
        }
        self.set.examples.push(Example {
            id: question.id.unwrap_or_else(|| format!("{UNNAMED}{number}")),
            title: Arc::clone(&self.no_title),
            passage,
            place_is_guessed,
            extra: Extra::new(extra),
            question: question.text,
            answers: golds,
            flaw,
            variant: (question.control_of.clone().or(question.variant_of))
                .map(|of| Box::new(Variant { of, added, control_of: question.control_of })),
        });
        Ok(())
    }

    /// Takes a table's row. One that repeats an answered question gives it further answers.
    pub fn push_or_merge(&mut self, mut question: Question) -> Result<(), DataError> {
        let row = self.set.examples.len();
        match question.answers.as_deref() {
            Some([only]) if self.says_no_answer(only) => {
                (question.answers, self.stated_absent) = (Some(Vec::new()), self.stated_absent + 1);
            }
            Some([]) if question.is_impossible.is_some() => {}
            Some([]) => self.blank_answers += 1,
            Some(_) if question.is_impossible != Some(true) => {
                let key =
                    truespan_core::hash::digest(&[question.id.as_deref().unwrap_or(""), &question.text]);
                let first = *self.answered.entry((key, Arc::as_ptr(&self.passage.0).addr())).or_insert(row);
                if first != row {
                    self.count_row()?;
                    let (golds, _) = self.place_all(&question.text, question.answers);
                    self.set.examples[first].answers.extend(golds);
                    return Ok(());
                }
            }
            _ => {}
        }
        self.push(question)
    }

    /// A passage can have "N/A" as a value, and then that is the answer.
    fn says_no_answer(&self, answer: &Answer) -> bool {
        let text = answer.text.trim();
        let is_a_value =
            text.contains(char::is_alphabetic) && uncut_matches(&self.passage.0, text).next().is_some();
        NO_ANSWER.iter().any(|own| own.eq_ignore_ascii_case(text)) && answer.start.is_none() && !is_a_value
    }

    /// Takes one annotator's row. Those of one question make one, which is unanswerable if none marked an answer.
    pub fn push_annotation(&mut self, mut question: Question) -> Result<(), DataError> {
        let (row, answers) = (self.set.examples.len(), question.answers.take());
        let key = truespan_core::hash::digest(&[question.id.as_deref().unwrap_or(""), &question.text]);
        let first = *self.answered.entry((key, Arc::as_ptr(&self.passage.0).addr())).or_insert(row);
        if first == row {
            return self.push(Question { answers, ..question });
        }
        let (golds, _) = self.place_all(&question.text, answers);
        self.set.examples[first].answers.extend(golds);
        self.count_row()
    }

    /// The answers with their places, and whether the first one's is a guess.
    fn place_all(&self, question: &str, answers: Option<Vec<Answer>>) -> (Vec<Gold>, bool) {
        let (mut golds, guesses): (Vec<Gold>, Vec<bool>) =
            answers.into_iter().flatten().map(|answer| self.place(question, answer)).unzip();
        golds.shrink_to_fit();
        (golds, guesses.first() == Some(&true))
    }

    /// Verifies an answer's offset in the current passage, or finds one, which can be a guess.
    fn place(&self, question: &str, answer: Answer) -> (Gold, bool) {
        let mut is_guess = false;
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
            (None, None) => placing::likeliest(question, passage, &text).map_or(
                GoldOffset::Absent,
                |(span, has_others)| {
                    is_guess = has_others;
                    GoldOffset::At(span)
                },
            ),
        };
        (Gold { text, offset: place }, is_guess)
    }

    pub fn finish(self, sha256: String) -> Result<DataSet, DataError> {
        let mut set = DataSet { sha256, ..self.set };
        drop((self.texts, self.answered));
        if set.examples.is_empty() {
            let problem = "it holds no questions; docs/data.md lists the formats that are read".into();
            return Err(DataError::Malformed { file: set.name, problem });
        }
        let total = set.examples.len();
        if self.blank_answers == total {
            set.examples.iter_mut().for_each(|example| example.flaw = Some(LabelFlaw::Unlabelled));
            set.notes.push("no answer cell is filled in, so the questions count as unlabelled; N/A marks one that has no answer".into());
        } else if let count @ 1.. = self.blank_answers + self.stated_absent {
            let how = if self.stated_absent == 0 {
                "an empty answer cell"
            } else {
                "an answer cell that is empty or like N/A,"
            };
            set.notes.push(message!("{count} of {total} questions have {how} and count as unanswerable"));
        }
        if set
            .examples
            .iter()
            .any(|example| example.answers.is_empty() && example.flaw != Some(LabelFlaw::Unlabelled))
        {
            set.rules = Rules::Squad2;
        }
        if let guessed @ 1.. = set.examples.iter().filter(|example| example.place_is_guessed).count() {
            set.notes.push(message!(
                "the place of " {counted(guessed, "answer")} " is a guess, since the passage has several; answer_start would settle it"
            ));
        }
        (set.flags, set.has_documents) = (self.options.flags(), self.options.has_documents);
        set.language = self.options.language.unwrap_or_else(|| language::of(&set.examples));
        if set.language != Language::En {
            set.notes.push(message!("F1 follows MLQA's rules, for the language " {set.language} "; " [language] " chooses"));
        }
        set.examples.shrink_to_fit();
        set.notes.extend(variants::link(&mut set.examples));
        Ok(set)
    }
}
