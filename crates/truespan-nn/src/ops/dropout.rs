//! Dropout that follows the step's own random stream, so that a resumed run draws the same masks.

use burn::tensor::{Distribution, Tensor};
use rand::RngExt;
use truespan_core::random::{Random, stream};

use crate::Device;

/// Two with one seed draw the same masks.
pub(crate) struct Dropout {
    rate: f32,
    random: Random,
}

impl Dropout {
    pub fn new(rate: f32, seed: u64) -> Self {
        Self { rate, random: stream(seed, &["dropout"]) }
    }

    pub fn off() -> Self {
        Self::new(0.0, 0)
    }

    /// Whether to skip a whole layer that has this chance of it.
    pub fn skips(&mut self, chance: f64) -> bool {
        chance > 0.0 && self.random.random_bool(chance)
    }

    /// `count` factors, each 0 or `1 / (1 − rate)`, or `None` if nothing is dropped.
    pub(super) fn mask(&mut self, count: usize) -> Option<Vec<f32>> {
        (self.rate > 0.0).then(|| {
            let mut draws = vec![0_u16; count];
            self.random.fill(&mut draws[..]);
            let (below, kept) = ((self.rate * 65536.0) as u16, (1.0 - self.rate).recip());
            draws.into_iter().map(|draw| if draw < below { 0.0 } else { kept }).collect()
        })
    }

    pub fn apply<const D: usize>(&mut self, device: &Device, x: Tensor<D>) -> Tensor<D> {
        let (shape, count) = (x.dims(), x.dims().iter().product());
        if self.rate == 0.0 {
            x
        } else if device.fused {
            x * device.matrix(self.mask(count).unwrap_or_default(), [1, count]).reshape(shape)
        } else {
            // Masks are too large to send to a GPU, whose own random state is process-wide.
            device.burn.seed(self.random.random());
            let keep = 1.0 - self.rate;
            x * (Tensor::random(shape, Distribution::Bernoulli(keep.into()), &device.burn) / keep)
        }
    }
}
