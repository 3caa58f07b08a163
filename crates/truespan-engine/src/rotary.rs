//! ModernBERT's rotary positions (Su et al. 2021), in layers that see the whole sequence or only near tokens.

use rayon::prelude::*;

/// Which layers are local, and how fast each kind turns.
#[derive(Clone, Debug)]
pub struct Rotary {
    /// Whether each layer is local. The pattern repeats.
    pub(crate) pattern: Vec<bool>,
    pub(crate) global_base: f32,
    pub(crate) local_base: f32,
    /// How many tokens a local layer sees on each side.
    pub(crate) reach: usize,
}

/// One layer's part of that.
pub(crate) struct Rotation {
    /// The angle that one position adds, for each pair of a head's channels.
    pub paces: Vec<f32>,
    pub reach: Option<usize>,
}

impl Rotary {
    /// `depth` is the width of a head.
    pub(crate) fn of_layer(&self, index: usize, depth: usize) -> Rotation {
        let is_local = self.pattern[index % self.pattern.len()];
        let base = if is_local { self.local_base } else { self.global_base };
        let paces = (0..depth / 2).map(|pair| base.powf((2 * pair) as f32 / depth as f32).recip());
        Rotation { paces: paces.collect(), reach: is_local.then_some(self.reach) }
    }
}

impl Rotation {
    /// Turns the queries and keys of one sequence. `qkv` is `[tokens, 3 × width]`.
    pub fn apply(&self, qkv: &mut [f32], width: usize) {
        qkv.par_chunks_mut(3 * width).enumerate().with_min_len(16).for_each(|(position, row)| {
            let turns: Vec<_> = self.paces.iter().map(|pace| (position as f32 * pace).sin_cos()).collect();
            for head in row[..2 * width].chunks_mut(2 * turns.len()) {
                let (first, second) = head.split_at_mut(turns.len());
                for ((x, y), (sin, cos)) in first.iter_mut().zip(second).zip(&turns) {
                    (*x, *y) = (*x * cos - *y * sin, *y * cos + *x * sin);
                }
            }
        });
    }
}
