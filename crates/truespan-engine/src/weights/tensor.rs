//! One tensor of a checkpoint.

use std::ops::Range;
use std::sync::Arc;

use half::{bf16, f16};
use safetensors::Dtype;

use super::file::WeightFile;
use crate::EngineError;

/// A tensor that stays in its file until it is read, if the file's format allows that.
#[derive(Clone)]
pub(crate) struct Tensor {
    pub(super) bytes: Bytes,
    pub(super) dtype: Dtype,
    pub(super) shape: Vec<usize>,
}

#[derive(Clone)]
pub(super) enum Bytes {
    Stored(Arc<WeightFile>, Range<usize>),
    Held(Arc<Vec<u8>>),
}

impl Bytes {
    pub(super) fn len(&self) -> usize {
        match self {
            Self::Stored(_, range) => range.len(),
            Self::Held(bytes) => bytes.len(),
        }
    }

    pub(super) fn read(&self, into: &mut [u8], offset: usize) -> Result<(), EngineError> {
        match self {
            Self::Stored(file, range) => return file.read(into, range.start + offset),
            Self::Held(bytes) => into.copy_from_slice(&bytes[offset..offset + into.len()]),
        }
        Ok(())
    }
}

impl Tensor {
    pub(crate) fn values(&self) -> Result<Vec<f32>, EngineError> {
        let mut values = vec![0.0; self.shape.iter().product()];
        self.read(0, &mut values)?;
        self.unchanged().map(|()| values)
    }

    /// Fills `values` from element `first` on. [`Self::unchanged`] must follow.
    pub(crate) fn read(&self, first: usize, values: &mut [f32]) -> Result<(), EngineError> {
        let offset = first * self.dtype.bitsize() / 8;
        if self.dtype == Dtype::F32 {
            self.bytes.read(bytemuck::cast_slice_mut(values), offset)?;
            values.iter_mut().for_each(|value| *value = f32::from_bits(u32::from_le(value.to_bits())));
            return Ok(());
        }
        let mut pairs = vec![[0; 2]; values.len()];
        self.bytes.read(pairs.as_flattened_mut(), offset)?;
        for (value, pair) in values.iter_mut().zip(pairs) {
            *value = if self.dtype == Dtype::F16 {
                f16::from_le_bytes(pair).to_f32()
            } else {
                bf16::from_le_bytes(pair).to_f32()
            };
        }
        Ok(())
    }

    pub(crate) fn unchanged(&self) -> Result<(), EngineError> {
        match &self.bytes {
            Bytes::Stored(file, _) => file.unchanged(),
            Bytes::Held(_) => Ok(()),
        }
    }
}
