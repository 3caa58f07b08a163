//! `replies.jsonl`: what a model answered in service to each row of an audit, after a line that names the model.

use std::collections::HashMap;
use std::io::{self, Write};
use std::path::Path;

use serde::{Deserialize, Serialize};
use truespan_core::hash::digest;
use truespan_core::reader::{Query, Reading};
use truespan_core::span::Span;
use truespan_core::{Error, ErrorKind, Result};
use truespan_judge::Judgement;

/// Its name in an audit's folder.
pub const FILE: &str = "replies.jsonl";
const VERSION: u32 = 1;

#[derive(Serialize, Deserialize)]
struct Header {
    version: u32,
    model: String,
}

/// One row's reply.
#[derive(Serialize, Deserialize)]
pub struct Line {
    /// The row's set.
    pub set: String,
    /// Its attack.
    pub attack: String,
    /// Its id.
    pub id: String,
    /// The words of the reply.
    pub reply: String,
    /// What the judge made of it.
    pub judgement: Judgement,
    /// The bytes that the model chose, if the reply is not free text.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub span: Option<Span>,
    /// The row's [`key`].
    pub query: String,
}

/// What a reply is filed under, so that a changed row cannot take an old one.
pub fn key(query: Query<'_>) -> String {
    hex::encode(&digest(&[query.question, query.passage])[..16])
}

/// Writes the file for the model of this id.
pub fn write(model: &str, lines: &[Line], out: &mut dyn Write) -> io::Result<()> {
    serde_json::to_writer(&mut *out, &Header { version: VERSION, model: model.into() })?;
    for line in lines {
        writeln!(out)?;
        serde_json::to_writer(&mut *out, line)?;
    }
    writeln!(out)
}

/// The replies of a file, by their key.
pub(crate) struct Replies(HashMap<String, (String, Option<Span>)>);

impl Replies {
    pub fn read(path: &Path) -> Result<Self> {
        let fault = |why: String| Error::new(ErrorKind::Data, format!("{}: {why}", path.display()));
        let text = std::fs::read_to_string(path).map_err(|cause| {
            fault(format!("{cause}; run that audit again, to store its replies")).because(cause)
        })?;
        let damaged = |number: usize, cause: serde_json::Error| {
            fault(format!("line {number} is damaged; run that audit again")).because(cause)
        };
        let mut lines = text.lines();
        let header: Header =
            serde_json::from_str(lines.next().unwrap_or("")).map_err(|cause| damaged(1, cause))?;
        if header.version > VERSION {
            return Err(fault("a later truespan wrote it; upgrade".into()));
        }
        let mut replies = HashMap::new();
        for (number, line) in (2..).zip(lines) {
            let Line { query, reply, span, .. } =
                serde_json::from_str(line).map_err(|cause| damaged(number, cause))?;
            replies.insert(query, (reply, span));
        }
        Ok(Self(replies))
    }

    pub fn reading(&self, query: Query<'_>) -> Option<Reading> {
        match self.0.get(&key(query))? {
            (reply, Some(span)) => {
                (query.passage.get(span.range()) == Some(reply)).then(|| Reading::of_span(*span))
            }
            (reply, None) => Some(Reading::of_text(query.passage, reply)),
        }
    }
}
