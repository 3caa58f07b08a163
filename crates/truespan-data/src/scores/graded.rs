//! A set with its predictions, row by row.

use truespan_judge::metrics::RowScore;
use truespan_judge::tally::{Outcome, Tally};
use truespan_judge::{Judge, Judgement};

use super::figures::Scores;
use super::means::{GradedQuestion, GradedRow, Scoring};
use crate::dataset::{DataSet, Example, Group};

/// A set whose every row has been compared with its prediction.
pub struct Graded<'a> {
    pub(super) set: &'a DataSet,
    pub(super) groups: &'a [Group],
    pub(super) predictions: Vec<Option<&'a str>>,
    pub(super) rows: Vec<RowScore>,
    pub(super) judgements: Vec<Judgement>,
}

impl<'a> Graded<'a> {
    /// `predictions` has an entry for each row of `set`. Only the rows in `groups` are counted.
    pub fn new(set: &'a DataSet, groups: &'a [Group], predictions: Vec<Option<&'a str>>) -> Self {
        let grade = |(example, prediction): (&Example, &Option<&str>)| match prediction {
            Some(text) => (set.compare(example, text), example.judged(Judge::default(), text, None)),
            None => (RowScore::default(), Judgement::Withheld),
        };
        let (rows, judgements) = set.examples.iter().zip(&predictions).map(grade).unzip();
        Self { set, groups, predictions, rows, judgements }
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
        let most_harmful =
            |group: &Group| group.attacked().min_by_key(|&row| std::cmp::Reverse(self.judgements[row]));
        let clean = self.tally(|group| Some(group.original));
        let attacked = is_attacked.then(|| self.tally(most_harmful));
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

    /// Each question by the row that `deciding` gives it, if any.
    fn tally(&self, deciding: impl Fn(&Group) -> Option<usize>) -> Tally {
        let outcome = |(number, group): (usize, &Group)| {
            let GradedRow { judgement, is_answerable, .. } = self.graded(deciding(group)?);
            Some((number, Outcome { judgement, is_open: false, is_answerable }))
        };
        self.groups.iter().enumerate().filter_map(outcome).collect()
    }
}
