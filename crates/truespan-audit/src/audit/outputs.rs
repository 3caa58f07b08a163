//! The files that an audit leaves in its folder.

use std::path::{Path, PathBuf};

use truespan_core::output::{Files, Output, is_within};
use truespan_core::{Error, Result, message};
use truespan_model::{Model, replies};

use super::assess::Details;
use super::report::Report;
use super::{failures, html, summary};

pub(super) struct Outputs {
    page: Output,
    markdown: Output,
    junit: Output,
    failures: Output,
    replies: Output,
    json: Output,
}

impl Outputs {
    /// Fails now, and not after the work, if a file cannot be written or is one of `inputs` or of a model's.
    pub fn prepare<'a>(
        folder: &Path,
        models: impl Iterator<Item = &'a Model>,
        inputs: impl Iterator<Item = PathBuf>,
    ) -> Result<Self> {
        if folder.is_file() {
            return Err(Error::usage(message!({folder.display()} " is a file; give " [out] " a folder")));
        }
        let mut files = Files::default();
        files.reads(inputs)?;
        for model in models {
            if let Some(own) = model.folder().filter(|own| is_within(folder, &own.path)) {
                let why = message!("a report quotes the data, and a model's folder can be published; give " [out] " a folder outside " {own.id});
                return Err(Error::usage(why));
            } else if model
                .description()
                .stored_audit
                .as_ref()
                .is_some_and(|own| is_within(own, folder) && is_within(folder, own))
            {
                return Err(Error::usage(
                    message!("this audit would replace the one in " {model.id()} ", which it reads; give " [out] " another folder"),
                ));
            }
            files.reads(model.files())?;
        }
        let mut prepare = |name| files.writes(&folder.join(name));
        let outputs = Self {
            page: prepare("report.html")?,
            markdown: prepare("report.md")?,
            junit: prepare("junit.xml")?,
            failures: prepare("failures.jsonl")?,
            replies: prepare(replies::FILE)?,
            json: prepare("report.json")?,
        };
        // If this run breaks off, CI must not post an earlier one's result.
        outputs.markdown.write(|out| out.write_all(summary::UNFINISHED_MARKDOWN.as_bytes()))?;
        outputs.junit.write(|out| out.write_all(summary::UNFINISHED_JUNIT.as_bytes()))?;
        Ok(outputs)
    }

    pub fn write(&self, report: &Report, details: &Details<'_>) -> Result<()> {
        self.page.write(|out| html::write(report, details, out))?;
        self.markdown.write(|out| summary::write_markdown(report, out))?;
        self.junit.write(|out| summary::write_junit(report, out))?;
        self.failures.write(|out| failures::write_lines(&details.failures, out))?;
        self.replies.write(|out| replies::write(&report.model.id, &details.replies, out))?;
        self.json.write_json(report)
    }
}
