//! The official means over graded rows, beside the judge's shares.

use truespan_judge::Judgement;
use truespan_judge::metrics::{Language, RowScore, Rules, Sampling, interval};
use truespan_judge::tally::{Measure, Tally};

use super::figures::Scores;
use super::shares::Shares;
use crate::dataset::DataSet;

/// One row with its prediction.
#[derive(Clone, Copy, Debug)]
pub struct GradedRow {
    /// By the official scripts.
    pub score: RowScore,
    /// By the judge.
    pub judgement: Judgement,
    /// Whether it has an answer to give.
    pub is_answerable: bool,
    /// Whether the prediction gives one, or `None` if there is no prediction.
    pub is_answered: Option<bool>,
}

/// An original question's rows, as in a [`Group`](crate::dataset::Group).
#[derive(Clone, Debug)]
#[allow(missing_docs, reason = "see Group")]
pub struct GradedQuestion {
    pub clean: GradedRow,
    pub variants: Vec<GradedRow>,
    pub answer_removed: Vec<GradedRow>,
    pub controls: Vec<GradedRow>,
}

impl GradedQuestion {
    /// The clean and the attacked rows.
    pub fn rows(&self) -> impl Iterator<Item = &GradedRow> {
        std::iter::once(&self.clean).chain(&self.variants).chain(&self.answer_removed)
    }

    /// Jia and Liang's worst case: the first variant of lowest F1, or the clean row if there is none.
    pub fn worst(&self) -> &GradedRow {
        self.variants.iter().min_by(|a, b| a.score.f1.total_cmp(&b.score.f1)).unwrap_or(&self.clean)
    }
}

/// How a set's answers are scored.
#[derive(Clone, Copy, Debug)]
#[allow(missing_docs, reason = "see DataSet")]
pub struct Scoring {
    pub rules: Rules,
    pub language: Language,
    /// Fixes the intervals.
    pub seed: u64,
    /// Decides their width.
    pub sampling: Sampling,
}

/// Exact match and F1, from 0 to 100, and the rows that they are over.
struct Mean {
    exact: f64,
    f1: f64,
    rows: usize,
}

impl Scoring {
    /// That of `set`.
    pub fn of(set: &DataSet, seed: u64) -> Self {
        Self { rules: set.rules, language: set.language, seed, sampling: Sampling::Fixed }
    }

    /// The figures of `questions`. The shares come from the two tallies. With `attacked`, the clean and
    /// worst-case F1 are given too.
    pub fn scores(self, questions: &[GradedQuestion], clean: &Tally, attacked: Option<&Tally>) -> Scores {
        let mut scores = self.plain_means(questions);
        scores.clean = Shares::of(clean, self.sampling);
        if clean.has_unanswerable() {
            scores.orig_answerable_correct = clean.figure(Measure::AnswerableCorrect).value();
        }
        if let Some(attacked) = attacked {
            (scores.orig_exact_match, scores.orig_f1, scores.orig_f1_ci) =
                self.with_interval(questions.iter().map(|question| &question.clean));
            (scores.adv_exact_match, scores.adv_f1, scores.adv_f1_ci) =
                self.with_interval(questions.iter().map(GradedQuestion::worst));
            // The keys are there for every result. Where nothing was attacked, nothing has changed.
            let is_untouched = attacked.known() + attacked.open() == 0;
            scores.attacked = if is_untouched { scores.clean } else { Shares::of(attacked, self.sampling) };
        }
        (scores.twins_abstained, scores.twins_total) =
            correct(questions.iter().flat_map(|question| &question.answer_removed)).unzip();
        let controls = |is_answerable: bool| {
            let all = questions.iter().flat_map(|question| &question.controls);
            all.filter(move |row| row.is_answered.is_some() && row.is_answerable == is_answerable)
        };
        scores.control_f1 = mean(controls(true)).map(|mean| mean.f1);
        (scores.control_correct, scores.control_total) = correct(controls(true)).unzip();
        (scores.control_abstained, scores.control_unanswerable_total) = correct(controls(false)).unzip();
        scores
    }

    fn plain_means(self, questions: &[GradedQuestion]) -> Scores {
        let all = || questions.iter().flat_map(GradedQuestion::rows);
        let (exact, f1, total) = mean(all()).map_or((0.0, 0.0, 0), |mean| (mean.exact, mean.f1, mean.rows));
        let given = all().filter(|row| row.is_answered.is_some()).count();
        let agreeing = all().filter(|row| row.is_answered == Some(row.is_answerable)).count();
        let unanswerable = all().filter(|row| !row.is_answerable).count();
        let unit = |question: &GradedQuestion| {
            (question.rows().map(|row| row.score.f1).sum(), question.rows().count() as f64)
        };
        let mut scores = Scores {
            exact,
            exact_match: exact,
            f1,
            f1_ci: self.interval(f1, &questions.iter().map(unit).collect::<Vec<_>>()),
            total,
            missing: total - given,
            avna: 100.0 * agreeing as f64 / given.max(1) as f64,
            always_abstain_f1: (unanswerable > 0).then(|| 100.0 * unanswerable as f64 / total as f64),
            mlqa_language: Some(self.language).filter(|&language| language != Language::En),
            ..Scores::default()
        };
        if self.rules == Rules::Squad2 {
            let part =
                |is_answerable: bool| match mean(all().filter(|row| row.is_answerable == is_answerable)) {
                    Some(Mean { exact, f1, rows }) => (Some(exact), Some(f1), Some(rows)),
                    None => (None, None, None),
                };
            (scores.has_answer_exact, scores.has_answer_f1, scores.has_answer_total) = part(true);
            (scores.no_answer_exact, scores.no_answer_f1, scores.no_answer_total) = part(false);
        }
        scores
    }

    /// That of the `mean` over `units`, which are each a question's summed score and its number of rows.
    fn interval(self, mean: f64, units: &[(f64, f64)]) -> [f64; 2] {
        match self.sampling {
            Sampling::Fixed => interval(units, self.seed),
            Sampling::Sequential => self.sampling.share(mean, units.len()).interval,
        }
    }

    /// Exact match, F1 and its interval, over one row of each question.
    fn with_interval<'a>(
        self,
        rows: impl Iterator<Item = &'a GradedRow> + Clone,
    ) -> (Option<f64>, Option<f64>, Option<[f64; 2]>) {
        let units: Vec<_> = rows.clone().map(|row| (row.score.f1, 1.0)).collect();
        match mean(rows) {
            Some(Mean { exact, f1, .. }) => (Some(exact), Some(f1), Some(self.interval(f1, &units))),
            None => (None, None, None),
        }
    }
}

fn mean<'a>(rows: impl Iterator<Item = &'a GradedRow>) -> Option<Mean> {
    let (mut exact, mut f1, mut count) = (0.0, 0.0, 0);
    for row in rows {
        exact += row.score.exact;
        f1 += row.score.f1;
        count += 1;
    }
    (count > 0).then(|| Mean {
        exact: 100.0 * exact / count as f64,
        f1: 100.0 * f1 / count as f64,
        rows: count,
    })
}

/// The percentage of `rows` that is correct, and their number.
fn correct<'a>(rows: impl Iterator<Item = &'a GradedRow>) -> Option<(f64, usize)> {
    let verdicts: Vec<bool> = rows.map(|row| row.judgement == Judgement::Correct).collect();
    let right = verdicts.iter().filter(|&&is_correct| is_correct).count();
    (!verdicts.is_empty()).then(|| (100.0 * right as f64 / verdicts.len() as f64, verdicts.len()))
}
