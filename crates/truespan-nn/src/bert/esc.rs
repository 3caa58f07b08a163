//! ESC: "Improving Lexical Embeddings for Robust Question Answering" (Xu et al.), equations 1 to 4.

use std::ops::Range;

use burn::tensor::Tensor;
use rand::RngExt;
use rand::seq::IteratorRandom;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use truespan_core::random::Random;
use truespan_engine::Sequence;

use super::ranking::highest;
use super::{Pass, WORDS};
use crate::device::values;
use crate::ops::{Dropout, lengths, linear};
use crate::{Matrix, NnError};

/// A recipe's `[esc]` table, with the paper's symbols.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct EscSettings {
    /// σ: the chance that a word is replaced.
    pub sigma: f64,
    /// λ: the weight of the context loss.
    pub lambda: f64,
    /// n: the words whose mean replaces a word.
    pub neighbours: usize,
    /// k: the layers that are sampled for the context loss.
    pub layers: usize,
    /// Which words can be replaced.
    pub scope: Scope,
    /// Both of the paper's constraints, or one of its ablations.
    pub constraints: Constraints,
    /// Whether the clean pass is a fixed target for the perturbed one.
    pub stop_gradient: bool,
    /// Whether both passes drop the same units.
    pub shared_dropout: bool,
}

impl Default for EscSettings {
    fn default() -> Self {
        Self {
            sigma: 0.1,
            lambda: 1.0,
            neighbours: 4,
            layers: 3,
            scope: Scope::Both,
            constraints: Constraints::Both,
            stop_gradient: false,
            shared_dropout: false,
        }
    }
}

/// Which words can be replaced.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Scope {
    /// ESC.
    Both,
    /// ESC-P.
    Passage,
    /// ESC-Q.
    Question,
}

/// The rows of the paper's table 3.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Constraints {
    /// ESC.
    Both,
    /// +Semantic: the span loss reads the perturbed input, and there is no context loss.
    Semantic,
    /// +Context: the context loss, with random words in place of neighbours.
    Context,
}

pub(super) struct Esc {
    pub settings: EscSettings,
    /// The layers that can learn.
    pub layers: Range<usize>,
    pub text_tokens: Vec<bool>,
}

impl Esc {
    /// The word vectors of the adversarial sample, from the clean ones. Both are `[tokens, width]`.
    pub fn perturb(&self, pass: &Pass<'_>, words: Matrix, random: &mut Random) -> Result<Matrix, NnError> {
        let (device, [tokens, width]) = (&pass.model.device, words.dims());
        let (mut places, mut ids) = (Vec::new(), Vec::new());
        for (place, (sequence, at)) in pass.tokens().enumerate() {
            if self.can_replace(sequence, at) && random.random_bool(self.settings.sigma) {
                places.push(place);
                ids.push(sequence.ids[at] as usize);
            }
        }
        if ids.is_empty() {
            return Ok(words);
        }
        let sets = match self.settings.constraints {
            Constraints::Context => {
                ids.iter().map(|&id| self.others(id).sample(random, self.settings.neighbours)).collect()
            }
            _ => self.neighbours(pass, &ids)?,
        };
        // Equation 2. The gradient reaches the neighbours through their mean.
        let members = device.rows(pass.weights.get(WORDS), sets.iter().flatten().copied()); // [chosen × n, width]
        let members = members.reshape([ids.len(), sets[0].len(), width]); // [chosen, n, width]
        let means = members.mean_dim(1).reshape([ids.len(), width]); // [chosen, width]
        // Each token takes its own row of [tokens + chosen, width], or its mean.
        let source = |token| places.binary_search(&token).map_or(token, |mean| tokens + mean);
        Ok(device.rows(Tensor::cat(vec![words, means], 0), (0..tokens).map(source)))
    }

    /// Equations 3 and 4, as a mean over tokens and channels. The paper's sum would swamp the span loss.
    /// `perturbed` is `[tokens, width]`, and `clean` has the attention output of each layer in that shape.
    pub fn context_loss(
        &self,
        pass: &Pass<'_>,
        perturbed: Matrix,
        clean: &[Matrix],
        mut dropout: Dropout,
        random: &mut Random,
    ) -> Tensor<1> {
        let sampled = self.layers.clone().sample(random, self.settings.layers.min(self.layers.len()));
        let depth = sampled.iter().max().map_or(0, |deepest| deepest + 1);
        let contexts = pass.encode(perturbed, depth, &mut dropout).contexts; // depth × [tokens, width]
        let distance = |&layer: &usize| {
            let target = if self.settings.stop_gradient {
                clean[layer].clone().without_autodiff()
            } else {
                clean[layer].clone()
            };
            (contexts[layer].clone() - target).square().mean() // [1]
        };
        Tensor::cat(sampled.iter().map(distance).collect(), 0).mean()
    }

    fn can_replace(&self, sequence: &Sequence, at: usize) -> bool {
        let in_scope = match self.settings.scope {
            Scope::Both => true,
            Scope::Passage => sequence.passage.contains(&at),
            Scope::Question => !sequence.passage.contains(&at),
        };
        in_scope && self.text_tokens[sequence.ids[at] as usize]
    }

    /// The dictionary without one word.
    fn others(&self, id: usize) -> impl Iterator<Item = usize> {
        (0..self.text_tokens.len()).filter(move |&other| other != id && self.text_tokens[other])
    }

    /// Equation 1, from the embeddings as they are now.
    fn neighbours(&self, pass: &Pass<'_>, ids: &[usize]) -> Result<Vec<Vec<usize>>, NnError> {
        let device = &pass.model.device;
        let table = pass.weights.get(WORDS).without_autodiff(); // [vocabulary, width]
        let size = self.text_tokens.len();
        let norms = values(lengths(device, table.clone()))?; // [vocabulary]
        let chosen = device.rows(table.clone(), ids.iter().copied()); // [chosen, width]
        let no_bias = device.matrix(vec![0.0; size], [1, size]);
        let products = values(linear(device, chosen, table, no_bias))?; // [chosen, vocabulary]
        // A word's own norm changes no rank.
        let nearest = |(&id, products): (&usize, &[f32])| {
            let cosines = self.others(id).map(|other| (products[other] / norms[other].max(1e-12), other));
            highest(cosines.collect(), self.settings.neighbours)
        };
        Ok(ids.par_iter().zip(products.par_chunks(size)).map(nearest).collect())
    }
}
