//! AdamW (Loshchilov and Hutter 2019), with its schedule.
//!
//! Its state is kept by tensor name, so that a checkpoint cannot lose track of it.

use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use crate::device::values;
use crate::{Device, Parameters, TrainError};

/// Values that one task updates.
const BLOCK: usize = 1 << 14;

/// A recipe's `[optimiser]` table.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct OptimiserSettings {
    /// The rate at the end of the warm-up.
    pub learning_rate: f64,
    /// The part of the run over which the rate rises. It then falls to zero in a straight line.
    pub warm_up: f64,
    /// The decay of the gradient's mean, and of its mean square.
    pub betas: [f64; 2],
    /// Added to the root of the mean square.
    pub epsilon: f64,
    /// For matrices. Biases and layer norms do not decay.
    pub weight_decay: f64,
    /// The largest norm of all gradients together.
    pub clip_norm: f64,
}

impl Default for OptimiserSettings {
    fn default() -> Self {
        Self {
            learning_rate: 3e-5,
            warm_up: 0.1,
            betas: [0.9, 0.999],
            epsilon: 1e-8,
            weight_decay: 0.01,
            clip_norm: 1.0,
        }
    }
}

impl OptimiserSettings {
    /// The rate when `progress` of the run is done, from 0 to 1.
    pub fn rate_at(&self, progress: f64) -> f64 {
        let share = if progress < self.warm_up {
            progress / self.warm_up
        } else {
            (1.0 - progress) / (1.0 - self.warm_up)
        };
        self.learning_rate * share.clamp(0.0, 1.0)
    }
}

/// The running mean and mean square of each gradient.
pub(crate) struct AdamW {
    pub means: Parameters,
    pub squares: Parameters,
}

impl AdamW {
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
    ) -> Result<(), TrainError> {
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
            let updated = if device.fused {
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
