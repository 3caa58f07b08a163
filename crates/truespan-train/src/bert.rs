//! The BERT family with gradients (Devlin et al. 2019). It computes what the engine does.

mod esc;
mod hotflip;
mod objective;
mod weights;

use std::ops::Range;

pub use esc::{Constraints, EscSettings, Scope};
pub use hotflip::flip_candidates;
pub use objective::{DistilSettings, Row, SpanObjective};
use truespan_core::reader::ReadError;
use truespan_engine::{Config, Forward, Logits, Sequence};

use crate::device::values;
use crate::ops::{Dropout, activate, attention, layer_norm, linear};
use crate::trainer::passes;
use crate::{Device, Matrix, Parameters};

const WORDS: &str = "embeddings.word_embeddings.weight";
const POSITIONS: &str = "embeddings.position_embeddings.weight";
const SEGMENTS: &str = "embeddings.token_type_embeddings.weight";
const EMBEDDING_NORM: &str = "embeddings.LayerNorm";
const PROJECTION: &str = "embeddings_project";
const HEAD: &str = "qa_outputs";
/// Tokens in one pass when answering.
const ANSWERING_TOKENS: usize = 4096;

/// An architecture on a device. Its weights are kept apart, because training replaces them.
#[derive(Clone)]
pub struct Bert {
    /// Its sizes.
    pub config: Config,
    /// Whether the checkpoint had a question-answering head.
    pub had_head: bool,
    device: Device,
}

/// A model with its weights, ready to answer.
pub struct Answering(pub Bert, pub Parameters);

/// Sequences end to end, on their way through a model.
struct Pass<'a> {
    model: &'a Bert,
    weights: &'a Parameters,
    sequences: Vec<&'a Sequence>,
    /// The rows of each sequence.
    rows: Vec<Range<usize>>,
}

struct Encoded {
    hidden: Matrix,
    /// Each layer's heads side by side, before their projection: the ESC paper's C.
    contexts: Vec<Matrix>,
}

impl<'a> Pass<'a> {
    fn new(
        model: &'a Bert,
        weights: &'a Parameters,
        sequences: impl IntoIterator<Item = &'a Sequence>,
    ) -> Self {
        let sequences: Vec<_> = sequences.into_iter().collect();
        let rows = sequences.iter().scan(0, |end, sequence| {
            *end += sequence.ids.len();
            Some(*end - sequence.ids.len()..*end)
        });
        Self { model, weights, rows: rows.collect(), sequences }
    }

    /// Each token's sequence and its position there.
    fn tokens(&self) -> impl Iterator<Item = (&'a Sequence, usize)> {
        self.sequences.iter().flat_map(|&sequence| (0..sequence.ids.len()).map(move |at| (sequence, at)))
    }

    fn look_up(&self, table: &str, row: impl Fn(&Sequence, usize) -> usize) -> Matrix {
        self.model.device.rows(self.weights.get(table), self.tokens().map(|(sequence, at)| row(sequence, at)))
    }

    /// The word vectors, `[tokens, embedding_size]`.
    fn words(&self) -> Matrix {
        self.look_up(WORDS, |sequence, at| sequence.ids[at] as usize)
    }

    /// Runs the first `depth` layers.
    fn encode(&self, words: Matrix, depth: usize, dropout: &mut Dropout) -> Encoded {
        let Bert { config, device, .. } = self.model;
        let mut sum = words;
        if config.segments > 0 {
            sum = sum
                + self.look_up(SEGMENTS, |sequence, at| {
                    usize::from(config.segments > 1 && at >= sequence.second_segment)
                });
        }
        sum = sum + self.look_up(POSITIONS, |_, at| config.first_position + at);
        let mut hidden = dropout.apply(device, self.norm(EMBEDDING_NORM, sum));
        if config.embedding_size != config.hidden_size {
            hidden = self.linear(PROJECTION, hidden);
        }
        let mut contexts = Vec::new();
        for layer in 0..depth {
            let [query, key, value, attention_out, attention_norm, expand, contract, output_norm] =
                config.family.layer_names(layer);
            let qkv = [query, key, value].map(|name| self.linear(&name, hidden.clone()));
            let context = attention(device, qkv, &self.rows, config.heads, dropout);
            contexts.push(context.clone());
            hidden = self
                .norm(&attention_norm, dropout.apply(device, self.linear(&attention_out, context)) + hidden);
            let wide = activate(device, self.linear(&expand, hidden.clone()), config.activation);
            hidden = self.norm(&output_norm, dropout.apply(device, self.linear(&contract, wide)) + hidden);
        }
        Encoded { hidden, contexts }
    }

    /// Start and end logits, `[tokens, 2]`, and each layer's context.
    fn run(&self, words: Matrix, dropout: &mut Dropout) -> (Matrix, Vec<Matrix>) {
        let Encoded { hidden, contexts } = self.encode(words, self.model.config.layers, dropout);
        (self.linear(HEAD, hidden), contexts)
    }

    fn weight_and_bias(&self, name: &str) -> [Matrix; 2] {
        ["weight", "bias"].map(|part| self.weights.get(&format!("{name}.{part}")))
    }

    fn linear(&self, name: &str, x: Matrix) -> Matrix {
        let [weight, bias] = self.weight_and_bias(name);
        linear(&self.model.device, x, weight, bias)
    }

    fn norm(&self, name: &str, x: Matrix) -> Matrix {
        let [scale, shift] = self.weight_and_bias(name);
        layer_norm(&self.model.device, x, scale, shift, self.model.config.layer_norm_eps)
    }
}

impl Forward for Answering {
    fn forward(&self, sequences: &[Sequence]) -> Result<Vec<Logits>, ReadError> {
        let mut found = Vec::with_capacity(sequences.len());
        for sequences in passes(sequences, ANSWERING_TOKENS, |sequence| sequence.ids.len()) {
            let pass = Pass::new(&self.0, &self.1, sequences);
            let logits = values(pass.run(pass.words(), &mut Dropout::off()).0);
            let logits = logits.map_err(|cause| ReadError::Unavailable(cause.to_string()))?;
            for (sequence, rows) in sequences.iter().zip(pass.rows) {
                let own = &logits.as_chunks::<2>().0[rows];
                found.push([&own[..1], &own[sequence.passage.clone()]].concat());
            }
        }
        Ok(found)
    }
}
