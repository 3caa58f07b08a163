//! Memory-mapped safetensors files, read by tensor name.

use std::borrow::Cow;
use std::collections::{BTreeSet, HashMap};
use std::fs::File;
use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

use half::{bf16, f16};
use memmap2::Mmap;
use safetensors::{Dtype, SafeTensors};
use serde::Deserialize;

use crate::config::read_json;
use crate::{Config, EngineError};

/// The weights of a checkpoint that has one file.
pub const WEIGHTS_FILE: &str = "model.safetensors";
/// The list of files of a checkpoint that has several.
pub const WEIGHTS_INDEX_FILE: &str = "model.safetensors.index.json";

/// The names of the files in `folder` that hold weights.
pub fn weight_files(folder: &Path) -> Result<Vec<String>, EngineError> {
    #[derive(Deserialize)]
    struct Index {
        weight_map: HashMap<String, String>,
    }
    let index_path = folder.join(WEIGHTS_INDEX_FILE);
    if folder.join(WEIGHTS_FILE).exists() {
        return Ok(vec![WEIGHTS_FILE.into()]);
    } else if !index_path.exists() {
        return Err(EngineError::missing(folder, WEIGHTS_FILE));
    }
    let files: BTreeSet<_> = read_json::<Index>(&index_path)?.weight_map.into_values().collect();
    match files.iter().find(|name| Path::new(name).file_name() != Some(name.as_ref())) {
        Some(name) => Err(EngineError::damaged(&index_path, format!("{name:?} is not a file name"))),
        None => Ok(files.into_iter().collect()),
    }
}

/// The tensors of a checkpoint, named without the architecture's prefix.
pub struct Weights(HashMap<String, Tensor>);

/// A tensor that stays in its file until it is read.
#[derive(Clone)]
pub(crate) struct Tensor {
    file: Arc<Mmap>,
    bytes: Range<usize>,
    dtype: Dtype,
    shape: Vec<usize>,
}

impl Weights {
    /// Maps the weight files in `folder`.
    pub fn open(folder: &Path) -> Result<Self, EngineError> {
        let mut tensors = HashMap::new();
        for name in weight_files(folder)? {
            let path = folder.join(&name);
            if !path.exists() {
                return Err(EngineError::missing(folder, &name));
            }
            let file = Arc::new(map(&path).map_err(|e| EngineError::damaged(&path, e))?);
            let (header_len, header) =
                SafeTensors::read_metadata(&file).map_err(|e| EngineError::damaged(&path, e))?;
            let data = size_of::<u64>() + header_len;
            for (name, info) in header.tensors() {
                let tensor = Tensor {
                    file: Arc::clone(&file),
                    bytes: data + info.data_offsets.0..data + info.data_offsets.1,
                    dtype: info.dtype,
                    shape: info.shape.clone(),
                };
                tensors.insert(plain_name(&name), tensor);
            }
        }
        Ok(Self(tensors))
    }

    /// Whether the checkpoint has a tensor of this name.
    pub fn has(&self, name: &str) -> bool {
        self.0.contains_key(name)
    }

    /// The number of layers to load. Fails if the checkpoint has more than its config says.
    pub fn layers(&self, config: &Config) -> Result<usize, EngineError> {
        let [past_the_last, ..] = config.family.layer_names(config.layers).map(|name| name + ".weight");
        if self.has(&past_the_last) {
            let problem = format!("lies past the config's {} layers", config.layers);
            return Err(EngineError::Tensor { name: past_the_last, problem });
        }
        // Each layer has many tensors, so a count beyond this fails to load without being allocated.
        Ok(config.layers.min(self.0.len()))
    }

    /// The values of a tensor that must have the given shape.
    pub fn values(&self, name: &str, shape: &[usize]) -> Result<Cow<'_, [f32]>, EngineError> {
        Ok(self.tensor(name, shape)?.slice(0..shape.iter().product()))
    }

    /// Lets the system take back a tensor's pages, once it has been packed.
    pub(crate) fn release(&self, name: &str) {
        #[cfg(unix)]
        if let Some(Tensor { file, bytes, .. }) = self.0.get(name) {
            #[allow(unsafe_code)]
            // SAFETY: the map is of a file and is never written, so a later read finds the same bytes.
            let _ = unsafe {
                file.unchecked_advise_range(memmap2::UncheckedAdvice::DontNeed, bytes.start, bytes.len())
            };
        }
    }

    pub(crate) fn tensor(&self, name: &str, shape: &[usize]) -> Result<&Tensor, EngineError> {
        let problem = match self.0.get(name) {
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

impl Tensor {
    /// One row of a matrix. An embedding table is mostly never read, and so never loaded.
    pub(crate) fn row(&self, index: usize) -> Cow<'_, [f32]> {
        let width = self.shape[1];
        self.slice(index * width..(index + 1) * width)
    }

    fn slice(&self, elements: Range<usize>) -> Cow<'_, [f32]> {
        let size = self.dtype.bitsize() / 8;
        let bytes = &self.file[self.bytes.clone()][elements.start * size..elements.end * size];
        let halves = bytes.as_chunks().0.iter();
        match self.dtype {
            Dtype::F16 => halves.map(|&pair| f16::from_le_bytes(pair).to_f32()).collect(),
            Dtype::BF16 => halves.map(|&pair| bf16::from_le_bytes(pair).to_f32()).collect(),
            _ => match bytemuck::try_cast_slice(bytes) {
                Ok(aligned) if cfg!(target_endian = "little") => Cow::Borrowed(aligned),
                _ => bytes.as_chunks().0.iter().map(|&four| f32::from_le_bytes(four)).collect(),
            },
        }
    }
}

#[allow(unsafe_code)]
fn map(path: &Path) -> std::io::Result<Mmap> {
    // SAFETY: the map is only read. As with every user of safetensors, the file must not be
    // rewritten in place while the model is loaded; the Hub's cache never does that.
    unsafe { Mmap::map(&File::open(path)?) }
}

/// Drops the architecture's prefix, and renames what TensorFlow called gamma and beta.
fn plain_name(name: &str) -> String {
    let prefixes = ["bert.", "roberta.", "distilbert.", "electra."];
    let name = prefixes.iter().find_map(|prefix| name.strip_prefix(prefix)).unwrap_or(name);
    name.replace("LayerNorm.gamma", "LayerNorm.weight").replace("LayerNorm.beta", "LayerNorm.bias")
}
