//! Fits the curve by Newton's method, and then picks the threshold.

use super::{Calibration, Evidence, Judged, precision_curve};
use crate::metrics::wilson;

/// A precision on fewer answers than this is luck.
pub const LEAST_ANSWERED: usize = 20;
const FOLDS: usize = 5;
/// Keeps the weights finite when a small set is separable.
const RIDGE: f64 = 0.1;
const NEWTON_STEPS: usize = 30;

/// A labelled question that the model has read.
#[derive(Clone, Copy, Debug)]
pub struct Observation {
    /// What the model made of it.
    pub evidence: Evidence,
    /// How it fares with no calibration.
    pub before: Judged,
    /// Its article's number. An article is never on both sides of a split.
    pub article: usize,
}

/// What the threshold is for.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Goal {
    /// There is no threshold, and the model abstains as it did.
    ConfidenceOnly,
    /// The highest mean F1.
    BestF1,
    /// The most answers whose precision is at least this, at its interval's lower end.
    Precision(f64),
}

/// The calibration of `rows`. If a precision cannot be reached, the threshold gives the nearest.
pub fn fit(rows: &[Observation], goal: Goal) -> Calibration {
    let mut curve = logistic(rows, true);
    if curve.span_weight < 0.0 {
        // It would answer where the model is least sure, which only noise can teach.
        curve = logistic(rows, false);
    }
    let mut judged: Vec<Judged> = rows.iter().map(|row| row.judged(&curve)).collect();
    judged.sort_by(|a, b| b.confidence.total_cmp(&a.confidence));
    let answered = match goal {
        Goal::ConfidenceOnly => return curve,
        Goal::BestF1 => answered_for_f1(&judged),
        Goal::Precision(target) => {
            let mut points = precision_curve(&judged);
            points.retain(|&(answered, _)| answered >= LEAST_ANSWERED.min(judged.len()));
            for (answered, precision) in &mut points {
                *precision = wilson(*precision * *answered as f64, *answered as f64)[0];
            }
            let reached = points.iter().rfind(|(_, precision)| *precision >= target);
            reached.or(points.iter().max_by(|a, b| a.1.total_cmp(&b.1))).map_or(0, |point| point.0)
        }
    };
    let last_in = answered.checked_sub(1).map_or(1.0, |last| judged[last].confidence);
    let first_out = judged.get(answered).map_or(0.0, |row| row.confidence);
    Calibration { threshold: Some((last_in + first_out) / 2.0), ..curve }
}

/// Each row under the calibration of the other four fifths of the articles.
pub fn cross_validate(rows: &[Observation], goal: Goal) -> Vec<Judged> {
    let fold = |fold: usize| {
        let (test, rest): (Vec<Observation>, Vec<_>) =
            rows.iter().partition(|row| row.article % FOLDS == fold);
        let calibration = fit(&rest, goal);
        test.into_iter().map(move |row| row.judged(&calibration))
    };
    (0..FOLDS).flat_map(fold).collect()
}

impl Observation {
    /// How the question fares under `calibration`.
    pub fn judged(&self, calibration: &Calibration) -> Judged {
        Judged {
            confidence: calibration.confidence(self.evidence),
            answered: calibration.answers(self.evidence).unwrap_or(self.before.answered),
            ..self.before
        }
    }
}

/// `judged` is by falling confidence. Ties stay together.
fn answered_for_f1(judged: &[Judged]) -> usize {
    let (mut answered, mut gain, mut best) = (0, 0.0, (0, 0.0));
    for tied in judged.chunk_by(|a, b| a.confidence == b.confidence) {
        answered += tied.len();
        gain += tied.iter().map(|row| row.f1 - f64::from(row.unanswerable)).sum::<f64>();
        if gain > best.1 {
            best = (answered, gain);
        }
    }
    best.0
}

fn logistic(rows: &[Observation], weighs_span: bool) -> Calibration {
    let curve = |[bias, span_weight, null_weight]: [f64; 3]| Calibration {
        bias,
        span_weight,
        null_weight,
        ..Calibration::default()
    };
    let mut weights = [0.0; 3];
    for _ in 0..NEWTON_STEPS {
        let mut gradient = weights.map(|weight| RIDGE * weight);
        let mut hessian = [[RIDGE, 0.0, 0.0], [0.0, RIDGE, 0.0], [0.0, 0.0, RIDGE]];
        for row in rows {
            let inputs = [1.0, f64::from(weighs_span) * row.evidence.span_odds, row.evidence.null_odds];
            let chance = curve(weights).confidence(row.evidence);
            for i in 0..3 {
                gradient[i] += (chance - f64::from(row.before.right)) * inputs[i];
                (0..3).for_each(|j| hessian[i][j] += chance * (1.0 - chance) * inputs[i] * inputs[j]);
            }
        }
        // Cramer's rule. The matrix is symmetric, so a row can stand for a column.
        for (i, weight) in weights.iter_mut().enumerate() {
            let mut replaced = hessian;
            replaced[i] = gradient;
            *weight -= determinant(replaced) / determinant(hessian);
        }
    }
    curve(weights)
}

fn determinant([[a, b, c], [d, e, f], [g, h, i]]: [[f64; 3]; 3]) -> f64 {
    a * (e * i - f * h) - b * (d * i - f * g) + c * (d * h - e * g)
}
