//! Answers from many documents: find the files, search their passages, read the best.

mod extract;
mod html;
mod index;
mod markdown;
mod passage;
mod pdf;
mod split;
mod walk;

use std::path::PathBuf;

pub(crate) use extract::Extractor;
use indexmap::IndexSet;
pub(crate) use passage::Passage;
use serde::Serialize;

use self::extract::Kind;
use self::index::Index;
use self::walk::File;
use crate::model::Origin;
use crate::status::{Status, counted};
use crate::{Answer, Error, ErrorKind, Model, Result};

/// Named files with less text than this take seconds to read whole, and so are not searched.
const SHORT_BYTES: usize = 64 << 10;
/// Logits that a span gains for a point of its passage's BM25 score. Chosen on training articles.
const MATCH_WEIGHT: f32 = 0.75;

/// A text for the model to read, and where it is from.
pub(crate) struct Excerpt {
    /// The path, if it is from a file.
    pub source: Option<String>,
    pub passage: Passage,
    /// Its BM25 score, or 0 if nothing was searched.
    pub matched: f32,
}

/// An answer, with its offsets in its document.
#[derive(Serialize)]
pub(crate) struct Found<'a> {
    #[serde(flatten)]
    pub answer: Answer,
    #[serde(flatten)]
    pub place: Place<'a>,
    /// The text that the model read, and the answer's bytes in it.
    #[serde(skip)]
    pub read: (&'a str, truespan_core::span::Span),
}

#[derive(Default, Serialize)]
pub(crate) struct Place<'a> {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub source: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub line: Option<usize>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub page: Option<usize>,
}

impl Excerpt {
    /// The place of a byte of the passage.
    pub fn place(&self, byte: usize) -> Place<'_> {
        let (source, page) = (self.source.as_deref(), self.passage.page);
        let line = (source.is_some() && page.is_none()).then(|| self.passage.locate(byte).line);
        Place { source, line, page }
    }
}

/// The files under some paths.
pub(crate) struct Documents<'a> {
    roots: &'a [PathBuf],
    files: Vec<File>,
    extractor: &'a Extractor,
    status: Status,
}

impl<'a> Documents<'a> {
    pub fn find(roots: &'a [PathBuf], extractor: &'a Extractor, status: Status) -> Result<Self> {
        Ok(Self { roots, files: walk::files(roots, status)?, extractor, status })
    }

    /// What the model should read for `question`: short named files whole, or else the best `count` passages.
    pub fn select(&self, question: &str, count: usize) -> Result<Vec<Excerpt>> {
        if self.roots.iter().any(|root| root.is_dir()) {
            return self.search(question, count);
        }
        let is_one_text = matches!(&self.files[..], [file] if Kind::of(&file.path) == Kind::Text);
        // A pipe cannot be read twice.
        let has_stream = self.files.iter().any(|file| file.stamp.is_none());
        match self.read_up_to(if is_one_text || has_stream { usize::MAX } else { SHORT_BYTES })? {
            Some(whole) => Ok(whole),
            None => self.search(question, count),
        }
    }

    /// Every document, whole.
    pub fn read_all(&self) -> Result<Vec<Excerpt>> {
        self.read_up_to(usize::MAX).map(Option::unwrap_or_default)
    }

    /// The `count` passages that best match `question`, best first.
    pub fn search(&self, question: &str, count: usize) -> Result<Vec<Excerpt>> {
        let index = Index::refreshed(self.roots, &self.files, self.extractor, self.status)?;
        self.report(index.problems(), index.is_empty())?;
        let excerpt = |(key, passage, matched): (String, Passage, f32)| {
            let source = self.files.iter().find(|file| file.key == key)?.source();
            Some(Excerpt { source, passage, matched })
        };
        let excerpts: Vec<_> = index.search(question, count)?.into_iter().filter_map(excerpt).collect();
        if excerpts.is_empty() {
            self.status.note("no passage shares a word with the question");
        }
        Ok(excerpts)
    }

    /// `None` if the documents hold more text than `most_bytes`.
    fn read_up_to(&self, most_bytes: usize) -> Result<Option<Vec<Excerpt>>> {
        let (mut excerpts, mut problems, mut bytes) = (Vec::new(), Vec::new(), 0);
        for file in &self.files {
            match self.extractor.read(&file.path) {
                Ok(document) => {
                    bytes += document.parts.iter().map(|part| part.text.len()).sum::<usize>();
                    let excerpt = |passage| Excerpt { source: file.source(), passage, matched: 0.0 };
                    excerpts.extend(document.parts.into_iter().map(excerpt));
                    problems.extend(document.gap);
                }
                Err(error) => problems.push(error.to_string()),
            }
            if bytes > most_bytes {
                return Ok(None);
            }
        }
        excerpts.retain(|excerpt| !excerpt.passage.text.trim().is_empty());
        self.report(problems, excerpts.is_empty())?;
        Ok(Some(excerpts))
    }

    /// Names each file that could not be read. That is an error only if nothing else could.
    fn report(&self, mut problems: Vec<String>, is_empty: bool) -> Result<()> {
        let last = if is_empty { problems.pop() } else { None };
        problems.iter().for_each(|problem| self.status.warn(problem));
        if is_empty {
            return Err(last.map_or_else(nothing_to_read, |problem| Error::new(ErrorKind::Data, problem)));
        } else if problems.len() > 1 {
            self.status
                .warn(format!("the answer does not draw on the {} above", counted(problems.len(), "file")));
        }
        Ok(())
    }
}

pub(crate) fn nothing_to_read() -> Error {
    Error::new(ErrorKind::Data, "the text to look in is empty; give --context, a file, or pipe text in")
}

/// The best `top_k` distinct answers across `excerpts`.
pub(crate) fn ask<'a>(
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
            let answer = excerpt.passage.in_document(span, answer);
            Found { answer, place: excerpt.place(span.start), read: (&excerpt.passage.text, span) }
        }
        None => Found { answer, place: Place::default(), read: Default::default() },
    };
    Ok(answers.into_iter().map(locate).collect())
}
