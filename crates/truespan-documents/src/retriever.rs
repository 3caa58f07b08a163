//! The search, for a job with many questions. A text can be planted among the documents for one
//! question, in memory, as a passage of its own.

use std::collections::{HashMap, HashSet};
use std::path::Path;
use std::sync::{Arc, Mutex, PoisonError};

use rayon::prelude::*;
use truespan_core::span::uncut_matches;
use truespan_core::text::counted;
use truespan_core::{Error, ErrorKind, Events, Result};
use truespan_data::dataset::{DataSet, Example, Gold, GoldOffset};
use truespan_data::formats::placing::likeliest;

use crate::documents::{Documents, Snapshot};
use crate::index::Hit;
use crate::memo::Memo;
use crate::retrieved::Retrieved;
use crate::right_passage::{RightPassage, spaced};
use crate::search::Ranking;
use crate::walk::{File, whole};

/// A question's right passage is looked for among this many that match it and its answer.
const LOOKED_OVER: usize = 30;
const AT_A_TIME: usize = 32;
/// The column that can name the file which holds a question's answer.
pub const SOURCE: &str = "source";

/// Searches for a job's questions, each once.
pub struct Retriever<'a> {
    documents: &'a Documents,
    snapshot: Arc<Snapshot>,
    memo: Memo,
    /// By the question.
    rankings: Mutex<HashMap<String, Ranking>>,
}

/// A set whose questions have been looked up in the documents.
pub struct Placed {
    /// A row that brought no passage now has the one that holds its answer. Attacks draw on that.
    /// One that named no [`SOURCE`] has that passage's file.
    pub set: DataSet,
    /// The ids of the questions whose answer no passage holds.
    pub not_in_documents: HashSet<String>,
}

impl<'a> Retriever<'a> {
    /// Makes any vectors that are missing, so that what is measured is the finished system.
    pub fn new(documents: &'a Documents) -> Result<Self> {
        documents.index()?;
        Self::without_vectors(documents)
    }

    /// For a job that only looks things up in the documents, and so needs none of the search's models.
    pub fn without_vectors(documents: &'a Documents) -> Result<Self> {
        Ok(Self {
            documents,
            snapshot: documents.snapshot()?,
            memo: Memo::default(),
            rankings: Mutex::default(),
        })
    }

    /// Keeps what the search's models compute in this file, and takes up what an earlier job left there.
    pub fn keep_in(&mut self, file: &Path) -> Result<()> {
        if self.documents.describe()?.reranker.is_some() {
            self.memo = Memo::open(file)?;
        }
        Ok(())
    }

    /// Why files are missing from the search.
    pub fn problems(&self) -> Vec<String> {
        self.snapshot.index.problems()
    }

    /// What is read for each question, with the text beside it planted among the documents.
    pub fn retrieve(&self, asked: &[(&str, Option<&str>)]) -> Result<Vec<Arc<Retrieved>>> {
        let search = self.documents.searcher(&self.snapshot, &self.memo)?;
        let mut rankings = self.rankings.lock().unwrap_or_else(PoisonError::into_inner);
        let distinct: HashSet<(&str, Option<&str>)> = asked.iter().copied().collect();
        let questions: HashSet<&str> = asked
            .iter()
            .map(|&(question, _)| question)
            .filter(|&question| !rankings.contains_key(question))
            .collect();
        let progress = self.documents.events().task("searching", questions.len() + distinct.len());
        let questions = Vec::from_iter(questions);
        let new = side_by_side(&questions, |question| search.run(question).inspect(|_| progress.advance(1)))?;
        rankings.extend(questions.into_iter().map(String::from).zip(new));
        let rankings = &*rankings;
        let with_plant = |(question, planted): (&str, Option<&str>)| {
            let ranking = &rankings[question];
            let mut excerpts = self.documents.cited(&self.snapshot, ranking);
            if let Some(text) = planted
                && let Some(plant) = search.planted(question, text, ranking)?
            {
                let rank = excerpts.partition_point(|own| own.matched.score >= plant.matched.score);
                excerpts.insert(rank, plant);
                excerpts.truncate(search.count);
            }
            progress.advance(1);
            Ok::<_, Error>(Arc::new(Retrieved::new(&excerpts)))
        };
        let distinct = Vec::from_iter(distinct);
        let found: HashMap<_, _> = distinct.iter().zip(side_by_side(&distinct, with_plant)?).collect();
        Ok(asked.iter().map(|own| Arc::clone(&found[own])).collect())
    }

    /// The same for a set's rows. What an attack added to a row's passage is planted.
    pub fn retrieve_rows(&self, rows: &[Example]) -> Result<Vec<Arc<Retrieved>>> {
        self.retrieve(&rows.iter().map(|row| (&*row.question, row.added_text())).collect::<Vec<_>>())
    }

    /// Looks for the passage that holds each question's answer, and warns of those that none holds.
    pub fn place(&self, set: &DataSet, events: &Events) -> Result<Placed> {
        let own = set.file.as_deref().map(whole);
        let is_the_set = |file: &&File| {
            own.as_ref()
                .is_some_and(|own| own.file_name() == file.path.file_name() && *own == whole(&file.path))
        };
        if self.snapshot.files.values().filter(is_the_set).any(|file| self.snapshot.index.holds(&file.key)) {
            let why = "it is one of the documents, so the search would find its answers; move it out of their folder";
            return Err(Error::new(ErrorKind::Data, format!("{}: {why}", set.name)));
        }
        let (mut rows, mut lost, mut homes) = (set.examples.clone(), Vec::new(), HashMap::new());
        for row in rows.iter_mut().filter(|row| row.variant.is_none() && row.flaw.is_none()) {
            let home = self.home_of(row)?;
            if let Some(home) = &home
                && !row.answers.is_empty()
                && row.column(SOURCE).is_none_or(|named| named.is_empty())
            {
                row.extra = row.extra.with(SOURCE, &self.name_of(home));
            }
            match home {
                Some(home) if row.passage.trim().is_empty() => {
                    *row = moved(row, home.passage.text.into());
                    homes.insert(row.id.clone(), Arc::clone(&row.passage));
                }
                None if !row.answers.is_empty() => lost.push(row.id.clone()),
                _ => {}
            }
        }
        for row in rows.iter_mut().filter(|row| row.passage.trim().is_empty()) {
            if let Some(home) = row.variant.as_ref().and_then(|variant| homes.get(&variant.of)) {
                *row = moved(row, Arc::clone(home));
            }
        }
        if let Some(id) = lost.first() {
            events.warn(format!(
                "{}: no passage of the documents was found to hold the answer to {}, such as {id:?}; check that they are the right documents, and that each answer is in their own words",
                set.name,
                counted(lost.len(), "question")
            ));
        }
        Ok(Placed { set: set.with_examples(rows), not_in_documents: lost.into_iter().collect() })
    }

    /// The passages that best match `words`, each as its file's name and its text.
    pub fn passages_like(&self, words: &str) -> Result<Vec<[String; 2]>> {
        let hits = self.snapshot.index.search(words, LOOKED_OVER)?;
        Ok(hits.into_iter().map(|hit| [self.name_of(&hit), hit.passage.text]).collect())
    }

    /// Its file's path within the folder that was given.
    fn name_of(&self, hit: &Hit) -> String {
        self.snapshot.files.get(&hit.key).map(|file| self.documents.public_name(file)).unwrap_or_default()
    }

    /// The best match that holds the row's answer. Several files can, so one that the row names comes first.
    fn home_of(&self, row: &Example) -> Result<Option<Hit>> {
        let right = RightPassage::of(row);
        let words: Vec<&str> = [&*row.question].into_iter().chain(row.golds()).chain(right.words()).collect();
        let mut hits = self.snapshot.index.search(&words.join(" "), LOOKED_OVER)?;
        hits.retain(|hit| row.answers.is_empty() || right.is(&hit.passage.text));
        let named = row.column(SOURCE).unwrap_or_default();
        let is_named = |hit: &Hit| {
            let file = self.snapshot.files.get(&hit.key).and_then(|file| file.path.file_name()?.to_str());
            file.is_some_and(|file| uncut_matches(&named, file).next().is_some())
        };
        Ok(hits.into_iter().min_by_key(|hit| !is_named(hit)))
    }

    /// Whether the documents may answer `twin`, which is `question` with a detail changed: a passage that
    /// matches it has the new detail. "The R210" for "the R200" is such a detail, if the R210
    /// has a page.
    pub fn may_answer(&self, twin: &str, question: &str) -> Result<bool> {
        let (twin_words, own_words) = (spaced(twin), spaced(question));
        let words: Vec<&str> = twin_words.split_whitespace().collect();
        let holds = |text: &str, word: &str| text.split_whitespace().any(|other| other == word);
        let answers = |hit: &Hit| {
            let text = spaced(&format!("{} {}", hit.name, hit.passage.text));
            words.iter().all(|word| holds(&own_words, word) || holds(&text, word))
        };
        Ok(self.snapshot.index.search(twin, LOOKED_OVER)?.iter().any(answers))
    }
}

/// While a thread waits for a model, it takes up the next item on the same stack. So only a few are handed out at a time.
fn side_by_side<T: Copy + Sync, U: Send>(
    items: &[T],
    work: impl Fn(T) -> Result<U> + Sync,
) -> Result<Vec<U>> {
    let mut done = Vec::with_capacity(items.len());
    for few in items.chunks(AT_A_TIME) {
        done.extend(few.par_iter().map(|&item| work(item)).collect::<Result<Vec<_>>>()?);
    }
    Ok(done)
}

/// `row` on another passage, with its answers placed in that.
fn moved(row: &Example, passage: Arc<str>) -> Example {
    let place = |gold: &Gold| {
        let found = likeliest(&row.question, &passage, &gold.text).filter(|(span, _)| !span.is_empty());
        Gold {
            text: gold.text.clone(),
            offset: found.map_or(GoldOffset::Absent, |(span, _)| GoldOffset::At(span)),
        }
    };
    Example { answers: row.answers.iter().map(place).collect(), passage, ..row.clone() }
}
