//! A scan's findings as a page and for the terminal, and the files that it leaves in its folder.

use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use minijinja::value::Serde;
use minijinja::{Value, context};
use serde_json::json;
use truespan_core::hash::sha256_of;
use truespan_core::output::{Files, Output, is_within};
use truespan_core::text::{counted, printable};
use truespan_core::{Error, Result, message};
use truespan_documents::Documents;
use truespan_scan::{Fact, Group, Kind, Scanned};

use crate::failure::start_of;
use crate::summaries;

const FILES: [&str; 3] = ["scan.html", "scan.json", "questions.csv"];
/// The key of `scan.json` by which an edit to `questions.csv` is noticed.
const QUESTIONS_HASH: &str = "questions_sha256";
/// The page has every contradiction, and so many other groups. `scan.json` has them all.
const MOST_ON_THE_PAGE: usize = 1000;
/// The terminal shows so many contradictions and copies, and so many facts or files of each.
const MOST_PRINTED: usize = 10;
const MOST_PRINTED_OF_EACH: usize = 4;
const QUOTED_BYTES: usize = 160;

/// The folder that a scan is going to write to.
pub struct ScanFolder {
    path: PathBuf,
    outputs: [Output; 3],
    roots: String,
}

impl ScanFolder {
    /// Fails now, and not after the work, if a file cannot be written, or holds a user's own work and may not be replaced.
    pub fn prepare(path: &Path, documents: &Documents, overwrite: bool) -> Result<Self> {
        if path.is_file() {
            return Err(Error::usage(message!({path.display()} " is a file; give " [out] " a folder")));
        } else if let Some(root) = documents.roots().iter().find(|root| is_within(path, root)) {
            let why = message!("a scan quotes the documents, and would be read as one next time; give " [out] " a folder outside " {root.display()} ", such as " {root.join("../scan").display()});
            return Err(Error::usage(why));
        }
        let [page, findings, questions] = FILES.map(|name| fs::read(path.join(name)).ok());
        let earlier =
            findings.as_ref().and_then(|bytes| serde_json::from_slice::<serde_json::Value>(bytes).ok());
        let hash = earlier.as_ref().and_then(|earlier| earlier[QUESTIONS_HASH].as_str());
        let is_the_users = [
            page.is_some() && hash.is_none(),
            findings.is_some() && hash.is_none(),
            questions.is_some_and(|bytes| hash != Some(&sha256_of(&bytes))),
        ];
        if let Some(at) = is_the_users.iter().position(|&is| is && !overwrite) {
            let why = message!({path.join(FILES[at]).display()} " is not as a scan left it, and can hold your own work; move it, choose another " [out] ", or give " [overwrite]);
            return Err(Error::usage(why));
        }
        let mut files = Files::default();
        files.reads(documents.paths())?;
        let [page, findings, questions] = FILES.map(|name| files.writes(&path.join(name)));
        let roots: Vec<String> = documents.roots().iter().map(|root| root.display().to_string()).collect();
        Ok(Self { path: path.into(), outputs: [page?, findings?, questions?], roots: roots.join(", ") })
    }

    /// Where `scan.html` goes.
    pub fn page(&self) -> PathBuf {
        self.path.join(FILES[0])
    }

    /// Where `questions.csv` goes.
    pub fn questions(&self) -> PathBuf {
        self.path.join(FILES[2])
    }

    /// Writes the page, the findings as JSON, and the questions.
    pub fn write(&self, scanned: &Scanned) -> Result<()> {
        let ([page, findings, questions], mut rows, mut all) = (&self.outputs, Vec::new(), json!(scanned));
        scanned.write_questions(&mut rows).map_err(|cause| Error::writing(&self.questions(), cause))?;
        all[QUESTIONS_HASH] = sha256_of(&rows).into();
        findings.write_json(&all)?;
        questions.write(|out| out.write_all(&rows))?;
        page.write(|out| write_page(scanned, &self.roots, out))
    }
}

fn write_page(scanned: &Scanned, roots: &str, out: &mut dyn Write) -> io::Result<()> {
    let shown = scanned.groups.iter().take(scanned.contradictions().count() + MOST_ON_THE_PAGE);
    let fact = |fact: &Fact| context! { place => place(fact), heading => Serde(&fact.marked[0]), text => Serde(&fact.marked[1]) };
    let group = |group: &Group| {
        context! { id => &group.id, kind => Serde(group.kind), accepted => group.accepted, facts => group.facts.iter().map(fact).collect::<Vec<_>>() }
    };
    let values = context! {
        roots,
        headline => headline(scanned),
        counts => counts(scanned),
        groups => shown.map(group).collect::<Vec<_>>(),
        total => scanned.groups.len(),
        copies => Serde(&scanned.copies),
        warnings => Serde(&scanned.warnings),
        unread_files => Serde(&scanned.unread_files),
        style => Value::from_safe_string([include_str!("../assets/report.css"), include_str!("../assets/scan.css")].concat()),
    };
    let page =
        summaries::environment()?.render_named_str("scan.html", include_str!("../assets/scan.html"), values);
    out.write_all(page.map_err(io::Error::other)?.as_bytes())
}

/// "fares.md:12"
fn place(fact: &Fact) -> String {
    truespan_model::Citation { heading: None, ..fact.citation.clone() }.to_string()
}

fn headline(scanned: &Scanned) -> String {
    let (all, open) =
        (scanned.contradictions().count(), scanned.contradictions().filter(|group| !group.accepted).count());
    let accepted = if all > open { format!(" besides {} accepted", all - open) } else { String::new() };
    let contradictions = if open == 0 { "no contradiction".into() } else { counted(open, "contradiction") };
    format!(
        "The scan found {contradictions}{accepted}, and {} of facts that look alike.",
        counted(scanned.groups.len() - all, "group")
    )
}

fn counts(scanned: &Scanned) -> String {
    let [title, heading, sentence] = [Kind::Title, Kind::Heading, Kind::Sentence]
        .map(|kind| scanned.groups.iter().filter(|group| group.kind == kind).count());
    let mut text =
        format!("It compared {} in {}.", counted(scanned.facts, "fact"), counted(scanned.files, "file"));
    if title + heading + sentence > 0 {
        text += &format!(
            " Groups told apart only by their documents' titles: {title}. By a heading: {heading}. By a word of the sentence: {sentence}."
        );
    }
    text
}

/// A scan on one screen of a terminal.
pub fn scan_summary(scanned: &Scanned) -> String {
    let mut lines = vec![headline(scanned), counts(scanned)];
    let more = |count: usize, shown: usize, indent: &str| {
        (count > shown).then(|| format!("{indent}and {} more", count - shown))
    };
    let open: Vec<&Group> = scanned.contradictions().filter(|group| !group.accepted).collect();
    for group in open.iter().take(MOST_PRINTED) {
        lines.extend([String::new(), format!("Contradiction {}", group.id)]);
        let facts = group.facts.iter().take(MOST_PRINTED_OF_EACH);
        lines.extend(facts.map(|fact| format!("  {}: {}", place(fact), start_of(&fact.text, QUOTED_BYTES))));
        lines.extend(more(group.facts.len(), MOST_PRINTED_OF_EACH, "  "));
    }
    lines.extend(more(open.len(), MOST_PRINTED, ""));
    let copied: Vec<_> = scanned.copies.iter().filter(|copies| !copies.accepted).collect();
    for copies in copied.iter().take(MOST_PRINTED) {
        lines.extend([
            String::new(),
            format!(
                "Copies {}, with {} between them",
                copies.id,
                counted(copies.contradictions, "contradiction")
            ),
        ]);
        lines.extend(copies.sources.iter().take(MOST_PRINTED_OF_EACH).map(|source| format!("  {source}")));
        lines.extend(more(copies.sources.len(), MOST_PRINTED_OF_EACH, "  "));
    }
    lines.extend(more(copied.len(), MOST_PRINTED, ""));
    lines.iter().map(|line| printable(line)).collect::<Vec<_>>().join("\n")
}
