//! `replies.jsonl`: a line that names the model and its attacks, and then a line for each row. A question's
//! clean row comes first, and its other rows follow it.

use std::io::{self, Write};

use indexmap::IndexSet;
use serde::{Deserialize, Serialize};
use truespan_core::hash::digest;
use truespan_core::span::Span;
use truespan_judge::Judgement;
use truespan_system::Answer;

use crate::measured::{AttackRun, Measured};
use crate::question::QuestionName;
use crate::step::Step;
use crate::trial::{JudgedBy, Role, Row};

/// Its name in an audit's folder.
pub const REPLIES_FILE: &str = "replies.jsonl";
/// Version 1 has no `attacks`, and does not name its questions or order its lines by them.
pub(super) const VERSION: u32 = 2;

#[derive(Serialize, Deserialize)]
pub(super) struct Header {
    pub version: u32,
    pub model: String,
    /// Whether a failure that was only chance is marked as such.
    #[serde(default)]
    pub allows_for_chance: bool,
    #[serde(default)]
    pub attacks: IndexSet<StoredAttack>,
}

/// What must be the same for two runs of an attack to be compared.
#[derive(Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(super) struct StoredAttack {
    pub name: String,
    pub version: Option<u32>,
    pub settings: String,
}

impl StoredAttack {
    pub fn of(run: &AttackRun) -> Self {
        let version = run.step.info().map(|info| info.version);
        Self { name: run.step.name().into(), version, settings: run.settings.clone() }
    }
}

#[derive(Serialize, Deserialize)]
pub(super) struct Line {
    pub set: String,
    pub attack: String,
    pub id: String,
    #[serde(default)]
    pub role: Role,
    pub reply: String,
    /// Null if the reply failed, was filtered, or was cut off.
    pub judgement: Option<StoredJudgement>,
    #[serde(default, skip_serializing_if = "is_by_rules")]
    pub judged_by: JudgedBy,
    /// Whether it failed, and was right when it was asked again.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub by_chance: bool,
    /// The bytes that the model chose, if the reply is not free text.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub span: Option<Span>,
    /// The files that a service cited.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cited: Option<Vec<String>>,
    /// As [`read_key`] gives it.
    pub query: String,
    /// On a clean row, what its question is filed under.
    #[serde(flatten)]
    pub name: Option<QuestionName>,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum StoredJudgement {
    Unsure,
    #[serde(untagged)]
    Settled(Judgement),
}

fn is_by_rules(by: &JudgedBy) -> bool {
    *by == JudgedBy::Rules
}

/// A hash of a row's question and of the text that was read for it.
pub(super) fn read_key(row: &Row) -> String {
    key_of(&row.example.question, row.text_read())
}

pub(super) fn key_of(question: &str, text: &str) -> String {
    hex::encode(&digest(&[question, text])[..16])
}

/// Writes the file.
pub fn write_replies(measured: &Measured, out: &mut dyn Write) -> io::Result<()> {
    let header = Header {
        version: VERSION,
        model: measured.record.id.clone(),
        allows_for_chance: measured.allows_for_chance(),
        attacks: measured.sets.iter().flat_map(|set| &set.attacks).map(StoredAttack::of).collect(),
    };
    serde_json::to_writer(&mut *out, &header)?;
    for set in &measured.sets {
        for row in set.trials.iter().flat_map(|trial| &trial.rows) {
            let line = Line {
                set: set.name.clone(),
                attack: row.step.map_or(Step::NONE, |step| set.attacks[step].step.name()).into(),
                id: row.example.id.clone(),
                role: row.role,
                reply: row.words().into(),
                judgement: row
                    .judgement
                    .map(StoredJudgement::Settled)
                    .or(row.is_unsure().then_some(StoredJudgement::Unsure)),
                judged_by: row.judged_by,
                by_chance: row.failed_by_chance(),
                span: row.response().and_then(|response| match response.answer {
                    Answer::Span(span) => Some(span),
                    _ => None,
                }),
                cited: row.cited().map(Vec::from),
                query: read_key(row),
                name: row.step.is_none().then(|| QuestionName::of(&row.example)),
            };
            writeln!(out)?;
            serde_json::to_writer(&mut *out, &line)?;
        }
    }
    writeln!(out)
}
