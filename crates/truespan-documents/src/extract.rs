//! From a file to its text, by the file's extension.

use std::path::Path;

use truespan_data::formats::{Limits, LoadOptions, Source};

use super::passage::Passage;
use super::pdf::{self, Unreadable};
use super::{html, markdown};
use truespan_core::{Error, ErrorKind, Message, Result, message};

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

impl Extractor {
    pub(super) fn read(&self, path: &Path) -> Result<Document> {
        let most_bytes = self.most_mib.saturating_mul(1 << 20);
        let fault = |why: Message| Error::new(ErrorKind::Data, message!({path.display()} ": " (why)));
        let too_large = || {
            fault(
                message!("the document is past the limit of " {self.most_mib} " MiB; raise it with " [max_document_mib]),
            )
        };
        if path.metadata().is_ok_and(|file| file.len() > most_bytes) {
            return Err(too_large());
        }
        let text = || {
            let max_passage_chars = self.options.limits.max_passage_chars.max(most_bytes / 4);
            let limits = Limits { max_passage_chars, ..self.options.limits };
            let options = LoadOptions { limits, ..self.options.clone() };
            Source::open(path, &limits).and_then(|source| source.passage(&options))
        };
        let whole = match Kind::of(path) {
            Kind::Text => Passage::plain(text()?),
            Kind::Markdown => markdown::read(text()?),
            Kind::Html => html::read(&text()?),
            Kind::Pdf => {
                let bytes = std::fs::read(path).map_err(|cause| {
                    fault(message!("{cause}; check the path and its permissions")).because(cause)
                })?;
                let (parts, gap) = pdf::read(&bytes, most_bytes).map_err(|why| match why {
                    Unreadable::TooLarge => too_large(),
                    Unreadable::Faulty(why) => fault(why.into()),
                })?;
                return Ok(Document { parts, gap: gap.map(|gap| fault(gap.into()).to_string()) });
            }
        };
        Ok(Document { parts: vec![whole], gap: None })
    }
}
