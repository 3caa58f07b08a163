//! AdamW (Loshchilov and Hutter 2019) and Adadelta (Zeiler 2012), with their schedules.
//!
//! State is kept by tensor name, so that a checkpoint cannot lose track of it.

use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use crate::device::values;
use crate::{Device, NnError, Parameters};

/// Values that one task updates.
const BLOCK: usize = 1 << 14;

/// How a gradient becomes a step.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[allow(missing_docs, reason = "the methods' own names")]
pub enum OptimiserKind {
    #[default]
    AdamW,
    Adadelta,
}

/// What the rate does after the warm-up.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Schedule {
    /// It falls to zero in a straight line.
    Linear,
    /// It stays.
    Constant,
}

/// A recipe's `[optimiser]` table.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct OptimiserSettings {
    /// The method.
    pub kind: OptimiserKind,
    /// The rate at the end of the warm-up.
    pub learning_rate: f64,
    /// The part of the run over which the rate rises.
    pub warm_up: f64,
    /// What the rate does then.
    pub schedule: Schedule,
    /// AdamW's decay of the gradient's mean, and of its mean square.
    pub betas: [f64; 2],
    /// Adadelta's decay of both its mean squares.
    pub rho: f64,
    /// Keeps the divisor from zero.
    pub epsilon: f64,
    /// For matrices. Biases and layer norms do not decay.
    pub weight_decay: f64,
    /// The largest norm of all gradients together.
    pub clip_norm: f64,
    /// The decay of a running average of the weights, which is then what answers. 0 keeps none.
    pub average: f64,
}

impl Default for OptimiserSettings {
    fn default() -> Self {
        Self {
            kind: OptimiserKind::AdamW,
            learning_rate: 3e-5,
            warm_up: 0.1,
            schedule: Schedule::Linear,
            betas: [0.9, 0.999],
            rho: 0.9,
            epsilon: 1e-8,
            weight_decay: 0.01,
            clip_norm: 1.0,
            average: 0.0,
        }
    }
}

impl OptimiserSettings {
    /// The rate when `progress` of the run is done, from 0 to 1.
    pub fn rate_at(&self, progress: f64) -> f64 {
        let share = if progress < self.warm_up {
            progress / self.warm_up
        } else if self.schedule == Schedule::Constant {
            1.0
        } else {
            (1.0 - progress) / (1.0 - self.warm_up)
        };
        self.learning_rate * share.clamp(0.0, 1.0)
    }
}

/// Two running means for each weight.
pub(crate) struct Optimiser {
    /// For AdamW, of the gradient. For Adadelta, of the squared step.
    pub means: Parameters,
    /// Of the squared gradient.
    pub squares: Parameters,
}

impl Optimiser {
    pub fn new(weights: &Parameters) -> Self {
        let zeros = || weights.map(|_, weight| weight.zeros_like());
        Self { means: zeros(), squares: zeros() }
    }

    /// Makes update number `step`, from 1, with `gradients` multiplied by `clip`.
    pub fn update(
        &mut self,
        device: &Device,
        weights: &mut Parameters,
        gradients: Parameters,
        settings: &OptimiserSettings,
        (step, rate, clip): (usize, f64, f32),
    ) -> Result<(), NnError> {
        let [first, second] = settings.betas.map(|beta| beta as f32);
        let [first_bias, second_bias] = settings.betas.map(|beta| 1.0 - beta.powf(step as f64));
        let pace = (rate * second_bias.sqrt() / first_bias) as f32;
        let epsilon = (settings.epsilon * second_bias.sqrt()) as f32;
        for (name, gradient) in gradients.0 {
            let shape = gradient.dims();
            let keep = if shape[0] > 1 { (1.0 - rate * settings.weight_decay) as f32 } else { 1.0 };
            // Taken out of their places, the tensors have one owner and change without a copy.
            let mut places = [&mut *weights, &mut self.means, &mut self.squares].map(|all| &mut all.0[&name]);
            let [weight, mean, square] =
                places.each_mut().map(|place| std::mem::replace(*place, device.matrix(vec![0.0], [1, 1])));
            let updated = if settings.kind == OptimiserKind::Adadelta {
                let (gradient, rho, epsilon) = (gradient * clip, settings.rho, settings.epsilon);
                let square = square * rho + gradient.clone().square() * (1.0 - rho);
                let delta = ((mean.clone() + epsilon) / (square.clone() + epsilon)).sqrt() * gradient;
                [weight * keep - delta.clone() * rate, mean * rho + delta.square() * (1.0 - rho), square]
            } else if device.fused {
                let (mut weight, mut mean, mut square) = (values(weight)?, values(mean)?, values(square)?);
                let gradient = values(gradient)?;
                let state = mean.par_chunks_mut(BLOCK).zip(square.par_chunks_mut(BLOCK));
                weight.par_chunks_mut(BLOCK).zip(gradient.par_chunks(BLOCK)).zip(state).for_each(
                    |((w, g), (m, v))| {
                        for ((w, g), (m, v)) in w.iter_mut().zip(g).zip(m.iter_mut().zip(v)) {
                            *m = *m * first + g * (clip * (1.0 - first));
                            *v = *v * second + g * g * (clip * clip * (1.0 - second));
                            *w = *w * keep - *m * pace / (v.sqrt() + epsilon);
                        }
                    },
                );
                [weight, mean, square].map(|values| device.matrix(values, shape))
            } else {
                let mean = mean * first + gradient.clone() * (clip * (1.0 - first));
                let square = square * second + gradient.square() * (clip * clip * (1.0 - second));
                [weight * keep - mean.clone() * pace / (square.clone().sqrt() + epsilon), mean, square]
            };
            places.into_iter().zip(updated).for_each(|(place, updated)| *place = updated);
        }
        Ok(())
    }
}
