//! Sequences that lie end to end, padded for one operation so that a GPU takes them all at once.

use std::ops::Range;

use burn::tensor::Tensor;

use crate::{Device, Matrix};

pub(super) struct Padding<'a> {
    device: &'a Device,
    sequences: &'a [Range<usize>],
    longest: usize,
}

impl<'a> Padding<'a> {
    pub fn new(device: &'a Device, sequences: &'a [Range<usize>]) -> Self {
        Self { device, sequences, longest: sequences.iter().map(Range::len).max().unwrap_or(0) }
    }

    /// `[sequences, longest, width]`. A sequence's last row fills its padding.
    pub fn pad(&self, x: Matrix) -> Tensor<3> {
        let shape = [self.sequences.len(), self.longest, x.dims()[1]];
        self.device.rows(x, self.places().map(|(row, rows)| row.min(rows.end - 1))).reshape(shape)
    }

    pub fn unpad(&self, x: Tensor<3>) -> Matrix {
        let real = self.places().enumerate().filter(|(_, (row, rows))| rows.contains(row));
        self.device.rows(x.flatten(0, 1), real.map(|(at, _)| at))
    }

    /// What to add before a softmax so that padding gets no share: `[sequences, longest]`.
    pub fn barred(&self) -> Matrix {
        let barred = self.places().map(|(row, rows)| if rows.contains(&row) { 0.0 } else { -1e9 });
        self.device.matrix(barred.collect(), [self.sequences.len(), self.longest])
    }

    fn places(&self) -> impl Iterator<Item = (usize, &Range<usize>)> {
        self.sequences.iter().flat_map(|rows| (rows.start..).take(self.longest).map(move |row| (row, rows)))
    }
}
