//! From token ids to the encoder's first states.

use std::sync::OnceLock;

use crate::buffer::reuse;
use crate::kernels::{LayerNorm, Linear, add};
use crate::product::Packing;
use crate::weights::Tensor;
use crate::{Config, EngineError, Sequence, Weights};

pub(crate) struct Embeddings {
    /// Up to half of a model, and mostly never read. It stays in its file, for a fast start.
    words: Tensor,
    /// The same table, once it has been detached from its file.
    words_in_memory: OnceLock<Vec<f32>>,
    positions: Vec<f32>,
    segments: Option<Vec<f32>>,
    norm: LayerNorm,
    projection: Option<Linear>,
}

impl Embeddings {
    pub(crate) fn load(config: &Config, weights: &Weights) -> Result<Self, EngineError> {
        let width = config.embedding_size;
        let table = |kind: &str, rows| {
            weights.tensor(&format!("embeddings.{kind}_embeddings.weight"), &[rows, width])
        };
        let project = || {
            Linear::load(
                weights,
                &["embeddings_project".into()],
                [width, config.hidden_size],
                Packing::default(),
            )
        };
        Ok(Self {
            words: table("word", config.vocab_size)?.clone(),
            words_in_memory: OnceLock::new(),
            positions: table("position", config.position_rows)?.values()?,
            segments: (config.segments > 0)
                .then(|| table("token_type", config.segments)?.values())
                .transpose()?,
            norm: LayerNorm::load(weights, "embeddings.LayerNorm", width, config.layer_norm_eps)?,
            projection: (width != config.hidden_size).then(project).transpose()?,
        })
    }

    /// After this, nothing is read from the file.
    pub(crate) fn detach(&self) -> Result<(), EngineError> {
        let values = self.words.values()?;
        self.words_in_memory.get_or_init(|| values);
        Ok(())
    }

    /// `[tokens, hidden size]`, in `hidden`.
    pub(crate) fn apply<'a>(
        &self,
        config: &Config,
        batch: &[Sequence],
        spare: &mut Vec<f32>,
        hidden: &'a mut Vec<f32>,
    ) -> Result<&'a mut [f32], EngineError> {
        let (width, in_memory) = (config.embedding_size, self.words_in_memory.get());
        let tokens: usize = batch.iter().map(|sequence| sequence.ids.len()).sum();
        let sums = reuse(spare, tokens * width); // [tokens, width]
        let mut rows = sums.chunks_mut(width);
        for sequence in batch {
            for ((position, &id), row) in sequence.ids.iter().enumerate().zip(&mut rows) {
                match in_memory {
                    Some(words) => row.copy_from_slice(&words[id as usize * width..][..width]),
                    None => self.words.read(id as usize * width, row)?,
                }
                if let Some(segments) = &self.segments {
                    let segment = usize::from(config.segments > 1 && position >= sequence.second_segment);
                    add(row, &segments[segment * width..][..width]);
                }
                add(row, &self.positions[(config.first_position + position) * width..][..width]);
                self.norm.apply_to_row(row);
            }
        }
        if in_memory.is_none() {
            self.words.unchanged()?;
        }
        if let Some(projection) = &self.projection {
            return Ok(projection.apply(sums, hidden));
        }
        let hidden = reuse(hidden, sums.len());
        hidden.copy_from_slice(sums);
        Ok(hidden)
    }
}
