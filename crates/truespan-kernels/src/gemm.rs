//! The matrix product in f32, on the current rayon pool.
//!
//! The right factor is cut into blocks of columns. A block stays in the second-level cache while every
//! strip of the left factor's rows passes it. Each sum runs in one order, so a row's result depends
//! on neither the other rows nor the threads.

mod pack;
mod tile;

use std::cell::Cell;
use std::ops::Range;

pub use pack::Packed;
pub(crate) use pack::{transpose, turn};
use rayon::prelude::*;

use self::pack::{Aligned, fill_block, into_strips};
use self::tile::{Block, Output};
use crate::Isa;

/// Columns of a block, and rows of a strip.
const BLOCK: usize = 64;
const STRIP: usize = 6;
/// Rows of the left factor that fit in the second-level cache beside a block.
const CACHED_ROWS: usize = 200;
/// Fewer multiplications than this are not worth waking another thread.
const LEAST_TASK: usize = 1 << 21;

thread_local! {
    static BLOCK_BUFFER: Cell<Aligned> = Cell::default();
    static STRIP_BUFFER: Cell<Vec<f32>> = Cell::default();
}

/// A view of values, whose rows or whose columns are contiguous.
#[derive(Clone, Copy)]
pub struct Matrix<'a> {
    pub(crate) values: &'a [f32],
    shape: [usize; 2],
    pub(crate) strides: [usize; 2],
}

impl<'a> Matrix<'a> {
    /// `rows` rows of `columns` values, which start `stride` apart. Panics if `values` is too short.
    pub fn new(values: &'a [f32], [rows, columns]: [usize; 2], stride: usize) -> Self {
        assert!(reach(rows, columns, stride) <= values.len(), "a view is larger than its values");
        Self { values, shape: [rows, columns], strides: [stride, 1] }
    }

    /// All of `values`, in rows of `columns`.
    pub fn dense(values: &'a [f32], columns: usize) -> Self {
        Self::new(values, [values.len() / columns, columns], columns)
    }

    /// The same values, with rows for columns.
    pub fn transposed(self) -> Self {
        let Self { values, shape: [rows, columns], strides: [down, across] } = self;
        Self { values, shape: [columns, rows], strides: [across, down] }
    }

    /// Rows and columns.
    pub fn shape(&self) -> [usize; 2] {
        self.shape
    }
}

fn reach(rows: usize, columns: usize, stride: usize) -> usize {
    rows.checked_sub(1).map_or(0, |last| last.saturating_mul(stride).saturating_add(columns))
}

/// A right factor.
#[derive(Clone, Copy)]
pub enum Factor<'a> {
    /// One that is used many times.
    Packed(&'a Packed),
    /// One that is used once, times a number.
    Scaled(Matrix<'a>, f32),
}

impl Factor<'_> {
    fn shape(&self) -> [usize; 2] {
        match self {
            Self::Packed(packed) => packed.shape,
            Self::Scaled(matrix, _) => matrix.shape,
        }
    }
}

/// What is added to a product.
#[derive(Clone, Copy)]
pub enum Plus<'a> {
    /// Zero.
    Nothing,
    /// The same row to each.
    Bias(&'a [f32]),
    /// What the output held.
    Output,
}

/// `a b + plus`, row by row.
pub fn product(a: Matrix<'_>, b: Factor<'_>, plus: Plus<'_>) -> Vec<f32> {
    let columns = b.shape()[1];
    let mut out = vec![0.0; a.shape[0] * columns];
    multiply(&mut out, columns, a, b, plus);
    out
}

/// Writes `a b + plus` to rows of `out` that start `stride` apart. Panics if the shapes disagree.
pub fn multiply(out: &mut [f32], stride: usize, a: Matrix<'_>, b: Factor<'_>, plus: Plus<'_>) {
    let ([rows, depth], [_, columns]) = (a.shape, b.shape());
    assert!(depth == b.shape()[0] && depth > 0, "the factors do not fit each other");
    assert!(columns <= stride && reach(rows, columns, stride) <= out.len(), "the output is too small");
    assert!(!matches!(plus, Plus::Bias(bias) if bias.len() != columns), "the bias does not fit");
    if rows == 0 || columns == 0 {
        return;
    }
    let blocks = columns.div_ceil(BLOCK);
    let tasks = rayon::current_num_threads().min(rows * columns * depth / LEAST_TASK).max(1);
    // The buffers are taken, not borrowed: while it waits for a task, a thread can start another product.
    let mut strips = STRIP_BUFFER.take();
    let (values, [down, across], strip_stride) = match a.strides {
        [down, 1] => (a.values, [down, 1], STRIP * down),
        _ => (into_strips(a, &mut strips, tasks > 1), [1, STRIP], STRIP * depth),
    };
    let out = Output::new(out, stride);

    let run = |number: usize, rows: Range<usize>| {
        let own = number * BLOCK..columns.min((number + 1) * BLOCK);
        let mut buffer = BLOCK_BUFFER.take();
        let (isa, factor) = match b {
            Factor::Packed(packed) => (packed.isa, packed.from_block(number)),
            Factor::Scaled(matrix, scale) => {
                let block = buffer.reuse(depth * BLOCK);
                fill_block(Isa::best(), matrix, own.clone(), scale, block);
                (Isa::best(), &*block)
            }
        };
        let block = Block {
            a: values,
            strides: [down, across],
            strip_stride,
            depth,
            factor,
            rows,
            columns: own,
            plus,
            out,
        };
        #[allow(unsafe_code, reason = "tasks write to one output")]
        // SAFETY: the shapes were checked above, and no two tasks share both a block and a row.
        unsafe {
            block.run(isa);
        }
        BLOCK_BUFFER.set(buffer);
    };
    if tasks == 1 {
        // A factor that is not packed would be copied again for each part.
        let parts = if matches!(b, Factor::Packed(_)) { rows.div_ceil(CACHED_ROWS) } else { 1 };
        let share = rows.div_ceil(parts).next_multiple_of(STRIP);
        for first in (0..rows).step_by(share) {
            (0..blocks).for_each(|number| run(number, first..rows.min(first + share)));
        }
    } else {
        let parts = if blocks.is_multiple_of(tasks) || blocks >= 4 * tasks { 1 } else { tasks };
        let share = rows.div_ceil(parts).next_multiple_of(STRIP);
        (0..parts * blocks).into_par_iter().for_each(|task| {
            let first = task / blocks * share;
            run(task % blocks, first.min(rows)..rows.min(first + share));
        });
    }
    STRIP_BUFFER.set(strips);
}
