//! From a file to its text, by the file's name.

mod flow;
mod html;
mod markdown;
mod pdf;
mod raised;
mod table;
mod unreadable;
mod word;

use std::fs::File;
use std::io::Read;
use std::path::Path;

use truespan_core::{Error, ErrorKind, Message, Result, message};
use truespan_data::formats::{Encoding, Limits, LoadOptions, Source};

use self::flow::Flow;
use self::html::charset;
use self::unreadable::Unreadable;
use crate::passage::{Passage, Unit};

/// The extensions that are taken from a folder. A file that is named is text unless it has another here.
pub(crate) const EXTENSIONS: [(&str, Kind); 11] = [
    ("txt", Kind::Text),
    ("text", Kind::Text),
    ("rst", Kind::Text),
    ("md", Kind::Markdown),
    ("markdown", Kind::Markdown),
    ("html", Kind::Html),
    ("htm", Kind::Html),
    ("xhtml", Kind::Html),
    ("pdf", Kind::Pdf),
    ("docx", Kind::Word),
    ("docm", Kind::Word),
];
/// How the names start of the files that are text without an extension. Any other can be a key or a program.
const BARE_NAMES: [&str; 12] = [
    "authors", "changelog", "changes", "contributing", "copying", "faq", "install", "licence", "license",
    "news", "notice", "readme",
];
/// Documents that would pass for text in a wrong encoding.
const OTHER_FORMATS: [&str; 13] =
    ["doc", "epub", "key", "msg", "odp", "ods", "odt", "pages", "ppt", "pptx", "rtf", "xls", "xlsx"];

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Kind {
    Text,
    Markdown,
    Html,
    Pdf,
    Word,
}

impl Kind {
    pub fn listed(path: &Path) -> Option<Self> {
        let Some(extension) = path.extension() else {
            let start = path.file_name()?.to_str()?.split(['-', '_']).next()?;
            return BARE_NAMES.iter().any(|name| name.eq_ignore_ascii_case(start)).then_some(Self::Text);
        };
        EXTENSIONS.iter().find(|(known, _)| extension.eq_ignore_ascii_case(known)).map(|&(_, kind)| kind)
    }

    pub fn of(path: &Path) -> Self {
        Self::listed(path).unwrap_or(Self::Text)
    }
}

pub(crate) struct Document {
    pub text: Passage,
    /// What could not be read of it.
    pub gap: Option<String>,
}

/// How documents are read.
pub(crate) struct Extractor {
    pub encoding: Encoding,
    pub most_mib: u64,
}

impl Extractor {
    pub fn read(&self, path: &Path) -> Result<Document> {
        let most_bytes = self.most_mib.saturating_mul(1 << 20);
        let fault = |why: Message| Error::new(ErrorKind::Data, message!({path.display()} ": " (why)));
        let unreadable = |why| match why {
            Unreadable::Faulty(why) => fault(why.into()),
            Unreadable::TooLarge => fault(
                message!("the document is past the limit of " {self.most_mib} " MiB; raise it with " [max_document_mib]),
            ),
        };
        if path.metadata().is_ok_and(|file| file.len() > most_bytes) {
            return Err(unreadable(Unreadable::TooLarge));
        } else if OTHER_FORMATS
            .iter()
            .any(|other| path.extension().is_some_and(|own| own.eq_ignore_ascii_case(other)))
        {
            return Err(fault("files of this type are not read; save it as .docx or PDF".into()));
        }
        let bytes = |most: u64| {
            let mut bytes = Vec::new();
            let read = File::open(path).and_then(|file| file.take(most).read_to_end(&mut bytes));
            read.map(|_| bytes).map_err(|cause| {
                fault(message!("{cause}; check the path and its permissions")).because(cause)
            })
        };
        let text = |encoding| {
            let limits =
                Limits { max_passage_chars: most_bytes, max_data_mib: self.most_mib, ..Limits::default() };
            Source::open(path, &limits)?.passage(&LoadOptions { limits, encoding, ..LoadOptions::default() })
        };
        let flow = |unit| Flow::new(unit, most_bytes.try_into().unwrap_or(usize::MAX));
        let (flow, gap) = match Kind::of(path) {
            Kind::Text => return Ok(Document { text: Passage::plain(text(self.encoding)?), gap: None }),
            Kind::Markdown => (markdown::read(&text(self.encoding)?, flow(Unit::Line)), None),
            Kind::Html => {
                let encoding = charset::declared(&bytes(charset::OPENING_BYTES)?).unwrap_or(self.encoding);
                (html::read(&text(encoding).or_else(|_| text(self.encoding))?, flow(Unit::Line)), None)
            }
            Kind::Word => (
                word::read(&bytes(most_bytes)?, flow(Unit::Paragraph), most_bytes).map_err(unreadable)?,
                None,
            ),
            Kind::Pdf => pdf::read(&bytes(most_bytes)?, flow(Unit::Page), most_bytes).map_err(unreadable)?,
        };
        let text = flow.finish().map_err(unreadable)?;
        Ok(Document { text, gap: gap.map(|gap| fault(gap.into()).to_string()) })
    }
}
