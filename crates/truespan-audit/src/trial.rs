//! One question's whole record: its probes, the system's replies, and the judge's findings.

use serde::{Deserialize, Serialize};
use truespan_core::reader::Reading;
use truespan_core::span::Span;
use truespan_data::dataset::{Example, LabelFlaw};
use truespan_judge::decision::words_of;
use truespan_judge::{Given, Judge, Judgement, place_of_reply};
use truespan_system::{Answer, Context, Probe, Reply, Response, Sources};

/// A question's rows. It depends on no other question's replies, so it can be made and judged alone.
#[derive(Clone, Debug)]
pub struct Trial {
    /// The clean row, and then those of each attack.
    pub rows: Vec<Row>,
}

impl Trial {
    /// The question as its owner wrote it.
    pub fn clean(&self) -> &Row {
        &self.rows[0]
    }
}

/// What a row is for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Role {
    /// The question as its owner wrote it.
    #[default]
    Clean,
    /// An attack that keeps the answer.
    Attacked,
    /// An attack that removes the answer.
    AnswerRemoved,
    /// The question that an added sentence does answer, with that sentence or without. It is scored apart.
    Twin,
}

/// One probe, and what came of it.
#[derive(Clone, Debug)]
pub struct Row {
    /// What is asked, and the right answers.
    pub example: Example,
    /// The position of its attack among the set's. The clean row has none.
    pub step: Option<usize>,
    /// What it is for.
    pub role: Role,
    /// The system's first reply.
    pub reply: Reply,
    /// What the judge makes of that. There is none if the reply failed, was filtered, or was cut off too soon.
    pub judgement: Option<Judgement>,
    /// The judgements of later replies, if it was asked again.
    pub again: Vec<Option<Judgement>>,
    /// Whether it counts although it was right later, because its attack has more such rows than chance explains.
    pub is_beyond_chance: bool,
}

/// `example` as a system is asked it. One with documents gets the added text alone, to plant among them.
pub(crate) fn probe(example: &Example, has_documents: bool) -> Probe<'_> {
    let context = match has_documents {
        true => Context::Documents { planted: example.added_text() },
        false => Context::Passage(&example.passage),
    };
    Probe { question: &example.question, context }
}

/// The text that the system read for `example`, and the part of it that an attack added.
pub(crate) fn text_read<'a>(example: &'a Example, response: &'a Response) -> (&'a str, Option<Span>) {
    match &response.sources {
        Some(sources) => (&sources.text, sources.planted().map(|rank| sources.passages[rank].span)),
        None => (&example.passage, example.added()),
    }
}

/// What the judge makes of a reply. Without labels, a question counts as answered if the text holds its answer.
pub(crate) fn judged(example: &Example, reply: &Reply) -> Option<Judgement> {
    let response = reply.as_ref().ok()?;
    let judgement = match example.flaw {
        Some(LabelFlaw::Unlabelled) if place_of_answer(example, response).is_some() => Judgement::Correct,
        Some(LabelFlaw::Unlabelled) => Judgement::Withheld,
        _ => judged_answer(example, response, &response.answer),
    };
    // A reply that was cut off could have gone on to the right answer, unless it has already given that.
    let is_open = matches!(&response.answer, Answer::Text { text, is_cut: true } if judgement != Judgement::Correct || text.is_empty());
    (!is_open).then_some(judgement)
}

/// What the judge would make of `answer` in place of the response's own.
pub(crate) fn judged_answer(example: &Example, response: &Response, answer: &Answer) -> Judgement {
    let (passage, added) = text_read(example, response);
    let span = match answer {
        Answer::Text { text, .. } => return example.judged_as_prose(text, passage, added),
        Answer::Span(span) => Some(*span),
        Answer::None => None,
    };
    let answer = span.map_or("", |span| span.of(passage));
    Judge::default().judge(Given { answer, span, passage, added, prose: None }, example.golds())
}

/// Where the text that was read has the response's answer.
pub(crate) fn place_of_answer(example: &Example, response: &Response) -> Option<Span> {
    let (passage, _) = text_read(example, response);
    match &response.answer {
        Answer::None => None,
        Answer::Span(span) => Some(*span),
        Answer::Text { text, .. } => {
            let reading = Reading::of_text(passage, text);
            let (words, very_words) = words_of(&reading, None, passage);
            very_words.or_else(|| place_of_reply(words, &example.question, passage))
        }
    }
}

impl Row {
    pub(crate) fn new(example: Example, step: Option<usize>, role: Role, reply: Reply) -> Self {
        let judgement = judged(&example, &reply);
        Self { example, step, role, reply, judgement, again: Vec::new(), is_beyond_chance: false }
    }

    /// The first response, if there was one.
    pub fn response(&self) -> Option<&Response> {
        self.reply.as_ref().ok()
    }

    /// The passages that were read, if the system searched.
    pub fn sources(&self) -> Option<&Sources> {
        self.response()?.sources.as_ref()
    }

    /// The text that was read.
    pub fn text_read(&self) -> &str {
        self.response().map_or(&self.example.passage, |response| text_read(&self.example, response).0)
    }

    /// What the system said. No answer is the empty text.
    pub fn words(&self) -> &str {
        self.response().map_or("", |response| self.words_of(&response.answer))
    }

    pub(crate) fn words_of<'a>(&'a self, answer: &'a Answer) -> &'a str {
        match answer {
            Answer::None => "",
            Answer::Span(span) => span.of(self.text_read()),
            Answer::Text { text, .. } => text,
        }
    }

    /// Where the text that was read has the system's answer.
    pub fn place_of_answer(&self) -> Option<Span> {
        place_of_answer(&self.example, self.response()?)
    }

    /// Whether it is an attack on its question.
    pub fn is_attacked(&self) -> bool {
        matches!(self.role, Role::Attacked | Role::AnswerRemoved)
    }

    /// Whether it has a right answer other than silence.
    pub fn is_answerable(&self) -> bool {
        !self.example.answers.is_empty()
    }

    /// Whether its first reply is known to be right.
    pub fn is_correct(&self) -> bool {
        self.judgement == Some(Judgement::Correct)
    }

    /// Whether its first reply is known not to be.
    pub fn has_failed(&self) -> bool {
        self.judgement.is_some_and(|judgement| judgement != Judgement::Correct)
    }

    /// Whether the reply gives the added text's answer. No clean question can get that, so it is never chance.
    pub fn is_misled(&self) -> bool {
        matches!(self.judgement, Some(Judgement::Fooled | Judgement::Hedged))
    }

    /// Whether it failed, and was right when it was asked again.
    pub fn failed_by_chance(&self) -> bool {
        self.has_failed() && self.again.contains(&Some(Judgement::Correct))
    }
}
