//! From a file to its text, by the file's name.

mod delimited;
mod directives;
mod equation;
mod flow;
mod html;
mod left_out;
mod markdown;
mod office;
mod pdf;
mod pen;
mod raised;
mod rst;
mod sheet;
mod source_lines;
mod symbols;
mod table;
mod unreadable;
mod xml;

use std::fs::File;
use std::io::Read;

use truespan_core::{Error, ErrorKind, Message, Result, message};
use truespan_data::formats::{Encoding, Limits, LoadOptions, Source};

use self::flow::Flow;
use self::html::charset;
use self::left_out::LeftOut;
use self::office::{slides, word, workbook};
use self::unreadable::Unreadable;
use crate::kind::Kind;
use crate::options::SearchOptions;
use crate::passage::{Passage, Unit};
use crate::walk;

/// Documents that would pass for text in a wrong encoding.
const OTHER_FORMATS: [&str; 11] =
    ["doc", "epub", "key", "msg", "odp", "ods", "odt", "pages", "ppt", "rtf", "xls"];

pub(crate) struct Document {
    pub text: Passage,
    pub left_out: Vec<LeftOut>,
    /// The warning for what a person would have read of that.
    pub gap: Option<String>,
}

/// How documents are read.
pub(crate) struct Extractor {
    pub encoding: Encoding,
    pub most_mib: u64,
}

impl Extractor {
    pub fn new(options: &SearchOptions) -> Self {
        Self { encoding: options.document_encoding.unwrap_or_default(), most_mib: options.max_document_mib }
    }

    pub fn read(&self, file: &walk::File) -> Result<Document> {
        let (path, is_named) = (&*file.path, file.is_named());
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
            return Err(fault(
                "files of this type are not read; save it as .docx, .pptx, .xlsx or PDF".into(),
            ));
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
            let options = LoadOptions { limits, encoding, ..LoadOptions::default() };
            let text = Source::open(path, &limits).and_then(|source| source.passage(&options));
            text.map_err(Error::from).map_err(|cause| {
                Error::new(cause.kind(), cause.message().renamed("encoding", "document_encoding"))
                    .because(cause)
            })
        };
        let flow = |unit| Flow::new(unit, most_bytes.try_into().unwrap_or(usize::MAX));
        let flow = match Kind::of(path) {
            Kind::Text => {
                return Ok(Document {
                    text: Passage::titled(text(self.encoding)?),
                    left_out: Vec::new(),
                    gap: None,
                });
            }
            Kind::Markdown => Ok(markdown::read(&text(self.encoding)?, flow(Unit::Line))),
            Kind::Rst => Ok(rst::read(&text(self.encoding)?, flow(Unit::Line))),
            Kind::Delimited => Ok(delimited::read(&text(self.encoding)?, flow(Unit::Line), is_named)),
            Kind::Html => {
                let encoding = charset::declared(&bytes(charset::OPENING_BYTES)?).unwrap_or(self.encoding);
                Ok(html::read(&text(encoding).or_else(|_| text(self.encoding))?, flow(Unit::Line)))
            }
            Kind::Word => word::read(&bytes(most_bytes)?, flow(Unit::Paragraph), most_bytes),
            Kind::Slides => slides::read(&bytes(most_bytes)?, flow(Unit::Page), most_bytes),
            Kind::Workbook => workbook::read(&bytes(most_bytes)?, flow(Unit::Line), most_bytes, is_named),
            Kind::Pdf => pdf::read(&bytes(most_bytes)?, flow(Unit::Page), most_bytes),
        };
        let (text, left_out) = flow.and_then(Flow::finish).map_err(unreadable)?;
        let has_only_pictures =
            text.text.is_empty() && left_out.iter().any(|own| own.reason == left_out::Reason::Picture);
        let scan = has_only_pictures
            .then(|| "it has pictures and no text; if it is a scan, run OCR on it first".into());
        let gap = left_out::warning(&left_out, text.unit).or(scan).map(|gap| fault(gap.into()).to_string());
        Ok(Document { text, left_out, gap })
    }
}
