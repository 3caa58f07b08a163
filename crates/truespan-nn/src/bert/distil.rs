//! Distillation: with added text, a model should do what its original does without.

use std::ops::Range;

use serde::{Deserialize, Serialize};
use truespan_core::reader::log_sum_exp;
use truespan_engine::Sequence;

use super::{HEAD, Pass};
use crate::device::values;
use crate::divergence::{Target, divergence, totals};
use crate::ops::Dropout;
use crate::{Loss, Matrix, NnError, Parameters, Row};

/// A recipe's `[distil]` table.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct DistilSettings {
    /// The teacher's part of the loss. The labels have the rest.
    pub weight: f64,
    /// Above 1, the teacher's unlikely choices count for more.
    pub temperature: f64,
    /// The weight of the null score's lead over the passage. Above 0, the divergence is over the passage
    /// alone, and so still teaches the span where the teacher abstains.
    pub null_lead: f64,
    /// The weight of the distance between the two models' last layers.
    pub states: f64,
    /// The chance that a question's text is garbled, for both models.
    pub garbled: f64,
}

impl Default for DistilSettings {
    fn default() -> Self {
        Self { weight: 0.5, temperature: 2.0, null_lead: 0.0, states: 0.0, garbled: 0.0 }
    }
}

pub(super) struct Teacher {
    pub weights: Parameters,
    pub settings: DistilSettings,
}

impl Teacher {
    /// `hidden` is the student's last layer.
    pub fn loss(&self, student: &Pass<'_>, hidden: Matrix, rows: &[Row]) -> Result<Loss, NnError> {
        let DistilSettings { weight, temperature, null_lead, states, .. } = self.settings;
        let (model, clean) = (student.model, rows.iter().map(without_added).collect::<Vec<_>>());
        let teacher = Pass::new(model, &self.weights, &clean);
        let taught_hidden = teacher.encode(teacher.words(), model.config.layers, &mut Dropout::off()).hidden;
        let (logits, taught) =
            (student.linear(HEAD, hidden.clone()), teacher.linear(HEAD, taught_hidden.clone()));

        let scores = values(taught.clone())?;
        let target = |((row, own), theirs): ((&Row, &Range<usize>), &Range<usize>)| {
            self.target(row, own.start, &scores.as_chunks().0[theirs.clone()])
        };
        let targets: Vec<_> = rows.iter().zip(&student.rows).zip(&teacher.rows).map(target).collect();
        // T² KL(teacher ‖ student) at temperature T (Hinton et al. 2015).
        let softened =
            divergence(&model.device, logits.clone() / temperature, &targets) * temperature.powi(2);
        let mut loss = vec![("distil".into(), weight as f32, softened)];
        if null_lead > 0.0 {
            let error = lead(student, logits) - lead(&teacher, taught);
            loss.push(("null lead".into(), (weight * null_lead) as f32, error.square().mean()));
        }
        if states > 0.0 {
            let shared =
                rows.iter().zip(&student.rows).flat_map(|(row, own)| kept(row).map(|at| own.start + at));
            let error = model.device.rows(hidden, shared) - taught_hidden;
            loss.push(("states".into(), (weight * states) as f32, error.square().mean()));
        }
        Ok(Loss(loss))
    }

    /// The teacher's softened shares, at the student's rows from `start` on. Added tokens get none.
    fn target(&self, row: &Row, start: usize, scores: &[[f32; 2]]) -> Target {
        let DistilSettings { temperature, null_lead, .. } = self.settings;
        let counts = |at: usize| row.sequence.passage.contains(&at) || (at == 0 && null_lead == 0.0);
        let softened = scores.iter().map(|pair| pair.map(|score| f64::from(score) / temperature));
        let scores: Vec<_> = kept(row).zip(softened).filter(|&(at, _)| counts(at)).collect();
        let totals = [0, 1].map(|end| log_sum_exp(scores.iter().map(|(_, pair)| pair[end])));
        let shares =
            scores.iter().map(|(at, pair)| (*at, [0, 1].map(|end| (pair[end] - totals[end]).exp() as f32)));
        let added = row.added.clone().map(|at| (at, [0.0; 2]));
        shares.chain(added).map(|(at, shares)| (start + at, shares)).collect()
    }
}

/// For each sequence, the log odds of no answer at the start and at the end: `[sequences, 2]`.
fn lead(pass: &Pass<'_>, logits: Matrix) -> Matrix {
    let passage = |(sequence, rows): (&&Sequence, &Range<usize>)| {
        // A window that held only added text is measured against its closing token.
        let Range { start, end } = sequence.passage;
        (rows.start + start..rows.start + end.max(start + 1)).collect()
    };
    let (device, passages) = (&pass.model.device, pass.sequences.iter().zip(&pass.rows).map(passage));
    device.rows(logits.clone(), pass.rows.iter().map(|rows| rows.start))
        - totals(device, logits, &Vec::from_iter(passages))
}

/// The sequence as it was before the attack.
fn without_added(row: &Row) -> Sequence {
    let mut clean = row.sequence.clone();
    clean.ids.drain(row.added.clone());
    clean.passage.end -= row.added.len();
    clean
}

/// Where that sequence's tokens stand in the row.
fn kept(row: &Row) -> impl Iterator<Item = usize> {
    (0..row.sequence.ids.len()).filter(|at| !row.added.contains(at))
}
