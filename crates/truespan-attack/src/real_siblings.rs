//! The look-alike facts that a user's own documents have for a question.

use serde::{Deserialize, Serialize};
use truespan_data::dataset::Example;

/// The column of a row of the attack `siblings` that holds its [`Rivals`], as JSON.
const RIVALS: &str = "truespan_rivals";

/// The facts of one question's group.
#[derive(Clone, Debug, Default)]
pub struct RealSiblings {
    /// The fact that answers the question. An unanswerable one has only its place.
    pub own: SiblingFact,
    /// Those of the other siblings.
    pub others: Vec<SiblingFact>,
}

/// What one sibling states.
#[derive(Clone, Debug, Default)]
pub struct SiblingFact {
    /// Its file.
    pub source: String,
    /// Its file, line and headings, for a person to read.
    pub place: String,
    /// Its sentence.
    pub text: String,
    /// Its value, in the sentence's words.
    pub value: String,
    /// The same for two values that are equal.
    pub key: String,
    /// The words that name it, such as "2027", if they can take the place of the asked sibling's in the question.
    pub name: Option<String>,
    /// The scan's own question for it.
    pub question: Option<String>,
    /// Whether another question of the set asks for it.
    pub is_asked: bool,
}

/// Where a row's right answer stands, and what the other siblings say.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Rivals {
    /// The right answer's place.
    pub place: String,
    /// Each other value, with its place.
    pub others: Vec<[String; 2]>,
}

impl Rivals {
    /// Only a row of the attack `siblings` has them.
    pub fn of(row: &Example) -> Option<Self> {
        serde_json::from_str(&row.column(RIVALS)?).ok()
    }
}

impl RealSiblings {
    /// `row`, which asks for `fact`, with the group's other values as its rivals.
    pub(crate) fn with_rivals(&self, row: Example, fact: &SiblingFact) -> Example {
        let others = self
            .others
            .iter()
            .chain([&self.own])
            .filter(|other| other.key != fact.key && !other.value.is_empty());
        let rivals = Rivals {
            place: fact.place.clone(),
            others: others.map(|other| [other.value.clone(), other.place.clone()]).collect(),
        };
        Example { extra: row.extra.with(RIVALS, &serde_json::json!(rivals).to_string()), ..row }
    }
}
