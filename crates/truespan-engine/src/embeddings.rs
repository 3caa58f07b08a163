//! From token ids to the encoder's first states.

use std::sync::OnceLock;

use truespan_kernels::reuse;

use crate::layers::{LayerNorm, Linear, Source, add};
use crate::product::Packing;
use crate::weights::Tensor;
use crate::{Config, EngineError, Sequence};

pub(crate) struct Embeddings {
    /// Up to half of a model, and mostly never read. It stays in its file, for a fast start.
    words: Tensor,
    /// The same table, once it has been detached from its file.
    words_in_memory: OnceLock<Vec<f32>>,
    positions: Option<Vec<f32>>,
    segments: Option<Vec<f32>>,
    norm: LayerNorm,
    projection: Option<Linear>,
}

impl Embeddings {
    pub(crate) fn load(source: Source<'_>) -> Result<Self, EngineError> {
        let (config, width) = (source.config, source.config.embedding_size);
        let [words, norm] = config.architecture.embedding_parts;
        let table =
            |kind: &str, rows| source.weight(&format!("embeddings.{kind}_embeddings"), &[rows, width]);
        let project =
            || source.linear(&["embeddings_project"], [width, config.hidden_size], Packing::default());
        Ok(Self {
            words: source.weights.tensor(&format!("{words}.weight"), &[config.vocab_size, width])?.clone(),
            words_in_memory: OnceLock::new(),
            positions: (!config.particulars.lacks_position_table)
                .then(|| table("position", config.position_rows))
                .transpose()?,
            segments: (config.segments > 0).then(|| table("token_type", config.segments)).transpose()?,
            norm: source.norm(norm, width)?,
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
                if let Some(positions) = &self.positions {
                    add(row, &positions[(config.first_position + position) * width..][..width]);
                }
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
