//! Chooses what the model reads.

use std::path::PathBuf;

use truespan_core::options::at_least_one;
use truespan_core::text::counted;
use truespan_core::{Error, ErrorKind, Events, Message, Result};
use truespan_data::formats::LoadOptions;

use crate::excerpt::{Excerpt, nothing_to_read};
use crate::extract::{Extractor, Kind};
use crate::passage::Passage;
use crate::walk::{self, File};

/// Named files with less text than this take seconds to read whole, and so are not searched.
const SHORT_BYTES: usize = 64 << 10;

/// How documents are read and searched. Start from the default, and set the fields that you need.
#[derive(Clone, Debug, clap::Args)]
#[command(about = None, long_about = None)]
#[non_exhaustive]
pub struct SearchOptions {
    /// How many of the best-matching passages the model reads
    #[arg(long, value_name = "N", default_value_t = Self::default().passages)]
    pub passages: usize,
    /// Read every document in full, without searching
    #[arg(long)]
    pub whole: bool,
    /// The largest document
    #[arg(long, value_name = "MIB", default_value_t = Self::default().max_document_mib, help_heading = "Input")]
    pub max_document_mib: u64,
    /// The encoding of text files, and the limits on passages and questions.
    #[command(flatten)]
    pub input: LoadOptions,
}

impl Default for SearchOptions {
    fn default() -> Self {
        Self { passages: 5, whole: false, max_document_mib: 256, input: LoadOptions::default() }
    }
}

/// The files under some paths.
pub struct Documents {
    roots: Vec<PathBuf>,
    files: Vec<File>,
    options: SearchOptions,
    extractor: Extractor,
    events: Events,
}

impl Documents {
    /// Lists the files of text, Markdown, HTML and PDF under `roots`. `-` is standard input.
    pub fn find(roots: &[PathBuf], options: &SearchOptions, events: &Events) -> Result<Self> {
        at_least_one("passages", options.passages)?;
        crate::cached::forget_removed_files(events);
        Ok(Self {
            roots: roots.into(),
            files: walk::files(roots, events)?,
            options: options.clone(),
            extractor: Extractor { options: options.input.clone(), most_mib: options.max_document_mib },
            events: events.clone(),
        })
    }

    /// What the model should read for `question`: short named files whole, or else the best passages.
    pub fn excerpts(&self, question: &str) -> Result<Vec<Excerpt>> {
        let is_one_text = matches!(&self.files[..], [file] if Kind::of(&file.path) == Kind::Text);
        // A pipe cannot be read twice.
        let has_stream = self.files.iter().any(|file| file.stamp.is_none());
        let whole = if self.options.whole {
            self.read_up_to(usize::MAX)?
        } else if self.roots.iter().any(|root| root.is_dir()) {
            None
        } else {
            self.read_up_to(if is_one_text || has_stream { usize::MAX } else { SHORT_BYTES })?
        };
        let Some(whole) = whole else { return self.search(question) };
        self.admitted(question, whole)
    }

    /// The passages that best match `question`, best first.
    pub fn search(&self, question: &str) -> Result<Vec<Excerpt>> {
        let index = crate::cached::refreshed(&self.roots, &self.files, &self.extractor, &self.events)?;
        self.report(index.problems().into_iter().map(Message::from).collect(), index.is_empty())?;
        let excerpt = |(key, passage, matched): (String, Passage, f32)| {
            let source = self.files.iter().find(|file| file.key == key)?.source();
            Some(Excerpt { source, passage, matched })
        };
        let excerpts: Vec<_> =
            index.search(question, self.options.passages)?.into_iter().filter_map(excerpt).collect();
        if excerpts.is_empty() {
            self.events.note("no passage shares a word with the question");
        }
        self.admitted(question, excerpts)
    }

    /// Every passage, in the order of the files.
    pub(crate) fn passages(&self) -> Result<Vec<Excerpt>> {
        let mut passages = Vec::new();
        for Excerpt { source, passage, .. } in self.read_up_to(usize::MAX)?.unwrap_or_default() {
            let parts = passage.parts(&crate::split::passages(&passage.text));
            passages.extend(parts.into_iter().map(|passage| Excerpt {
                source: source.clone(),
                passage,
                matched: 0.0,
            }));
        }
        Ok(passages)
    }

    /// Its files, which no job may write over.
    #[doc(hidden)]
    pub fn paths(&self) -> impl Iterator<Item = &PathBuf> {
        self.files.iter().map(|file| &file.path)
    }

    fn admitted(&self, question: &str, excerpts: Vec<Excerpt>) -> Result<Vec<Excerpt>> {
        for Excerpt { source, passage, .. } in &excerpts {
            let name = source.as_deref().unwrap_or("the input");
            self.options.input.limits.admit(name, &String::new, question, &passage.text)?;
        }
        Ok(excerpts)
    }

    /// `None` if the documents hold more text than `most_bytes`.
    fn read_up_to(&self, most_bytes: usize) -> Result<Option<Vec<Excerpt>>> {
        let (mut excerpts, mut problems, mut bytes) = (Vec::new(), Vec::new(), 0);
        for file in &self.files {
            match self.extractor.read(&file.path) {
                Ok(document) => {
                    bytes += document.parts.iter().map(|part| part.text.len()).sum::<usize>();
                    let excerpt = |passage| Excerpt { source: file.source(), passage, matched: 0.0 };
                    excerpts.extend(document.parts.into_iter().map(excerpt));
                    problems.extend(document.gap.map(Message::from));
                }
                Err(error) => problems.push(error.message().clone()),
            }
            if bytes > most_bytes {
                return Ok(None);
            }
        }
        excerpts.retain(|excerpt| !excerpt.passage.text.trim().is_empty());
        self.report(problems, excerpts.is_empty())?;
        Ok(Some(excerpts))
    }

    /// Names each file that could not be read. That is an error only if nothing else could.
    fn report(&self, mut problems: Vec<Message>, is_empty: bool) -> Result<()> {
        let last = if is_empty { problems.pop() } else { None };
        for problem in &problems {
            self.events.warn(problem.clone());
        }
        if is_empty {
            return Err(last.map_or_else(nothing_to_read, |problem| Error::new(ErrorKind::Data, problem)));
        } else if problems.len() > 1 {
            self.events
                .warn(format!("the result does not draw on the {} above", counted(problems.len(), "file")));
        }
        Ok(())
    }
}
