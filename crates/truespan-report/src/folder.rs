//! The files that an audit leaves in its folder.

use std::fs::{self, File};
use std::io::Read;
use std::path::{Path, PathBuf};

use jiff::Timestamp;
use minijinja::value::Serde;
use minijinja::{Value, context};
use truespan_audit::review::REVIEW_FILE;
use truespan_audit::stored::{REPLIES_FILE, write_replies};
use truespan_audit::{AuditRequest, Findings};
use truespan_core::output::{Files, Output, is_within};
use truespan_core::{Error, Result, message};
use truespan_data::DataSet;

use crate::json::Report;
use crate::overview::Overview;
use crate::report::{Audit, Conclusion};
use crate::{failure, html, summaries, terminal, unfinished, words};

const PAGE: &str = "report.html";
const JSON: &str = "report.json";
const MARKDOWN: &str = "report.md";
const JUNIT: &str = "junit.xml";
const FAILURES: &str = "failures.jsonl";

/// Each file of a report, with words that only our own has near its start.
pub const REPORT_FILES: [(&str, &str); 7] = [
    (PAGE, "truespan audit of "),
    (JSON, "\"truespan_version\""),
    (MARKDOWN, "## truespan: "),
    (JUNIT, "name=\"truespan\""),
    (FAILURES, "\"right_before\""),
    (REPLIES_FILE, "\"judgement\""),
    // A spreadsheet saves it in many forms. If it is no review, reading its overrides fails before it is replaced.
    (REVIEW_FILE, ""),
];
/// How far into a file those words are looked for.
const START_BYTES: u64 = 1 << 16;

/// What [`run`] gives.
pub struct Audited {
    /// The value of `report.json`.
    pub report: Report,
    /// The summary for a terminal.
    pub summary: String,
}

/// Carries out an audit, and writes its report if it has a folder. `conclude` can head it with other words.
pub fn run(
    request: &AuditRequest<'_>,
    sets: &[DataSet],
    conclude: impl FnOnce(&Findings) -> Option<Conclusion>,
) -> Result<Audited> {
    let began = Timestamp::now();
    let folder = request.out.as_deref().map(|path| ReportFolder { path, began });
    folder.as_ref().map_or(Ok(()), |folder| folder.begin(request, sets))?;
    request.run(sets, |findings| {
        let audit = Audit::new(request, sets, &findings);
        let report = audit.report(began.strftime("%F").to_string(), conclude(&findings))?;
        let overview = Overview::of(&audit, &report);
        folder.map_or(Ok(()), |folder| folder.finish(&audit, &report, &overview))?;
        Ok(Audited { summary: terminal::summary(&audit, &report, &overview), report })
    })
}

/// The folder of an audit that has begun.
pub struct ReportFolder<'a> {
    path: &'a Path,
    began: Timestamp,
}

impl<'a> ReportFolder<'a> {
    /// Has the report that `path` holds, if any, say that the audit did not finish. A command does this before
    /// anything that can fail. No file is made, and none of the user's is touched.
    pub fn outdate(path: &'a Path) -> Result<()> {
        let folder = Self { path, began: Timestamp::now() };
        folder.write_unfinished(|name| folder.owner(name) == Owner::Truespan)
    }

    /// Fails now, and not after the work, if a file cannot be written, or is the user's or one of the audit's inputs.
    fn begin(&self, request: &AuditRequest<'_>, sets: &[DataSet]) -> Result<()> {
        let path = self.path;
        if path.is_file() {
            return Err(Error::usage(message!({path.display()} " is a file; give " [out] " a folder")));
        }
        let mut files = Files::default();
        files.reads(
            sets.iter()
                .filter_map(|set| set.file.as_ref())
                .chain(request.vectors.map(|vectors| &vectors.file)),
        )?;
        files.reads(request.documents.into_iter().flat_map(|documents| documents.paths()))?;
        for (_, model) in request.models() {
            if let Some(own) = model.folder().filter(|own| is_within(path, &own.path)) {
                let why = message!("a report quotes the data, and a model's folder can be published; give " [out] " a folder outside " {own.id});
                return Err(Error::usage(why));
            }
            files.reads(model.files())?;
        }
        if let Some(stored) = request.stored_audits().find(|stored| is_same_folder(stored.folder(), path)) {
            let why = message!("this audit would replace the one in " {stored.folder().display()} ", which it reads; give " [out] " another folder");
            return Err(Error::usage(why));
        }
        for (name, _) in REPORT_FILES {
            files.replaces(&path.join(name))?;
            if self.owner(name) == Owner::User {
                let why = message!({path.join(name).display()} " is not an audit's own file, and would be overwritten; move it, or choose another " [out]);
                return Err(Error::usage(why));
            }
        }
        if let Err(refusal) = request.check(sets) {
            return Self::outdate(path).and(Err(refusal));
        }
        let journals = request.models().filter_map(|(number, _)| request.journal_file(number));
        let stores = [
            request.writer.map(|_| AuditRequest::WRITTEN_FILE),
            request.judge.map(|_| AuditRequest::JUDGED_FILE),
            request.searches().then_some(AuditRequest::SEARCHES_FILE),
        ];
        self.keep_private(journals.chain(stores.into_iter().flatten().map(|name| path.join(name))))?;
        // CI posts the two summaries even if no audit has ever ended here.
        self.write_unfinished(|name| [MARKDOWN, JUNIT].contains(&name) || self.owner(name) == Owner::Truespan)
    }

    fn owner(&self, name: &str) -> Owner {
        let mut start = Vec::new();
        let read =
            File::open(self.path.join(name)).and_then(|file| file.take(START_BYTES).read_to_end(&mut start));
        let is_marked =
            |(own, mark): &(&str, &str)| *own == name && String::from_utf8_lossy(&start).contains(mark);
        match read {
            Ok(0) | Err(_) => Owner::Nobody,
            Ok(_) if REPORT_FILES.iter().any(is_marked) => Owner::Truespan,
            Ok(_) => Owner::User,
        }
    }

    /// The stored replies come and go between runs, and quote the data as the report does. A new such file
    /// is made with the mode of `replies.jsonl`, so that it is never more open than the user has made that.
    fn keep_private(&self, files: impl Iterator<Item = PathBuf>) -> Result<()> {
        let Ok(model) = fs::metadata(self.path.join(REPLIES_FILE)) else { return Ok(()) };
        for path in files.filter(|path| !path.exists() && !model.permissions().readonly()) {
            let file = File::create_new(&path).map_err(|cause| Error::writing(&path, cause))?;
            // Not every file system has modes.
            let _ = file.set_permissions(model.permissions());
        }
        Ok(())
    }

    fn write_unfinished(&self, is_wanted: impl Fn(&str) -> bool) -> Result<()> {
        let began = self.began.strftime("%FT%T").to_string();
        let texts = [
            (PAGE, unfinished::page(&began)),
            (MARKDOWN, unfinished::markdown(&began)),
            (JUNIT, unfinished::junit(&began)),
        ];
        for (name, text) in texts.iter().filter(|(name, _)| is_wanted(name)) {
            self.file(name)?.write(|out| out.write_all(text.as_bytes()))?;
        }
        if is_wanted(JSON) {
            self.file(JSON)?.write_json(&unfinished::report(self.began.strftime("%F").to_string()))?;
        }
        Ok(())
    }

    /// The summaries come last, so that a pass is never posted beside files that could not be written.
    fn finish(&self, audit: &Audit<'_>, report: &Report, overview: &Overview) -> Result<()> {
        let values: Value = context! {
            report => Serde(report),
            overview => Serde(overview),
            passes => report.passes(),
            names => Serde(&audit.names.models),
            subject => Serde(&audit.names.subject),
            rivalry => Serde(words::rivalry(audit.findings, &report.ranking, &audit.names)),
            began => self.began.strftime("%FT%T").to_string(),
            seconds => Timestamp::now().duration_since(self.began).as_secs_f64().max(0.0),
        };
        self.file(REPLIES_FILE)?.write(|out| write_replies(&audit.findings.measured, out))?;
        let Findings { overrides, measured, .. } = audit.findings;
        self.file(REVIEW_FILE)?.write(|out| overrides.write_review(measured, out))?;
        self.file(FAILURES)?.write(|out| failure::write_lines(&audit.failures, out))?;
        self.file(PAGE)?.write(|out| html::write(audit, report, &values, out))?;
        self.file(JSON)?.write_json(report)?;
        self.file(MARKDOWN)?.write(|out| summaries::write_markdown(&values, out))?;
        self.file(JUNIT)?.write(|out| summaries::write_junit(&values, out))
    }

    fn file(&self, name: &str) -> Result<Output> {
        Output::prepare(&self.path.join(name))
    }
}

/// Whose a file is.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Owner {
    /// It is missing or empty.
    Nobody,
    Truespan,
    User,
}

/// Whether two paths lead to one folder, which need not exist yet.
pub fn is_same_folder(a: &Path, b: &Path) -> bool {
    is_within(a, b) && is_within(b, a)
}
