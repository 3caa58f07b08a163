//! Output layers: from any encoder's view of a passage to start and end scores.

mod dynamic;

use std::ops::Range;

use burn::tensor::Tensor;
pub use dynamic::DecoderSettings;
use truespan_engine::Logits;

use crate::device::values;
use crate::divergence::divergence;
use crate::net::Net;
use crate::row::Row;
use crate::{Device, Loss, Matrix, NnError};

/// What an encoder gives a head. Each sequence's first row stands for no answer, and its passage follows.
pub(crate) struct Features {
    /// The matrices that the start is read from, and those for the end.
    pub parts: [Vec<Matrix>; 2],
    pub sequences: Vec<Range<usize>>,
}

/// A head's estimates, one for each of its iterations.
pub(crate) struct Estimates {
    iterations: Vec<Iteration>,
    sequences: Vec<Range<usize>>,
}

struct Iteration {
    /// `[tokens, 2]`.
    logits: Matrix,
    /// For each sequence, whether it took part.
    running: Vec<bool>,
}

/// Runs the dynamic decoder if there is one, and the pointer head if not.
pub(crate) fn estimate(
    net: &mut Net<'_>,
    decoder: Option<&DecoderSettings>,
    features: Features,
) -> Result<Estimates, NnError> {
    let iterations = match decoder {
        Some(settings) => dynamic::iterate(net, settings, &features)?,
        None => {
            vec![Iteration { logits: point(net, &features), running: vec![true; features.sequences.len()] }]
        }
    };
    Ok(Estimates { iterations, sequences: features.sequences })
}

/// The pointer head: a linear layer on each of the parts, summed.
fn point(net: &mut Net<'_>, features: &Features) -> Matrix {
    let ends = ["start", "end"].iter().zip(&features.parts).filter_map(|(end, parts)| {
        let scores = parts
            .iter()
            .enumerate()
            .map(|(at, part)| net.linear(&format!("pointer.{end}.{at}"), part.clone(), 1));
        scores.reduce(|sum, score| sum + score)
    });
    Tensor::cat(ends.collect(), 1)
}

impl Estimates {
    /// The start's plus the end's cross-entropy, at each iteration in which a row took part.
    pub fn loss<Token>(&self, device: &Device, rows: &[Row<Token>]) -> Loss {
        let term = |(number, Iteration { logits, running }): (usize, &Iteration)| {
            let target = |((row, own), &running): ((&Row<Token>, &Range<usize>), &bool)| {
                let answer = row.answer.map(|at| (at + 1).saturating_sub(row.sequence.passage.start));
                let one_hot = |at| (own.start + at, answer.map(|end| f32::from(end == at)));
                (0..own.len()).filter(|_| running).map(one_hot).collect()
            };
            let targets: Vec<_> = rows.iter().zip(&self.sequences).zip(running).map(target).collect();
            let name = if number == 1 { "span".into() } else { format!("iteration {number}") };
            (name, 1.0, divergence(device, logits.clone(), &targets) * 2.0)
        };
        Loss((1..).zip(&self.iterations).map(term).collect())
    }

    /// Each sequence's scores at its own last iteration, so that its batch-mates change nothing.
    pub fn logits(self) -> Result<Vec<Logits>, NnError> {
        let mut found = vec![Vec::new(); self.sequences.len()];
        for Iteration { logits, running } in self.iterations {
            let logits = values(logits)?;
            for ((found, rows), _) in
                found.iter_mut().zip(&self.sequences).zip(running).filter(|(_, running)| *running)
            {
                *found = logits.as_chunks().0[rows.clone()].to_vec();
            }
        }
        Ok(found)
    }
}
