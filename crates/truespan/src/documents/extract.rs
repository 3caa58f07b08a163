//! From a file to its text, by the file's extension.

use std::path::Path;

use truespan_core::formats::{Limits, LoadOptions, Source};

use super::passage::Passage;
use super::{html, markdown, pdf};
use crate::error::OrError;
use crate::{Error, ErrorKind, Result};

/// The extensions that are taken from a folder. A file that is named is text unless it has another here.
pub(super) const EXTENSIONS: [(&str, Kind); 9] = [
    ("txt", Kind::Text),
    ("text", Kind::Text),
    ("rst", Kind::Text),
    ("md", Kind::Markdown),
    ("markdown", Kind::Markdown),
    ("html", Kind::Html),
    ("htm", Kind::Html),
    ("xhtml", Kind::Html),
    ("pdf", Kind::Pdf),
];

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Kind {
    Text,
    Markdown,
    Html,
    Pdf,
}

impl Kind {
    pub fn listed(path: &Path) -> Option<Self> {
        let extension = path.extension()?;
        EXTENSIONS.iter().find(|(known, _)| extension.eq_ignore_ascii_case(known)).map(|&(_, kind)| kind)
    }

    pub fn of(path: &Path) -> Self {
        Self::listed(path).unwrap_or(Self::Text)
    }
}

pub(super) struct Document {
    /// A PDF's pages, or else the whole text.
    pub parts: Vec<Passage>,
    /// What could not be read of it.
    pub gap: Option<String>,
}

/// How documents are read.
#[derive(Debug)]
pub(crate) struct Extractor {
    pub options: LoadOptions,
    pub most_mib: u64,
}

pub(super) fn too_large(most_bytes: u64) -> String {
    format!("the document is past the limit of {} MiB; raise it with --max-document-mib", most_bytes >> 20)
}

impl Extractor {
    pub(super) fn read(&self, path: &Path) -> Result<Document> {
        let most_bytes = self.most_mib.saturating_mul(1 << 20);
        let fault = |why: String| Error::new(ErrorKind::Data, format!("{}: {why}", path.display()));
        if path.metadata().is_ok_and(|file| file.len() > most_bytes) {
            return Err(fault(too_large(most_bytes)));
        }
        let text = || {
            let passage_chars = self.options.limits.passage_chars.max(most_bytes / 4);
            let limits = Limits { passage_chars, ..self.options.limits };
            let options = LoadOptions { limits, ..self.options.clone() };
            Source::open(path, &limits).and_then(|source| source.passage(&options)).or_error()
        };
        let whole = match Kind::of(path) {
            Kind::Text => Passage::plain(text()?),
            Kind::Markdown => markdown::read(text()?),
            Kind::Html => html::read(&text()?),
            Kind::Pdf => {
                let bytes = std::fs::read(path)
                    .map_err(|cause| fault(format!("{cause}; check the path and its permissions")))?;
                let (parts, gap) = pdf::read(&bytes, most_bytes).map_err(fault)?;
                return Ok(Document { parts, gap: gap.map(|gap| fault(gap).to_string()) });
            }
        };
        Ok(Document { parts: vec![whole], gap: None })
    }
}
