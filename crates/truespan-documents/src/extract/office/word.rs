//! A Word file (ECMA-376) as it is shown with its tracked changes accepted.

mod body;
mod styles;
mod xml;

use std::io::{Cursor, Read};

use zip::ZipArchive;

use self::body::Body;
use self::styles::Styles;
use super::flow::Flow;
use super::unreadable::Unreadable;

/// How the names of the parts with further text start.
const MARGINS: [&str; 4] = ["word/footnotes", "word/endnotes", "word/header", "word/footer"];

struct Package<'a> {
    archive: ZipArchive<Cursor<&'a [u8]>>,
    bytes_left: u64,
}

pub(super) fn read(bytes: &[u8], flow: Flow, most_bytes: u64) -> Result<Flow, Unreadable> {
    if bytes.starts_with(&[0xd0, 0xcf, 0x11, 0xe0]) {
        return Err(Unreadable::Faulty(
            "this Word file needs a password, or is in the old .doc format; save it as a plain .docx".into(),
        ));
    }
    let archive = ZipArchive::new(Cursor::new(bytes)).map_err(damaged)?;
    let mut package = Package { archive, bytes_left: most_bytes };
    let main = main_part(&package.part("_rels/.rels")?.unwrap_or_default()).map_err(damaged)?;
    let styles = Styles::read(&package.part("word/styles.xml")?.unwrap_or_default()).map_err(damaged)?;
    let mut body = Body::new(flow, &styles);
    let document = package.part(&main)?.filter(|_| main.starts_with("word/"));
    body.read(&document.ok_or_else(|| damaged("it holds no Word document"))?).map_err(damaged)?;

    let names = package.archive.file_names().flatten().map(String::from);
    let mut margins: Vec<(usize, String)> = names
        .filter_map(|name| Some((MARGINS.iter().position(|start| name.starts_with(start))?, name)))
        .collect();
    margins.sort();
    body.flow.leave_headings();
    for (_, name) in margins.iter().filter(|(_, name)| name.ends_with(".xml")) {
        body.read(&package.part(name)?.unwrap_or_default()).map_err(damaged)?;
    }
    Ok(body.flow)
}

fn damaged(cause: impl std::fmt::Display) -> Unreadable {
    Unreadable::damaged("Word", cause)
}

/// Word on the web calls it `document2.xml`.
fn main_part(relationships: &str) -> xml::Result<String> {
    let mut main = "word/document.xml".to_owned();
    xml::walk(relationships, |event| {
        if let xml::Event::Start(element) = event
            && element.attribute("Type").is_some_and(|kind| kind.ends_with("/officeDocument"))
            && let Some(target) = element.attribute("Target")
        {
            main = target.trim_start_matches('/').into();
        }
    })?;
    Ok(main)
}

impl Package<'_> {
    /// What the part really unpacks to is counted, since the size that it states can be wrong.
    fn part(&mut self, name: &str) -> Result<Option<String>, Unreadable> {
        let Some(index) = self.archive.index_for_name(name) else { return Ok(None) };
        let (part, mut bytes) = (self.archive.by_index(index).map_err(damaged)?, Vec::new());
        if part.size() > self.bytes_left {
            return Err(Unreadable::TooLarge);
        }
        part.take(self.bytes_left.saturating_add(1)).read_to_end(&mut bytes).map_err(damaged)?;
        self.bytes_left = self.bytes_left.checked_sub(bytes.len() as u64).ok_or(Unreadable::TooLarge)?;
        String::from_utf8(bytes).map(Some).map_err(|_| damaged(format!("{name} is not in UTF-8")))
    }
}
