//! The weights of a checkpoint, read by tensor name.

mod adapter;
mod file;
mod pickle;
mod tensor;

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::Path;
use std::sync::Arc;

use safetensors::Dtype;
use safetensors::tensor::TensorView;
use serde::Deserialize;

use self::adapter::LowRank;
use self::file::WeightFile;
use self::tensor::Bytes;
pub(crate) use self::tensor::Tensor;
use crate::architectures::{ALL, Architecture};
use crate::config::read_json;
use crate::{Config, EngineError};

/// The file that truespan writes weights to.
pub const WEIGHTS_FILE: &str = "model.safetensors";
/// What can hold the weights, or list the files that do. The first that is there counts, as in transformers.
pub const WEIGHTS_FILES: [&str; 4] =
    [WEIGHTS_FILE, "model.safetensors.index.json", "pytorch_model.bin", "pytorch_model.bin.index.json"];

/// A fingerprint takes this many stretches of each tensor, of this many bytes.
const SAMPLES: [usize; 2] = [16, 4096];

/// The names of the files in `folder` that hold weights.
pub fn weight_files(folder: &Path) -> Result<Vec<String>, EngineError> {
    #[derive(Deserialize)]
    struct Index {
        weight_map: HashMap<String, String>,
    }
    let first = WEIGHTS_FILES.into_iter().find(|name| folder.join(name).exists());
    let first =
        first.ok_or_else(|| EngineError::missing(folder, "model.safetensors or pytorch_model.bin"))?;
    if !first.ends_with(".json") {
        return Ok(vec![first.into()]);
    }
    let index_path = folder.join(first);
    let files: BTreeSet<_> = read_json::<Index>(&index_path)?.weight_map.into_values().collect();
    match files.iter().find(|name| Path::new(name).file_name() != Some(name.as_ref())) {
        Some(name) => Err(EngineError::damaged(&index_path, format!("{name:?} is not a file name"))),
        None => Ok(files.into_iter().collect()),
    }
}

/// Where a model's weights are. A path is a checkpoint with no adapter.
#[derive(Clone, Copy)]
pub struct Checkpoint<'a> {
    /// The folder with its config, tokenizer and weights.
    pub folder: &'a Path,
    /// A safetensors file of low-rank changes to those.
    pub adapter: Option<&'a [u8]>,
}

impl<'a, P: AsRef<Path> + ?Sized> From<&'a P> for Checkpoint<'a> {
    fn from(folder: &'a P) -> Self {
        Self { folder: folder.as_ref(), adapter: None }
    }
}

/// The tensors of a checkpoint, named without the architecture's prefix.
pub struct Weights {
    tensors: BTreeMap<String, Tensor>,
    /// What an adapter adds to some of them.
    changes: HashMap<String, LowRank>,
    files: Vec<Arc<WeightFile>>,
}

impl Weights {
    /// Opens the weight files of `checkpoint`.
    pub fn open<'a>(checkpoint: impl Into<Checkpoint<'a>>) -> Result<Self, EngineError> {
        let Checkpoint { folder, adapter } = checkpoint.into();
        let (mut tensors, mut files) = (BTreeMap::new(), Vec::new());
        for name in weight_files(folder)? {
            let path = folder.join(&name);
            if !path.exists() {
                return Err(EngineError::missing(folder, &name));
            }
            if name.ends_with(".bin") {
                tensors.extend(
                    pickle::read(&path)?.into_iter().map(|(name, tensor)| (plain_name(&name), tensor)),
                );
                continue;
            }
            let (file, header) = WeightFile::open(&path)?;
            let file = Arc::new(file);
            for (name, info) in header.tensors() {
                let tensor = Tensor {
                    bytes: Bytes::Stored(Arc::clone(&file), info.data_offsets.0..info.data_offsets.1),
                    dtype: info.dtype,
                    shape: info.shape.clone(),
                };
                tensors.insert(plain_name(&name), tensor);
            }
            files.push(file);
        }
        let mut weights = Self { tensors, changes: HashMap::new(), files };
        adapter.map_or(Ok(()), |adapter| weights.adapt(adapter))?;
        Ok(weights)
    }

    /// A tensor as a file of the merged weights has it.
    fn merged(&self, name: &str, tensor: &Tensor) -> Result<Tensor, EngineError> {
        if !self.changes.contains_key(name) {
            return Ok(tensor.clone());
        }
        let bytes = self.values(name, &tensor.shape)?.iter().flat_map(|value| value.to_le_bytes()).collect();
        Ok(Tensor { bytes: Bytes::Held(Arc::new(bytes)), dtype: Dtype::F32, shape: tensor.shape.clone() })
    }

    /// The content of a [`WEIGHTS_FILE`] of a reader, with any adapter merged in.
    pub fn serialised(&self, config: &Config) -> Result<Vec<u8>, EngineError> {
        let mut all = Vec::new();
        for (name, tensor) in &self.tensors {
            let Tensor { bytes: stored, dtype, shape } = self.merged(name, tensor)?;
            let mut bytes = vec![0; stored.len()];
            stored.read(&mut bytes, 0)?;
            let prefix = config.architecture.prefix;
            let name = if name.starts_with("qa_outputs") { name.clone() } else { format!("{prefix}.{name}") };
            all.push((name, dtype, shape, bytes));
        }
        self.unchanged()?;
        let damaged = |cause| EngineError::damaged(Path::new(WEIGHTS_FILE), cause);
        let mut views = Vec::new();
        for (name, dtype, shape, bytes) in &all {
            views.push((name, TensorView::new(*dtype, shape.clone(), bytes).map_err(damaged)?));
        }
        safetensors::serialize(views, Some([("format".into(), "pt".into())].into())).map_err(damaged)
    }

    /// Fails if a file has been written since it was opened, so that what was read may be of two models.
    pub fn unchanged(&self) -> Result<(), EngineError> {
        self.files.iter().try_for_each(|file| file.unchanged())
    }

    /// A hash of stretches from all over each tensor. Any training changes it, and it takes milliseconds.
    pub fn fingerprint(&self) -> Result<String, EngineError> {
        let ([count, size], mut sampled) = (SAMPLES, Vec::new());
        for (name, tensor) in &self.tensors {
            let Tensor { bytes, .. } = self.merged(name, tensor)?;
            sampled.extend(name.bytes());
            for start in (0..bytes.len()).step_by(size.max(bytes.len() / count)) {
                let filled = sampled.len();
                sampled.resize(filled + size.min(bytes.len() - start), 0);
                bytes.read(&mut sampled[filled..], start)?;
            }
        }
        self.unchanged()?;
        Ok(truespan_core::hash::sha256_of(&sampled))
    }

    /// Whether the checkpoint has a tensor of this name.
    pub fn has(&self, name: &str) -> bool {
        self.tensors.contains_key(name)
    }

    /// The number of layers to load. Fails if the checkpoint has more than its config says.
    pub fn layers(&self, config: &Config) -> Result<usize, EngineError> {
        let [past_the_last, ..] = config.architecture.layer_names(config.layers).map(|name| name + ".weight");
        if self.has(&past_the_last) {
            let problem = format!("lies past the config's {} layers", config.layers);
            return Err(EngineError::Tensor { name: past_the_last, problem });
        }
        // Each layer has many tensors, so a count beyond this fails to load without being allocated.
        Ok(config.layers.min(self.tensors.len()))
    }

    /// The values of a tensor that must have the given shape.
    pub fn values(&self, name: &str, shape: &[usize]) -> Result<Vec<f32>, EngineError> {
        let mut values = self.tensor(name, shape)?.values()?;
        self.changes.get(name).map_or(Ok(()), |change| change.add_to(&mut values))?;
        Ok(values)
    }

    /// A tensor as its file has it, without an adapter's change.
    pub(crate) fn tensor(&self, name: &str, shape: &[usize]) -> Result<&Tensor, EngineError> {
        let problem = match self.tensors.get(name) {
            None => "is missing".into(),
            Some(found) if found.shape != shape => {
                format!("has shape {:?}, not {shape:?}", found.shape)
            }
            Some(found) if !matches!(found.dtype, Dtype::F32 | Dtype::F16 | Dtype::BF16) => {
                format!("holds {:?}, not f32, f16 or bf16", found.dtype)
            }
            Some(found) => return Ok(found),
        };
        Err(EngineError::Tensor { name: name.into(), problem })
    }
}

/// Drops the architecture's prefix, and renames what TensorFlow called gamma and beta.
fn plain_name(name: &str) -> String {
    let without_prefix =
        |architecture: &&Architecture| name.strip_prefix(architecture.prefix)?.strip_prefix('.');
    let name = ALL.iter().find_map(without_prefix).unwrap_or(name);
    name.replace("LayerNorm.gamma", "LayerNorm.weight").replace("LayerNorm.beta", "LayerNorm.bias")
}
