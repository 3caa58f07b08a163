//! The job of answering one question from excerpts.

use indexmap::IndexSet;
use serde::Serialize;
use truespan_core::Result;
use truespan_core::span::Span;
use truespan_model::{Answer, Model, Origin};

use crate::excerpt::{Citation, Excerpt};

/// Logits that a span gains for a point of its passage's BM25 score. Chosen on training articles.
const MATCH_WEIGHT: f32 = 0.75;

/// An answer from documents.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Found<'a> {
    /// Its offsets count in its document.
    #[serde(flatten)]
    pub answer: Answer,
    /// Where it stands.
    #[serde(flatten)]
    pub citation: Citation<'a>,
    /// The text that the model read, and the answer's bytes in it.
    #[serde(skip)]
    pub read: (&'a str, Span),
}

/// The best `top_k` distinct answers across `excerpts`.
pub fn ask<'a>(
    model: &Model,
    question: &str,
    excerpts: &'a [Excerpt],
    top_k: usize,
) -> Result<Vec<Found<'a>>> {
    let best_match = excerpts.iter().map(|excerpt| excerpt.matched).fold(0.0, f32::max);
    let text = |excerpt: &'a Excerpt| (&*excerpt.passage.text, MATCH_WEIGHT * (excerpt.matched - best_match));
    let texts: Vec<_> = excerpts.iter().map(text).collect();
    // Neighbouring passages can share a sentence, so a span can come twice.
    let document = |excerpt: &'a Excerpt| (excerpt.source.as_deref(), excerpt.passage.page);
    let documents: IndexSet<_> = excerpts.iter().map(document).collect();
    let origin = |at: usize, span| {
        (documents.get_index_of(&document(&excerpts[at])).unwrap_or(at), excerpts[at].passage.offsets(span))
    };
    let origin = (documents.len() < excerpts.len()).then_some(&origin as Origin<'_>);
    let answers = model.ask_across(question, &texts, origin, top_k)?;
    let locate = |(at, answer): (usize, Answer)| match excerpts.get(at).filter(|_| !answer.answer.is_empty())
    {
        Some(excerpt) => {
            let span = excerpt.passage.span_of(&answer);
            // Free text that the passage lacks has no place in the document.
            let answer = if span.is_empty() { answer } else { excerpt.passage.in_document(span, answer) };
            Found { answer, citation: excerpt.citation(span.start), read: (&excerpt.passage.text, span) }
        }
        None => Found { answer, citation: Citation::default(), read: Default::default() },
    };
    Ok(answers.into_iter().map(locate).collect())
}
