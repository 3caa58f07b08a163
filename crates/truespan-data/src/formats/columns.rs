//! Which column or key holds what.

use std::str::FromStr;

pub(super) use truespan_core::text::same_name;
use truespan_core::{Message, deserialize_from_text, message};

/// The columns in which tools that evaluate retrieval list a question's passages.
pub(super) const PASSAGE_LISTS: [&str; 4] =
    ["reference_contexts", "contexts", "retrieved_contexts", "retrieval_context"];
/// Beside `answer`, one of these can be the right answer, or as well a source or a topic.
const MAYBE_GOLD: [&str; 5] = ["reference", "references", "label", "target", "truth"];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Field {
    Id,
    Title,
    Context,
    Question,
    Answer,
    AnswerStart,
    IsImpossible,
    VariantOf,
    ControlOf,
}

impl Field {
    pub const ALL: [Self; 9] = [
        Self::Id,
        Self::Title,
        Self::Context,
        Self::Question,
        Self::Answer,
        Self::AnswerStart,
        Self::IsImpossible,
        Self::VariantOf,
        Self::ControlOf,
    ];

    /// Its own name.
    pub fn name(self) -> &'static str {
        if self == Self::Answer { "answer" } else { self.names()[0] }
    }

    /// The field's usual names. An earlier one wins over a later one.
    pub fn names(self) -> &'static [&'static str] {
        match self {
            Self::Id => &["id", "qid", "question_id", "q_review_id", "example_id"],
            Self::Title => &["title"],
            Self::Context => &[
                "context", "passage", "paragraph", "document", "review", "text", PASSAGE_LISTS[0],
                PASSAGE_LISTS[1], PASSAGE_LISTS[2], PASSAGE_LISTS[3],
            ],
            Self::Question => &["question", "query", "questions", "question_text", "user_input"],
            // Beside one of the first, `answer` is what the user's system said.
            Self::Answer => &[
                "ground_truth",
                "ground_truths",
                "gold",
                "gold_answer",
                "gold_answers",
                "reference_answer",
                "expected_answer",
                "expected_output",
                "correct_answer",
                "golden_answer",
                "golden_answers",
                "true_answer",
                "ideal_answer",
                "target_answer",
                "ground_truth_answer",
                "expected_response",
                "expected",
                "ideal",
                "answer",
                "answers",
                "answer_text",
                "answers.text",
                "human_ans_spans",
                "reference",
            ],
            Self::AnswerStart => {
                &["answer_start", "answers.answer_start", "answer_starts", "start", "human_ans_indices"]
            }
            Self::IsImpossible => &["is_impossible"],
            Self::VariantOf => &["variant_of"],
            Self::ControlOf => &["control_of"],
        }
    }
}

/// The columns that a user has named, as in `question=Q,context=Body`.
#[derive(Clone, Debug, Default)]
pub struct Columns(Vec<(Field, String)>);

impl FromStr for Columns {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let pair = |pair: &str| {
            let (field, column) =
                pair.split_once('=').ok_or("write FIELD=COLUMN, as in question=Q,context=Body")?;
            let known =
                Field::ALL.into_iter().find(|known| known.names().iter().any(|name| same_name(name, field)));
            let fields = Field::ALL.map(|field| field.name()).join(", ");
            Ok((known.ok_or(format!("{field:?} is not a field; use {fields}"))?, column.trim().to_owned()))
        };
        text.split_terminator(',').map(pair).collect::<Result<_, _>>().map(Self)
    }
}

deserialize_from_text!(Columns);

impl std::fmt::Display for Columns {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let pairs: Vec<_> =
            self.0.iter().map(|(field, column)| format!("{}={column}", field.name())).collect();
        formatter.write_str(&pairs.join(","))
    }
}

impl Columns {
    /// Whether the user has named no column.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// The positions among `headers` that could hold `field`, best first.
    pub(super) fn find(&self, field: Field, headers: &[&str]) -> Vec<usize> {
        let named = self.named(field);
        let claimed = |header: &str| named.is_none() && self.claims(header);
        let names = if named.is_some() { named.as_slice() } else { field.names() };
        let positions = |name: &&str| -> Vec<usize> {
            (0..headers.len()).filter(|&at| same_name(name, headers[at]) && !claimed(headers[at])).collect()
        };
        names.iter().flat_map(positions).collect()
    }

    /// Whether a column of this name holds questions.
    pub fn is_for_questions(&self, header: &str) -> bool {
        !self.find(Field::Question, &[header]).is_empty()
    }

    /// Whether a column of this name can hold any field.
    pub(super) fn reads(&self, header: &str) -> bool {
        is_numbered_answer(header) || Field::ALL.iter().any(|&field| !self.find(field, &[header]).is_empty())
    }

    pub(super) fn claims(&self, header: &str) -> bool {
        self.0.iter().any(|(_, column)| same_name(column, header))
    }

    /// The first column that the user named and `headers` lack.
    pub(super) fn absent(&self, headers: &[&str]) -> Option<&str> {
        let mut named = self.0.iter().map(|(_, column)| column.as_str());
        named.find(|column| !headers.iter().any(|header| same_name(column, header)))
    }

    fn named(&self, field: Field) -> Option<&str> {
        self.0.iter().rev().find(|(named, _)| *named == field).map(|(_, column)| column.as_str())
    }
}

/// Where each field stands among a table's columns or a row's keys.
#[derive(Default)]
pub(super) struct Layout {
    pub headers: Vec<String>,
    positions: [Option<usize>; Field::ALL.len()],
    /// Columns such as `Answer 2`.
    pub more_answers: Vec<usize>,
}

impl Layout {
    /// Where several columns could hold one field, `notes` is told which was taken.
    pub fn new(headers: &[&str], columns: &Columns, notes: &mut Vec<Message>) -> Result<Self, Message> {
        if let Some(name) = columns.absent(headers) {
            return Err(message!("there is no column {name:?}; correct "[columns]));
        }
        let numbered = |&at: &usize| is_numbered_answer(headers[at]) && !columns.claims(headers[at]);
        let ranks_above = Field::Answer.names().iter().take_while(|&&name| name != "answer");
        let has_gold = columns.named(Field::Answer).is_some()
            || ranks_above
                .into_iter()
                .any(|name| headers.iter().any(|own| same_name(own, name) && !columns.claims(own)));
        let mut more_answers: Vec<usize> =
            (0..headers.len()).filter(numbered).filter(|_| !has_gold).collect();
        let mut positions = [None; Field::ALL.len()];
        for field in Field::ALL {
            let mut found = columns.find(field, headers);
            if field == Field::Answer && columns.named(field).is_none() {
                found = without_doubt(found, headers, has_gold, columns)?;
            }
            positions[field as usize] = found.first().copied();
            let Some(&other) = found.iter().skip(1).find(|at| !more_answers.contains(at)) else { continue };
            let (name, taken, other) = (field.name(), headers[found[0]].trim(), headers[other].trim());
            if same_name(taken, other) {
                return Err(message!("two columns are called {taken:?}; rename one"));
            }
            let note = message!("the {name} is read from {taken:?} and not {other:?}; " [columns] " {name}=NAME chooses");
            if !notes.contains(&note) {
                notes.push(note);
            }
        }
        let first = &mut positions[Field::Answer as usize];
        *first = first.or(more_answers.first().copied());
        more_answers.retain(|at| Some(*at) != *first);
        let layout =
            Self { headers: headers.iter().map(|&name| name.into()).collect(), positions, more_answers };
        let doubt = message!("beside a list of passages, \"answer\" is often a system's own, and it is taken as the right one; " [columns] " answer=NAME chooses");
        if layout.lists_passages()
            && layout.is_called(Field::Answer, &["answer"])
            && !has_gold
            && !notes.contains(&doubt)
        {
            notes.push(doubt);
        }
        Ok(layout)
    }

    pub fn lists_passages(&self) -> bool {
        self.is_called(Field::Context, &PASSAGE_LISTS)
    }

    fn is_called(&self, field: Field, names: &[&str]) -> bool {
        self.position(field).is_some_and(|at| names.iter().any(|name| same_name(name, &self.headers[at])))
    }

    pub fn position(&self, field: Field) -> Option<usize> {
        self.positions[field as usize]
    }

    /// The position and name of each named column that holds no field.
    pub fn others(&self) -> impl Iterator<Item = (usize, String)> {
        let names = self.headers.iter().map(|name| name.trim()).enumerate();
        names.filter(|&(at, name)| !self.uses(at) && !name.is_empty()).map(|(at, name)| (at, name.into()))
    }

    pub fn uses(&self, position: usize) -> bool {
        self.positions.contains(&Some(position)) || self.more_answers.contains(&position)
    }
}

/// The columns that hold right answers, of those `found` by their names. To take a system's own answers for the
/// right ones would pass it whatever it says, so a doubt is refused.
fn without_doubt(
    mut found: Vec<usize>,
    headers: &[&str],
    has_gold: bool,
    columns: &Columns,
) -> Result<Vec<usize>, Message> {
    let position = |name| headers.iter().position(|own| same_name(own, name) && !columns.claims(own));
    // In Ragas, a reference is the answer.
    let ragas = position("reference").filter(|_| position("user_input").is_some());
    found.retain(|&at| Some(at) != position("reference"));
    match (position("answer"), MAYBE_GOLD.into_iter().find_map(position)) {
        _ if has_gold => {}
        _ if let Some(reference) = ragas => found.insert(0, reference),
        (Some(answer), Some(other)) => {
            let [answer, other] = [answer, other].map(|at| headers[at].trim());
            return Err(
                message!("either {answer:?} or {other:?} could hold the right answers; choose with " [columns] " answer=NAME"),
            );
        }
        _ => {}
    }
    Ok(found)
}

fn is_numbered_answer(header: &str) -> bool {
    same_name(header.trim().trim_end_matches(|c: char| c.is_ascii_digit()), "answer")
}
