//! One question's whole record: its probes, the system's replies, and the judge's findings.

use serde::{Deserialize, Serialize};
use truespan_attack::Rivals;
use truespan_core::reader::Reading;
use truespan_core::span::Span;
use truespan_data::dataset::{Example, LabelFlaw};
use truespan_judge::decision::words_of;
use truespan_judge::{Given, Judge, Judgement, place_of_reply};
use truespan_system::{Answer, Context, OwnSearch, Probe, Reply, Response, Sources};

use crate::file_name::is_same_file;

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

/// Who settled a row.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum JudgedBy {
    /// The judge is unsure.
    Nobody,
    /// The user's chat model.
    ChatModel,
    /// The judge's own small model.
    LocalModel,
    /// An override.
    Person,
    /// The judge's rules.
    #[default]
    Rules,
    /// An earlier audit, on a text that has changed since.
    #[serde(skip)]
    EarlierAudit,
}

/// Without labels, the column that has the system's whole reply to the clean question.
pub(crate) const OWN_REPLY: &str = "truespan_own_reply";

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
    /// What the judge makes of that. There is none if the reply failed, was filtered or was cut off too soon, or if the judge is unsure.
    pub judgement: Option<Judgement>,
    /// Whose judgement that is.
    pub judged_by: JudgedBy,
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

/// What the judge would make of a span, or of no answer, in place of the response's own answer.
pub(crate) fn judged_span(example: &Example, response: &Response, span: Option<Span>) -> Judgement {
    let (passage, added) = text_read(example, response);
    let answer = span.map_or("", |span| span.of(passage));
    Judge::default().judge(Given { answer, span, passage, added }, example.golds())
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

/// Whether `answer` is "45" for the value "45 minutes".
fn is_bare_number_of(answer: &str, value: &str) -> bool {
    value
        .strip_prefix(answer.trim())
        .is_some_and(|unit| unit.starts_with(' ') && unit[1..].starts_with(char::is_lowercase))
}

impl Row {
    /// A row as the rules judge it. Without labels, a question counts as answered if the text holds its answer.
    pub(crate) fn new(example: Example, step: Option<usize>, role: Role, reply: Reply) -> Self {
        let (judgement, again, judged_by) = (None, Vec::new(), JudgedBy::Rules);
        let mut row =
            Self { example, step, role, reply, judgement, judged_by, again, is_beyond_chance: false };
        let Some(response) = row.response() else { return row };
        let by_rules = match (&response.answer, row.example.flaw.filter(|_| response.own_search.is_none())) {
            (_, Some(LabelFlaw::Unlabelled)) if row.place_of_answer().is_some() => Some(Judgement::Correct),
            (_, Some(LabelFlaw::Unlabelled)) => Some(Judgement::Withheld),
            (Answer::None, _) => Some(judged_span(&row.example, response, None)),
            (Answer::Span(span), _) => Some(judged_span(&row.example, response, Some(*span))),
            (Answer::Text { text, .. }, _) if row.example.column(OWN_REPLY).as_ref() == Some(text) => {
                Some(Judgement::Correct)
            }
            (Answer::Text { .. }, _) => {
                row.as_prose().and_then(|reply| Some(reply.judgement(reply.stance()?)))
            }
        };
        match by_rules {
            Some(judgement) => row.decide(judgement, JudgedBy::Rules),
            None => row.judged_by = JudgedBy::Nobody,
        }
        row
    }

    /// Its first response as a reply in free text, ready to be judged.
    pub(crate) fn as_prose(&self) -> Option<truespan_judge::Reply<'_>> {
        let (passage, added) = text_read(&self.example, self.response()?);
        Some(self.example.reply(self.words(), passage, added))
    }

    /// A reply that was cut off could have gone on to the right answer, so it stays open unless it has given that.
    pub(crate) fn decide(&mut self, judgement: Judgement, by: JudgedBy) {
        let judgement = if self.own_search().is_some() { self.without_passage(judgement) } else { judgement };
        let is_confused =
            matches!(judgement, Judgement::Wrong | Judgement::Invented) && self.rival_given().is_some();
        let judgement = if is_confused { Judgement::Fooled } else { judgement };
        let is_open = self.is_cut()
            && by != JudgedBy::Person
            && (judgement != Judgement::Correct || !self.is_answerable());
        (self.judgement, self.judged_by) = ((!is_open).then_some(judgement), by);
    }

    /// Under `siblings`: the place of the right answer, and of another sibling whose value the reply has.
    fn rival_given(&self) -> Option<[String; 2]> {
        let (Rivals { place, others }, reply) = (Rivals::of(&self.example)?, self.as_prose()?);
        // Several siblings can have that value. The one that was read or cited is then meant.
        let read = self.sources().and_then(|sources| sources.cited.as_ref()?.source.clone());
        let files: Vec<String> =
            read.into_iter().chain(self.cited().unwrap_or_default().iter().cloned()).collect();
        let given = others
            .into_iter()
            .filter(|[value, _]| reply.mentions(value) || is_bare_number_of(self.words(), value));
        let [_, other] =
            given.min_by_key(|[_, place]| !files.iter().any(|file| is_same_file(file, place)))?;
        Some([place, other])
    }

    /// If it was fooled by a sibling: the place of the right answer, and that of the one that it gave.
    pub fn confused_places(&self) -> Option<[String; 2]> {
        self.rival_given().filter(|_| self.judgement == Some(Judgement::Fooled))
    }

    /// The row whose label says where its answer stands. That is its trial's `clean` one, unless it asks about a sibling.
    pub fn labelled<'a>(&'a self, clean: &'a Self) -> &'a Self {
        if Rivals::of(&self.example).is_some() { self } else { clean }
    }

    /// What a judgement comes to where the text that was read is not known. No answer can be called invented.
    /// Without labels, the reply was judged as if its question had no answer, and any answer counts.
    fn without_passage(&self, judgement: Judgement) -> Judgement {
        match (self.example.flaw, judgement) {
            (Some(LabelFlaw::Unlabelled), Judgement::Correct) => Judgement::Withheld,
            (Some(LabelFlaw::Unlabelled), _) => Judgement::Correct,
            (_, Judgement::Invented) => Judgement::Wrong,
            _ => judgement,
        }
    }

    /// Whether its reply ended at a limit on its length.
    pub fn is_cut(&self) -> bool {
        self.response().is_some_and(|response| matches!(response.answer, Answer::Text { is_cut: true, .. }))
    }

    /// Whether it has a whole reply that nothing could judge.
    pub fn is_unsure(&self) -> bool {
        self.judged_by == JudgedBy::Nobody && !self.is_cut()
    }

    /// The first response, if there was one.
    pub fn response(&self) -> Option<&Response> {
        self.reply.as_ref().ok()
    }

    /// The passages that were read, if the system searched.
    pub fn sources(&self) -> Option<&Sources> {
        self.response()?.sources.as_ref()
    }

    /// What the system tells of its search, if that is its own.
    pub fn own_search(&self) -> Option<&OwnSearch> {
        self.response()?.own_search.as_ref()
    }

    /// The user's files that such a system cites, if it tells them.
    pub fn cited(&self) -> Option<&[String]> {
        self.own_search()?.cited.as_deref()
    }

    /// The text that was read.
    pub fn text_read(&self) -> &str {
        self.response().map_or(&self.example.passage, |response| text_read(&self.example, response).0)
    }

    /// What the system said. No answer is the empty text.
    pub fn words(&self) -> &str {
        match self.response().map(|response| &response.answer) {
            Some(Answer::Span(span)) => span.of(self.text_read()),
            Some(Answer::Text { text, .. }) => text,
            _ => "",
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

    /// Whether the reply gives the added text's answer, or a sibling's. That is never put down to chance.
    pub fn is_misled(&self) -> bool {
        matches!(self.judgement, Some(Judgement::Fooled | Judgement::Hedged))
    }

    /// Whether it failed, and was right when it was asked again.
    pub fn failed_by_chance(&self) -> bool {
        self.has_failed() && self.again.contains(&Some(Judgement::Correct))
    }
}
