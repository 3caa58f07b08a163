//! What turns the encoder's states into a result. Any head goes on any encoder.

use crate::architectures::SpanLayers;
use crate::layers::{LayerNorm, Linear, Source, add};
use crate::product::Packing;
use crate::{Activation, EngineError, Logits, Sequence};

pub(crate) trait Head: Send + Sync {
    /// What it gives for one sequence.
    type Output: Clone + Send;

    /// `states` is `[rows, width]`: each sequence's first token and then its passage. `spare` is a free buffer.
    fn apply(&self, batch: &[Sequence], states: &[f32], spare: &mut Vec<f32>) -> Vec<Self::Output>;
}

/// A start and an end logit for each token.
pub(crate) struct SpanHead {
    first: Option<(Linear, Activation, LayerNorm)>,
    last: Linear,
}

impl SpanHead {
    pub(crate) fn load(source: Source<'_>) -> Result<Self, EngineError> {
        let width = source.config.hidden_size;
        let linear = |name, outputs| source.linear(&[name], [width, outputs], Packing::default());
        match source.config.particulars.head {
            SpanLayers::Linear if source.weights.has("qa_outputs.weight") => {
                Ok(Self { first: None, last: linear("qa_outputs", 2)? })
            }
            SpanLayers::Deep(activation) => Ok(Self {
                first: Some((linear("head.dense", width)?, activation, source.norm("head.norm", width)?)),
                last: linear("classifier", 2)?,
            }),
            _ => Err(EngineError::NoHead),
        }
    }
}

impl Head for SpanHead {
    type Output = Logits;

    fn apply(&self, batch: &[Sequence], states: &[f32], spare: &mut Vec<f32>) -> Vec<Logits> {
        let (mut states, mut deeper) = (states, Vec::new());
        if let Some((linear, activation, norm)) = &self.first {
            let rows = linear.apply(states, &mut deeper);
            activation.apply(rows);
            norm.apply(rows);
            states = rows;
        }
        let mut logits = self.last.apply(states, spare).as_chunks().0.iter().copied(); // [rows, 2]
        batch.iter().map(|sequence| logits.by_ref().take(1 + sequence.passage.len()).collect()).collect()
    }
}

/// The mean of a sequence's states, scaled to length 1. Every token must be within its passage.
pub(crate) struct MeanHead {
    pub width: usize,
}

impl Head for MeanHead {
    type Output = Vec<f32>;

    fn apply(&self, batch: &[Sequence], states: &[f32], _: &mut Vec<f32>) -> Vec<Vec<f32>> {
        let mut rows = states.chunks(self.width);
        let vector = |sequence: &Sequence| {
            let mut sum = vec![0.0; self.width];
            rows.by_ref().take(1 + sequence.passage.len()).for_each(|row| add(&mut sum, row));
            let length = sum.iter().map(|value| value * value).sum::<f32>().sqrt().max(f32::MIN_POSITIVE);
            sum.iter().map(|value| value / length).collect()
        };
        batch.iter().map(vector).collect()
    }
}

/// A logit for each class from each sequence's first token: `V f(W h + b) + c`. No sequence may have a passage.
pub(crate) struct ClassHead {
    layers: [Linear; 2],
    activation: Activation,
    classes: usize,
}

impl ClassHead {
    /// BERT's names for the two layers, then RoBERTa's, and DistilBERT's.
    const NAMES: [[&str; 2]; 3] = [
        ["pooler.dense", "classifier"],
        ["classifier.dense", "classifier.out_proj"],
        ["pre_classifier", "classifier"],
    ];

    pub(crate) fn load(source: Source<'_>, classes: usize) -> Result<Self, EngineError> {
        let Source { config, weights } = source;
        let has_both = |names: &&[&str; 2]| names.iter().all(|name| weights.has(&format!("{name}.weight")));
        let names = Self::NAMES.iter().find(has_both).zip(config.architecture.class_activation);
        let ([dense, out], activation) = names.ok_or(EngineError::NoRelevanceHead)?;
        let load = |name, outputs| source.linear(&[name], [config.hidden_size, outputs], Packing::default());
        Ok(Self { layers: [load(dense, config.hidden_size)?, load(out, classes)?], activation, classes })
    }
}

impl Head for ClassHead {
    type Output = Vec<f32>;

    fn apply(&self, _: &[Sequence], states: &[f32], spare: &mut Vec<f32>) -> Vec<Vec<f32>> {
        let mut pooled = self.layers[0].apply(states, spare).to_vec();
        self.activation.apply(&mut pooled);
        self.layers[1].apply(&pooled, spare).chunks(self.classes).map(Vec::from).collect()
    }
}
