//! The job of scoring anyone's predictions.

use std::collections::HashMap;

use indexmap::IndexMap;
use truespan_core::{Error, ErrorKind, Events, Message, Result};
use truespan_judge::Referee;

use crate::dataset::{DataSet, Example};
use crate::scores::{Graded, Scores, Thresholds};
use crate::selection::Selection;

/// Predictions to score. Start from [`Score::new`], and set the fields that you need.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Score {
    /// The answers by id. No answer is the empty text, and a row with no entry scores 0.
    pub predictions: IndexMap<String, String>,
    /// The null score less the best span's, by id, to search for the best threshold. Their order breaks ties.
    pub null_odds: Option<IndexMap<String, f64>>,
    /// Null odds above this count as no answer. The default is 1.
    pub null_threshold: f64,
    /// The part of the set to score.
    pub selection: Selection,
    /// Fixes the intervals.
    pub seed: u64,
    /// Where warnings go as they arise.
    pub events: Events,
}

/// What [`Score::run`] gives.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Scored {
    /// The figures.
    pub scores: Scores,
    /// What to know before trusting them.
    pub warnings: Vec<Message>,
}

impl Score {
    /// Takes pairs of an id and its answer.
    pub fn new(predictions: impl IntoIterator<Item = (String, String)>) -> Self {
        Self {
            predictions: predictions.into_iter().collect(),
            null_odds: None,
            null_threshold: 1.0,
            selection: Selection::default(),
            seed: 0,
            events: Events::default(),
        }
    }

    /// Scores the predictions as the official scripts do.
    ///
    /// Replies in free text are judged by the rules alone.
    pub fn run(&self, whole: &DataSet) -> Result<Scored> {
        self.run_with(whole, None)
    }

    /// The same, with a referee such as `LocalReferee` for the replies in free text that the rules cannot settle.
    pub fn run_with(&self, whole: &DataSet, referee: Option<&dyn Referee>) -> Result<Scored> {
        let (events, warnings) = self.events.recorded();
        let set = self.selection.of(whole)?;
        set.require_labels()?;
        set.warn_of_doubts(&events);
        let groups = set.groups()?;
        let answers = set.ids().map(|id| self.predictions.get(id).map(String::as_str));
        let mut graded = Graded::new(&set, &groups, answers.collect());
        if graded.is_free_text()
            && let unsure @ 1.. = graded.judge_as_free_text(referee)?
        {
            events.warn(format!(
                "the judge is unsure of {unsure} of the replies, so the shares of correct, wrong and withheld answers leave their questions out"
            ));
        }
        let mut thresholds = None;
        if let Some(odds) = &self.null_odds {
            let found = graded.apply_null_odds(odds, self.null_threshold).map_err(|id| {
                let remedy = "give those of the same run, for every shard";
                Error::new(ErrorKind::Data, format!("the null odds have no entry for {id:?}; {remedy}"))
            })?;
            warn_of_ties(&found, &events);
            thresholds = Some(found);
        }
        let scores = Scores { thresholds, ..graded.scores(whole.has_variants(), self.seed) };
        let unanswered = |row: &&Example| !row.is_control() && !self.predictions.contains_key(&row.id);
        if let Some(id) = set.examples.iter().find(unanswered).map(|row| &row.id) {
            let Scores { missing, total, .. } = scores;
            events.warn(format!("{missing} of {total} rows have no prediction and score 0, such as {id:?}"));
        }
        Ok(Scored { scores, warnings: warnings.list() })
    }
}

impl DataSet {
    /// Scores answers by id, with [`Score`]'s defaults.
    pub fn score(&self, predictions: &HashMap<String, String>) -> Result<Scores> {
        Ok(Score::new(predictions.clone()).run(self)?.scores)
    }
}

fn warn_of_ties(found: &Thresholds, events: &Events) {
    if found.best_f1 - found.f1_at_best_thresh <= 1e-9 {
        return;
    }
    let why = if found.best_f1 - found.safe_f1 > 1e-9 {
        "no threshold reaches it, because the official search splits tied odds"
    } else {
        "its threshold does not reach it"
    };
    events.warn(format!(
        "best_f1 is the official {:.2}, but {why}: {} gives {:.2}, and the tie-safe threshold {} gives {:.2}",
        found.best_f1, found.best_f1_thresh, found.f1_at_best_thresh, found.safe_f1_thresh, found.safe_f1
    ));
}
