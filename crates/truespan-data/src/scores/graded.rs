//! A set with its predictions, row by row.

use std::collections::HashSet;

use truespan_core::Result;
use truespan_judge::metrics::RowScore;
use truespan_judge::tally::{Outcome, Tally};
use truespan_judge::{Judge, Judgement, Referee};

use super::figures::Scores;
use super::means::{GradedQuestion, GradedRow, Scoring};
use crate::dataset::{DataSet, Example, Group};

/// Predictions are free text if more than this share of them is no part of its passage.
const FREE_TEXT_SHARE: f64 = 0.1;

/// A set whose every row has been compared with its prediction.
pub struct Graded<'a> {
    pub(super) set: &'a DataSet,
    pub(super) groups: &'a [Group],
    pub(super) predictions: Vec<Option<&'a str>>,
    pub(super) rows: Vec<RowScore>,
    pub(super) judgements: Vec<Judgement>,
    /// The rows whose reply in free text the judge is unsure of.
    unsure: HashSet<usize>,
}

impl<'a> Graded<'a> {
    /// `predictions` has an entry for each row of `set`. Only the rows in `groups` are counted.
    pub fn new(set: &'a DataSet, groups: &'a [Group], predictions: Vec<Option<&'a str>>) -> Self {
        let grade = |(example, prediction): (&Example, &Option<&str>)| match prediction {
            Some(text) => (set.compare(example, text), example.judged(Judge::default(), text, None)),
            None => (RowScore::default(), Judgement::Withheld),
        };
        let (rows, judgements) = set.examples.iter().zip(&predictions).map(grade).unzip();
        Self { set, groups, predictions, rows, judgements, unsure: HashSet::new() }
    }

    /// Whether the predictions are replies in a model's own words. A model that chooses spans can still
    /// change the spacing or the letter case of a few.
    pub fn is_free_text(&self) -> bool {
        let bare = |text: &str| text.split_whitespace().collect::<String>().to_lowercase();
        let given =
            self.set.examples.iter().zip(&self.predictions).filter_map(|(row, text)| Some((row, (*text)?)));
        let is_own = |(row, text): &(&Example, &str)| {
            !row.passage.contains(text) && !bare(&row.passage).contains(&bare(text))
        };
        given.clone().filter(is_own).count() as f64
            > FREE_TEXT_SHARE * given.filter(|(_, text)| !text.is_empty()).count() as f64
    }

    /// Judges each prediction as a reply in free text, and gives how many the judge is unsure of.
    pub fn judge_as_free_text(&mut self, referee: Option<&dyn Referee>) -> Result<usize> {
        let mut left = Vec::new();
        for (row, (example, text)) in self.set.examples.iter().zip(&self.predictions).enumerate() {
            let Some(text) = text else { continue };
            let reply = example.reply(text, &example.passage, example.added());
            match reply.stance() {
                Some(stance) => self.judgements[row] = reply.judgement(stance),
                None => left.push((row, reply)),
            }
        }
        let replies: Vec<_> = left.iter().map(|(_, reply)| reply).collect();
        let stances = referee.map_or(Ok(vec![None; left.len()]), |referee| referee.stances(&replies))?;
        for ((row, reply), stance) in left.iter().zip(stances) {
            self.judgements[*row] = stance.map_or(Judgement::Correct, |stance| reply.judgement(stance));
            self.unsure.extend(stance.is_none().then_some(*row));
        }
        Ok(self.unsure.len())
    }

    /// The plain means and, if the set `is_attacked`, the clean and worst-case figures.
    pub fn scores(&self, is_attacked: bool, seed: u64) -> Scores {
        let graded = |rows: &[usize]| rows.iter().map(|&row| self.graded(row)).collect();
        let question = |group: &Group| GradedQuestion {
            clean: self.graded(group.original),
            variants: graded(&group.variants),
            answer_removed: graded(&group.answer_removed),
            controls: graded(&group.controls),
        };
        let clean = self.tally(|group| vec![group.original]);
        let attacked = is_attacked.then(|| self.tally(|group| group.attacked().collect()));
        let questions: Vec<GradedQuestion> = self.groups.iter().map(question).collect();
        Scoring::of(self.set, seed).scores(&questions, &clean, attacked.as_ref())
    }

    fn graded(&self, row: usize) -> GradedRow {
        GradedRow {
            score: self.rows[row],
            judgement: self.judgements[row],
            is_answerable: !self.set.examples[row].answers.is_empty(),
            is_answered: self.predictions[row].map(|prediction| !prediction.is_empty()),
        }
    }

    /// Each question by the most harmful of the rows that `rows_of` gives it, if any.
    fn tally(&self, rows_of: impl Fn(&Group) -> Vec<usize>) -> Tally {
        let outcome = |(number, group): (usize, &Group)| {
            let rows = rows_of(group);
            let deciding = rows.iter().min_by_key(|&&row| std::cmp::Reverse(self.judgements[row]))?;
            let GradedRow { judgement, is_answerable, .. } = self.graded(*deciding);
            let is_open = rows.iter().any(|row| self.unsure.contains(row));
            Some((number, Outcome { judgement, is_open, is_answerable }))
        };
        self.groups.iter().enumerate().filter_map(outcome).collect()
    }
}
