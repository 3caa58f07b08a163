//! All that a run needs to go on, as one safetensors file, so that it is replaced in one move.
//!
//! A tensor is named `<part>/<its name in the model>`. Frozen weights stay in the model.

use std::borrow::Cow;
use std::cell::Cell;
use std::collections::HashMap;
use std::path::Path;

use safetensors::SafeTensors;
use safetensors::tensor::{Dtype, View};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::device::values;
use crate::{Matrix, NnError, Parameters, Trainer};

const VERSION: u32 = 1;
const HEADER_KEY: &str = "truespan";

#[derive(Serialize, Deserialize)]
struct Header<State> {
    schema_version: u32,
    steps: usize,
    has_best: bool,
    #[serde(default)]
    has_average: bool,
    state: State,
}

/// The bytes of a checkpoint. `state` is the caller's: the schedule, the data position, the log.
pub fn write(trainer: &Trainer, state: &impl Serialize) -> Result<Vec<u8>, NnError> {
    let Trainer { trained, optimiser, steps, best, average, .. } = trainer;
    let header = Header {
        schema_version: VERSION,
        steps: *steps,
        has_best: best.is_some(),
        has_average: average.is_some(),
        state,
    };
    let header = serde_json::to_string(&header).map_err(|cause| NnError::Device(cause.to_string()))?;
    let parts = [("weight", trained), ("mean", &optimiser.means), ("square", &optimiser.squares)];
    let optional =
        [("best", best), ("average", average)].map(|(part, tensors)| Some((part, tensors.as_ref()?)));
    let tensors = parts.into_iter().chain(optional.into_iter().flatten()).flat_map(|(part, tensors)| {
        tensors
            .0
            .iter()
            .map(move |(name, tensor)| (format!("{part}/{name}"), tensor.dims().into(), tensor.clone()))
    });
    serialise(tensors, (HEADER_KEY, header))
}

/// A checkpoint that has been read, and not yet restored.
pub struct Checkpoint<'a, State> {
    /// What the caller stored.
    pub state: State,
    steps: usize,
    has_best: bool,
    has_average: bool,
    tensors: SafeTensors<'a>,
    path: &'a Path,
}

impl<'a, State: DeserializeOwned> Checkpoint<'a, State> {
    /// Reads the `bytes` of the file at `path`.
    pub fn read(path: &'a Path, bytes: &'a [u8]) -> Result<Self, NnError> {
        let tensors = SafeTensors::deserialize(bytes).map_err(|cause| damaged(path, cause))?;
        let (_, file) = SafeTensors::read_metadata(bytes).map_err(|cause| damaged(path, cause))?;
        let text = file.metadata().as_ref().and_then(|entries| entries.get(HEADER_KEY));
        let text = text.ok_or_else(|| damaged(path, "it has no header"))?;
        let header: serde_json::Value = serde_json::from_str(text).map_err(|cause| damaged(path, cause))?;
        if let Some(version) = header["schema_version"].as_u64().filter(|&version| version > VERSION.into()) {
            return Err(NnError::Newer { path: path.into(), version });
        }
        let Header { steps, has_best, has_average, state, .. } =
            serde_json::from_value(header).map_err(|cause| damaged(path, cause))?;
        Ok(Self { state, steps, has_best, has_average, tensors, path })
    }

    /// Puts the weights and the optimiser's state into a trainer of the same model.
    pub fn restore(self, trainer: &mut Trainer) -> Result<State, NnError> {
        let part = |part: &str| -> Result<Parameters, NnError> {
            let tensor = |(name, like): (&String, &Matrix)| {
                let stored = format!("{part}/{name}");
                let view = self.tensors.tensor(&stored).ok();
                let view = view.filter(|view| view.dtype() == Dtype::F32 && view.shape() == like.dims());
                let view = view.ok_or_else(|| damaged(self.path, format!("tensor {stored} does not fit")))?;
                let values = view.data().as_chunks().0.iter().map(|&bytes| f32::from_le_bytes(bytes));
                Ok((name.clone(), trainer.device.matrix(values.collect(), like.dims())))
            };
            trainer.trained.0.iter().map(tensor).collect::<Result<_, _>>().map(Parameters)
        };
        let best = self.has_best.then(|| part("best")).transpose()?;
        let average = self.has_average.then(|| part("average")).transpose()?;
        (trainer.trained, trainer.optimiser.means, trainer.optimiser.squares) =
            (part("weight")?, part("mean")?, part("square")?);
        (trainer.steps, trainer.best, trainer.average) = (self.steps, best, average);
        Ok(self.state)
    }
}

fn damaged(path: &Path, cause: impl std::fmt::Display) -> NnError {
    let why = format!("it is damaged ({cause})");
    NnError::Checkpoint { path: path.into(), why }
}

/// A safetensors file of tensors with their names and stored shapes, and one entry of metadata.
pub(crate) fn serialise(
    tensors: impl Iterator<Item = (String, Vec<usize>, Matrix)>,
    (key, value): (&str, String),
) -> Result<Vec<u8>, NnError> {
    let failure = Cell::new(None);
    let views = tensors.map(|(name, shape, tensor)| (name, Lazy { tensor, shape, failure: &failure }));
    let bytes = safetensors::serialize(views, Some(HashMap::from([(key.into(), value)])));
    failure.take().map_or_else(|| bytes.map_err(|cause| NnError::Device(cause.to_string())), Err)
}

/// A tensor that leaves its device only when its turn comes, so that one is copied at a time.
struct Lazy<'a> {
    tensor: Matrix,
    shape: Vec<usize>,
    failure: &'a Cell<Option<NnError>>,
}

impl View for Lazy<'_> {
    fn dtype(&self) -> Dtype {
        Dtype::F32
    }

    fn shape(&self) -> &[usize] {
        &self.shape
    }

    fn data(&self) -> Cow<'_, [u8]> {
        let values = values(self.tensor.clone()).map_err(|cause| self.failure.set(Some(cause)));
        values.unwrap_or_default().into_iter().flat_map(f32::to_le_bytes).collect()
    }

    fn data_len(&self) -> usize {
        self.shape.iter().product::<usize>() * size_of::<f32>()
    }
}
