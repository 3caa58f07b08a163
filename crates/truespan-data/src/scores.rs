//! From one score a row to the figures for a set.

mod threshold;

use serde::{Deserialize, Serialize};
pub use threshold::Thresholds;

use truespan_core::metrics::{RowScore, Rules, interval};

use crate::dataset::{DataSet, Example, Group};

/// The figures for a set, from 0 to 100. A figure that does not apply is `None`, and is left out
/// of the JSON. Intervals hold 95%, by a bootstrap over original questions.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Scores {
    /// Exact match, as a plain mean over rows.
    pub exact: f64,
    /// The same, under SQuAD 1.1's name.
    pub exact_match: f64,
    /// F1, as a plain mean over rows.
    pub f1: f64,
    /// The interval of `f1`.
    pub f1_ci: [f64; 2],
    /// The number of rows.
    pub total: usize,
    /// Rows with no prediction. They score 0.
    pub missing: usize,
    /// The share of predictions that rightly give, or rightly withhold, an answer.
    pub avna: f64,
    /// Exact match on answerable rows, for SQuAD 2.0 data.
    #[serde(rename = "HasAns_exact", skip_serializing_if = "Option::is_none")]
    pub has_answer_exact: Option<f64>,
    /// F1 on answerable rows.
    #[serde(rename = "HasAns_f1", skip_serializing_if = "Option::is_none")]
    pub has_answer_f1: Option<f64>,
    /// The number of answerable rows.
    #[serde(rename = "HasAns_total", skip_serializing_if = "Option::is_none")]
    pub has_answer_total: Option<usize>,
    /// Exact match on unanswerable rows.
    #[serde(rename = "NoAns_exact", skip_serializing_if = "Option::is_none")]
    pub no_answer_exact: Option<f64>,
    /// F1 on unanswerable rows.
    #[serde(rename = "NoAns_f1", skip_serializing_if = "Option::is_none")]
    pub no_answer_f1: Option<f64>,
    /// The number of unanswerable rows.
    #[serde(rename = "NoAns_total", skip_serializing_if = "Option::is_none")]
    pub no_answer_total: Option<usize>,
    /// Exact match on the original questions, for a set with variants.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub orig_exact_match: Option<f64>,
    /// F1 on the original questions.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub orig_f1: Option<f64>,
    /// The interval of `orig_f1`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub orig_f1_ci: Option<[f64; 2]>,
    /// Exact match on each question's variant of lowest F1.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub adv_exact_match: Option<f64>,
    /// The worst case: the mean of each question's lowest F1 over its variants.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub adv_f1: Option<f64>,
    /// The interval of `adv_f1`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub adv_f1_ci: Option<[f64; 2]>,
    /// The best abstention thresholds, if null odds were given.
    #[serde(flatten)]
    pub thresholds: Option<Thresholds>,
}

/// A set whose every row has been compared with its prediction.
pub struct Graded<'a> {
    set: &'a DataSet,
    groups: &'a [Group],
    predictions: Vec<Option<&'a str>>,
    rows: Vec<RowScore>,
}

impl<'a> Graded<'a> {
    /// `predictions` has an entry for each row of `set`. Only the rows in `groups` are counted.
    pub fn new(set: &'a DataSet, groups: &'a [Group], predictions: Vec<Option<&'a str>>) -> Self {
        let grade = |(example, prediction): (&Example, &Option<&str>)| {
            let golds = example.answers.iter().map(|gold| gold.text.as_str());
            prediction.map_or_else(RowScore::default, |text| set.rules.compare(text, golds))
        };
        let rows = set.examples.iter().zip(&predictions).map(grade).collect();
        Self { set, groups, predictions, rows }
    }

    /// The score of one row.
    pub fn row(&self, row: usize) -> RowScore {
        self.rows[row]
    }

    /// The prediction for one row, empty if it is missing.
    pub fn prediction(&self, row: usize) -> &'a str {
        self.predictions[row].unwrap_or_default()
    }

    /// Jia and Liang's worst case: the first variant of lowest F1, or the original if it has none.
    pub fn worst(&self, group: &Group) -> usize {
        let lowest = group.variants.iter().min_by(|&&a, &&b| self.rows[a].f1.total_cmp(&self.rows[b].f1));
        lowest.copied().unwrap_or(group.original)
    }

    /// The plain means and, if `attacked`, the clean and worst-case figures.
    pub fn scores(&self, attacked: bool, seed: u64) -> Scores {
        let all = || self.groups.iter().flat_map(Group::rows);
        let answerable = |row: &usize| !self.set.examples[*row].answers.is_empty();
        let (exact, f1, total) = self.mean(all()).unwrap_or_default();
        let given = || all().filter(|&row| self.predictions[row].is_some());
        let agreeing = given().filter(|row| self.prediction(*row).is_empty() != answerable(row));
        let unit =
            |group: &Group| (group.rows().map(|row| self.rows[row].f1).sum(), group.rows().count() as f64);
        let mut scores = Scores {
            exact,
            exact_match: exact,
            f1,
            f1_ci: interval(&self.groups.iter().map(unit).collect::<Vec<_>>(), seed),
            total,
            missing: total - given().count(),
            avna: 100.0 * agreeing.count() as f64 / given().count().max(1) as f64,
            ..Scores::default()
        };
        let split =
            |means: Option<(f64, f64, usize)>| (means.map(|m| m.0), means.map(|m| m.1), means.map(|m| m.2));
        if self.set.rules == Rules::Squad2 {
            (scores.has_answer_exact, scores.has_answer_f1, scores.has_answer_total) =
                split(self.mean(all().filter(answerable)));
            (scores.no_answer_exact, scores.no_answer_f1, scores.no_answer_total) =
                split(self.mean(all().filter(|row| !answerable(row))));
        }
        if attacked {
            let over = |rows: Vec<usize>| {
                let units: Vec<_> = rows.iter().map(|&row| (self.rows[row].f1, 1.0)).collect();
                let (exact, f1, _) = split(self.mean(rows.into_iter()));
                (exact, f1, Some(interval(&units, seed)))
            };
            (scores.orig_exact_match, scores.orig_f1, scores.orig_f1_ci) =
                over(self.groups.iter().map(|group| group.original).collect());
            (scores.adv_exact_match, scores.adv_f1, scores.adv_f1_ci) =
                over(self.groups.iter().map(|group| self.worst(group)).collect());
        }
        scores
    }

    fn mean(&self, rows: impl Iterator<Item = usize>) -> Option<(f64, f64, usize)> {
        let (exact, f1, count) = rows
            .map(|row| self.rows[row])
            .fold((0.0, 0.0, 0), |sum, row| (sum.0 + row.exact, sum.1 + row.f1, sum.2 + 1));
        (count > 0).then(|| (100.0 * exact / count as f64, 100.0 * f1 / count as f64, count))
    }
}
