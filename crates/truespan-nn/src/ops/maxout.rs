//! The largest of each pool of values (Goodfellow et al. 2013).

use super::fused::{Kernel, Rows, apply};
use crate::{Device, Matrix};

/// Reads each row as `[pool, width]`, and keeps the largest value of each column.
pub(crate) fn maxout(device: &Device, x: Matrix, pool: usize) -> Matrix {
    if device.fused {
        return apply(Maxout { pool, winners: Vec::new() }, [x]);
    }
    let [count, all] = x.dims();
    x.reshape([count, pool, all / pool]).max_dim(1).reshape([count, all / pool])
}

#[derive(Debug)]
struct Maxout {
    pool: usize,
    /// Which of its pool each result came from.
    winners: Vec<u32>,
}

impl Kernel<1> for Maxout {
    fn forward(&mut self, [x]: [Rows<'_>; 1]) -> Vec<f32> {
        let width = x.width / self.pool;
        let mut out = vec![0.0; x.count * width];
        self.winners = vec![0; out.len()];
        for ((out, winners), x) in
            out.chunks_mut(width).zip(self.winners.chunks_mut(width)).zip(x.values.chunks(x.width))
        {
            out.copy_from_slice(&x[..width]);
            for (member, values) in (1..).zip(x[width..].chunks(width)) {
                for ((best, winner), &value) in out.iter_mut().zip(&mut *winners).zip(values) {
                    // Written without a branch, so that it vectorises.
                    *winner = (*winner).max(member * u32::from(value > *best));
                    *best = if value > *best { value } else { *best };
                }
            }
        }
        out
    }

    fn backward(&self, [x]: [Rows<'_>; 1], dy: Rows<'_>, _: [bool; 1]) -> [Option<Vec<f32>>; 1] {
        let mut dx = Vec::with_capacity(x.values.len());
        for (dy, winners) in dy.values.chunks(dy.width).zip(self.winners.chunks(dy.width)) {
            for member in 0..self.pool as u32 {
                dx.extend(
                    dy.iter().zip(winners).map(|(&dy, &winner)| if winner == member { dy } else { 0.0 }),
                );
            }
        }
        [Some(dx)]
    }
}
