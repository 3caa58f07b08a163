//! `pytorch_model.bin`. The library knows the few calls that rebuild a tensor, refuses any other, and runs none.

use std::path::Path;
use std::sync::Arc;

use anamnesis::{PthDtype, PthTensor, parse_pth_bytes};
use safetensors::Dtype;

use super::tensor::{Bytes, Tensor};
use crate::EngineError;

/// The tensors of the file that can be weights. Lists of positions and the like are left out.
pub(super) fn read(path: &Path) -> Result<Vec<(String, Tensor)>, EngineError> {
    let bytes = std::fs::read(path).map_err(|cause| EngineError::damaged(path, cause))?;
    // A bare pickle starts with its protocol's opcode. Later files are ZIP archives.
    if bytes.first() == Some(&0x80) {
        return Err(EngineError::OldPickle { path: path.into() });
    }
    let parsed = parse_pth_bytes(bytes).map_err(|cause| EngineError::damaged(path, cause))?;
    let mut tensors = Vec::new();
    for PthTensor { name, shape, dtype, data, .. } in
        parsed.tensors().map_err(|cause| EngineError::damaged(path, cause))?
    {
        let dtype = match dtype {
            PthDtype::F32 => Dtype::F32,
            PthDtype::F16 => Dtype::F16,
            PthDtype::BF16 => Dtype::BF16,
            PthDtype::F64 => Dtype::F64,
            PthDtype::I8 => Dtype::I8,
            _ => continue,
        };
        tensors.push((name, Tensor { bytes: Bytes::Held(Arc::new(data.into_owned())), dtype, shape }));
    }
    Ok(tensors)
}
