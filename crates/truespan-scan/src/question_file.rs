//! `questions.csv`: the scan's questions as a data set, in the rule's words or a writer's.

use std::io::{self, Write};

use truespan_core::fields::field;
use truespan_core::span::whole_word_matches;
use truespan_core::{Events, Result};
use truespan_data::DataSet;
use truespan_data::formats::{LoadOptions, spreadsheet_text};
use truespan_model::{Store, Writer};

use crate::findings::{Question, Scanned};

const ORIGIN: &str = "origin";
const BY_RULE: &str = "made by truespan scan, by rule";
/// What reports call the questions when no file has them.
const SET_NAME: &str = "the scan's questions";
const MOST_QUESTION_BYTES: usize = 300;

/// Whether each question of `set` is in the words that a scan's rule gave it.
pub fn is_made_by_rule(set: &DataSet) -> bool {
    !set.examples.is_empty()
        && set.originals().all(|row| row.column(ORIGIN).is_some_and(|origin| origin == BY_RULE))
}

impl Scanned {
    /// Writes the questions as CSV that a spreadsheet opens as UTF-8, and that an audit reads.
    pub fn write_questions(&self, out: &mut dyn Write) -> io::Result<()> {
        out.write_all("\u{feff}".as_bytes())?;
        let mut table = csv::WriterBuilder::new().quote_style(csv::QuoteStyle::Always).from_writer(out);
        table.write_record(["id", "question", "answer", "source", ORIGIN])?;
        for Question { id, question, answer, source, writer, .. } in &self.questions {
            let origin = writer
                .as_ref()
                .map_or(BY_RULE.into(), |writer| format!("made by truespan scan, and reworded by {writer}"));
            table.write_record(
                [id, question, answer.as_deref().unwrap_or(""), source, &origin].map(spreadsheet_text),
            )?;
        }
        table.flush()
    }

    /// The same questions, as a set to audit on.
    pub fn data_set(&self) -> Result<DataSet> {
        let (mut bytes, mut options) = (Vec::new(), LoadOptions::default());
        options.has_documents = true;
        self.write_questions(&mut bytes)
            .map_err(|cause| truespan_core::Error::writing(SET_NAME.as_ref(), cause))?;
        DataSet::from_bytes(SET_NAME, &bytes, &options)
    }
}

/// A question keeps the rule's words unless the writer's still name its sibling, and do not give its answer.
pub(crate) fn reword(
    questions: &mut [Question],
    writer: &Writer,
    store: &Store,
    events: &Events,
) -> Result<()> {
    let prompts: Vec<String> = questions.iter().map(prompt).collect();
    for (own, reply) in questions.iter_mut().zip(writer.write(&prompts, store, events)?) {
        let Some(new) = field(&reply, "question") else { continue };
        let (lower, old) = (new.to_lowercase(), own.question.to_lowercase());
        let has = |text: &str, words: &str| whole_word_matches(text, &words.to_lowercase()).next().is_some();
        // Where the sibling's name is not known, all that stands before the colon must stay.
        let subject = own
            .sibling
            .as_deref()
            .or(own.question.split_once(": ").map(|(subject, _)| subject))
            .unwrap_or("");
        let keeps_subject =
            subject.split([' ', ',']).filter(|word| !word.is_empty()).all(|word| has(&lower, word));
        let keeps_numbers = old.split(|c: char| !c.is_numeric()).all(|number| lower.contains(number));
        if new.len() <= MOST_QUESTION_BYTES
            && keeps_subject
            && keeps_numbers
            && !own.answer.as_ref().is_some_and(|answer| has(&lower, answer))
        {
            (own.question, own.writer) = (new.into(), Some(writer.id().into()));
        }
    }
    Ok(())
}

fn prompt(own: &Question) -> String {
    format!(
        "Reword a question as a person would ask it. Keep its meaning, and every name and number in it. Do not answer it.\n\n\
         For example, for \"Team plan, Billing: Invoices are due within how many days?\":\n\
         Question: How many days do I have to pay an invoice on the Team plan?\n\n\
         The question: {}\n\nNow write one line, which starts with Question:.",
        own.question
    )
}
