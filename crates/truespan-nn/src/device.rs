//! Where tensors live, and the way to and from there.

use burn::tensor::{Int, Tensor, TensorData};

use crate::{Matrix, NnError};

/// The CPU or a GPU.
#[derive(Clone, Debug)]
pub struct Device {
    pub(crate) burn: burn::tensor::Device,
    /// Whether truespan's own CPU kernels run, in place of Burn's plain operations.
    pub(crate) fused: bool,
    /// Whether linear layers multiply in bf16. Weights, sums and everything else stay in f32.
    pub(crate) is_mixed: bool,
    name: String,
}

impl Device {
    /// The CPU.
    pub fn cpu() -> Self {
        Self { burn: burn::tensor::Device::flex(), fused: true, is_mixed: false, name: "cpu".into() }
    }

    /// The CPU, in mixed precision.
    pub fn mixed_cpu() -> Self {
        Self { is_mixed: true, ..Self::cpu() }
    }

    /// The CPU with the operations that a GPU runs: the oracle of the fused kernels.
    pub fn plain_cpu() -> Self {
        Self { fused: false, ..Self::cpu() }
    }

    /// The discrete GPU of this number, or the best adapter of any kind.
    #[cfg(feature = "gpu")]
    pub fn gpu(number: Option<usize>) -> Result<Self, NnError> {
        use burn::tensor::DeviceKind;
        let kind = number.map_or(DeviceKind::DefaultDevice, DeviceKind::DiscreteGpu);
        let opened = burn::tensor::Device::wgpu_options().device_kind(kind).init_with_setup();
        let (burn, setup) = opened.map_err(|cause| NnError::NoGpu(cause.to_string()))?;
        Ok(Self { burn, fused: false, is_mixed: false, name: setup.adapter.get_info().name })
    }

    /// Fails: this build has no GPU support.
    #[cfg(not(feature = "gpu"))]
    pub fn gpu(_number: Option<usize>) -> Result<Self, NnError> {
        Err(NnError::NoGpuFeature)
    }

    /// `cpu`, or the adapter's name.
    pub fn name(&self) -> &str {
        &self.name
    }

    pub(crate) fn matrix(&self, values: Vec<f32>, shape: [usize; 2]) -> Matrix {
        Tensor::from_data(TensorData::new(values, shape), &self.burn)
    }

    /// The rows of `table` at `indices`.
    pub(crate) fn rows(&self, table: Matrix, indices: impl IntoIterator<Item = usize>) -> Matrix {
        let indices: Vec<i32> = indices.into_iter().map(|index| index as i32).collect();
        let shape = [indices.len()];
        table.select(0, Tensor::<1, Int>::from_data(TensorData::new(indices, shape), &self.burn))
    }
}

/// A tensor's values, row by row. A device's failures surface here, because it works lazily.
pub(crate) fn values<const D: usize>(tensor: Tensor<D>) -> Result<Vec<f32>, NnError> {
    tensor.without_autodiff().try_into_vec_as().map_err(|cause| NnError::Device(cause.to_string()))
}
