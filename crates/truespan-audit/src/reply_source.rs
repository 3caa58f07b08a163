//! Where the local copy of a service's documents has the answer that the service gave.

use truespan_core::Result;
use truespan_core::span::Span;
use truespan_documents::Retriever;
use truespan_judge::place_of_reply;

use crate::file_name::is_same_file;
use crate::trial::Row;

pub(crate) struct ReplySource {
    pub file: String,
    pub passage: String,
    /// The answer's place in that.
    pub place: Span,
}

/// Of the passages that match the question and its reply, the one with most of the reply's own words in a
/// row. If the reply cites files, it is in one of those.
pub(crate) fn find(row: &Row, retriever: &Retriever<'_>) -> Result<Option<ReplySource>> {
    let (question, reply) = (&row.example.question, row.words());
    let cited = row.cited().unwrap_or_default();
    let mut best: Option<ReplySource> = None;
    for [file, passage] in retriever.passages_like(&format!("{question} {reply}"))? {
        if (cited.is_empty() || cited.iter().any(|name| is_same_file(name, &file)))
            && let Some(place) = place_of_reply(reply, question, &passage)
            && best.as_ref().is_none_or(|best| place.range().len() > best.place.range().len())
        {
            best = Some(ReplySource { file, passage, place });
        }
    }
    Ok(best)
}
