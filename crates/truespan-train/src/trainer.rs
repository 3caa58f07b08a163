//! One step of training, for any model and objective.

use burn::tensor::Tensor;
use indexmap::IndexMap;
use truespan_core::random::{Random, stream};

use crate::device::values;
use crate::optimiser::AdamW;
use crate::{Device, OptimiserSettings, Parameters, TrainError};

/// A model together with what it should learn.
pub trait Objective {
    /// One input with its label.
    type Row;

    /// The size of a row, by which rows are sorted into passes.
    fn tokens(&self, row: &Self::Row) -> usize;

    /// The loss on `rows`, as a mean over them.
    fn loss(&self, weights: &Parameters, rows: &[Self::Row], random: &mut Random)
    -> Result<Loss, TrainError>;
}

/// Named terms, each with its weight in the sum.
#[derive(Default)]
pub struct Loss(pub(crate) Vec<(&'static str, f32, Tensor<1>)>);

/// What a step measured, before it changed the weights.
#[derive(Clone, Debug, Default)]
pub struct Step {
    /// The weighted sum of the terms.
    pub loss: f32,
    /// Each term, without its weight.
    pub terms: IndexMap<&'static str, f32>,
    /// The norm of all gradients together, before clipping.
    pub gradient_norm: f32,
}

/// The weights in training and the optimiser's state.
pub struct Trainer {
    pub(crate) device: Device,
    original: Parameters,
    pub(crate) trained: Parameters,
    pub(crate) optimiser: AdamW,
    /// The steps taken.
    pub(crate) steps: usize,
    /// The trained weights at their best evaluation.
    pub(crate) best: Option<Parameters>,
}

impl Trainer {
    /// Starts from `weights`. Those that are not `trainable` get no gradient and no state.
    pub fn new(device: &Device, weights: Parameters, trainable: impl Fn(&str) -> bool) -> Self {
        let mut trained = weights.clone();
        trained.0.retain(|name, _| trainable(name));
        let optimiser = AdamW::new(&trained);
        Self { device: device.clone(), original: weights, trained, optimiser, steps: 0, best: None }
    }

    /// The steps taken.
    pub fn steps(&self) -> usize {
        self.steps
    }

    /// All the weights as they are now, moved `share` of the way back to where they began.
    pub fn weights(&self, share: f32) -> Parameters {
        self.original.with(&self.trained.averaged(&self.original, share))
    }

    /// Remembers the present weights as the best.
    pub fn keep_as_best(&mut self) {
        self.best = Some(self.trained.clone());
    }

    /// Drops the weights that were kept as the best.
    pub fn forget_best(&mut self) {
        self.best = None;
    }

    /// As [`Self::weights`], for the best weights if any were kept.
    pub fn best_weights(&self, share: f32) -> Parameters {
        self.original.with(&self.best.as_ref().unwrap_or(&self.trained).averaged(&self.original, share))
    }

    /// The gradients on `rows`, accumulated over passes of rows of like length.
    ///
    /// A pass holds at most `pass_tokens`, or one row. Its random choices follow from `seed` and
    /// the step's number alone.
    pub fn gradients<O: Objective>(
        &self,
        objective: &O,
        mut rows: Vec<O::Row>,
        pass_tokens: usize,
        seed: u64,
    ) -> Result<(Step, Parameters), TrainError> {
        rows.sort_by_key(|row| objective.tokens(row));
        let mut random = stream(seed, &["step", &self.steps.to_string()]);
        let (mut step, mut sums) = (Step::default(), IndexMap::new());
        for pass in passes(&rows, pass_tokens, |row| objective.tokens(row)) {
            let share = pass.len() as f32 / rows.len() as f32;
            let leaves = self.trained.map(|_, weight| weight.autodiff().require_grad());
            let mut weighted = Vec::new();
            for (name, weight, term) in objective.loss(&self.original.with(&leaves), pass, &mut random)?.0 {
                let value = values(term.clone())?[0] * share;
                *step.terms.entry(name).or_default() += value;
                step.loss += weight * value;
                weighted.push(term * (weight * share));
            }
            if !step.loss.is_finite() {
                return Err(TrainError::NotFinite { what: "loss", step: self.steps + 1 });
            }
            let mut found = Tensor::cat(weighted, 0).sum().backward();
            for (name, leaf) in leaves.0 {
                let gradient =
                    leaf.grad_remove(&mut found).unwrap_or_else(|| self.trained.get(&name).zeros_like());
                let sum = match sums.swap_remove(&name) {
                    Some(sum) => sum + gradient,
                    None => gradient,
                };
                sums.insert(name, sum);
            }
        }
        let squares = self.trained.0.keys().filter_map(|name| sums.get(name));
        let squares = squares.map(|gradient: &Tensor<2>| gradient.clone().square().sum()).collect();
        step.gradient_norm = values(Tensor::cat(squares, 0))?.iter().sum::<f32>().sqrt();
        if !step.gradient_norm.is_finite() {
            return Err(TrainError::NotFinite { what: "gradient", step: self.steps + 1 });
        }
        Ok((step, Parameters(sums)))
    }

    /// Clips what [`Self::gradients`] gave by its global norm, and updates the weights at `rate`.
    pub fn update(
        &mut self,
        step: &Step,
        gradients: Parameters,
        settings: &OptimiserSettings,
        rate: f64,
    ) -> Result<(), TrainError> {
        let clip = (settings.clip_norm as f32 / (step.gradient_norm + 1e-6)).min(1.0);
        self.steps += 1;
        self.optimiser.update(&self.device, &mut self.trained, gradients, settings, (self.steps, rate, clip))
    }
}

/// Cuts `rows` into runs of at most `most` tokens, or of one row.
pub(crate) fn passes<T>(mut rows: &[T], most: usize, tokens: impl Fn(&T) -> usize) -> Vec<&[T]> {
    let mut passes = Vec::new();
    while !rows.is_empty() {
        let totals = rows.iter().scan(0, |total, row| {
            *total += tokens(row);
            Some(*total)
        });
        let (pass, rest) = rows.split_at(totals.take_while(|&total| total <= most).count().max(1));
        passes.push(pass);
        rows = rest;
    }
    passes
}
