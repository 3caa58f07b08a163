//! An adapter is a small file of changes to a checkpoint. It is merged as the weights load, so nothing after
//! that knows of it.

use std::path::Path;
use std::sync::Arc;

use safetensors::{Dtype, SafeTensors};

use super::tensor::{Bytes, Tensor};
use crate::EngineError;

const LOW_RANK: [&str; 2] = [".lora_A.weight", ".lora_B.weight"];

/// The tensors that `adapter` gives a checkpoint, of which `original` finds one by its name and shape.
///
/// A pair `X.lora_A.weight` `[rank, inputs]` and `X.lora_B.weight` `[outputs, rank]` adds `B A` to `X.weight`,
/// as in LoRA (Hu et al. 2021) with a scale of 1. Any other tensor replaces the one of its name.
pub(super) fn merged(
    adapter: &[u8],
    original: impl Fn(&str, &[usize]) -> Result<Vec<f32>, EngineError>,
) -> Result<Vec<(String, Tensor)>, EngineError> {
    let damaged = |cause| EngineError::damaged(Path::new("the adapter"), cause);
    let file = SafeTensors::deserialize(adapter).map_err(damaged)?;
    let tensor = |name: &str| {
        let view = file.tensor(name).map_err(damaged)?;
        let bytes = Bytes::Held(Arc::new(view.data().into()));
        Ok::<_, EngineError>(Tensor { bytes, dtype: view.dtype(), shape: view.shape().into() })
    };
    let mut tensors = Vec::new();
    for name in file.names().into_iter().filter(|name| !name.ends_with(LOW_RANK[1])) {
        let Some(layer) = name.strip_suffix(LOW_RANK[0]) else {
            tensors.push((name.into(), tensor(name)?));
            continue;
        };
        let (a, b, name) =
            (tensor(name)?, tensor(&[layer, LOW_RANK[1]].concat())?, format!("{layer}.weight"));
        let (rank, inputs, outputs) = match (&a.shape[..], &b.shape[..]) {
            (&[rank, inputs], &[outputs, its_rank]) if rank == its_rank && rank * inputs > 0 => {
                (rank, inputs, outputs)
            }
            _ => {
                return Err(EngineError::Tensor {
                    name,
                    problem: "has an adapter whose halves do not fit".into(),
                });
            }
        };
        let (mut weights, a) = (original(&name, &[outputs, inputs])?, a.values()?);
        for (row, factors) in weights.chunks_mut(inputs).zip(b.values()?.chunks(rank)) {
            for (factor, a_row) in factors.iter().zip(a.chunks(inputs)) {
                row.iter_mut().zip(a_row).for_each(|(weight, value)| *weight += factor * value);
            }
        }
        let bytes = Bytes::Held(Arc::new(weights.iter().flat_map(|weight| weight.to_le_bytes()).collect()));
        tensors.push((name, Tensor { bytes, dtype: Dtype::F32, shape: vec![outputs, inputs] }));
    }
    Ok(tensors)
}
