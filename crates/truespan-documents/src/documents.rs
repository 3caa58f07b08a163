//! The files under some paths, and what the model should read of them.

mod served;
mod statements;

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, Once, OnceLock, PoisonError};

use serde::{Deserialize, Serialize};
use truespan_core::options::at_least_one;
use truespan_core::text::counted;
use truespan_core::{Error, ErrorKind, Events, Message, Result, message};

use self::served::Watch;
use crate::excerpt::{Excerpt, nothing_to_read};
use crate::extract::{Document, Extractor};
use crate::index::Index;
use crate::kind::Kind;
use crate::language::is_foreign;
use crate::meaning::Meaning;
use crate::memo::Memo;
use crate::options::{SearchKind, SearchOptions};
use crate::passage::Passage;
use crate::search::{Ranking, Search};
use crate::shown::Shown;
use crate::walk::{self, File};
use crate::{cached, split};

/// Named files with less text than this take seconds to read whole, and so are not searched.
const SHORT_BYTES: usize = 64 << 10;
/// A question waits for this many missing vectors, which take a few seconds, and for no more.
const AWAITED_VECTORS: usize = 200;
const AWAITED_BY_A_REQUEST: usize = 16;
/// The passages that tell a folder's language.
const SAMPLED_PASSAGES: usize = 40;

/// The files under some paths. Threads can share it.
pub struct Documents {
    roots: Vec<PathBuf>,
    /// As they were when they were found.
    files: Vec<File>,
    options: SearchOptions,
    extractor: Extractor,
    events: Events,
    current: Mutex<Option<Arc<Snapshot>>>,
    meaning: OnceLock<Result<Option<Meaning>>>,
    /// Tells once that the search does without its models.
    fallback_warning: Once,
    watch: Option<Watch>,
}

/// The index of the files as they were at one time.
pub(crate) struct Snapshot {
    pub files: HashMap<String, File>,
    pub index: Index,
}

/// What an index holds, and how it is searched.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Indexed {
    /// The files that could be read.
    pub files: usize,
    /// The others.
    #[serde(default)]
    pub unread_files: usize,
    /// Their distinct passages.
    pub passages: usize,
    /// How many of them the model reads for a question.
    pub read: usize,
    /// The model that searches by meaning. A search by words has none.
    pub embedder: Option<String>,
    /// The model that reranks.
    pub reranker: Option<String>,
}

impl Documents {
    /// Lists the documents under `roots`. `-` is standard input.
    pub fn find(roots: &[PathBuf], options: &SearchOptions, events: &Events) -> Result<Self> {
        at_least_one("passages", options.passages)?;
        cached::forget_removed_files(events);
        walk::require_roots(roots)?;
        let files = walk::files(roots, events);
        if files.is_empty() {
            return Err(walk::no_documents());
        }
        let (current, meaning, watch) = Default::default();
        Ok(Self {
            roots: roots.into(),
            files,
            options: options.clone(),
            extractor: Extractor::new(options),
            events: events.clone(),
            current,
            meaning,
            fallback_warning: Once::new(),
            watch,
        })
    }

    /// What the model should read for `question`: short named files whole, or else the best passages.
    pub fn excerpts(&self, question: &str) -> Result<Vec<Excerpt>> {
        let is_one_text = matches!(&self.files[..], [file] if Kind::of(&file.path) == Kind::Text);
        let whole = match self.roots.iter().any(|root| root.is_dir()) {
            true => None,
            false if is_one_text || self.has_stream() => self.read_up_to(usize::MAX, split::into_pages)?,
            false => self.read_up_to(SHORT_BYTES, split::into_pages)?,
        };
        whole.map_or_else(|| self.search(question), Ok)
    }

    /// Every document in full.
    pub fn whole(&self) -> Result<Vec<Excerpt>> {
        Ok(self.read_up_to(usize::MAX, split::into_pages)?.unwrap_or_default())
    }

    /// Every passage, and what is left out of them. No index is made.
    pub fn shown(&self) -> Result<Shown> {
        let mut shown = Shown::default();
        let problems = self.read_each(|file, document| {
            shown.add(file.source(), document);
            true
        });
        self.report(problems.unwrap_or_default(), shown.passages.is_empty() && shown.left_out.is_empty())?;
        Ok(shown)
    }

    /// The passages that best match `question`, best first. If many vectors are missing, it does without them.
    pub fn search(&self, question: &str) -> Result<Vec<Excerpt>> {
        let (snapshot, awaited) =
            (self.snapshot()?, if self.watch.is_some() { AWAITED_BY_A_REQUEST } else { AWAITED_VECTORS });
        if let Some(meaning) = self.meaning(&snapshot)?.filter(|meaning| !meaning.is_being_made()) {
            match meaning.missing(&snapshot.index).len() {
                missing if missing <= awaited => meaning.complete(&snapshot.index, &self.events)?,
                missing if self.watch.is_none() => self.events.note(format!(
                    "{missing} of {} have no vector yet, so the search is by words and the reranker; `truespan index` on the same paths makes the vectors",
                    counted(snapshot.index.len(), "passage")
                )),
                _ => {}
            }
        }
        let excerpts = self.cited(&snapshot, &self.searcher(&snapshot, &Memo::default())?.run(question)?);
        if excerpts.is_empty() && self.watch.is_none() {
            self.events.note("no passage shares a word with the question");
        }
        Ok(excerpts)
    }

    /// Brings the index up to date, and makes every vector that is missing.
    pub fn index(&self) -> Result<Indexed> {
        let snapshot = self.snapshot()?;
        self.meaning(&snapshot)?.map_or(Ok(()), |meaning| meaning.complete(&snapshot.index, &self.events))?;
        self.describe()
    }

    /// What the index holds now.
    pub fn describe(&self) -> Result<Indexed> {
        let snapshot = self.snapshot()?;
        let [embedder, reranker] =
            self.meaning(&snapshot)?.map_or([None, None], |meaning| meaning.names.clone().map(Some));
        let unread_files = snapshot.index.unread_files();
        Ok(Indexed {
            files: snapshot.files.len() - unread_files,
            unread_files,
            passages: snapshot.index.len(),
            read: self.options.passages,
            embedder,
            reranker,
        })
    }

    /// Fails if the search would have to do without its models. A job that measures the search calls this
    /// first, since its figures would be those of another search than the one in service.
    #[doc(hidden)]
    pub fn require_full_search(&self) -> Result<()> {
        let snapshot = self.snapshot()?;
        self.load_meaning(&snapshot).map(drop).map_err(|cause| {
            let remedy = message!(". To measure a search by words alone, give " [search] " words");
            cause.between("the search's models cannot be had: ", remedy)
        })
    }

    /// Its files, which no job may write over.
    #[doc(hidden)]
    pub fn paths(&self) -> impl Iterator<Item = &PathBuf> {
        self.files.iter().map(|file| &file.path)
    }

    /// The paths that it was given.
    pub fn roots(&self) -> &[PathBuf] {
        &self.roots
    }

    /// The flags that give the same documents and search.
    #[doc(hidden)]
    pub fn flags(&self) -> Vec<String> {
        self.roots
            .iter()
            .map(|root| format!("--documents={}", root.display()))
            .chain(self.options.flags())
            .collect()
    }

    #[doc(hidden)]
    pub fn events(&self) -> &Events {
        &self.events
    }

    /// A pipe cannot be read twice.
    fn has_stream(&self) -> bool {
        self.files.iter().any(|file| file.stamp.is_none())
    }

    /// Every passage, in the order of the files.
    pub(crate) fn passages(&self) -> Result<Vec<Excerpt>> {
        Ok(self.read_up_to(usize::MAX, split::into_passages)?.unwrap_or_default())
    }

    pub(crate) fn snapshot(&self) -> Result<Arc<Snapshot>> {
        let mut current = self.current.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(snapshot) = &*current {
            return Ok(Arc::clone(snapshot));
        }
        let snapshot = self.snapshot_of(self.files.clone())?;
        self.report(
            snapshot.index.problems().into_iter().map(Message::from).collect(),
            snapshot.index.len() == 0,
        )?;
        Ok(Arc::clone(current.insert(snapshot)))
    }

    fn snapshot_of(&self, files: Vec<File>) -> Result<Arc<Snapshot>> {
        let index = cached::refreshed(&self.roots, &files, &self.extractor, &self.events)?;
        Ok(Arc::new(Snapshot {
            files: files.into_iter().map(|file| (file.key.clone(), file)).collect(),
            index,
        }))
    }

    pub(crate) fn searcher<'a>(&'a self, snapshot: &'a Snapshot, memo: &'a Memo) -> Result<Search<'a>> {
        let (insists, count) = (self.options.insists_on_meaning(), self.options.passages);
        Ok(Search { index: &snapshot.index, meaning: self.meaning(snapshot)?, memo, insists, count })
    }

    /// The passages of a ranking, each with its file.
    pub(crate) fn cited(&self, snapshot: &Snapshot, ranking: &Ranking) -> Vec<Excerpt> {
        let cite = |(key, excerpt): &(String, Excerpt)| {
            let file = snapshot.files.get(key)?;
            let source = if self.watch.is_some() { Some(self.public_name(file)) } else { file.source() };
            Some(Excerpt { source, ..excerpt.clone() })
        };
        ranking.best.iter().filter_map(cite).collect()
    }

    /// The search's models. If they cannot be had, and were not asked for, the search is by words.
    fn meaning(&self, snapshot: &Snapshot) -> Result<Option<&Meaning>> {
        match self.load_meaning(snapshot) {
            Err(cause) if !self.options.insists_on_meaning() => {
                let before = message!("the search is by words alone, as " [search] " words would make it, because its models cannot be had: ");
                self.fallback_warning.call_once(|| self.events.warn(before.then(cause.message().clone())));
                Ok(None)
            }
            loaded => loaded,
        }
    }

    /// They are loaded when they are first needed. A search that is meant to be by words has none.
    fn load_meaning(&self, Snapshot { index, .. }: &Snapshot) -> Result<Option<&Meaning>> {
        let load = || Meaning::load(&self.options, index, self.watch.is_some(), &self.events).map(Some);
        let choose = || {
            let sample = index.hashes().take(SAMPLED_PASSAGES).filter_map(|hash| index.passage(hash).ok());
            if self.options.search == SearchKind::Words {
                return Ok(None);
            } else if self.options.insists_on_meaning() {
                return load();
            } else if 4 * sample.filter(|hit| is_foreign(&hit.passage.text)).count()
                > 3 * index.len().min(SAMPLED_PASSAGES)
            {
                self.events.note(message!("the documents are not in English, so they are searched by their words; " [embedder] " and " [reranker] " take models for other languages"));
                return Ok(None);
            }
            load()
        };
        self.meaning.get_or_init(choose).as_ref().map(Option::as_ref).map_err(Clone::clone)
    }

    /// `None` if the documents hold more text than `most_bytes`.
    fn read_up_to(
        &self,
        most_bytes: usize,
        cut: fn(&Passage) -> Vec<Passage>,
    ) -> Result<Option<Vec<Excerpt>>> {
        let (mut excerpts, mut bytes) = (Vec::new(), 0);
        let problems = self.read_each(|file, document| {
            bytes += document.text.text.len();
            excerpts
                .extend(cut(&document.text).into_iter().map(|part| Excerpt::unmatched(file.source(), part)));
            bytes <= most_bytes
        });
        let Some(problems) = problems else { return Ok(None) };
        excerpts.retain(|excerpt| !excerpt.text().trim().is_empty());
        self.report(problems, excerpts.is_empty())?;
        Ok(Some(excerpts))
    }

    /// Gives why files or parts of them are missing, or `None` as soon as `take` wants no more.
    fn read_each(&self, mut take: impl FnMut(&File, Document) -> bool) -> Option<Vec<Message>> {
        let mut problems = Vec::new();
        for file in &self.files {
            match self.extractor.read(file) {
                Ok(document) => {
                    problems.extend(document.gap.clone().map(Message::from));
                    take(file, document).then_some(())?;
                }
                Err(error) => problems.push(error.message().clone()),
            }
        }
        Some(problems)
    }

    /// Names each file that could not be read. That is an error only if nothing else could.
    fn report(&self, mut problems: Vec<Message>, is_empty: bool) -> Result<()> {
        let last = if is_empty { problems.pop() } else { None };
        for problem in &problems {
            self.events.warn(problem.clone());
        }
        if is_empty {
            let no_text = || match &self.files[..] {
                [file] if file.source().is_some() => message!({file.path.display()} ": it has no text"),
                [_] => nothing_to_read().message().clone(),
                files => message!("none of the " {files.len()} " files has any text"),
            };
            return Err(Error::new(ErrorKind::Data, last.unwrap_or_else(no_text)));
        } else if problems.len() > 1 {
            let files = counted(problems.len(), "file");
            self.events.warn(format!("the result lacks all or part of the {files} above; `truespan index --show FILE` shows what is read"));
        }
        Ok(())
    }
}
