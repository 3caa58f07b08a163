//! The BERT family with gradients (Devlin et al. 2019). It computes what the engine does.

mod distil;
mod esc;
mod hotflip;
mod objective;
mod ranking;
mod weights;

use std::ops::Range;

pub use distil::{DistilSettings, Original};
pub use esc::{Constraints, EscSettings, Scope};
pub use hotflip::flip_candidates;
pub use objective::SpanObjective;
use truespan_engine::{Config, Logits, Relative, Sequence};

use crate::device::values;
use crate::head::{Estimates, Features, estimate};
use crate::net::{Net, end_to_end};
use crate::ops::{Dropout, Pairing, activate, attention, layer_norm, linear, relative_attention};
use crate::{DecoderSettings, Device, Matrix, Network, NnError, Parameters};

const WORDS: &str = "embeddings.word_embeddings.weight";
const POSITIONS: &str = "embeddings.position_embeddings.weight";
const SEGMENTS: &str = "embeddings.token_type_embeddings.weight";
const EMBEDDING_NORM: &str = "embeddings.LayerNorm";
const PROJECTION: &str = "embeddings_project";
const HEAD: &str = "qa_outputs";

/// An architecture on a device. Its weights are kept apart, because training replaces them.
#[derive(Clone)]
pub struct Bert {
    /// Its sizes.
    pub config: Config,
    /// Whether the checkpoint had a question-answering head.
    pub had_head: bool,
    /// The dynamic decoder, if that is its head in place of the usual linear layer.
    pub decoder: Option<DecoderSettings>,
    device: Device,
}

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
        Self {
            model,
            weights,
            rows: end_to_end(sequences.iter().map(|sequence| sequence.ids.len())),
            sequences,
        }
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
        if !config.particulars.lacks_position_table {
            sum = sum + self.look_up(POSITIONS, |_, at| config.first_position + at);
        }
        let relative = config.particulars.relative.map(|rule| {
            let table = self.weights.get(Relative::TABLE);
            (rule, if rule.is_normed { self.norm(Relative::NORM, table) } else { table })
        });
        let mut hidden = dropout.apply(device, self.norm(EMBEDDING_NORM, sum));
        if config.embedding_size != config.hidden_size {
            hidden = self.linear(PROJECTION, hidden);
        }
        let mut contexts = Vec::new();
        for layer in 0..depth {
            let [query, key, value, attention_out, attention_norm, expand, contract, output_norm] =
                config.architecture.layer_names(layer);
            let qkv = [&query, &key, &value].map(|name| self.linear(name, hidden.clone()));
            let pairing = Pairing::within(&self.rows, config.heads, config.hidden_size);
            let context = match &relative {
                None => attention(device, qkv, pairing, dropout),
                Some((rule, table)) => {
                    let table = dropout.apply(device, table.clone());
                    let positions = [&query, &key].map(|name| self.linear(name, table.clone()));
                    relative_attention(device, qkv, (*rule, positions), pairing, dropout)
                }
            };
            contexts.push(context.clone());
            hidden = self
                .norm(&attention_norm, dropout.apply(device, self.linear(&attention_out, context)) + hidden);
            let wide = activate(device, self.linear(&expand, hidden.clone()), config.activation);
            hidden = self.norm(&output_norm, dropout.apply(device, self.linear(&contract, wide)) + hidden);
        }
        Encoded { hidden, contexts }
    }

    /// Runs the dynamic decoder, whose U is the last layer at the first token and the passage.
    fn decode(&self, net: &mut Net<'_>, hidden: Matrix) -> Result<Estimates, NnError> {
        let own = |(sequence, rows): (&&Sequence, &Range<usize>)| {
            let start = rows.start;
            candidates(sequence).map(move |at| start + at)
        };
        let u = self.model.device.rows(hidden, self.sequences.iter().zip(&self.rows).flat_map(own));
        let sequences = end_to_end(self.sequences.iter().map(|sequence| 1 + sequence.passage.len()));
        estimate(net, self.model.decoder.as_ref(), Features { parts: [vec![u.clone()], vec![u]], sequences })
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

/// The positions that can be an answer's end, or no answer.
fn candidates(sequence: &Sequence) -> impl Iterator<Item = usize> + use<> {
    std::iter::once(0).chain(sequence.passage.clone())
}

impl Network for Bert {
    type Token = u32;
    const IS_NARROW: bool = false;

    fn device(&self) -> &Device {
        &self.device
    }

    fn logits(&self, weights: &Parameters, sequences: &[Sequence]) -> Result<Vec<Logits>, NnError> {
        let pass = Pass::new(self, weights, sequences);
        let hidden = pass.encode(pass.words(), self.config.layers, &mut Dropout::off()).hidden;
        if self.decoder.is_some() {
            return pass.decode(&mut Net::answering(&self.device, weights), hidden)?.logits();
        }
        let logits = values(pass.linear(HEAD, hidden))?;
        let own = |(sequence, rows): (&Sequence, Range<usize>)| {
            let own = &logits.as_chunks::<2>().0[rows];
            [&own[..1], &own[sequence.passage.clone()]].concat()
        };
        Ok(sequences.iter().zip(pass.rows).map(own).collect())
    }
}
