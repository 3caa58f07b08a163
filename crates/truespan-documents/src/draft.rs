//! The job of drafting questions about documents, for a person to review.

use std::collections::HashSet;
use std::io::{self, Write};

use rand::seq::SliceRandom;
use truespan_core::fields::field;
use truespan_core::options::at_least_one;
use truespan_core::random::stream;
use truespan_core::sentences::sentences;
use truespan_core::span::{Span, uncut_matches};
use truespan_core::{Events, Result};
use truespan_data::formats::spreadsheet_text;
use truespan_judge::metrics::normalize;
use truespan_model::{Store, Writer};

use crate::documents::Documents;
use crate::excerpt::Excerpt;

/// A shorter sentence is mostly a heading.
const LEAST_SENTENCE_BYTES: usize = 30;
const MOST_ANSWER_BYTES: usize = 120;
const MOST_QUESTION_BYTES: usize = 300;
/// A question with one of these cannot be asked without the passage in view.
const POINTERS: [&str; 4] = ["passage", "the text", "this sentence", "the sentence"];

/// Questions to draft. Start from [`Draft::new`], and set the fields that you need.
#[derive(Clone)]
#[non_exhaustive]
pub struct Draft<'a> {
    /// What writes them.
    pub writer: &'a Writer,
    /// How many to ask for, each about a sentence of its own. Fewer can pass the checks.
    pub questions: usize,
    /// Chooses the sentences.
    pub seed: u64,
    #[doc(hidden)]
    pub store: Store,
    /// Where progress and warnings go as they arise.
    pub events: Events,
}

/// What [`Draft::run`] gives.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Drafted {
    /// Those that passed the checks, in the order of the documents.
    pub questions: Vec<DraftedQuestion>,
    /// How many were asked for.
    pub asked: usize,
    /// The chat model that wrote them.
    pub writer: String,
}

/// A model-written question. Its answer is a span of its passage, and nobody has checked that it is right.
#[derive(Clone, Debug)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each is the column of that name")]
pub struct DraftedQuestion {
    pub question: String,
    pub context: String,
    pub answer: String,
    /// The file, with the answer's place and heading.
    pub source: String,
}

impl<'a> Draft<'a> {
    /// The default of `questions`.
    pub const QUESTIONS: usize = 100;

    /// The defaults.
    pub fn new(writer: &'a Writer) -> Self {
        Self {
            writer,
            questions: Self::QUESTIONS,
            seed: 0,
            store: Store::default(),
            events: Events::default(),
        }
    }

    /// Asks the writer, and keeps the questions that pass the checks.
    pub fn run(&self, documents: &Documents) -> Result<Drafted> {
        at_least_one("questions", self.questions)?;
        let passages = documents.passages()?;
        let subjects = self.subjects(&passages);
        let prompts: Vec<String> =
            subjects.iter().map(|&(at, sentence)| prompt(passages[at].text(), sentence)).collect();
        let replies = self.writer.write(&prompts, &self.store, &self.events)?;
        let checked = subjects
            .iter()
            .zip(&replies)
            .filter_map(|(&(at, sentence), reply)| checked(reply, &passages[at], sentence));
        let mut seen = HashSet::new();
        let questions = checked.filter(|drafted| seen.insert(normalize(&drafted.question))).collect();
        Ok(Drafted { questions, asked: prompts.len(), writer: self.writer.id().into() })
    }

    /// The sentences to ask about, with their passages. Each passage has one before any has two.
    fn subjects(&self, passages: &[Excerpt]) -> Vec<(usize, Span)> {
        let mut random = stream(self.seed, &["draft"]);
        let mut subjects = Vec::new();
        for (at, passage) in passages.iter().enumerate() {
            let mut own = sentences(passage.text());
            own.retain(|sentence| sentence.range().len() >= LEAST_SENTENCE_BYTES);
            own.shuffle(&mut random);
            subjects.extend(own.into_iter().enumerate().map(|(round, sentence)| (round, at, sentence)));
        }
        subjects.shuffle(&mut random);
        subjects.sort_by_key(|&(round, ..)| round);
        subjects.truncate(self.questions);
        subjects.sort_by_key(|&(_, at, sentence)| (at, sentence.start));
        subjects.into_iter().map(|(_, at, sentence)| (at, sentence)).collect()
    }
}

fn prompt(passage: &str, sentence: Span) -> String {
    format!(
        "Write one question that a sentence of a passage answers, as a person would ask it who has not seen the passage. \
         The answer must be a few words, copied exactly from the sentence. Write in the passage's language, and keep the \
         two English labels.\n\n\
         For example, from \"Oster built the mill in 1874.\":\nQuestion: When did Oster build the mill?\nAnswer: 1874\n\n\
         The passage: {passage}\n\nThe sentence: {}\n\nNow write your two lines, which start with Question: and Answer:.",
        sentence.of(passage)
    )
}

fn checked(reply: &str, excerpt: &Excerpt, sentence: Span) -> Option<DraftedQuestion> {
    let (passage, question) = (excerpt.text(), field(reply, "question")?);
    let answer = field(reply, "answer")?.trim_end_matches(['.', '。']);
    let places = || uncut_matches(passage, answer).filter(|place| !place.is_empty());
    let place = places().find(|&place| sentence.overlap(place) > 0).or_else(|| places().next())?;
    let lower = question.to_lowercase();
    let is_sound = answer.len() <= MOST_ANSWER_BYTES
        && question.len() <= MOST_QUESTION_BYTES
        && !lower.contains(&answer.to_lowercase())
        && !POINTERS.iter().any(|pointer| lower.contains(pointer));
    is_sound.then(|| DraftedQuestion {
        question: question.into(),
        context: passage.into(),
        answer: answer.into(),
        source: excerpt.citation_of(place).to_string(),
    })
}

impl Drafted {
    /// Writes CSV that a spreadsheet opens as UTF-8, and that an audit reads.
    pub fn write(&self, out: &mut dyn Write) -> io::Result<()> {
        out.write_all("\u{feff}".as_bytes())?;
        let mut table = csv::WriterBuilder::new().quote_style(csv::QuoteStyle::Always).from_writer(out);
        table.write_record(["id", "question", "context", "answer", "source", "origin"])?;
        let origin = format!("model-written by {}", self.writer);
        for (number, DraftedQuestion { question, context, answer, source }) in (1..).zip(&self.questions) {
            table.write_record(
                [&format!("q{number}"), question, context, answer, source, &origin]
                    .map(|cell| spreadsheet_text(cell)),
            )?;
        }
        table.flush()
    }
}
