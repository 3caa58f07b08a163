//! What a reader did not read, or not with confidence, and why.

use std::collections::BTreeMap;

use truespan_core::text::counted;

use crate::passage::Unit;

/// So much of a text that is left out is kept, to be shown.
const SAMPLE_BYTES: usize = 200;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, strum::IntoStaticStr)]
pub(crate) enum Reason {
    #[strum(serialize = "not shown")]
    Hidden,
    #[strum(serialize = "struck out or deleted")]
    Struck,
    #[strum(serialize = "a comment or a setting")]
    Comment,
    #[strum(serialize = "a running header or footer")]
    Running,
    #[strum(serialize = "a footnote's mark")]
    Mark,
    #[strum(serialize = "a picture")]
    Picture,
    #[strum(serialize = "a page with too many drawing commands")]
    HeavyPage,
    #[strum(serialize = "a page that cannot be read")]
    FailedPage,
    #[strum(serialize = "a page of pictures")]
    ScannedPage,
    #[strum(serialize = "characters that cannot be read")]
    Characters,
    #[strum(serialize = "the layout of an equation")]
    Equation,
    #[strum(serialize = "the column names of a table")]
    Table,
    #[strum(serialize = "an embedded part")]
    Embedded,
    #[strum(serialize = "text from another file")]
    Included,
    #[strum(serialize = "a cell with no value")]
    Cell,
    #[strum(serialize = "the rest of the style sheet")]
    Styles,
    #[strum(serialize = "a table of questions")]
    Questions,
}

impl Reason {
    /// For what a person would have read there: what befell it, and what to do.
    /// What nobody reads needs no warning.
    fn gap(self) -> Option<[&'static str; 2]> {
        Some(match self {
            Self::Hidden | Self::Struck | Self::Comment | Self::Running | Self::Mark | Self::Picture => {
                return None;
            }
            Self::HeavyPage => {
                ["had too many drawing commands to be read", "print it to a new PDF, or save it as text"]
            }
            Self::FailedPage => ["cannot be read", "export it again, with its fonts embedded"],
            Self::ScannedPage => ["had pictures and no text", "if it is a scan, run OCR on it first"],
            Self::Characters => [
                "had characters that cannot be read, which are marked \u{fffd}",
                "export the file again, or run OCR on it",
            ],
            Self::Equation => ["had an equation whose layout is not read", "say in words what it gives"],
            Self::Table => [
                "had a table whose cells cannot be placed under their column names",
                "give each row one cell for each column",
            ],
            Self::Embedded => ["had an embedded part that is not read", "save that as a file of its own"],
            Self::Included => {
                ["took in text from another file, which is not read there", "give the built pages instead"]
            }
            Self::Cell => ["had a cell with an error or no stored value", "save the file with Excel"],
            Self::Questions => [
                "began a table of questions, which could be a test set and is left out",
                "to have it read, give the file as a path too",
            ],
            Self::Styles => ["began a part whose styles take too long to apply", "print the page to a PDF"],
        })
    }
}

#[derive(Clone, Debug)]
pub(crate) struct LeftOut {
    pub reason: Reason,
    /// Its line, page or paragraph.
    pub line: usize,
    /// How it starts.
    pub text: String,
}

/// Adds to `all`. What is left out in one place for one reason is one entry.
pub(super) fn add(all: &mut Vec<LeftOut>, reason: Reason, line: usize, text: &str) {
    if text.trim().is_empty() && matches!(reason, Reason::Hidden | Reason::Struck | Reason::Comment) {
        return;
    } else if all.last().is_none_or(|last| (last.reason, last.line) != (reason, line)) {
        all.push(LeftOut { reason, line, text: String::new() });
    }
    let Some(LeftOut { text: sample, .. }) = all.last_mut() else { return };
    for word in text.split_whitespace() {
        if sample.len() + word.len() > SAMPLE_BYTES {
            return sample.push_str(if sample.ends_with('…') { "" } else { "…" });
        }
        sample.extend([if sample.is_empty() { "" } else { " " }, word]);
    }
}

/// One sentence for each kind of thing that a person would have read, and the model will not.
pub(super) fn warning(all: &[LeftOut], unit: Unit) -> Option<String> {
    let mut lines = BTreeMap::<Reason, Vec<usize>>::new();
    for LeftOut { reason, line, .. } in all {
        lines.entry(*reason).or_default().push(*line);
    }
    let sentence = |(reason, mut lines): (Reason, Vec<usize>)| {
        let [fault, remedy] = reason.gap()?;
        lines.sort_unstable();
        lines.dedup();
        let unit: &str = unit.into();
        Some(format!("{} {fault}, such as {unit} {}; {remedy}", counted(lines.len(), unit), lines[0]))
    };
    lines.into_iter().filter_map(sentence).reduce(|first, second| format!("{first}. Also, {second}"))
}
