//! Which reader a file gets, by its name.

use std::path::Path;

/// The extensions that are taken from a folder. A file that is named is text unless it has another here.
pub(crate) const EXTENSIONS: [(&str, Kind); 18] = [
    ("txt", Kind::Text),
    ("text", Kind::Text),
    ("rst", Kind::Rst),
    ("md", Kind::Markdown),
    ("markdown", Kind::Markdown),
    ("mdx", Kind::Markdown),
    ("html", Kind::Html),
    ("htm", Kind::Html),
    ("xhtml", Kind::Html),
    ("pdf", Kind::Pdf),
    ("docx", Kind::Word),
    ("docm", Kind::Word),
    ("pptx", Kind::Slides),
    ("pptm", Kind::Slides),
    ("xlsx", Kind::Workbook),
    ("xlsm", Kind::Workbook),
    ("csv", Kind::Delimited),
    ("tsv", Kind::Delimited),
];
/// How the names start of the files that are text without an extension. Any other can be a key or a program.
const BARE_NAMES: [&str; 12] = [
    "authors", "changelog", "changes", "contributing", "copying", "faq", "install", "licence", "license",
    "news", "notice", "readme",
];

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Kind {
    Text,
    Markdown,
    Rst,
    Html,
    Pdf,
    Word,
    Slides,
    Workbook,
    Delimited,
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
