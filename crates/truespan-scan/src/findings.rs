//! What a scan finds.

use serde::Serialize;
use truespan_core::hash::digest;
use truespan_model::Citation;

/// In hexadecimal digits.
pub(crate) const ID_LENGTH: usize = 12;

/// What [`Scan::run`](crate::Scan::run) gives. Its JSON is `scan.json`.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Scanned {
    /// The version of this format.
    pub schema_version: u32,
    /// The version of truespan that made it.
    pub truespan_version: &'static str,
    /// The files that were read.
    pub files: usize,
    /// Those that could not be.
    pub unread_files: usize,
    /// The values that they state.
    pub facts: usize,
    /// The model that compared the facts. There is none if they were compared by their words.
    pub model: Option<String>,
    /// Contradictions first, and then the groups that are easiest to confuse.
    pub groups: Vec<Group>,
    /// The files that are copies of one document.
    pub copies: Vec<Copies>,
    /// The rows of `questions.csv`.
    #[serde(skip)]
    pub questions: Vec<Question>,
    /// What to know before trusting it.
    pub warnings: Vec<String>,
}

/// Facts that look alike, of which some differ in value.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Group {
    /// It stays the same while the facts' files, words and values do.
    pub id: String,
    /// The least that tells two of its facts apart.
    pub kind: Kind,
    /// Whether the file of accepted findings lists it.
    pub accepted: bool,
    /// In the order of the documents.
    pub facts: Vec<Fact>,
}

/// What tells facts apart, from the least to the most.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    /// Nothing does.
    Contradiction,
    /// Only the titles of their documents.
    Title,
    /// A heading above them.
    Heading,
    /// A word of their own sentences, or their row or column.
    Sentence,
}

/// One value that a document states.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Fact {
    /// Its file, its place there and its headings.
    #[serde(flatten)]
    pub citation: Citation,
    /// Its sentence. For a table's cell, that is its row, its column and its own text.
    pub text: String,
    /// The value, in the document's own words.
    pub value: String,
    /// The same for two values that are equal.
    #[serde(skip)]
    #[doc(hidden)]
    pub key: String,
    /// A question that only this fact answers, if a clear one could be made.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub question: Option<String>,
    /// The words that say which sibling it is about, such as "2026" or "Team".
    #[serde(skip)]
    #[doc(hidden)]
    pub sibling: Option<String>,
    /// The same for facts of a group that are in the same words, but for their values.
    #[serde(skip)]
    #[doc(hidden)]
    pub wording: String,
    /// Its headings and its text, with what differs from the group's other facts marked.
    #[serde(skip)]
    #[doc(hidden)]
    pub marked: [Vec<Marked>; 2],
}

/// A stretch of text on the page.
#[derive(Clone, Debug, Serialize)]
#[doc(hidden)]
pub struct Marked {
    pub text: String,
    pub mark: Option<Mark>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
#[doc(hidden)]
pub enum Mark {
    Value,
    Differs,
}

/// Files with one title and mostly the same sentences. Unless all are the same, some are stale.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Copies {
    /// It stays the same while the files' names do.
    pub id: String,
    /// Whether the file of accepted findings lists it.
    pub accepted: bool,
    /// The files, with the one that was changed last at the start.
    pub sources: Vec<String>,
    /// In how many facts they contradict each other.
    pub contradictions: usize,
}

/// A question that was made by rule.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Question {
    /// It stays the same while the rule gives the same words.
    pub id: String,
    /// What is asked.
    pub question: String,
    /// There is none if the sibling that it names lacks the fact.
    pub answer: Option<String>,
    /// The file that has the answer, or that lacks it.
    pub source: String,
    /// The chat model that reworded it, if one did.
    pub writer: Option<String>,
    /// The words that name its sibling.
    #[doc(hidden)]
    pub sibling: Option<String>,
    /// If it has no answer: the fact that another sibling has.
    #[doc(hidden)]
    pub rival: Option<Box<Fact>>,
}

impl Scanned {
    /// Those of [`Self::groups`] in which nothing tells the facts apart.
    pub fn contradictions(&self) -> impl Iterator<Item = &Group> {
        self.groups.iter().filter(|group| group.kind == Kind::Contradiction)
    }
}

pub(crate) fn id_of(parts: &[&str]) -> String {
    hex::encode(&digest(parts)[..ID_LENGTH / 2])
}
