//! How well confidences and a threshold fit what happened.

use serde::Serialize;

use crate::metrics::wilson;

const BINS: usize = 10;

/// A question's best span, its confidence and its fate.
#[derive(Clone, Copy, Debug, Default)]
pub struct Judged {
    /// The stated chance that the span is right.
    pub confidence: f64,
    /// Whether it is.
    pub right: bool,
    /// Its F1, from 0 to 1.
    pub f1: f64,
    /// Whether the model gives it, and does not abstain.
    pub answered: bool,
    /// Whether abstaining is right.
    pub unanswerable: bool,
}

/// The spans whose confidence lies in one tenth of the range.
#[derive(Clone, Copy, Debug, Default)]
pub struct Bin {
    /// How many there are.
    pub count: usize,
    /// Their mean confidence.
    pub confidence: f64,
    /// The share of them that is right.
    pub accuracy: f64,
}

/// The figures of a set of questions.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct Quality {
    /// The expected calibration error.
    pub ece: f64,
    /// The share of given answers that is right, if any is given.
    pub precision: Option<f64>,
    /// Its 95% interval, by Wilson's formula.
    pub precision_ci: Option<[f64; 2]>,
    /// The share of questions that get an answer.
    pub coverage: f64,
    /// The mean F1, from 0 to 100.
    pub f1: f64,
    /// The same on the answerable questions alone.
    #[serde(rename = "HasAns_f1")]
    pub has_answer_f1: Option<f64>,
    /// The share of unanswerable questions that get an answer.
    pub unanswerable_answered: Option<f64>,
}

impl Quality {
    /// `rows` must not be empty.
    pub fn of(rows: &[Judged]) -> Self {
        let answered = rows.iter().filter(|row| row.answered).count() as f64;
        let right = rows.iter().filter(|row| row.answered && row.right).count() as f64;
        let f1 = |row: &Judged| if row.answered { row.f1 } else { f64::from(row.unanswerable) };
        let precision = (answered > 0.0).then(|| right / answered);
        let mean = |unanswerable: bool, value: &dyn Fn(&Judged) -> f64| {
            let values: Vec<f64> =
                rows.iter().filter(|row| row.unanswerable == unanswerable).map(value).collect();
            (!values.is_empty()).then(|| values.iter().sum::<f64>() / values.len() as f64)
        };
        Self {
            ece: expected_error(rows),
            precision,
            precision_ci: precision.map(|_| wilson(right, answered)),
            has_answer_f1: mean(false, &|row| 100.0 * f1(row)),
            unanswerable_answered: mean(true, &|row| row.answered.into()),
            coverage: answered / rows.len() as f64,
            f1: 100.0 * rows.iter().map(f1).sum::<f64>() / rows.len() as f64,
        }
    }
}

/// The bins that hold any span, by rising confidence.
pub fn reliability(rows: &[Judged]) -> Vec<Bin> {
    let mut sums = [Bin::default(); BINS];
    for row in rows {
        let sum = &mut sums[((row.confidence * BINS as f64) as usize).min(BINS - 1)];
        sum.count += 1;
        sum.confidence += row.confidence;
        sum.accuracy += f64::from(row.right);
    }
    let mean = |Bin { count, confidence, accuracy }| Bin {
        count,
        confidence: confidence / count as f64,
        accuracy: accuracy / count as f64,
    };
    sums.into_iter().filter(|sum| sum.count > 0).map(mean).collect()
}

/// The mean distance between confidence and accuracy, over the bins and by their size.
pub fn expected_error(rows: &[Judged]) -> f64 {
    let gap = |bin: &Bin| bin.count as f64 * (bin.confidence - bin.accuracy).abs();
    reliability(rows).iter().map(gap).sum::<f64>() / rows.len() as f64
}

/// For each possible threshold, from the highest: how many are answered, and their precision.
pub fn precision_curve(rows: &[Judged]) -> Vec<(usize, f64)> {
    let mut rows = rows.to_vec();
    rows.sort_by(|a, b| b.confidence.total_cmp(&a.confidence));
    let (mut answered, mut right) = (0, 0);
    let point = |tied: &[Judged]| {
        answered += tied.len();
        right += tied.iter().filter(|row| row.right).count();
        (answered, right as f64 / answered as f64)
    };
    rows.chunk_by(|a, b| a.confidence == b.confidence).map(point).collect()
}
