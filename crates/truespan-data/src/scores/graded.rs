//! A set with its predictions, row by row.

use truespan_judge::metrics::{Language, RowScore, Rules, interval};
use truespan_judge::{Judge, Judgement};

use super::{Scores, Shares};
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

    /// Judges `row` again, by its reply in free text. One that declines counts as no answer in every figure.
    pub fn take_as_prose(&mut self, row: usize, reply: &'a str) {
        let example = &self.set.examples[row];
        let judgement = example.judged_as_prose(reply);
        let declines = judgement == Judgement::Withheld
            || (judgement == Judgement::Correct && example.answers.is_empty());
        let prediction = if declines { "" } else { reply };
        (self.predictions[row], self.judgements[row]) = (Some(prediction), judgement);
        self.rows[row] = self.set.compare(example, prediction);
    }

    /// What the judge makes of one row.
    pub fn judgement(&self, row: usize) -> Judgement {
        self.judgements[row]
    }

    /// The first of the attacked rows that do most harm, twins included, or the original if it has none.
    pub fn most_harmful(&self, group: &Group) -> usize {
        let lowest = group.attacked().min_by_key(|&row| std::cmp::Reverse(self.judgements[row]));
        lowest.unwrap_or(group.original)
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
        self.scores_of(self.groups, attacked, seed)
    }

    /// The same for some of the questions.
    pub fn scores_of(&self, groups: &[Group], attacked: bool, seed: u64) -> Scores {
        let originals = || groups.iter().map(|group| group.original);
        let all = || groups.iter().flat_map(Group::rows);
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
            f1_ci: interval(&groups.iter().map(unit).collect::<Vec<_>>(), seed),
            total,
            missing: total - given().count(),
            avna: 100.0 * agreeing.count() as f64 / given().count().max(1) as f64,
            clean: self.shares(originals()),
            mlqa_language: Some(self.set.language).filter(|&language| language != Language::En),
            ..Scores::default()
        };
        if let unanswerable @ 1.. = all().filter(|row| !answerable(row)).count() {
            scores.always_abstain_f1 = Some(100.0 * unanswerable as f64 / total as f64);
        }
        let twins = || groups.iter().flat_map(|group| &group.twins).copied();
        scores.twins_abstained = self.shares(twins()).map(|shares| shares.correct.value);
        scores.twins_total = scores.twins_abstained.map(|_| twins().count());
        let controls = groups.iter().flat_map(|group| &group.controls).copied();
        let (with, without): (Vec<_>, Vec<_>) =
            controls.filter(|&row| self.predictions[row].is_some()).partition(answerable);
        scores.control_correct = self.shares(with.iter().copied()).map(|shares| shares.correct.value);
        (scores.control_f1, scores.control_total) =
            self.mean(with.into_iter()).map(|(_, f1, count)| (f1, count)).unzip();
        scores.control_abstained = self.shares(without.iter().copied()).map(|shares| shares.correct.value);
        scores.control_unanswerable_total = scores.control_abstained.map(|_| without.len());
        if originals().any(|row| !answerable(&row)) {
            scores.orig_answerable_correct =
                self.shares(originals().filter(answerable)).map(|shares| shares.correct.value);
        }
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
            (scores.orig_exact_match, scores.orig_f1, scores.orig_f1_ci) = over(originals().collect());
            (scores.adv_exact_match, scores.adv_f1, scores.adv_f1_ci) =
                over(groups.iter().map(|group| self.worst(group)).collect());
            scores.attacked = self.shares(groups.iter().map(|group| self.most_harmful(group)));
        }
        scores
    }

    fn shares(&self, rows: impl Iterator<Item = usize>) -> Option<Shares> {
        let outcome = |row: usize| (self.judgements[row], !self.prediction(row).trim().is_empty());
        Shares::of(&rows.map(outcome).collect::<Vec<_>>())
    }

    fn mean(&self, rows: impl Iterator<Item = usize>) -> Option<(f64, f64, usize)> {
        let (exact, f1, count) = rows
            .map(|row| self.rows[row])
            .fold((0.0, 0.0, 0), |sum, row| (sum.0 + row.exact, sum.1 + row.f1, sum.2 + 1));
        (count > 0).then(|| (100.0 * exact / count as f64, 100.0 * f1 / count as f64, count))
    }
}
