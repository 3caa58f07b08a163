//! Distillation: with added text, a model should do what its original does without.

use std::ops::Range;

use serde::{Deserialize, Serialize};
use truespan_core::reader::log_sum_exp;
use truespan_engine::{Logits, Sequence, Tracer};

use super::{Bert, HEAD, Pass};
use crate::device::values;
use crate::divergence::{Target, totals, weighted_divergence};
use crate::net::end_to_end;
use crate::ops::Dropout;
use crate::{Guide, Loss, Matrix, NnError, Parameters, Row};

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
    /// Whether the label alone teaches a row that the teacher gets wrong.
    pub only_when_right: bool,
}

impl Default for DistilSettings {
    fn default() -> Self {
        Self {
            weight: 0.5,
            temperature: 2.0,
            null_lead: 0.0,
            states: 0.0,
            garbled: 0.0,
            only_when_right: false,
        }
    }
}

/// The model as it was before training.
pub enum Original {
    /// On the engine, which is the fastest on a CPU.
    Traced(Box<Tracer>),
    /// On the student's device.
    Weights(Parameters),
}

impl Original {
    /// The last layer and the logits of every token, end to end.
    fn read(&self, model: &Bert, sequences: &[Sequence]) -> Result<(Matrix, Logits), NnError> {
        match self {
            Self::Traced(tracer) => {
                let (mut states, mut logits) = (Vec::new(), Vec::new());
                for trace in tracer.trace(sequences.iter().cloned())? {
                    states.extend(trace.states);
                    logits.extend(trace.logits);
                }
                Ok((model.device.matrix(states, [logits.len(), model.config.hidden_size]), logits))
            }
            Self::Weights(weights) => {
                let pass = Pass::new(model, weights, sequences);
                let hidden = pass.encode(pass.words(), model.config.layers, &mut Dropout::off()).hidden;
                Ok((hidden.clone(), values(pass.linear(HEAD, hidden))?.as_chunks().0.into()))
            }
        }
    }
}

pub(super) struct Teacher {
    pub original: Original,
    pub settings: DistilSettings,
}

/// What the teacher has to say of one row.
struct TeacherOutput {
    /// The row's place in the batch.
    row: usize,
    /// The teacher's part of its loss.
    weight: f32,
    logits: Logits,
    /// Its place in the original's last layer.
    states: Range<usize>,
}

impl Teacher {
    /// The teacher's terms, and its part of each row's loss. `hidden` is the student's last layer.
    pub fn loss(
        &self,
        student: &Pass<'_>,
        hidden: Matrix,
        logits: Matrix,
        rows: &[Row],
    ) -> Result<(Loss, Vec<f32>), NnError> {
        let DistilSettings { temperature, null_lead, states, .. } = self.settings;
        let (outputs, original) = self.outputs(student.model, rows)?;
        let mut parts = vec![0.0; rows.len()];
        outputs.iter().for_each(|output| parts[output.row] = output.weight);
        if outputs.is_empty() {
            return Ok((Loss(Vec::new()), parts));
        }
        let (device, total) = (&student.model.device, parts.iter().sum::<f32>());
        let weight = total / rows.len() as f32;
        let relative: Vec<f32> =
            outputs.iter().map(|output| output.weight * outputs.len() as f32 / total).collect();
        let start = |output: &TeacherOutput| student.rows[output.row].start;

        let targets: Vec<_> = outputs
            .iter()
            .map(|output| self.target(&rows[output.row], start(output), &output.logits))
            .collect();
        // T² KL(teacher ‖ student) at temperature T (Hinton et al. 2015).
        let softened = weighted_divergence(device, logits.clone() / temperature, &targets, &relative)
            * temperature.powi(2);
        let mut loss = vec![("distil".into(), weight, softened)];
        if null_lead > 0.0 {
            // [outputs, 2]
            let taught = device.matrix(
                outputs.iter().flat_map(|output| taught_lead(&output.logits)).collect(),
                [outputs.len(), 2],
            );
            let error = lead(student, logits, outputs.iter().map(|output| output.row)) - taught;
            let error = error.square() * device.matrix(relative, [outputs.len(), 1]);
            loss.push(("null lead".into(), weight * null_lead as f32, error.mean()));
        }
        if let Some(original) = original.filter(|_| states > 0.0) {
            let shared =
                outputs.iter().flat_map(|output| kept(&rows[output.row]).map(move |at| start(output) + at));
            let error = device.rows(hidden, shared)
                - device.rows(original, outputs.iter().flat_map(|output| output.states.clone()));
            loss.push(("states".into(), weight * states as f32, error.square().mean()));
        }
        Ok((Loss(loss), parts))
    }

    /// Those of the rows that the teacher has a part in, and the original's last layer if it had to run.
    fn outputs(&self, model: &Bert, rows: &[Row]) -> Result<(Vec<TeacherOutput>, Option<Matrix>), NnError> {
        let guided: Vec<usize> = (0..rows.len()).filter(|&row| rows[row].guide != Guide::Label).collect();
        let clean: Vec<_> = guided.iter().map(|&row| rows[row].without_added()).collect();
        let places = end_to_end(clean.iter().map(|sequence| sequence.ids.len()));
        let needs_original =
            guided.iter().any(|&row| self.settings.states > 0.0 || rows[row].taught.is_none());
        let (hidden, scores) = needs_original.then(|| self.original.read(model, &clean)).transpose()?.unzip();
        let scores = scores.unwrap_or_default();
        let mut outputs = Vec::new();
        for ((&row, sequence), states) in guided.iter().zip(&clean).zip(places) {
            let logits = rows[row].taught.clone().unwrap_or_else(|| {
                let own = &scores[states.clone()];
                [&own[..1], &own[passage_or_closing(sequence)]].concat()
            });
            let weight = match rows[row].guide {
                Guide::Teacher => 1.0,
                _ if self.settings.only_when_right && !agrees(&rows[row], &logits) => continue,
                _ => self.settings.weight as f32,
            };
            outputs.extend((weight > 0.0).then_some(TeacherOutput { row, weight, logits, states }));
        }
        Ok((outputs, hidden))
    }

    /// The teacher's softened shares, at the student's rows from `start` on. Added tokens get none.
    fn target(&self, row: &Row, start: usize, logits: &Logits) -> Target {
        let DistilSettings { temperature, null_lead, .. } = self.settings;
        let softened = logits.iter().map(|pair| pair.map(|score| f64::from(score) / temperature));
        let scores: Vec<_> = candidates(row).zip(softened).skip(usize::from(null_lead > 0.0)).collect();
        let totals = [0, 1].map(|end| log_sum_exp(scores.iter().map(|(_, pair)| pair[end])));
        let shares =
            scores.iter().map(|(at, pair)| (*at, [0, 1].map(|end| (pair[end] - totals[end]).exp() as f32)));
        let added = row.added.clone().map(|at| (at, [0.0; 2]));
        shares.chain(added).map(|(at, shares)| (start + at, shares)).collect()
    }
}

/// Where the tokens that the teacher scores stand in the row.
fn candidates(row: &Row) -> impl Iterator<Item = usize> {
    std::iter::once(0).chain(row.sequence.passage.clone().filter(|at| !row.added.contains(at)))
}

/// Whether the teacher's likeliest start and end give an answer that overlaps the label, or none where it has none.
fn agrees(row: &Row, logits: &Logits) -> bool {
    let scored: Vec<_> = candidates(row).zip(logits).skip(1).collect();
    let best = |end: usize| {
        scored.iter().max_by(|a, b| a.1[end].total_cmp(&b.1[end])).map(|&(at, pair)| (at, pair[end]))
    };
    match best(0).zip(best(1)).filter(|((_, start), (_, end))| start + end > logits[0][0] + logits[0][1]) {
        Some(((first, _), (last, _))) => first <= row.answer[1] && last >= row.answer[0] && first <= last,
        None => row.answer == [0, 0],
    }
}

/// A window that held only added text is measured against its closing token.
fn passage_or_closing(sequence: &Sequence) -> Range<usize> {
    sequence.passage.start..sequence.passage.end.max(sequence.passage.start + 1)
}

fn taught_lead(logits: &Logits) -> [f32; 2] {
    [0, 1].map(|end| logits[0][end] - log_sum_exp(logits[1..].iter().map(|pair| f64::from(pair[end]))) as f32)
}

/// For each of `sequences`, the log odds of no answer at the start and at the end: `[sequences, 2]`.
fn lead(pass: &Pass<'_>, logits: Matrix, sequences: impl Iterator<Item = usize> + Clone) -> Matrix {
    let passage =
        |at: usize| passage_or_closing(pass.sequences[at]).map(|token| pass.rows[at].start + token).collect();
    let device = &pass.model.device;
    device.rows(logits.clone(), sequences.clone().map(|at| pass.rows[at].start))
        - totals(device, logits, &Vec::from_iter(sequences.map(passage)))
}

/// Where the tokens that were there before the attack stand in the row.
fn kept(row: &Row) -> impl Iterator<Item = usize> {
    (0..row.sequence.ids.len()).filter(|at| !row.added.contains(at))
}
