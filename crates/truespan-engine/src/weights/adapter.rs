//! An adapter is a small file of changes to a checkpoint. Each is merged as its tensor is read, so nothing after
//! that knows of it.
//!
//! A pair `X.lora_A.weight` `[rank, inputs]` and `X.lora_B.weight` `[outputs, rank]` adds `B A` to `X.weight`,
//! as in LoRA (Hu et al. 2021) with a scale of 1. Any other tensor replaces the one of its name.

use std::path::Path;
use std::sync::Arc;

use safetensors::SafeTensors;
use truespan_kernels::gemm::{Factor, Matrix, Plus, multiply};

use super::tensor::{Bytes, Tensor};
use super::{Weights, plain_name};
use crate::EngineError;

const HALVES: [&str; 2] = [".lora_A.weight", ".lora_B.weight"];

/// The change to one layer's weights.
pub(super) struct LowRank {
    a: Tensor,
    b: Tensor,
}

impl LowRank {
    pub fn add_to(&self, weights: &mut [f32]) -> Result<(), EngineError> {
        let (rank, inputs) = (self.a.shape[0], self.a.shape[1]);
        let (a, b) = (self.a.values()?, self.b.values()?);
        let a = Factor::Scaled(Matrix::dense(&a, inputs), 1.0);
        multiply(weights, inputs, Matrix::dense(&b, rank), a, Plus::Output);
        Ok(())
    }
}

impl Weights {
    /// `adapter` is the content of a safetensors file.
    pub(super) fn adapt(&mut self, adapter: &[u8]) -> Result<(), EngineError> {
        let damaged = |cause| EngineError::damaged(Path::new("the adapter"), cause);
        let file = SafeTensors::deserialize(adapter).map_err(damaged)?;
        let tensor = |name: &str| {
            let view = file.tensor(name).map_err(damaged)?;
            let bytes = Bytes::Held(Arc::new(view.data().into()));
            Ok::<_, EngineError>(Tensor { bytes, dtype: view.dtype(), shape: view.shape().into() })
        };
        for name in file.names().into_iter().filter(|name| !name.ends_with(HALVES[1])) {
            let Some(layer) = name.strip_suffix(HALVES[0]) else {
                self.tensors.insert(plain_name(name), tensor(name)?);
                continue;
            };
            let (a, b) = (tensor(name)?, tensor(&[layer, HALVES[1]].concat())?);
            let name = plain_name(&format!("{layer}.weight"));
            match (&a.shape[..], &b.shape[..]) {
                (&[rank, inputs], &[outputs, its_rank]) if rank == its_rank && rank * inputs > 0 => {
                    self.tensor(&name, &[outputs, inputs])?;
                    self.changes.insert(name, LowRank { a, b });
                }
                _ => {
                    let problem = "has an adapter whose halves do not fit".into();
                    return Err(EngineError::Tensor { name, problem });
                }
            }
        }
        Ok(())
    }
}
