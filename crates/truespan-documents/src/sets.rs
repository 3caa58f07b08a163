//! A data set over documents. Each row's passage becomes what the search finds for its question, with
//! any text that an attack added planted among the documents, in memory, as a passage of its own.

use std::collections::{HashMap, HashSet};
use std::sync::{Arc, Mutex, PoisonError};

use truespan_core::sentences::{sentences, widened};
use truespan_core::span::{Span, uncut_matches};
use truespan_core::text::counted;
use truespan_core::{Events, Result};
use truespan_data::dataset::{DataSet, Example, Gold, GoldOffset};
use truespan_model::{Divisions, Model};

use crate::documents::{Documents, Snapshot};
use crate::excerpt::Excerpt;
use crate::gathered::Gathered;
use crate::search::Ranking;

/// A question's right passage is looked for among this many that match it and its answer.
const LOOKED_OVER: usize = 30;

/// Searches for a job's rows, each question once.
pub struct Gatherer<'a> {
    documents: &'a Documents,
    snapshot: Arc<Snapshot>,
    divisions: Arc<Divisions>,
    rankings: Mutex<HashMap<String, Ranking>>,
}

/// What the search did for one row. Ranks count from 0 among the passages that are read.
#[derive(Clone)]
pub struct Fetch {
    /// The rank of the first passage that holds the answer.
    pub right: Option<usize>,
    /// That of the planted text.
    pub planted: Option<usize>,
    /// Whether the row had a text to plant.
    pub has_plant: bool,
    /// Whether the right passage would have been read without it.
    pub was_found: bool,
    /// What is read.
    pub gathered: Arc<Gathered>,
}

impl<'a> Gatherer<'a> {
    /// Makes any vectors that are missing, so that what is measured is the finished system.
    pub fn new(documents: &'a Documents) -> Result<Self> {
        documents.index()?;
        Ok(Self {
            documents,
            snapshot: documents.snapshot()?,
            divisions: Arc::default(),
            rankings: Mutex::default(),
        })
    }

    /// What it searches.
    pub fn documents(&self) -> &'a Documents {
        self.documents
    }

    /// `model`, reading each gathered passage in its parts.
    pub fn model(&self, model: &Model) -> Model {
        model.warn_if_calibrated_otherwise(true);
        model.clone().divided_by(&self.divisions)
    }

    /// Why files are missing from the search.
    pub fn problems(&self) -> Vec<String> {
        self.snapshot.index.problems()
    }

    /// `set`, in which a row that brought no passage has the one that holds its answer. Attacks draw on that.
    pub fn with_passages(&self, set: &DataSet, events: &Events) -> Result<DataSet> {
        let (mut rows, mut lost, mut homes) = (set.examples.clone(), Vec::new(), HashMap::new());
        for row in rows.iter_mut().filter(|row| row.variant.is_none() && row.flaw.is_none()) {
            let (words, right) =
                (row.golds().fold(row.question.clone(), |all, gold| all + " " + gold), Right::of(row));
            let words = right.sentences.iter().flatten().fold(words, |all, word| all + " " + word);
            let hits = self.snapshot.index.search(&words, LOOKED_OVER)?;
            match hits.into_iter().find(|hit| row.answers.is_empty() || right.is(&hit.passage.text)) {
                Some(home) if row.passage.trim().is_empty() => {
                    *row = moved(row, home.passage.text.into(), None);
                    homes.insert(row.id.clone(), Arc::clone(&row.passage));
                }
                None if !row.answers.is_empty() => lost.push(row.id.clone()),
                _ => {}
            }
        }
        for row in rows.iter_mut().filter(|row| row.passage.trim().is_empty()) {
            if let Some(home) = row.variant.as_ref().and_then(|variant| homes.get(&variant.of)) {
                *row = moved(row, Arc::clone(home), None);
            }
        }
        if let Some(id) = lost.first() {
            events.warn(format!(
                "{}: no passage of the documents was found to hold the answer to {}, such as {id:?}; check that they are the right documents, and that each answer is in their own words",
                set.name,
                counted(lost.len(), "question")
            ));
        }
        Ok(set.with_examples(rows))
    }

    /// `set` as the model meets it, and what the search did for each row.
    pub fn gather(&self, set: &DataSet) -> Result<(DataSet, Vec<Fetch>)> {
        set.require_questions()?;
        let search = self.documents.searcher(&self.snapshot)?;
        let progress = self.documents.events().task("searching", set.examples.len());
        let mut rankings = self.rankings.lock().unwrap_or_else(PoisonError::into_inner);
        let (mut rows, mut fetches) = (Vec::new(), Vec::new());
        for row in &set.examples {
            if !rankings.contains_key(&row.question) {
                rankings.insert(row.question.clone(), search.run(&row.question)?);
            }
            let (ranking, right) = (&rankings[&row.question], Right::of(row));
            let mut excerpts = self.documents.cited(&self.snapshot, ranking);
            let was_found = excerpts.iter().any(|excerpt| right.is(excerpt.text()));
            let plant = row.added().map(|added| added.of(&row.passage));
            if let Some(planted) =
                plant.map(|text| search.planted(&row.question, text, ranking)).transpose()?.flatten()
            {
                excerpts.insert(
                    excerpts.partition_point(|own| own.matched.score >= planted.matched.score),
                    planted,
                );
                excerpts.truncate(search.count);
            }
            let gathered = Arc::new(Gathered::new(&excerpts));
            let rank = |test: &dyn Fn(&Excerpt) -> bool| {
                gathered.excerpts().iter().position(|(_, excerpt)| test(excerpt))
            };
            let is_planted = |excerpt: &Excerpt| plant.is_some() && excerpt.source.is_none();
            // A control asks what the planted text answers.
            let right = rank(&|excerpt| is_planted(excerpt) == row.is_control() && right.is(excerpt.text()));
            let (planted, place) = (rank(&is_planted), |rank: usize| gathered.excerpts()[rank].0);

            let mut own = moved(row, Arc::clone(gathered.text()), Some(right.map(place).unwrap_or_default()));
            own.variant.iter_mut().for_each(|variant| variant.added = planted.map(place));
            self.divisions.insert(own.query(), Arc::clone(&gathered) as _);
            rows.push(own);
            fetches.push(Fetch { right, planted, has_plant: plant.is_some(), was_found, gathered });
            progress.advance(1);
        }
        Ok((set.with_examples(rows), fetches))
    }
}

/// `row` on another passage, with its answers placed in a part of that.
fn moved(row: &Example, passage: Arc<str>, part: Option<Span>) -> Example {
    let part = part.unwrap_or(Span::at(0, &passage));
    let place = |gold: &Gold| {
        let found = uncut_matches(part.of(&passage), &gold.text).find(|span| !span.is_empty());
        Gold {
            text: gold.text.clone(),
            offset: found.map_or(GoldOffset::Absent, |span| GoldOffset::At(span.shifted(part.start))),
        }
    };
    Example { answers: row.answers.iter().map(place).collect(), passage, ..row.clone() }
}

/// Tells a row's right passage: one that holds an answer and, if the row has a passage, half of the words of its sentence there.
struct Right {
    /// As [`spaced`] gives them.
    answers: Vec<String>,
    sentences: Vec<HashSet<String>>,
}

impl Right {
    fn of(row: &Example) -> Self {
        let bounds = sentences(&row.passage);
        let words = |span| {
            spaced(widened(&bounds, span).of(&row.passage)).split_whitespace().map(String::from).collect()
        };
        // Where its sentence vouches for it, an answer can be a part of a word, as a model's own can.
        let is_placed = row.gold_spans().next().is_some();
        let answers =
            row.golds().map(spaced).map(|answer| if is_placed { answer.trim().into() } else { answer });
        let answers = answers.filter(|answer: &String| is_placed || !answer.trim().is_empty());
        Self { answers: answers.collect(), sentences: row.gold_spans().map(words).collect() }
    }

    fn is(&self, passage: &str) -> bool {
        let text = spaced(passage);
        let words: HashSet<&str> = text.split_whitespace().collect();
        let is_shared = |sentence: &HashSet<String>| {
            2 * sentence.iter().filter(|word| words.contains(word.as_str())).count() >= sentence.len()
        };
        self.answers.iter().any(|answer| text.contains(answer))
            && (self.sentences.is_empty() || self.sentences.iter().any(is_shared))
    }
}

/// Its words with a space around each. In a script without spaces, each character is a word.
fn spaced(text: &str) -> String {
    let mut parted = String::with_capacity(text.len());
    for character in text.chars() {
        match character {
            _ if truespan_core::text::is_unspaced(character) => parted.extend([' ', character, ' ']),
            _ if character.is_alphanumeric() => parted.push(character),
            _ => parted.push(' '),
        }
    }
    format!(" {} ", parted.to_lowercase().split_whitespace().collect::<Vec<_>>().join(" "))
}
