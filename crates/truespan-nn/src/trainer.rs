//! One step of training, for any model and objective.

use burn::tensor::Tensor;
use indexmap::IndexMap;
use rayon::prelude::*;
use truespan_core::random::{Random, stream};

use crate::device::values;
use crate::optimiser::Optimiser;
use crate::passes::{even_passes, passes};
use crate::{Device, Matrix, NnError, OptimiserSettings, Parameters};

/// Passes whose gradients wait in memory to be summed.
const PASSES_A_THREAD: usize = 4;

/// A model together with what it should learn.
pub trait Objective: Sync {
    /// One input with its label.
    type Row: Sync;
    /// See [`Network::IS_NARROW`](crate::Network::IS_NARROW).
    const IS_NARROW: bool;

    /// The size of a row, by which rows are sorted into passes.
    fn tokens(&self, row: &Self::Row) -> usize;

    /// The loss on `rows`, as a mean over them.
    fn loss(&self, weights: &Parameters, rows: &[Self::Row], random: &mut Random) -> Result<Loss, NnError>;
}

/// Named terms, each with its weight in the sum.
#[derive(Default)]
pub struct Loss(pub(crate) Vec<(String, f32, Tensor<1>)>);

impl Loss {
    pub(crate) fn total(self) -> Tensor<1> {
        Tensor::cat(self.0.into_iter().map(|(_, weight, term)| term * weight).collect(), 0).sum()
    }
}

/// What a step measured, before it changed the weights.
#[derive(Clone, Debug, Default)]
pub struct Step {
    /// The weighted sum of the terms.
    pub loss: f32,
    /// Each term, without its weight.
    pub terms: IndexMap<String, f32>,
    /// The norm of all gradients together, before clipping.
    pub gradient_norm: f32,
}

/// The weights in training and the optimiser's state.
pub struct Trainer {
    pub(crate) device: Device,
    original: Parameters,
    pub(crate) trained: Parameters,
    pub(crate) optimiser: Optimiser,
    /// The running average of the trained weights, if one is kept. It never feeds back into training.
    pub(crate) average: Option<Parameters>,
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
        let optimiser = Optimiser::new(&trained);
        Self {
            device: device.clone(),
            original: weights,
            trained,
            optimiser,
            average: None,
            steps: 0,
            best: None,
        }
    }

    /// The steps taken.
    pub fn steps(&self) -> usize {
        self.steps
    }

    /// The weights that a model made now would have.
    fn present(&self) -> &Parameters {
        self.average.as_ref().unwrap_or(&self.trained)
    }

    /// All the weights as they are now, moved `share` of the way back to where they began.
    pub fn weights(&self, share: f32) -> Parameters {
        self.original.with(&self.present().averaged(&self.original, share))
    }

    /// Remembers the present weights as the best.
    pub fn keep_as_best(&mut self) {
        self.best = Some(self.present().clone());
    }

    /// Drops the weights that were kept as the best.
    pub fn forget_best(&mut self) {
        self.best = None;
    }

    /// As [`Self::weights`], for the best weights if any were kept.
    pub fn best_weights(&self, share: f32) -> Parameters {
        self.original.with(&self.best.as_ref().unwrap_or(self.present()).averaged(&self.original, share))
    }

    /// The gradients on `rows`, accumulated over passes of rows of like length.
    ///
    /// A pass holds about `pass_tokens` at most, or one row. Its random choices follow from `seed` and
    /// the step's number alone.
    pub fn gradients<O: Objective>(
        &self,
        objective: &O,
        mut rows: Vec<O::Row>,
        pass_tokens: usize,
        seed: u64,
    ) -> Result<(Step, Parameters), NnError> {
        rows.sort_by_key(|row| objective.tokens(row));
        let (tokens, number) = (|row: &O::Row| objective.tokens(row), self.steps.to_string());
        let (mut step, mut sums) = (Step::default(), IndexMap::<String, Matrix>::new());
        let mut add = |(terms, gradients): (Step, Parameters)| {
            step.loss += terms.loss;
            terms.terms.into_iter().for_each(|(name, value)| *step.terms.entry(name).or_default() += value);
            for (name, gradient) in gradients.0 {
                let sum = sums.swap_remove(&name).into_iter().fold(gradient, |gradient, sum| sum + gradient);
                sums.insert(name, sum);
            }
        };
        if O::IS_NARROW && self.device.fused {
            let passes: Vec<_> = even_passes(&rows, pass_tokens, tokens).into_iter().enumerate().collect();
            let run = |&(at, pass): &(usize, _)| {
                self.pass(objective, pass, rows.len(), &mut stream(seed, &["step", &number, &at.to_string()]))
            };
            for together in passes.chunks(PASSES_A_THREAD * rayon::current_num_threads()) {
                let found: Result<Vec<_>, _> = together.par_iter().with_max_len(1).map(run).collect();
                found?.into_iter().for_each(&mut add);
            }
        } else {
            let mut random = stream(seed, &["step", &number]);
            for pass in passes(&rows, pass_tokens, tokens) {
                add(self.pass(objective, pass, rows.len(), &mut random)?);
            }
        }
        let squares = self.trained.0.keys().filter_map(|name| sums.get(name));
        let squares = squares.map(|gradient: &Tensor<2>| gradient.clone().square().sum()).collect();
        step.gradient_norm = values(Tensor::cat(squares, 0))?.iter().sum::<f32>().sqrt();
        if !step.gradient_norm.is_finite() {
            return Err(NnError::NotFinite { what: "gradient", step: self.steps + 1 });
        }
        Ok((step, Parameters(sums)))
    }

    /// One pass's part of the loss and the gradients of a batch of `batch` rows.
    fn pass<O: Objective>(
        &self,
        objective: &O,
        rows: &[O::Row],
        batch: usize,
        random: &mut Random,
    ) -> Result<(Step, Parameters), NnError> {
        let share = rows.len() as f32 / batch as f32;
        let leaves = self.trained.map(|_, weight| weight.autodiff().require_grad());
        let (mut step, loss) = (Step::default(), objective.loss(&self.original.with(&leaves), rows, random)?);
        for (name, weight, term) in &loss.0 {
            let value = values(term.clone())?[0] * share;
            step.terms.insert(name.clone(), value);
            step.loss += weight * value;
        }
        if !step.loss.is_finite() {
            return Err(NnError::NotFinite { what: "loss", step: self.steps + 1 });
        }
        let mut found = (loss.total() * share).backward();
        let gradient = |(name, leaf): (String, Matrix)| {
            let gradient =
                leaf.grad_remove(&mut found).unwrap_or_else(|| self.trained.get(&name).zeros_like());
            (name, gradient)
        };
        Ok((step, Parameters(leaves.0.into_iter().map(gradient).collect())))
    }

    /// Clips what [`Self::gradients`] gave by its global norm, and updates the weights at `rate`.
    pub fn update(
        &mut self,
        step: &Step,
        gradients: Parameters,
        settings: &OptimiserSettings,
        rate: f64,
    ) -> Result<(), NnError> {
        let clip = (settings.clip_norm as f32 / (step.gradient_norm + 1e-6)).min(1.0);
        self.steps += 1;
        let earlier = (settings.average > 0.0).then(|| self.present().clone());
        self.optimiser.update(
            &self.device,
            &mut self.trained,
            gradients,
            settings,
            (self.steps, rate, clip),
        )?;
        // The ramp keeps the first weights from lingering in a short run.
        let decay = settings.average.min((1 + self.steps) as f64 / (10 + self.steps) as f64);
        self.average = earlier.map(|earlier| self.trained.averaged(&earlier, decay as f32));
        Ok(())
    }
}
